// The map of the labels, on a canvas that can be panned and zoomed.

import {
  counted,
  el,
  empty,
  failure,
  fill,
  iconButton,
  number,
  onlyLatest,
  waiting,
} from "./dom.js";

const MAX_ZOOM = 200;
const CLOSEST_FLIGHT = 20; // zoom
const FLIGHT_MS = 450;
const REACH = 12; // pixels within which the pointer is on a dot
const DRAG = 4; // pixels from which a press is no click
const HOVER_PAUSE_MS = 200;
const NAMES_TRIED = 400; // for each picture
const PIXELS_PER_NAME = 16000;

export class LabelMap {
  #dots = []; // the most used come first
  #centre = [0.5, 0.5];
  #zoom = 1;
  #selected = null; // a dot with its `neighbours`
  #hovered = null;
  #pointers = new Map();
  #dragged = 0;
  #isDrawDue = false;
  #hoverTimer;
  #flight;
  #latestSelection = onlyLatest();
  #loaded;

  constructor(source, onpick) {
    this.source = source;
    this.onpick = onpick;
    this.canvas = el("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label":
        "Map of the labels. The arrow keys pan it, and plus and minus zoom. The list of nearest labels has the same neighbours.",
      onpointerdown: (event) => this.#pointerDown(event),
      onpointermove: (event) => this.#pointerMoved(event),
      onpointerup: (event) => this.#pointerUp(event),
      onpointercancel: (event) => this.#pointers.delete(event.pointerId),
      onpointerleave: () => this.#hover(null),
      onwheel: (event) => this.#wheeled(event),
      onkeydown: (event) => this.#pressed(event),
    });
    this.tip = el("div.tip", { hidden: true });
    this.messages = el("div.overlay");
    this.legend = el("div.legend");
    const tools = el(
      "div.tools",
      iconButton("plus", "Zoom in", () => this.#zoomBy(1.6)),
      iconButton("minus", "Zoom out", () => this.#zoomBy(1 / 1.6)),
      iconButton("whole", "Show the whole map", () => this.#showAll()),
    );
    const stage = el("div.stage", this.canvas, tools, this.tip, this.messages);
    this.element = el("section.panel.map", { "aria-label": "Map" }, stage, this.legend);
    new ResizeObserver(() => this.#redraw()).observe(stage);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
    this.#loaded = this.#load();
  }

  /** Mark a label and its nearest ones, which need not be among the dots. */
  async select(label, nearest) {
    const placed = label ? this.#loaded.then(() => this.#placed(label, nearest)) : null;
    // The card reports a failure of the service, so the map only goes without the marks.
    this.#selected = await this.#latestSelection(Promise.resolve(placed).catch(() => null));
    if (this.#selected) this.#flyTo(this.#selected);
    this.#redraw();
  }

  async #load() {
    fill(this.messages, waiting("Laying out the map…"));
    try {
      const { ids, names, counts, places, categories, legend } = await this.source.dots();
      this.#dots = ids.map((id, at) => ({
        id,
        name: names[at],
        count: counts[at],
        place: places[at],
        category: categories[at],
      }));
      fill(
        this.messages,
        !ids.length && empty("No map", "This model's labels have no vectors yet."),
      );
      this.#drawLegend(legend);
    } catch (error) {
      fill(
        this.messages,
        failure(error, () => (this.#loaded = this.#load())),
      );
    }
    this.#redraw();
  }

  async #placed(label, nearest) {
    const labels = [label, ...nearest];
    const places = await this.source.places(labels.map(({ id }) => id));
    const [dot, ...neighbours] = labels.map((one, at) => ({ ...one, place: places[at] }));
    return dot.place && { ...dot, neighbours: neighbours.filter(({ place }) => place) };
  }

  #drawLegend(names) {
    const keys = names.map((name, at) => {
      const swatch = el("i");
      swatch.style.background = `var(--category-${at})`;
      return el("li", swatch, el("bdi", name));
    });
    const [shown, all] = [this.#dots.length, this.source.summary.labels];
    const extent =
      shown < all
        ? `${number(shown)} of ${number(all)} labels, the most used first.`
        : `${counted(shown, "label")}.`;
    fill(
      this.legend,
      keys.length > 0 && el("ul", keys),
      shown > 0 && el("p.muted", `${extent} Similar labels lie close together.`),
    );
  }

  // Moving about

  get #size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** Pixels for the map's whole width and height. t-SNE's axes mean nothing, so they may stretch. */
  get #scale() {
    const least = Math.min(...this.#size);
    return this.#size.map((side) => Math.max(Math.min(side, 1.5 * least) - 70, 50) * this.#zoom);
  }

  /** Return a function from a dot to its pixel. */
  #projection() {
    const [[width, height], [across, down], [left, top]] = [this.#size, this.#scale, this.#centre];
    return ({ place }) => [
      (place[0] - left) * across + width / 2,
      (place[1] - top) * down + height / 2,
    ];
  }

  #isInSight(dot) {
    return this.#projection()(dot).every((at, axis) => at > REACH && at < this.#size[axis] - REACH);
  }

