// The pack's difficulty curve, on which the designer draws the target band.

import { percent, range, show, svg } from "./dom.js";
import { marksOf } from "./folder.js";

const MARGIN = { left: 44, right: 14, top: 18, bottom: 24 };
const LEAST_DRAG = 4; // pixels. Any less is a click
const WIDEST_SLOT = 90;

/** Each mark has a shape as well as a colour. */
const SHAPES = {
  hard: "M-6-5H6L0 6Z",
  easy: "M-6 5H6L0-6Z",
  unwinnable: "M-5-5 5 5M-5 5 5-5",
  fine: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
};

export const drawMark = (mark) =>
  svg(
    "svg",
    { class: "key", viewBox: "-8 -8 16 16" },
    svg("path", { class: mark, d: SHAPES[mark] }),
  );

export class PackChart {
  root = svg("svg", { id: "pack-chart", role: "img", "aria-label": "Pass rates in order of play" });
  #levels = [];
  #selected = null;
  #stroke = null;

  /** `bandAt(rate)` is the band round a rate. `onDraw` gets the new bands by name. */
  constructor({ bandAt, onDraw, onSelect }) {
    Object.assign(this, { bandAt, onDraw, onSelect });
    this.root.addEventListener("pointerdown", (event) => this.#press(event));
    this.root.addEventListener("pointermove", (event) => this.#drag(event));
    this.root.addEventListener("pointerup", () => this.#release());
    this.root.addEventListener("pointercancel", () => (this.#stroke = null));
    new ResizeObserver(() => this.draw()).observe(this.root);
  }

  draw(levels = this.#levels, selected = this.#selected) {
    [this.#levels, this.#selected] = [levels, selected];
    const { x, y, slot } = this.#scales();
    const bandOf = (level) => this.#stroke?.bands[level.name] ?? level.band;
    const column = (index, low, high) =>
      `M${x(index) - slot / 2} ${y(low)}h${slot}V${y(high)}h${-slot}Z`;
    const path = (look, part) => svg("path", { class: look, d: levels.flatMap(part).join("") });
    const rated = (draw) => (level, index) =>
      typeof level.forecast?.rate === "number" ? draw(level.forecast, x(index)) : [];
    const text = (words, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, words);
    const every = [1, 2, 5, 10, 20, 50, 100, 200].find((step) => step * slot >= 36) ?? 500;
    const points = levels.flatMap(rated(({ rate }, at) => `${at},${y(rate)}`));
    show(
      this.root,
      path("wall", ({ wall }, index) => (wall ? column(index, 0, 1) : [])),
      path("chosen", ({ name }, index) => (name === selected ? column(index, 0, 1) : [])),
      range(5).map((quarter) => [
        svg("path", {
          class: "rule",
          d: `M${MARGIN.left} ${y(quarter / 4)}H${x(levels.length - 0.5)}`,
        }),
        text(percent(quarter / 4), MARGIN.left - 6, y(quarter / 4) + 4, "end"),
      ]),
      levels.map(({ place, wall }, index) => [
        place % every === 0 && text(place, x(index), y(0) + 18, "middle"),
        wall &&
          !levels[index - 1]?.wall &&
          slot > 8 &&
          text("wall", x(index - 0.5), y(1) - 5, "start"),
      ]),
      path("band", (level, index) => (bandOf(level) ? column(index, ...bandOf(level)) : [])),
      slot > 4 &&
        path(
          "whisker",
          rated(({ low, high }, at) => `M${at} ${y(low)}V${y(high)}`),
        ),
      slot > 4 && svg("polyline", { points: points.join(" ") }),
      levels.map((level, index) =>
        this.#point({ ...level, band: bandOf(level) }, x(index), y, slot),
      ),
    );
  }

  #point(level, at, y, slot) {
    if (typeof level.forecast?.rate !== "number") return null;
    const mark = marksOf(level).find((it) => it in SHAPES) ?? "fine";
    const transform = `translate(${at} ${y(level.forecast.rate)}) scale(${slot > 8 ? 1 : 0.5})`;
    const title = svg("title", {}, `${level.name}: ${percent(level.forecast.rate)}`);
    return svg("path", { class: `point ${mark}`, transform, d: SHAPES[mark] }, title);
  }

  #scales() {
    const box = this.root.getBoundingClientRect();
    const [width, height] = [
      box.width - MARGIN.left - MARGIN.right,
      box.height - MARGIN.top - MARGIN.bottom,
    ];
    const slot = Math.min(WIDEST_SLOT, width / Math.max(1, this.#levels.length));
    const within = (value, low, high) => Math.max(low, Math.min(high, value));
    return {
      slot,
      x: (index) => MARGIN.left + (index + 0.5) * slot,
      y: (rate) => MARGIN.top + (1 - rate) * height,
      at: ({ clientX, clientY }) => ({
        index: within(
          Math.floor((clientX - box.left - MARGIN.left) / slot),
          0,
          this.#levels.length - 1,
        ),
        rate: 1 - (clientY - box.top - MARGIN.top) / height,
      }),
    };
  }

  #press(event) {
    if (event.button || !this.#levels.length) return;
    this.root.setPointerCapture(event.pointerId);
    this.#stroke = { start: event, last: this.#scales().at(event), bands: Object.create(null) };
  }

  #drag(event) {
    if (!this.#stroke) return;
    const { start, last, bands } = this.#stroke;
    const distance = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY);
    if (distance < LEAST_DRAG && !Object.keys(bands).length) return;
    const now = (this.#stroke.last = this.#scales().at(event));
    const steps = Math.abs(now.index - last.index);
    // A quick pointer skips levels, which get the rates on the line between.
    for (const step of range(steps + 1)) {
      const share = steps ? step / steps : 1;
      const level = this.#levels[last.index + Math.sign(now.index - last.index) * step];
      if (level) bands[level.name] = this.bandAt(last.rate + share * (now.rate - last.rate));
    }
    this.draw();
  }

  async #release() {
    const stroke = this.#stroke;
    if (!stroke) return;
    this.#stroke = null;
    if (Object.keys(stroke.bands).length) await this.onDraw(stroke.bands);
    else this.onSelect(this.#levels[stroke.last.index]?.name);
    this.draw();
  }
}
