// Draws the cards that page.cpp describes. Users' text only ever becomes a text node or an
// attribute's value.
"use strict";
const page = JSON.parse(document.getElementById("data").textContent);

const maker = (create) => (tag, attributes = {}, ...children) => {
  const element = create(tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  for (const child of children.flat()) element.append(child);
  return element;
};
const html = maker((tag) => document.createElement(tag));
const svg = maker((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

const colour = (index) => `var(--c${index % 12})`;
const percent = (share, digits = 1) => (share === null ? "–" : `${(100 * share).toFixed(digits)}%`);
const number = (value) =>
  Number.isInteger(value) ? value.toLocaleString("en")
  : Math.abs(value) < 1e-3 ? Number(value.toPrecision(3)).toExponential()
  : Number(value.toPrecision(4)).toLocaleString("en", { maximumFractionDigits: 6 });
const name = (tag, text) => html(tag, { class: "name", title: text }, text);
const extent = (values) =>
  values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

const tip = html("div", { id: "tip", hidden: "" });

// Tells of the point that is nearest to the pointer. A point has x, y and text.
function hover(chart, points) {
  const ring = svg("circle", { class: "ring", r: 0 });
  chart.append(ring);
  chart.onpointerleave = (event) => {
    if (event.pointerType === "touch") return;
    tip.hidden = true;
    ring.setAttribute("r", 0);
  };
  chart.onpointermove = chart.onpointerdown = (event) => {
    const box = chart.getBoundingClientRect();
    const far = (p) => Math.hypot(box.left + p.x - event.clientX, box.top + p.y - event.clientY);
    const nearest = points.reduce((a, b) => (far(b) < far(a) ? b : a), points[0]);
    if (!nearest || far(nearest) > 40) return chart.onpointerleave({});
    for (const [key, value] of [["cx", nearest.x], ["cy", nearest.y], ["r", 5]]) ring.setAttribute(key, value);
    tip.textContent = nearest.text;
    tip.hidden = false;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 10)}px`;
  };
}
addEventListener("scroll", () => (tip.hidden = true));

// Pointing at an entry fades the layers of the others.
function legend(names, colours, layers = []) {
  const entries = names.map((text, index) => {
    const entry = name("span", text);
    entry.prepend(html("i", { style: `background: ${colours(index)}` }));
    const fade = (on) => layers.forEach((layer, i) => layer.classList.toggle("faded", on && i !== index));
    entry.onpointerenter = () => fade(true);
    entry.onpointerleave = () => fade(false);
    return entry;
  });
  return html("div", { class: "legend" }, entries);
}

// Round ticks that span the values, and where a value lies between two pixels.
function axis({ scale }, values, from, to) {
  const log = scale === "log";
  const warp = log ? Math.log10 : (value) => value;
  const shows = (value) => value !== null && Number.isFinite(warp(value));
  let [low, high] = extent(values.filter(shows).map(warp));
  if (!(low < high)) [low, high] = low === high ? [low - 1, high + 1] : [0, 1];
  const rough = (high - low) / Math.max(2, Math.abs(to - from) / (from < to ? 70 : 40));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = log ? Math.ceil(rough) : power * [1, 2, 5, 10].find((m) => m * power >= rough);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  if (from > to || log) high = last * step;
  low = first * step;
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step)
    .filter((tick) => tick <= high + step * 1e-6)
    .map((tick) => Number((log ? 10 ** tick : tick).toPrecision(12)));
  const text = (value, digits) => (scale === "share" ? percent(value, digits) : number(value));
  const place = (value) => from + ((warp(value) - low) / (high - low)) * (to - from);
  return { ticks, shows, place, text, tick: (value) => text(value, step < 0.01 ? 1 : 0) };
}

const draw = {
  lines(card, width) {
    const height = card.wide ? Math.min(520, width) : 280;
    const [left, right, top, bottom] = [58, width - 16, 16, height - 38];
    const x = axis(card.x, card.series.flatMap((series) => series.x), left, right);
    const y = axis(card.y, card.series.flatMap((series) => series.y), bottom, top);
    const chart = svg("svg", { width, height, role: "img", "aria-label": card.title });
    const write = (text, attributes) => chart.append(svg("text", { "text-anchor": "middle", ...attributes }, text));
    for (const tick of y.ticks) {
      chart.append(svg("path", { class: "grid", d: `M${left} ${y.place(tick)}H${right}` }));
      write(y.tick(tick), { x: left - 7, y: y.place(tick) + 4, "text-anchor": "end" });
    }
    for (const tick of x.ticks) write(x.tick(tick), { x: x.place(tick), y: bottom + 17 });
    write(card.x.title, { x: (left + right) / 2, y: height - 3 });
    write(card.y.title, { transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` });
    if (card.marker) {
      const at = x.place(card.marker.x);
      chart.append(svg("path", { class: "marker", d: `M${at} ${top}V${bottom}` }));
      write(card.marker.label, { x: at, y: 10, "text-anchor": at > width / 2 ? "end" : "start" });
    }
    const points = card.series.map((series) =>
      series.x.flatMap((a, i) => {
        const b = series.y[i];
        if (!x.shows(a) || !y.shows(b)) return [];
        const text = `${series.dots[i] ?? series.name}\n${card.x.title}: ${x.text(a)}\n${card.y.title}: ${y.text(b)}`;
        return { x: x.place(a), y: y.place(b), text };
      }));
    const layers = points.map((own, i) =>
      card.series[i].dots.length > 0 || own.length === 1
        ? svg("g", { fill: colour(i) }, own.map((p) => svg("circle", { cx: p.x, cy: p.y, r: 4.5 })))
        : svg("polyline", { class: "curve", stroke: colour(i), points: own.map((p) => [p.x, p.y]).join(" ") }));
    chart.append(...[...layers].reverse());
    hover(chart, points.flat());
    return [chart, legend(card.series.map((series) => series.name), colour, layers)];
  },

  map(card, width) {
    const height = Math.min(580, width);
    const chart = svg("svg", { id: "map", width, height, role: "img", "aria-label": card.title });
    const placer = (column, size) => {
      const [low, high] = extent(card.dots.map((dot) => dot[column]));
      return (value) => (high > low ? 12 + ((value - low) / (high - low)) * (size - 24) : size / 2);
    };
    const [x, y] = [placer(0, width), placer(1, height)];
    const r = Math.max(1.6, Math.min(6, Math.sqrt((width * height) / card.dots.length) / 5));
    const colours = (group) => (group < card.groups.length ? colour(group) : "var(--rest)");
    const names = [...card.groups, card.rest];
    const layers = names.map((_, group) => svg("g", { fill: colours(group), "fill-opacity": 0.8 }));
    const points = card.dots.map(([a, b, group, id, detail]) => {
      layers[group].append(svg("circle", { cx: x(a), cy: y(b), r }));
      return { x: x(a), y: y(b), text: `${id}\n${detail}` };
    });
    chart.append(...[...layers].reverse());
    hover(chart, points);
    if (!layers.at(-1).firstChild) names.pop();
    return names.length > 1 ? [chart, legend(names, colours, layers)] : [chart];
  },

  table({ head, rows, firstShare }) {
    const cell = (value, i) =>
      i < firstShare ? html("td", {}, value === null ? "–" : number(value))
      : html("td", {}, percent(value), html("div", { class: "bar", style: `width: ${Math.min(100, 100 * value)}%` }));
    const lines = rows.map((row) => html("tr", {}, name("td", row.name), row.values.map(cell)));
    const titles = html("tr", {}, head.map((title) => html("th", {}, title)));
    return [html("div", { class: "scroll" }, html("table", {}, titles, lines))];
  },

  confusion({ rows }) {
    const lines = rows.map((row, i) => {
      const all = row.values.reduce((a, b) => a + b, 0) || 1;
      const cells = row.values.map((count, j) => html("td", {
        class: count === 0 ? "none" : count / all > 0.5 ? "strong" : "",
        style: `width: ${80 / rows.length}%; background: rgb(${i === j ? "37 99 210" : "214 62 92"} / ${Math.sqrt(count / all) || 0.03})`,
        title: `${row.name} taken for ${rows[j].name}: ${percent(count / all)}`,
      }, number(count)));
      return html("tr", {}, name("td", row.name), cells);
    });
    const titles = html("tr", {}, html("th"), rows.map((row) => html("th", { title: row.name }, row.name)));
    const table = html("table", { class: rows.length > 10 ? "confusion crowded" : "confusion" }, titles, lines);
    return [html("div", { class: "scroll" }, table)];
  },

  shares({ parts, rows }) {
    const piece = (share, i) =>
      html("span", { style: `flex: ${share} 0 0; background: ${colour(i)}`, title: `${parts[i]}: ${percent(share)}` },
        share > 0.12 ? percent(share, 0) : "");
    const lines = rows.flatMap((row) => [name("div", row.name), html("div", { class: "stack" }, row.values.map(piece))]);
    return [html("div", { class: "shares" }, lines), legend(parts, colour)];
  },

  facts({ facts }) {
    const text = (value) =>
      typeof value === "number" ? number(value) : typeof value === "boolean" ? (value ? "yes" : "no") : String(value);
    const title = (key) => key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
    const entries = Object.entries(facts).map(([key, value]) =>
      html("div", {}, html("dt", {}, title(key)), html("dd", {}, text(value))));
    return [html("dl", {}, entries)];
  },
};

const contents = page.cards.map(() => html("div", { class: "content" }));
document.title = page.title;
document.body.append(
  html("header", {}, html("h1", {}, page.title), html("p", {}, page.subtitle)),
  html("div", { class: "figures" }, page.figures.map(({ label, value, note }) =>
    html("div", { class: "figure" }, label, html("b", {}, value), html("p", {}, note)))),
  html("main", { class: "cards" }, page.cards.map((card, i) =>
    html("section", card.wide ? { class: "wide" } : {}, html("h2", {}, card.title), html("p", {}, card.caption), contents[i]))),
  html("footer", {}, "Made by hopgrad"),
  tip);

// Charts are drawn at their true size, so that their text is legible on any screen.
const widths = [];
function redraw() {
  page.cards.forEach((card, i) => {
    if (widths[i] === contents[i].clientWidth) return;
    widths[i] = contents[i].clientWidth;
    contents[i].replaceChildren(...draw[card.kind](card, widths[i]));
  });
}
redraw();
new ResizeObserver(redraw).observe(document.body);
