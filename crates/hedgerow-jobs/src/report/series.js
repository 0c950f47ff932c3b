// The plots of one series. It has a line for each horizon, and a line has a point for each round.

const MOST_POINTS = 4000;
const range = (count) => Array.from({ length: count }, (_, at) => at);
const inPercent = { tickformat: "~%", hoverformat: ".2~%" };

// Points of one or more lines, in order, with where they must not be joined.
function path(points) {
  const x = points.map(([line, at]) => line.x[at]);
  const steps = Float64Array.from(x.slice(1), (own, at) => own - x[at]).sort();
  // Weekends and short months are no gaps.
  const longest = 1.5 * steps[Math.floor(0.85 * (steps.length - 1))];
  return { points, x, breaks: x.map((own, at) => at > 0 && own - x[at - 1] > longest) };
}

const pointsOf = (line) => range(line.x.length).map((at) => [line, at]);
const byTime = ([a, i], [b, j]) => a.x[i] - b.x[j];

function windowsOf(lines) {
  const points = lines.flatMap(pointsOf).sort((a, b) => a[0].window[a[1]] - b[0].window[b[1]] || byTime(a, b));
  const windows = points.map(([line, at]) => line.window[at]);
  return { points, x: points.map(([line, at]) => line.x[at]), breaks: windows.map((own, at) => at > 0 && own !== windows[at - 1]) };
}

// The runs of a path that lie in view and have values. If there are too many points, each stretch keeps its extremes.
function runsOf({ points, x, breaks }, value, view) {
  const values = points.map(([line, at]) => value(line, at));
  const inView = (at) => !view.range || ((x[at + 1] ?? x[at]) >= view.range[0] && (x[at - 1] ?? x[at]) <= view.range[1]) || (x[at] >= view.range[0] && x[at] <= view.range[1]);
  const places = range(points.length).filter((at) => !isNaN(values[at]) && inView(at));
  const run = [];
  places.forEach((at, index) => run.push(index && (breaks[at] || places[index - 1] !== at - 1) ? run[index - 1] + 1 : (run[index - 1] ?? 0)));
  const size = Math.ceil((2 * places.length) / MOST_POINTS);
  let kept = range(places.length);
  if (size > 2) {
    view.thinned = true;
    kept = range(Math.ceil(places.length / size)).flatMap((stretch) => {
      const own = range(Math.min(size, places.length - stretch * size)).map((at) => stretch * size + at);
      const extreme = (sign) => own.reduce((a, b) => (sign * values[places[b]] > sign * values[places[a]] ? b : a));
      return [...new Set([extreme(1), extreme(-1)])].sort((a, b) => a - b);
    });
  }
  const runs = new Map();
  kept.forEach((index) => (runs.get(run[index]) ?? runs.set(run[index], []).get(run[index])).push(points[places[index]]));
  return [...runs.values()];
}

// A value for each point of the runs, with a gap after each run.
const along = (runs, value) => runs.flatMap((run) => [...run.map(([line, at]) => value(line, at, run)), null]);
const hoverLabel = (line, at) => plain(line.label(at).replaceAll("\t", ", "));

function lineTrace(name, colour, runs, value, { dots = false, format = ",.12~r", note = () => "" } = {}) {
  const few = runs.reduce((count, run) => count + run.length, 0) <= 60;
  return {
    name: plain(name),
    mode: dots ? "markers" : "lines+markers",
    x: along(runs, (line, at) => line.x[at]),
    y: along(runs, value),
    text: along(runs, (line, at) => hoverLabel(line, at) + note(line, at)),
    hovertemplate: `%{text}<br>%{fullData.name}: %{y:${format}}<extra></extra>`,
    line: { color: colour, width: 1.4 },
    // A point that no line reaches would not show.
    marker: { color: colour, line: { width: 0 }, opacity: 1, size: along(runs, (line, at, run) => (dots || few || run.length === 1 ? 5 : 0)).map((size) => size ?? 0) },
  };
}

