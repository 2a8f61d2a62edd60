// The mode in which an agent's attempt is stepped through.

import { fromThisTab, Latest, levelOf } from "./api.js";
import { announce, byId, html, show } from "./dom.js";
import { drawFrame, drawWaiting, endingOf, showFailure } from "./frames.js";
import { placeName } from "./notation.js";
import { drawChances } from "./overlays.js";

const MILLISECONDS_A_MOVE = 900;
const BUTTONS = { ",": "back", ".": "forward", p: "run" };

export class Watching {
  #work = new Latest();
  #frames = [];
  #step = 0;
  #attempt = 0;
  #timer = null;

  constructor(draft, board, { agents, agent }) {
    Object.assign(this, { draft, board });
    show(
      byId("agent"),
      agents.map((name) => html("option", { value: name }, name)),
    ).value = agent;
    byId("agent").addEventListener("change", () => this.enter());
    byId("back").addEventListener("click", () => this.#pauseAt(this.#step - 1));
    byId("forward").addEventListener("click", () => this.#pauseAt(this.#step + 1));
    byId("step").addEventListener("input", ({ target }) => this.#pauseAt(target.valueAsNumber));
    byId("run").addEventListener("click", () => (this.#timer ? this.#pause() : this.#run()));
    byId("another").addEventListener("click", () => {
      this.#attempt += 1;
      this.enter();
    });
  }

  enter() {
    this.leave();
    const agent = byId("agent").value;
    drawWaiting(this.board, this.draft.document, `${agent} is playing…`);
    this.#work.run(async (post) => {
      const body = { ...levelOf(this.draft), agent, attempt: this.#attempt };
      const { frames } = await post("watch", fromThisTab(body));
      this.#frames = frames;
      byId("step").max = frames.length - 1;
      this.#pauseAt(0);
    }, showFailure);
  }

  leave() {
    this.#work.cancel();
    this.#pause();
    this.#frames = [];
  }

  key(key) {
    if (key in BUTTONS) byId(BUTTONS[key]).click();
  }

  #run() {
    if (!this.#frames.length) return;
    if (!this.#frames[this.#step].move) this.#show(0);
    show(byId("run"), "Pause");
    this.#timer = setInterval(() => {
      this.#show(this.#step + 1);
      if (!this.#frames[this.#step].move) this.#pauseAt(this.#step);
    }, MILLISECONDS_A_MOVE);
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    show(byId("run"), "Run");
  }

  #pauseAt(step) {
    this.#pause();
    this.#show(step);
    if (this.#frames[step]) announce(this.#summary());
  }

  #show(step) {
    const frame = this.#frames[step];
    if (!frame) return;
    byId("step").value = this.#step = step;
    drawFrame(this.board, this.draft.document, frame, { over: drawChances(frame) });
    const rated = frame.legal.some(({ probability }) => probability !== null);
    show(
      byId("caption"),
      this.#summary(),
      frame.move && rated && ". The move made is blue; figures are the network's probabilities.",
    );
  }

  #summary() {
    const frame = this.#frames[this.#step];
    if (!frame.move) return endingOf(frame);
    const cells = frame.move.cells.map((place) => placeName(...place));
    return `Move ${this.#step + 1} of ${this.#frames.length - 1}: ${cells.join(" to ")}`;
  }
}
