// Draws one figure as SVG. It is inlined into one module with timeline.js, which handles the interaction.
const AXIS = 22;
const RATE = 74;
const CHAR = 6.65;
const STEPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];
STEPS.push(3600, 7200, 21600, 43200, 86400, 7 * 86400, 30 * 86400, 365 * 86400);

// Every kind has a shape of its own, so colour is never the only sign. They are drawn in this order.
const bar = (top, height) => (a, b, y) => `M${a},${y + top}H${Math.max(b, a + 2)}v${height}H${a}z`;
const glyph = (shape, dy) => (a, b, y, count) => {
  const repeats = Math.min(Math.floor((b - a) / 14) + 1, count, 120);
  const at = (index) => a + (repeats > 1 ? ((b - a) * index) / (repeats - 1) : 0);
  return Array.from({ length: repeats }, (_, index) => `M${at(index)},${y + dy}${shape}`).join("");
};
const KINDS = {
  hole: ["hole in the input", bar(-8, 16)],
  wait: ["waiting", (a, b, y) => `M${a},${y}H${b}`],
  unsure: ["end of term not seen", bar(-6, 12)],
  term: ["leading", bar(-7, 14)],
  gap: ["no leader", bar(-7, 14)],
  write: ["write", bar(-5, 10)],
  error: ["failed request", glyph("m0,-4l4,7h-8z", 5)],
  denied: ["denied (403)", glyph("m0,-6l6,6l-6,6l-6,-6z", 0)],
  conflict: ["conflict (409)", glyph("m-4,-4l8,8m0,-8l-8,8", 0)],
  stop: ["shutdown", glyph("m-4,-4h8v8h-8z", 0)],
  restart: ["restart", glyph("m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0", 0)],
  lost: ["lock lost", glyph("m0,9l-7,-17h14z", 0)],
};

function svg(parent, name, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== undefined) element.textContent = text;
  parent?.append(element);
  return element;
}

const isLocal = () => document.documentElement.dataset.zone === "local";
const zoneShift = (time) => (isLocal() ? -60 * new Date(time * 1000).getTimezoneOffset() : 0);
const iso = (time) => new Date(Math.round((time + zoneShift(time)) * 1000)).toISOString();

export function clock(time) {
  return `${iso(time).slice(11, 23)} ${isLocal() ? "local" : "UTC"}`;
}

export function span(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 100) return `${Number(seconds.toFixed(1))} s`;
  return seconds < 6000 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function fit(text, pixels) {
  const most = Math.floor(pixels / CHAR);
  const head = Math.floor((most - 1) / 3);
  return text.length <= most ? text : `${text.slice(0, head)}…${text.slice(head + 1 - most)}`;
}

function shape(parent, kind, a, b, y, id, count = 1) {
  const fill = kind === "gap" || kind === "hole" ? { fill: `url(#${kind}-${id})` } : {};
  return svg(parent, "path", { class: kind, d: KINDS[kind][1](a, b, y, count), ...fill });
}

function stripes(parent, id) {
  for (const [kind, angle] of Object.entries({ gap: 45, hole: -45 })) {
    const size = { width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: `rotate(${angle})` };
    svg(svg(parent, "pattern", { id: `${kind}-${id}`, ...size }), "path", { class: `${kind}-stripe`, d: "M3,0v6" });
  }
}

export function drawLegend(parent, figure, id) {
  const used = new Set(figure.marks.map((mark) => mark.kind));
  for (const [kind, [name]] of Object.entries(KINDS).filter(([kind]) => used.has(kind))) {
    const item = parent.appendChild(document.createElement("span"));
    const wide = ["hole", "wait", "unsure", "term", "gap"].includes(kind);
    shape(
      svg(item, "svg", { width: 20, height: 20, "aria-hidden": true }),
      kind,
      wide ? 1 : 10,
      wide ? 19 : 10,
      10,
      id,
    );
    item.append(name);
  }
}

function drawAxis(plot, view, scale, height) {
  const step = STEPS.find((size) => scale.x(view.start + size) - scale.left >= 86) ?? STEPS.at(-1);
  const shift = zoneShift(view.start);
  const [from, to] = step >= 86400 ? [5, 10] : [11, step < 1 ? 23 : step < 60 ? 19 : 16];
  for (let tick = Math.ceil((view.start + shift) / step); tick * step - shift <= view.end; tick++) {
    const x = scale.x(tick * step - shift);
    svg(plot, "path", { class: "grid", d: `M${x},${AXIS - 5}V${height}` });
    if (x > 30 && x < scale.right - 30)
      svg(plot, "text", { x, y: 12, "text-anchor": "middle" }, iso(tick * step - shift).slice(from, to));
  }
}

