// Elements, tables and plots in the page's colours. Users' text is only ever put on the page as text.
"use strict";

const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31"];
const [INK, GREY] = ["#22262b", "#b9bfc7"];
const narrow = window.innerWidth < 600;

const add = (parent, tag, text = "", properties = {}) =>
  parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, ...properties }));
const button = (parent, text, onclick) => add(parent, "button", text, { type: "button", onclick });
const number = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 12 });
// Plotly reads labels as markup, and templates in them too.
const plain = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function table(parent, [header, ...rows], left) {
  const whole = add(add(parent, "div", "", { className: "scroll", tabIndex: 0 }), "table");
  [header, ...rows].forEach((cells, row) => {
    const line = add(whole, "tr");
    cells.forEach((cell, column) => add(line, row ? "td" : "th", cell, { className: column < left ? "left" : "" }));
  });
  return whole;
}

function draw(place, data, layout) {
  const style = getComputedStyle(document.documentElement);
  const [ink, soft, line, paper, blue] = ["ink", "soft", "line", "paper", "blue"].map((name) => style.getPropertyValue(`--${name}`).trim());
  const inked = (colour) => (Array.isArray(colour) ? colour.map(inked) : ({ [INK]: ink, [PALETTE[0]]: blue }[colour] ?? colour));
  const themed = (part = {}) => ({ ...part, color: inked(part.color) });
  const axis = (own) => ({ automargin: true, gridcolor: line, zerolinecolor: soft, exponentformat: "none", separatethousands: true, hoverformat: ",.7~r", ...own });
  const entries = data.filter((trace) => trace.showlegend !== false).length;
  place.redraw = () => draw(place, data, layout);
  const traces = data.map((trace) => ({ ...trace, line: themed(trace.line), marker: themed(trace.marker) }));
  const whole = {
    margin: { l: 10, r: 10, t: 10, b: 10 },
    hovermode: "closest",
    font: { family: "system-ui, sans-serif", color: ink },
    hoverlabel: { namelength: -1, bgcolor: paper, font: { color: ink } },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
    // On a phone a drag should scroll the page, and a legend needs more lines.
    ...(narrow && { dragmode: false, height: layout.height + (entries > 3 ? 16 * entries : 0) }),
  };
  return Plotly.react(place, traces, whole, { responsive: true, displayModeBar: false, showTips: false });
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
  document.querySelectorAll(".plot").forEach((place) => place.redraw?.()),
);
