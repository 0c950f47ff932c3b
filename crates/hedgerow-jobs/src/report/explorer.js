// The table of series, and the unpacking of the one that is chosen.

const ROWS_IN_VIEW = 10;

// Reads what packed.rs wrote.
async function unpack(text) {
  const packed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = 0;
  const code = () => {
    for (let sum = 0, factor = 1; ; factor *= 128) {
      sum += (bytes[at] & 127) * factor;
      if (bytes[at++] < 128) return sum;
    }
  };
  const signed = (zigzag) => (zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2);
  const column = () => {
    const [values, decimals] = [new Float64Array(code()), signed(code())];
    const unit = Number(`1e${Math.abs(decimals)}`);
    for (let index = 0, whole = 0; index < values.length; index++) {
      const own = code();
      if (own > 1) whole += signed(own - 2);
      if (own === 1) values[index] = new DataView(bytes.buffer).getFloat64((at += 8) - 8, true);
      else values[index] = own === 0 ? NaN : decimals < 0 ? whole * unit : whole / unit;
    }
    return values;
  };
  const columns = Array.from(column(), (count) => Array.from({ length: count }, column));
  const { labels, series } = JSON.parse(new TextDecoder().decode(bytes.subarray(at)));
  const [[times], ...rest] = columns;
  for (const line of series.flatMap((own) => own.lines)) {
    const own = rest.shift();
    const take = (list) => own.splice(0, list.length);
    [line.place, line.window, line.wild, line.outcome, line.combined, line.offset] = own.splice(0, 6);
    [line.bounds, line.weights, line.forecasts, line.excess] = [line.levels, line.weighed, line.drawn, line.rivals].map(take);
    line.bounds = line.bounds.map((distances) => distances.map((distance, at) => distance + (line.combined[at] || 0)));
    line.x = line.place.map((place) => times[place]);
    line.label = (index) => labels[line.place[index]];
  }
  return series;
}

// Builds the section, and returns what draws its first series.
function explorer(section, data) {
  const { header, series } = data;
  const list = add(section, "div", "", { hidden: series.length < 2 });
  const view = add(section, "div", "", { id: "series" });
  const controls = add(list, "div", "", { className: "controls" });
  const search = add(controls, "input", "", { type: "search", placeholder: "Find a series", ariaLabel: "Find a series" });
  const [previous, next] = [["Previous", -1], ["Next", 1]].map(([text, step]) => button(controls, text, () => fill(first + step * ROWS_IN_VIEW)));
  const count = add(controls, "span", "", { role: "status" });
  const whole = table(list, [header.map(() => "")], 1);
  const [headings, body] = [[...whole.querySelectorAll("th")], add(whole, "tbody")];
  const chunks = new Map();
  let [first, chosen, found] = [0, null, []];

  const choose = async (own, scroll) => {
    chosen = own;
    body.querySelectorAll("tr").forEach((row, at) => (row.ariaCurrent = found[first + at] === own));
    if (!chunks.has(own.chunk)) chunks.set(own.chunk, unpack(data.chunks[own.chunk]));
    const unpacked = (await chunks.get(own.chunk))[own.place];
    if (chosen !== own) return;
    await showSeries(view, data, own.cells[0], unpacked);
    view.dataset.name = own.cells[0];
    if (scroll) view.scrollIntoView({ block: "nearest" });
  };
  const fill = (from) => {
    const words = search.value.toLowerCase().split(/\s+/);
    [first, found] = [from, series.filter((own) => words.every((word) => own.cells[0].toLowerCase().includes(word)))];
    body.replaceChildren();
    for (const own of found.slice(first, first + ROWS_IN_VIEW)) {
      const row = add(body, "tr", "", { ariaCurrent: own === chosen });
      button(add(row, "td", "", { className: "left" }), own.cells[0], () => choose(own, true));
      own.cells.slice(1).forEach((cell) => add(row, "td", cell));
    }
    const last = Math.min(first + ROWS_IN_VIEW, found.length);
    count.textContent = last ? `${number(first + 1)} to ${number(last)} of ${number(found.length)}` : "No series has that name.";
    [previous.disabled, next.disabled] = [first === 0, last === found.length];
  };
  const collator = new Intl.Collator("en", { numeric: true });
  const sort = (column) => {
    const sign = headings[column].ariaSort === "ascending" ? -1 : 1;
    headings.forEach((heading, at) => (heading.ariaSort = at !== column ? null : sign > 0 ? "ascending" : "descending"));
    const isText = column === 0 || column === header.length - 1;
    const value = (own) => parseFloat(own.cells[column].replace(/,|over /g, ""));
    // Empty cells come last either way.
    const byNumber = (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
    series.sort(isText ? (a, b) => sign * collator.compare(a.cells[column], b.cells[column]) : byNumber);
    fill(0);
  };
  headings.forEach((heading, column) => button(heading, header[column], () => sort(column)));
  search.oninput = () => fill(0);
  search.onkeydown = ({ key }) => {
    const exact = found.find((own) => own.cells[0].toLowerCase() === search.value.trim().toLowerCase());
    if (key === "Enter" && found.length) choose(exact ?? found[0], true);
  };
  addEventListener("choose", ({ detail }) => series.filter((own) => own.number === detail).forEach((own) => choose(own, true)));
  sort(data.sorted_by);
  return () => choose(series[0], false);
}
