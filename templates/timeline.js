// Zooming, panning and picking marks, by mouse, touch and keyboard.
const { figures } = JSON.parse(document.getElementById("data").textContent);
const SHORTEST_VIEW = 0.01;
const HINT =
  "Click a mark for its evidence. Drag to pan; Shift+drag, double-click or Ctrl+wheel to zoom. Keys: + − ← → 0, and N and P for the next and previous mark.";

function add(parent, name, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(name), { className, textContent }));
}

function unpack(packed) {
  const lanes = packed.lanes.map(({ label, marks }) => ({
    label,
    marks: marks.map(([kind, start, end, count, note, source, line, text]) => ({
      kind,
      start,
      end,
      count,
      note,
      source,
      line,
      text,
      label,
    })),
  }));
  return { ...packed, lanes, marks: lanes.flatMap((lane) => lane.marks).sort((one, other) => one.start - other.start) };
}

function describe(mark) {
  return `${clock(mark.start)}${mark.end > mark.start ? `, for ${span(mark.end - mark.start)}` : ""}`;
}

class Timeline {
  constructor(host) {
    this.host = host;
    this.id = host.dataset.figure;
    this.figure = unpack(figures[this.id]);
    const { marks, start, end, note } = this.figure;
    this.whole = {
      start: Math.min(start, marks[0].start),
      end: marks.reduce((last, mark) => Math.max(last, mark.end), end),
    };
    this.view = { start, end };
    this.addTools(add(host, "div", "tools"));
    this.plot = host.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
    for (const [key, value] of Object.entries({
      class: "plot",
      tabindex: 0,
      role: "application",
      "aria-label": `Timeline. ${HINT}`,
    })) {
      this.plot.setAttribute(key, value);
    }
    drawLegend(add(host, "div", "legend"), this.figure, this.id);
    add(host, "figcaption", "hint", `${HINT} ${note}`);
    this.tip = Object.assign(add(host, "div", "tip"), { hidden: true });
    this.picked = add(host, "div", "picked");
    this.picked.setAttribute("aria-live", "polite");
    this.listen();
  }

  addTools(tools) {
    const actions = {
      "Zoom in": () => this.zoom(0.4),
      "Zoom out": () => this.zoom(2.5),
      Reset: () => this.show(this.figure),
      All: () => this.show(this.whole),
    };
    for (const [label, action] of Object.entries(actions)) {
      Object.assign(add(tools, "button", "", label), { type: "button", onclick: action });
    }
    this.range = add(tools, "output");
  }

