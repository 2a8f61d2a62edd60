// What surrounds any game: its canvas, its counters, its keys and its guide.

import { byId, html, show } from "../dom.js";
import { showCard } from "./cards.js";
import { call } from "./server.js";

const KEY_CAPS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const AFTERGLOW_MS = 1000; // effects go on for this long after the last frame

export const PAUSE_KEYS = ["KeyP", "Escape"];

const keyCap = (code) => html("kbd", {}, KEY_CAPS[code] ?? code.replace(/^(Key|Digit)/, ""));
const keyRow = (does, codes) => html("li", {}, does, html("span", {}, codes.map(keyCap)));

export function showTitle(title) {
  show(byId("title"), title);
  document.title = `${title} · levelcast arcade`;
}

export class Screen {
  #canvas = byId("screen");
  #pen = this.#canvas.getContext("2d");
  #painter;
  #playedTo = 0; // the moment of the last tick, by the page's clock
  #isAnimating = false;
  #counted = "";
  /** Told of every view. */
  onView = () => {};

  /** Waits while the server gets the game ready. */
  static async open(game) {
    const rows = game.controls.map(({ does, keys }) => keyRow(does, Object.keys(keys)));
    show(byId("keys"), rows, keyRow("Pause", PAUSE_KEYS));
    showCard(
      `Getting ${game.title} ready`,
      html("progress", { "aria-label": "Getting ready" }),
      html("p", { class: "muted" }, "The first game compiles the rules, which takes a moment."),
    );
    return new Screen(game, await call("GET", `games/${game.name}`));
  }

  constructor(game, rules) {
    this.game = game;
    this.rules = rules;
    this.tickMs = 1000 / rules.ticks_per_second;
    this.#painter = new game.Painter(this.#pen);
    this.#canvas.setAttribute("aria-label", game.title);
    show(byId("guide"), game.guide(rules));
    new ResizeObserver(() => this.#fit()).observe(byId("cabinet"));
  }

  begin(view) {
    this.#painter = new this.game.Painter(this.#pen);
    this.show(view, performance.now());
  }

  show(view, playedTo) {
    this.#painter.see(view.frame);
    this.#playedTo = playedTo;
    if (!this.#isAnimating) requestAnimationFrame(this.#animate);
    this.#isAnimating = true;
    this.#count(Object.entries(this.game.counters(view.frame)));
    this.onView(view);
  }

  /** The canvas's figures again, for screen readers. */
  #count(counters) {
    if (`${counters}` === this.#counted) return;
    this.#counted = `${counters}`;
    const counter = ([name, value]) => [html("dt", {}, name), html("dd", {}, value)];
    show(byId("counters"), counters.map(counter));
  }

  #animate = (now) => {
    this.#draw(now);
    this.#isAnimating = now < this.#playedTo + AFTERGLOW_MS;
    if (this.#isAnimating) requestAnimationFrame(this.#animate);
  };

  /** As large as fits, with a pixel of the canvas for each of the screen's. */
  #fit() {
    const [width, height] = this.game.Painter.size;
    const { clientWidth, clientHeight } = byId("cabinet");
    const scale = Math.min(clientWidth / width, clientHeight / height);
    this.#canvas.style.width = `${Math.floor(width * scale)}px`;
    this.#canvas.width = Math.floor(width * scale) * devicePixelRatio;
    this.#canvas.height = Math.floor(height * scale) * devicePixelRatio;
    this.#draw(performance.now());
  }

  #draw(now) {
    const scale = this.#canvas.width / this.game.Painter.size[0];
    const passed = Math.max(now - this.#playedTo, 0) / this.tickMs;
    this.#pen.reset();
    this.#pen.scale(scale, scale);
    this.#painter.paint(Math.max(1 - passed, 0));
  }
}
