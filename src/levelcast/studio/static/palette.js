// The brushes as a toolbar: one stop for Tab, with arrows inside it.

import { drawCell, drawEraser, drawPiece, icon } from "./art.js";
import { BRUSHES } from "./brushes.js";
import { announce, byId, html, show } from "./dom.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

function picture({ piece, ...marks }) {
  if (!piece) return drawEraser();
  return Object.keys(marks).length ? drawCell({ piece, ...marks }) : drawPiece(piece);
}

export class Palette {
  #buttons = new Map();

  constructor() {
    const groups = Object.entries(BRUSHES).map(([title, brushes]) => [
      html("h2", {}, title),
      html(
        "div",
        { class: "row" },
        brushes.map((brush) => this.#button(brush)),
      ),
    ]);
    show(byId("palette"), groups).addEventListener("keydown", (event) => this.#step(event));
    this.#select(BRUSHES.Blockers[0]);
  }

  pressShortcut(key) {
    for (const [brush, button] of this.#buttons) if (brush.key === key) button.click();
  }

  #button(brush) {
    const { name, key } = brush;
    const click = () => {
      this.#select(brush);
      announce(`Brush: ${name}`);
    };
    const title = key ? `${name} (${key.toUpperCase()})` : name;
    const attributes = { "aria-label": name, "aria-keyshortcuts": key, title, click };
    const button = html(
      "button",
      attributes,
      icon(picture(brush.sample)),
      key && html("kbd", {}, key.toUpperCase()),
    );
    this.#buttons.set(brush, button);
    return button;
  }

  #select(chosen) {
    this.brush = chosen;
    for (const [brush, button] of this.#buttons) {
      button.setAttribute("aria-pressed", brush === chosen);
      button.tabIndex = brush === chosen ? 0 : -1;
    }
  }

  #step(event) {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    const buttons = [...this.#buttons.values()];
    const next = buttons.at((buttons.indexOf(event.target) + STEPS[event.key]) % buttons.length);
    next.focus();
    next.click();
  }
}