  listen() {
    const on = (name, handler) => this.plot.addEventListener(name, handler, { passive: false });
    on("pointerdown", (event) => {
      this.drag = { x: this.point(event).x, view: this.view, selects: event.shiftKey, moved: false };
      this.plot.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => (this.drag ? this.dragTo(this.point(event).x) : this.hover(event)));
    on("pointerup", (event) => this.release(event));
    on("pointercancel", () => Object.assign(this, { drag: null }));
    on("pointerleave", () => Object.assign(this.tip, { hidden: true }));
    on("dblclick", (event) => this.zoom(0.25, this.timeAt(this.point(event).x)));
    on("wheel", (event) => {
      if (!(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.zoom(2 ** Math.max(-1, Math.min(event.deltaY / 100, 1)), this.timeAt(this.point(event).x));
    });
    on("keydown", (event) => this.key(event));
    document.addEventListener("zonechange", () => this.render());
    addEventListener("beforeprint", () => this.render(this.width || 900));
    // Also fires when a folded incident opens, so nothing hidden is ever drawn.
    new ResizeObserver(
      () => this.host.clientWidth !== this.width && requestAnimationFrame(() => this.render()),
    ).observe(this.host);
  }

  render(width = this.host.clientWidth) {
    this.width = width;
    if (!width) return;
    this.drawn = draw(this.plot, this.figure, this.view, width, this.id);
    this.range.value = `${span(this.view.end - this.view.start)} from ${clock(this.view.start)}`;
    const chosen = this.drawn.placed.find((place) => place.mark === this.chosen);
    if (chosen) outline(this.plot, chosen);
  }

  show({ start, end }) {
    const length = Math.min(Math.max(end - start, SHORTEST_VIEW), this.whole.end - this.whole.start);
    const from = Math.min(Math.max((start + end - length) / 2, this.whole.start), this.whole.end - length);
    this.view = { start: from, end: from + length };
    this.render();
  }

  zoom(factor, around) {
    const { start, end } = this.view;
    const inView = this.chosen && this.chosen.start >= start && this.chosen.start <= end;
    const pivot = around ?? (inView ? this.chosen.start : (start + end) / 2);
    const scale = Math.max(factor, SHORTEST_VIEW / (end - start));
    this.show({ start: pivot - (pivot - start) * scale, end: pivot + (end - pivot) * scale });
  }

  pan(fraction, { start, end } = this.view) {
    this.show({ start: start + (end - start) * fraction, end: end + (end - start) * fraction });
  }

  point(event) {
    const box = this.plot.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  timeAt(x) {
    const { left, right } = this.drawn;
    return this.view.start + (Math.max(x - left, 0) / (right - left)) * (this.view.end - this.view.start);
  }

  dragTo(x) {
    const { drag, drawn } = this;
    drag.moved ||= Math.abs(x - drag.x) > 4;
    if (drag.moved && drag.selects) brush(this.plot, drag.x, x, drawn.height);
    else if (drag.moved) this.pan((drag.x - x) / (drawn.right - drawn.left), drag.view);
  }

  release(event) {
    const { drag } = this;
    this.drag = null;
    if (!drag?.moved) this.pick(this.markAt(event));
    else if (drag.selects) {
      const times = [this.timeAt(drag.x), this.timeAt(this.point(event).x)];
      this.show({ start: Math.min(...times), end: Math.max(...times) });
    }
  }

  // The nearest mark; of those under the pointer, the narrowest.
  markAt(event) {
    const { x, y } = this.point(event);
    const distance = (place) =>
      Math.max(place.a - x, x - place.b, 0) + Math.abs(place.y - y) + (place.b - place.a > 12 ? 5 : 0);
    const near = this.drawn.placed.filter((place) => distance(place) < 14);
    return near.sort((one, other) => distance(one) - distance(other) || one.b - one.a - (other.b - other.a))[0]?.mark;
  }

  hover(event) {
    const mark = this.markAt(event);
    this.tip.hidden = !mark;
    if (!mark) return;
    const box = this.host.getBoundingClientRect();
    this.tip.textContent = `${mark.note}\n${mark.label}\n${describe(mark)}`;
    this.tip.style.left = "0";
    this.tip.style.left = `${Math.max(Math.min(event.clientX - box.left + 12, box.width - this.tip.offsetWidth - 2), 0)}px`;
    this.tip.style.top = `${event.clientY - box.top + 18}px`;
  }

  pick(mark) {
    this.chosen = mark;
    this.picked.replaceChildren();
    this.render();
    if (!mark) return;
    add(add(this.picked, "p"), "strong", "", mark.note).after(` ${describe(mark)}`);
    if (mark.source === undefined) return;
    const [source, printer] = this.figure.sources[mark.source];
    if (mark.text) add(this.picked, "pre", "", mark.text);
    add(
      this.picked,
      "p",
      "place",
      `${source}${mark.line ? `:${mark.line}` : ""}${mark.count > 1 ? `, the first of ${mark.count}` : ""}`,
    );
    const command = add(this.picked, "div", "command");
    add(command, "code", "copyable", mark.line ? `${printer} | sed -n ${mark.line}p` : printer);
    Object.assign(add(command, "button", "", "Copy"), { type: "button" }).dataset.copy = "";
  }

  step(direction) {
    const { marks } = this.figure;
    const firstInView = Math.max(
      marks.findIndex((mark) => mark.start >= this.view.start),
      0,
    );
    const mark = marks[this.chosen ? marks.indexOf(this.chosen) + direction : firstInView];
    if (!mark) return;
    const { start, end } = this.view;
    if (mark.start < start || mark.start > end) this.pan((mark.start - (start + end) / 2) / (end - start));
    this.pick(mark);
  }

  key(event) {
    const action = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.show(this.figure),
      arrowleft: () => this.pan(-0.2),
      arrowright: () => this.pan(0.2),
      n: () => this.step(1),
      p: () => this.step(-1),
      escape: () => this.pick(undefined),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

for (const host of document.querySelectorAll(".timeline")) new Timeline(host).render();