  #panBy(...pixels) {
    cancelAnimationFrame(this.#flight);
    const moved = this.#centre.map((at, axis) => at - pixels[axis] / this.#scale[axis]);
    this.#centre = moved.map((at) => Math.min(Math.max(at, 0), 1));
    this.#hover(null);
    this.#redraw();
  }

  /** The pixel `around` stays where it is. By default that is the selected label, or the middle. */
  #zoomBy(factor, around) {
    const middle = this.#size.map((side) => side / 2);
    around ??=
      this.#selected && this.#isInSight(this.#selected)
        ? this.#projection()(this.#selected)
        : middle;
    const before = this.#zoom;
    this.#zoom = Math.min(Math.max(before * factor, 0.8), MAX_ZOOM);
    this.#panBy(...around.map((at, axis) => (at - middle[axis]) * (1 - this.#zoom / before)));
  }

  #showAll() {
    this.#fly([0.5, 0.5], 1);
  }

  /** Come close enough to tell a label's neighbours apart. */
  #flyTo(dot) {
    const project = this.#projection();
    const distances = dot.neighbours
      .map((other) => distance(project(dot), project(other)))
      .sort((a, b) => a - b);
    const typical = distances[distances.length >> 1] || 1;
    const fitting = (this.#zoom * Math.min(...this.#size)) / (5 * typical);
    const zoom = Math.min(Math.max(fitting, 1), Math.max(this.#zoom, CLOSEST_FLIGHT));
    this.#fly(zoom > 1.3 ? dot.place : [0.5, 0.5], zoom > 1.3 ? zoom : 1);
  }

  #fly(centre, zoom) {
    const [from, fromZoom, started] = [this.#centre, this.#zoom, performance.now()];
    const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const step = () => {
      const time = isStill ? 1 : Math.min((performance.now() - started) / FLIGHT_MS, 1);
      const share = 1 - (1 - time) ** 3;
      this.#zoom = 1 / ((1 - share) / fromZoom + share / zoom); // so that the goal moves in a line
      this.#centre = from.map((at, axis) => at + share * (centre[axis] - at));
      this.#redraw();
      if (time < 1) this.#flight = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.#flight);
    this.#hover(null);
    step();
  }

  #wheeled(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.#zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), [event.offsetX, event.offsetY]);
  }

  #pressed(event) {
    const action = {
      ArrowLeft: () => this.#panBy(60, 0),
      ArrowRight: () => this.#panBy(-60, 0),
      ArrowUp: () => this.#panBy(0, 60),
      ArrowDown: () => this.#panBy(0, -60),
      "+": () => this.#zoomBy(1.6),
      "=": () => this.#zoomBy(1.6),
      "-": () => this.#zoomBy(1 / 1.6),
      0: () => this.#showAll(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #pointerDown(event) {
    this.canvas.setPointerCapture(event.pointerId);
    if (!this.#pointers.size) this.#dragged = 0;
    this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  }

  #pointerMoved(event) {
    const [now, before] = [[event.offsetX, event.offsetY], this.#pointers.get(event.pointerId)];
    if (!before) return this.#hover(this.#dotAt(now));
    const otherFinger = [...this.#pointers.values()].find((at) => at !== before);
    this.#pointers.set(event.pointerId, now);
    this.#dragged += distance(now, before);
    if (otherFinger)
      this.#zoomBy(distance(now, otherFinger) / (distance(before, otherFinger) || 1), otherFinger);
    else this.#panBy(now[0] - before[0], now[1] - before[1]);
  }

  #pointerUp(event) {
    const wasPressed = this.#pointers.delete(event.pointerId);
    const dot = wasPressed && this.#dragged < DRAG && this.#dotAt([event.offsetX, event.offsetY]);
    if (dot) this.onpick(dot);
  }

  #dotAt(pixel) {
    const project = this.#projection();
    const marked = this.#selected ? [this.#selected, ...this.#selected.neighbours] : [];
    let [nearest, least] = [null, REACH];
    for (const dot of [...marked, ...this.#dots]) {
      const away = distance(project(dot), pixel);
      if (away < least) [nearest, least] = [dot, away];
    }
    return nearest;
  }

  #hover(dot) {
    if (dot?.id === this.#hovered?.id) return;
    clearTimeout(this.#hoverTimer);
    const hovered = (this.#hovered = dot && { ...dot, neighbours: [] });
    this.tip.hidden = !dot;
    this.canvas.classList.toggle("on-dot", Boolean(dot));
    this.#redraw();
    if (!dot) return;
    fill(this.tip, el("bdi", dot.name), el("small", counted(dot.count, "document")));
    const [x, y] = this.#projection()(dot);
    const left = Math.max(
      4,
      Math.min(x - this.tip.offsetWidth / 2, this.#size[0] - this.tip.offsetWidth - 4),
    );
    const above = y - this.tip.offsetHeight - REACH;
    this.tip.style.translate = `${left}px ${above > 0 ? above : y + REACH}px`;
    this.#hoverTimer = setTimeout(() => this.#addNeighbours(hovered), HOVER_PAUSE_MS);
  }

  async #addNeighbours(dot) {
    try {
      dot.neighbours = (
        await this.#placed(dot, await this.source.nearest([dot.id], []))
      ).neighbours;
      this.#redraw();
    } catch {
      // A click would report the failure.
    }
  }

  // Drawing

  #redraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      if (this.canvas.clientWidth) this.#draw();
    });
  }

  #draw() {
    const [width, height] = this.#size;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(this.canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const picture = {
      pen,
      colour,
      font: style.fontFamily,
      width,
      height,
      project: this.#projection(),
      taken: [],
    };
    const inSight = this.#dots.filter((dot) => {
      const [x, y] = picture.project(dot);
      return x > 0 && x < width && y > 0 && y < height;
    });
    const marked = this.#hovered?.neighbours.length ? this.#hovered : this.#selected;
    drawDots(picture, inSight, marked ? 0.4 : 0.8);
    if (marked) drawNeighbours(picture, marked);
    if (this.#hovered) drawRing(picture, this.#hovered, 5);
    const named = new Set(marked ? [marked, ...marked.neighbours].map(({ id }) => id) : []);
    for (const dot of inSight.slice(0, NAMES_TRIED)) {
      if (picture.taken.length > (width * height) / PIXELS_PER_NAME) break;
      if (!named.has(dot.id)) drawName(picture, dot, { ink: "muted", margin: 6 });
    }
  }
}

