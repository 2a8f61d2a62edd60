// What both games draw with: labels, and effects that fade. None of it bears on the rules.

import { range } from "../dom.js";

export const BRIGHT = "#f2f5ff";
export const DIM = "#8e9ac0";
export const PANEL = "#1b2238";

export const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export function label(pen, text, x, y, { size, colour = BRIGHT, align = "left" }) {
  pen.font = `700 ${size}px system-ui, sans-serif`;
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.textBaseline = "middle";
  pen.fillText(text, x, y);
}

export function box(pen, colour, x, y, width, height, radius = 0) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
}

export class Effects {
  #pen;
  #running = [];

  constructor(pen) {
    this.#pen = pen;
  }

  /** `draw` is given its age, from 0 to 1, and fades as that grows. */
  add(ms, draw) {
    if (!stillness.matches) this.#running.push({ start: performance.now(), ms, draw });
  }

  burst(x, y, colour, { count, reach, size = 3 }) {
    const sparks = range(count).map(() => [Math.random() * 2 * Math.PI, 0.3 + Math.random() * 0.7]);
    this.add(500, (age) => {
      this.#pen.fillStyle = colour;
      for (const [angle, speed] of sparks) {
        const far = reach * speed * (1 - (1 - age) ** 3);
        this.#pen.fillRect(x + far * Math.cos(angle), y + far * Math.sin(angle), size, size);
      }
    });
  }

  /** Words that drift upwards. */
  shout(text, x, y, style) {
    this.add(800, (age) => label(this.#pen, text, x, y - 24 * age, { align: "center", ...style }));
  }

  paint() {
    const now = performance.now();
    this.#running = this.#running.filter(({ start, ms }) => now < start + ms);
    for (const { start, ms, draw } of this.#running) {
      const age = (now - start) / ms;
      this.#pen.save();
      this.#pen.globalAlpha = 1 - age ** 2;
      draw(age);
      this.#pen.restore();
    }
  }
}