function drawRate(plot, figure, view, scale) {
  const step = STEPS.find((size) => scale.x(view.start + size) - scale.left >= 9) ?? STEPS.at(-1);
  const [first, last] = [Math.floor(view.start / step), Math.floor(view.end / step)];
  const bins = Array.from({ length: last - first + 1 }, () => ({ write: 0, conflict: 0 }));
  for (const mark of figure.marks.filter((mark) => mark.kind === "write" || mark.kind === "conflict")) {
    const [from, to] = [Math.floor(mark.start / step), Math.floor(mark.end / step)];
    for (let bin = Math.max(from, first); bin <= Math.min(to, last); bin++)
      bins[bin - first][mark.kind] += mark.count / (to - from + 1);
  }
  const peak = Math.max(...bins.map((bin) => bin.write + bin.conflict), 1);
  const [floor, unit] = [AXIS + RATE - 6, (RATE - 24) / peak];
  const group = svg(plot, "g", { class: "rate" });
  bins.forEach(({ write, conflict }, index) => {
    const x = Math.max(scale.x((first + index) * step), scale.left);
    const width = Math.max(Math.min(scale.x((first + index + 1) * step), scale.right) - x - 1, 0);
    if (conflict)
      svg(group, "rect", { class: "conflict-bar", x, width, y: floor - conflict * unit, height: conflict * unit });
    if (write)
      svg(group, "rect", { class: "write", x, width, y: floor - (conflict + write) * unit, height: write * unit });
  });
  const label = `Writes above 409s, per ${span(step)}; peak ${Math.round(peak).toLocaleString("en")}`;
  svg(plot, "text", { x: scale.left > 20 ? 0 : scale.left, y: AXIS + (scale.left > 20 ? RATE - 10 : 12) }, label);
}

// Returns the scale, and where each visible mark was drawn.
export function draw(plot, figure, view, width, id) {
  const stacked = width < 700;
  const longest = Math.max(...figure.lanes.map((lane) => lane.label.length), figure.rate ? 36 : 0);
  const [left, right] = [stacked ? 8 : Math.min(longest * CHAR + 16, width * 0.36), width - 8];
  const scale = { left, right, x: (time) => left + ((time - view.start) / (view.end - view.start)) * (right - left) };
  const rows = figure.lanes.map((lane) => {
    const has = (...kinds) => lane.marks.some((mark) => kinds.includes(mark.kind));
    const [election, writes] = [has("term", "wait", "gap", "hole", "denied", "error"), has("write", "conflict")];
    return {
      lane,
      election,
      height: (stacked ? 15 : 0) + (election ? 20 : 0) + (writes ? 28 : 0) + (figure.lanes.length > 12 ? 0 : 8) || 20,
    };
  });
  let top = AXIS + (figure.rate ? RATE : 0);
  const height = rows.reduce((sum, row) => sum + row.height, top);
  plot.replaceChildren();
  plot.setAttribute("viewBox", `0 0 ${width} ${height}`);
  stripes(plot, id);
  const bands = svg(plot, "g", {});
  drawAxis(plot, view, scale, height);
  if (figure.rate) drawRate(plot, figure, view, scale);
  const placed = [];
  for (const { lane, election, height: laneHeight } of rows) {
    svg(bands, "rect", {
      class: "band",
      x: left,
      y: top + 1 + (stacked ? 15 : 0),
      width: right - left,
      height: laneHeight - 2 - (stacked ? 15 : 0),
    });
    const label = fit(lane.label, stacked ? right - left : left - 10);
    svg(
      plot,
      "text",
      { class: "label", x: stacked ? left : 0, y: stacked ? top + 12 : top + laneHeight / 2 + 4 },
      label,
    );
    const middle = top + (stacked ? 15 : 0) + (figure.lanes.length > 12 ? 10 : 14);
    const offsets = { write: election ? 17 : -2, conflict: election ? 30 : 11 };
    for (const kind of Object.keys(KINDS)) {
      for (const mark of lane.marks.filter(
        (mark) => mark.kind === kind && mark.end >= view.start && mark.start <= view.end,
      )) {
        const [a, b, y] = [
          Math.max(scale.x(mark.start), left),
          Math.min(scale.x(mark.end), right),
          middle + (offsets[kind] ?? 0),
        ];
        if (kind === "hole")
          svg(bands, "rect", {
            fill: `url(#hole-${id})`,
            opacity: 0.5,
            x: a,
            y: AXIS,
            width: b - a,
            height: height - AXIS,
          });
        shape(plot, kind, a, b, y, id, mark.count).classList.add("mark");
        if (kind === "gap" && b - a > 80) {
          svg(plot, "rect", { class: "plate", x: (a + b) / 2 - 28, y: y - 6, width: 56, height: 12 });
          svg(
            plot,
            "text",
            { class: "on-gap", x: (a + b) / 2, y: y + 4, "text-anchor": "middle" },
            span(mark.end - mark.start),
          );
        }
        placed.push({ mark, a, b, y });
      }
    }
    top += laneHeight;
  }
  return { ...scale, placed, height };
}

export function outline(plot, { a, b, y }) {
  svg(plot, "rect", { class: "chosen", x: a - 8, y: y - 10, width: b - a + 16, height: 20, rx: 4 });
}

export function brush(plot, from, to, height) {
  plot.querySelector(".brush")?.remove();
  svg(plot, "rect", { class: "brush", x: Math.min(from, to), y: 0, width: Math.abs(to - from), height });
}
