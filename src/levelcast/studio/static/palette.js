// The brushes as a toolbar: one stop for Tab, with arrows inside it.

import { drawCell, drawPiece, icon } from "./art.js";
import { BRUSHES } from "./brushes.js";
import { announce, byId, html, show } from "./dom.js";
import { MOST_FUSE } from "./notation.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

function picture({ piece, ...marks }) {
  return Object.keys(marks).length ? drawCell({ piece, ...marks }) : drawPiece(piece);
}

export class Palette {
  #buttons = new Map();
  #fuse = html("input", { type: "number", min: 1, max: MOST_FUSE, placeholder: "usual" });
  #fuseLabel = html("label", { class: "muted" }, "This bomb's fuse ", this.#fuse);

  constructor(onChoice) {
    this.onChoice = onChoice;
    const groups = Object.entries(BRUSHES).map(([title, brushes]) => [
      html("h2", {}, title),
      html(
        "div",
        { class: "row" },
        brushes.map((brush) => this.#button(brush)),
      ),
    ]);
    show(byId("palette"), groups, this.#fuseLabel);
    this.#select(BRUSHES.Blockers[0]);
  }

  /** A painted bomb's own moves, "" for the level's fuse, or null if the field is unusable. */
  get fuse() {
    if (this.#fuseLabel.hidden) return "";
    return this.#fuse.reportValidity() ? String(this.#fuse.valueAsNumber || "") : null;
  }

  /** Whether a brush has that key. */
  pressShortcut(key) {
    const brush = [...this.#buttons.keys()].find((each) => each.key === key);
    this.#buttons.get(brush)?.click();
    return Boolean(brush);
  }

  #button(brush) {
    const { name, key } = brush;
    const click = () => {
      this.#select(brush);
      this.onChoice();
      announce(`Brush: ${name}`);
    };
    const title = key ? `${name} (${key.toUpperCase()})` : name;
    const keydown = (event) => this.#step(event);
    const attributes = { "aria-label": name, "aria-keyshortcuts": key, title, click, keydown };
    const button = html(
      "button",
      attributes,
      icon(brush.icon?.() ?? picture(brush.sample)),
      key && html("kbd", {}, key.toUpperCase()),
    );
    this.#buttons.set(brush, button);
    return button;
  }

  #select(chosen) {
    this.brush = chosen;
    this.#fuseLabel.hidden = !chosen.takesFuse;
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
