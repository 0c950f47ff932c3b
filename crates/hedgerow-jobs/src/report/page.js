// Lays the report out.

const report = JSON.parse(document.getElementById("report").textContent);
const main = add(document.body, "main");
document.title = report.title;
add(main, "p", report.title);
add(main, "h1", report.verdict);
report.findings.forEach((text) => add(main, "p", text, { className: "finding" }));
report.warnings.forEach((text) => add(main, "p", `Warning: ${text}.`, { className: "warning" }));
add(main, "p", report.subtitle);
const drawings = [];
for (const section of report.sections) {
  if (section.kind === "heading") add(main, "h2", section.text);
  if (section.kind === "text") add(main, "p", section.text);
  if (section.title) add(main, "h3", section.title);
  if (section.caption) add(main, "p", section.caption);
  if (section.kind === "table") table(main, section.rows, section.left);
  if (section.kind === "explorer") drawings.push(explorer(add(main, "section"), section));
  if (section.kind === "figure") {
    const place = add(main, "div", "", { className: "plot" });
    drawings.push(async () => {
      await draw(place, section.data, section.layout);
      place.on("plotly_click", ({ points: [{ customdata }] }) => dispatchEvent(new CustomEvent("choose", { detail: customdata })));
    });
  }
}
Promise.all(drawings.map((drawing) => drawing())).then(() => (document.body.dataset.drawn = "yes"));