function fanTraces(path, levels, view, isDrawn) {
  return levels.flatMap((level) => {
    const end = (wanted) => (line, at) => line.bounds[line.levels.findIndex((own) => Math.abs(own - wanted) < 1e-9)]?.[at] ?? NaN;
    const [low, high] = [end(level), end(1 - level)];
    if (!levels.some((own) => Math.abs(own + level - 1) < 1e-9 && own !== level)) {
      return [lineTrace(`quantile ${level}`, PALETTE[5], runsOf(path, (line, at) => (isDrawn(line, at) ? low(line, at) : NaN), view), low)];
    }
    if (level > 0.5) return [];
    const runs = runsOf(path, (line, at) => (isDrawn(line, at) ? high(line, at) - low(line, at) : NaN), view);
    const name = `${number(Math.round(1e4 - 2e4 * level) / 100)}% interval`;
    const outline = (of) => runs.flatMap((run) => [...run.map(([line, at]) => of(line, at, low)), ...run.map(([line, at]) => of(line, at, high)).reverse(), null]);
    const [x, y] = [outline((line, at) => line.x[at]), outline((line, at, end) => end(line, at))];
    const band = { name, legendgroup: name, mode: "lines", x, y, fill: "toself", fillcolor: `rgba(40,140,205,${0.12 + 0.6 * level})`, line: { width: 0 }, hoverinfo: "skip" };
    const lone = runs.filter((run) => run.length === 1).flatMap(([point]) => [[point, low], [point, high], null]);
    const bars = {
      ...band,
      fill: "none",
      showlegend: false,
      x: lone.map((own) => own && own[0][0].x[own[0][1]]),
      y: lone.map((own) => own && own[1](...own[0])),
      line: { width: 8, color: "rgba(40,140,205,0.3)" },
    };
    return [band, bars];
  });
}