function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

function drawDots({ pen, colour, project, width, height }, dots, opacity) {
  const radius = Math.min(
    Math.max(0.17 * Math.sqrt((width * height) / (dots.length + 1)), 1.3),
    4.5,
  );
  const hasCategories = dots.some(({ category }) => category >= 0);
  const colours = new Map([[-1, colour(hasCategories ? "category-none" : "category-0")]]);
  pen.globalAlpha = opacity;
  for (const dot of dots.toReversed()) {
    if (!colours.has(dot.category)) colours.set(dot.category, colour(`category-${dot.category}`));
    pen.fillStyle = colours.get(dot.category);
    pen.beginPath();
    pen.arc(...project(dot), radius * (0.8 + 0.15 * Math.log10(1 + dot.count)), 0, 2 * Math.PI);
    pen.fill();
  }
  pen.globalAlpha = 1;
}

function drawNeighbours(picture, dot) {
  const { pen, colour, project } = picture;
  pen.strokeStyle = colour("accent");
  pen.lineWidth = 1;
  pen.beginPath();
  for (const neighbour of dot.neighbours) {
    pen.moveTo(...project(dot));
    pen.lineTo(...project(neighbour));
  }
  pen.stroke();
  for (const neighbour of dot.neighbours) drawRing(picture, neighbour, 3.5);
  drawRing(picture, dot, 6, "accent");
  const [x, y] = project(dot);
  picture.taken.push({ left: x - 6, top: y - 6, right: x + 6, bottom: y + 6 });
  drawName(picture, dot, { weight: 700 });
  for (const neighbour of dot.neighbours)
    drawName(picture, neighbour, { weight: 500, detours: [-16, 16, -32, 32, -48, 48] });
}

function drawRing({ pen, colour, project }, dot, radius, inside = "panel") {
  pen.beginPath();
  pen.arc(...project(dot), radius, 0, 2 * Math.PI);
  pen.fillStyle = colour(inside);
  pen.strokeStyle = colour("accent");
  pen.lineWidth = 2;
  pen.fill();
  pen.stroke();
}

/** Write a name beside its dot, where it covers no other name. `detours` are further heights to try. */
function drawName(picture, dot, { weight = 400, ink = "ink", margin = 1, detours = [] }) {
  const { pen, colour, taken } = picture;
  const name = dot.name.length > 36 ? `${dot.name.slice(0, 35)}…` : dot.name;
  pen.font = `${weight} 12px ${picture.font}`;
  const [[x, y], width, height] = [picture.project(dot), pen.measureText(name).width, 14];
  const beside = (down) => [
    [x + 9, y - 7 + down],
    [x - 9 - width, y - 7 + down],
  ];
  const corners = [
    ...beside(0),
    [x - width / 2, y - 22],
    [x - width / 2, y + 8],
    ...detours.flatMap(beside),
  ];
  const fits = ([left, top]) =>
    left > 0 && left + width < picture.width && top > 0 && top + height < picture.height;
  const covers = ([left, top], other) =>
    left - margin < other.right &&
    left + width + margin > other.left &&
    top - margin < other.bottom &&
    top + height + margin > other.top;
  const corner = corners.find((one) => fits(one) && !taken.some((other) => covers(one, other)));
  if (!corner) return;
  const [left, top] = corner;
  taken.push({ left, top, right: left + width, bottom: top + height });
  if (corners.indexOf(corner) > 3) {
    Object.assign(pen, { strokeStyle: colour("edge"), lineWidth: 0.6 });
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(left > x ? left - 2 : left + width + 2, top + 7);
    pen.stroke();
  }
  Object.assign(pen, {
    strokeStyle: colour("panel"),
    fillStyle: colour(ink),
    lineWidth: 3,
    lineJoin: "round",
  });
  pen.strokeText(name, left, top + 11);
  pen.fillText(name, left, top + 11);
}