function showSeries(parent, data, name, { experts, lines, cut }) {
  parent.querySelectorAll(".plot").forEach((place) => Plotly.purge(place));
  parent.replaceChildren();
  if (name) add(parent, "h3", name);
  if (!lines.length) return;
  if (cut) add(parent, "p", `Only the latest rounds are held: the first ${number(cut)} are left out.`);
  const every = path(lines.flatMap(pointsOf).sort(byTime));
  const isFirst = ([line, at], index, all) => data.dots || !index || line.x[at] !== all[index - 1][0].x[all[index - 1][1]];
  const times = path(every.points.filter(isFirst));
  const known = new Map(every.points.filter(([line, at]) => !isNaN(line.outcome[at])).map(([line, at]) => [line.x[at], line.outcome[at]]));
  const outcome = (line, at) => (data.dots ? line.outcome[at] : (known.get(line.x[at]) ?? NaN));
  const lastKnown = [...known.keys()].at(-1) ?? -Infinity;
  const newest = lines.reduce((most, line) => Math.max(most, line.window.at(-1)), -Infinity);
  const isFuture = (line, at) => line.x[at] > lastKnown && (lines.length === 1 || line.window[at] === newest);
  const [windows, paths] = [lines.length > 1 ? windowsOf(lines) : null, lines.map((line) => path(pointsOf(line)))];
  const levels = [...new Set(lines.flatMap((line) => line.levels))];
  const view = { range: null, thinned: false };

  const controls = add(parent, "div", "", { className: "controls" });
  const choice = add(controls, "select", "", { ariaLabel: "Horizon", hidden: lines.length < 2, onchange: () => redraw() });
  ["All windows", ...lines.map((line) => `Horizon ${line.horizon}`)].forEach((text) => add(choice, "option", text));
  const first = Math.max(0, lines.findIndex((line) => line.horizon >= 0));
  // Windows that overlap much would hide each other.
  choice.selectedIndex = lines.length > 1 && (every.x.length <= 2 * times.x.length || lines[0].x.length <= 6) ? 0 : 1 + first;
  const [start, end] = [times.x[0], times.x.at(-1)];
  const move = (factor, shift) => {
    const [from, to] = view.range ?? [start, end];
    const width = Math.min((to - from) * factor, end - start);
    const left = Math.max(start, Math.min((to < end || shift ? (from + to - width) / 2 : end) + shift * width, end - width));
    view.range = width < end - start ? [left, left < end - width ? left + width : end] : null;
    return redraw();
  };
  const moves = [["Zoom in", 1 / 3, 0], ["Zoom out", 3, 0], ["Earlier", 1, -0.75], ["Later", 1, 0.75]];
  if (times.x.length > 2) moves.forEach(([text, factor, shift]) => button(controls, text, () => move(factor, shift)));
  const remark = add(parent, "p", "", { role: "status" });
  const plot = (title, caption = "") => {
    const whole = add(parent, "div");
    const [heading] = [add(whole, "h3", title, { hidden: !title }), add(whole, "p", caption)];
    return Object.assign(add(whole, "div", "", { className: "plot" }), { heading, whole, name: title });
  };
  const [forecasts, weights, offsets, losses] = [
    plot(""),
    plot("Weights"),
    plot("Offset", "What was added to the weighted forecasts."),
    plot("Cumulative loss against the combination", "How much more each has lost than the combination. A rising line is falling behind it."),
  ];
  const latest = add(parent, "div");
  const colour = (expert) => (expert < 0 ? GREY : (PALETTE[data.experts.length > PALETTE.length ? experts.indexOf(expert) : expert] ?? `hsl(${(137 * expert) % 360},45%,55%)`));
  const label = (expert) => (expert < 0 ? "all others" : data.labels[expert]);

  // Ticks stand at real times, as the table spelled them.
  function timeAxis() {
    const [from, to] = view.range ?? [start, end];
    const places = range(times.x.length).filter((at) => times.x[at] >= from && times.x[at] <= to);
    const spelled = (at) => times.points[at][0].label(times.points[at][1]).split("\t")[0];
    // A time of day goes on a second line.
    const parts = (at) => spelled(at).split(/(?<=\d)[ T](?=\d+:)/);
    const room = Math.max(2, Math.floor(parent.clientWidth / (50 + 8 * Math.max(...parts(0).map((part) => part.length)))));
    const ticks = [];
    for (const at of places) {
      if (!ticks.length || times.x[at] - times.x[ticks.at(-1)] > (to - from) / room) ticks.push(at);
    }
    const margin = view.range ? 0 : 0.02 * (to - from) || 1e-6 * Math.abs(to) + 1;
    return { type: "linear", range: [from - margin, to + margin], zeroline: false, tickvals: ticks.map((at) => times.x[at]), ticktext: ticks.map((at) => parts(at).map(plain).join("<br>")), tickangle: 0 };
  }

  function forecastTraces(own) {
    const combined = (line, at) => line.combined[at];
    const interval = (line, at, index) => `<br>${number(Math.round(1e4 * line.levels[index]) / 100)}%: ${number(line.bounds[index][at])}`;
    const note = (line, at) => (lines.length > 1 ? `, horizon ${line.horizon}` : "") + range(line.levels.length).filter((index) => !isNaN(line.bounds[index][at])).map((index) => interval(line, at, index)).join("") + (isNaN(line.outcome[at]) || data.classes ? "" : `<br>outcome: ${number(line.outcome[at])}`);
    const only = (path, wanted, value) => runsOf(path, (line, at) => (wanted(line, at) ? value(line, at) : NaN), view);
    const isPast = (line, at) => !isFuture(line, at);
    const ahead = windows ?? own;
    const expertTraces = lines[0].drawn.map((expert, index) => {
      const value = (line, at) => line.forecasts[index][at];
      return { ...lineTrace(label(expert), colour(expert), runsOf(own, value, view), value, data), visible: "legendonly", opacity: 0.7 };
    });
    const wild = lineTrace("a value was set aside", PALETTE[3], only(every, (line, at) => line.wild[at], outcome), outcome, { dots: true });
    const traces = [
      ...fanTraces(own, levels, view, (line, at) => !windows || isPast(line, at)),
      ...(windows ? fanTraces(ahead, levels, view, isFuture).map((trace) => ({ ...trace, showlegend: false })) : []),
      lineTrace(data.forecast, PALETTE[0], only(own, isPast, combined), combined, { dots: data.dots, note }),
      ...(data.classes ? [] : [lineTrace("outcome", INK, runsOf(times, outcome, view), outcome, data)]),
      lineTrace("future forecast", PALETTE[1], only(ahead, isFuture, combined), combined, { dots: data.dots, note }),
      { ...wild, marker: { color: PALETTE[3], size: 11, symbol: "circle-open" } },
      ...expertTraces,
    ];
    return traces.filter((trace) => trace.x.length);
  }

  // What the newest round was made of, at a horizon.
  function showLatest(line) {
    const at = line.offset.findLastIndex((offset) => !isNaN(offset));
    latest.replaceChildren();
    if (at < 0) return;
    add(latest, "h3", `The weights for ${line.label(at).replaceAll("\t", ", ")}${lines.length > 1 ? `, at horizon ${line.horizon}` : ""}`);
    const shown = (value) => (value === undefined || isNaN(value) ? "" : number(value));
    const order = range(line.weighed.length).sort((a, b) => line.weights[b][at] - line.weights[a][at]);
    const row = (index) => [data.experts[line.weighed[index]] ?? label(-1), `${number(Math.round(1e4 * line.weights[index][at]) / 100)}%`, shown(line.forecasts[line.drawn.indexOf(line.weighed[index])]?.[at])];
    table(latest, [["expert", "weight", "forecast"], ...order.map(row), ["offset", "", shown(line.offset[at])], ["combined", "", shown(line.combined[at])]], 1);
  }

  async function redraw() {
    const index = choice.selectedIndex ? choice.selectedIndex - 1 : first;
    const [line, own] = [lines[index], paths[index]];
    view.thinned = false;
    const columns = (values, names, colours, options) =>
      values.map((column, at) => lineTrace(names[at], colours[at], runsOf(own, (_, at) => column[at], view), (_, at) => column[at], options));
    const has = (column) => column.filter((value) => !isNaN(value)).length > 1;
    const rivals = line.rivals.map((expert) => (expert < 0 ? "mean of all experts" : label(expert)));
    const figures = [
      [forecasts, forecastTraces(choice.selectedIndex ? own : windows), 380, data.classes ? inPercent : {}],
      [weights, has(line.offset) ? columns(line.weights, line.weighed.map(label), line.weighed.map(colour), { format: ".2~%" }) : [], 300, { ...inPercent, rangemode: "tozero" }],
      [offsets, !data.classes && has(line.offset) && line.offset.some(Boolean) ? columns([line.offset], ["offset"], [PALETTE[0]]) : [], 170, {}],
      [losses, line.excess.some(has) ? columns(line.excess, rivals, line.rivals.map((expert) => (expert < 0 ? INK : colour(expert)))) : [], 300, {}],
    ];
    remark.textContent = view.thinned ? "The lines are thinned to their highs and lows. Zoom in to see every point." : "";
    showLatest(line);
    for (const [place, traces, height, yaxis] of figures) {
      place.whole.hidden = !traces.length;
      if (place.name) place.heading.textContent = place.name + (lines.length > 1 ? `, at horizon ${line.horizon}` : "");
      if (!traces.length) continue;
      await draw(place, traces, { height, showlegend: place !== offsets, margin: { l: narrow ? 40 : 55, r: 10, t: 10, b: 10 }, xaxis: timeAxis(), yaxis: { fixedrange: true, ...yaxis } });
      place.removeAllListeners("plotly_relayout");
      place.on("plotly_relayout", (change) => {
        const ends = change["xaxis.range"] ?? [change["xaxis.range[0]"], change["xaxis.range[1]"]];
        if (ends[0] === undefined && !change["xaxis.autorange"]) return;
        view.range = ends[0] === undefined || (ends[0] <= start && ends[1] >= end) ? null : ends;
        redraw();
      });
    }
  }
  return redraw();
}
