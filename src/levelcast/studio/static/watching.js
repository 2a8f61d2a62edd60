// The mode in which an agent's attempt is stepped through.

import { fromThisTab, Latest, levelOf, request } from "./api.js";
import { announce, byId, html, show } from "./dom.js";
import { drawFrame, drawWaiting, failure, showGain } from "./frames.js";
import { Motion } from "./motion.js";
import { placeName } from "./notation.js";
import { drawChances } from "./overlays.js";
import { endingOf, gainOf } from "./telling.js";

const MILLISECONDS_BETWEEN_MOVES = 900;
const BUTTONS = { ",": "back", ".": "forward", p: "run" };

export class Watching {
  #work = new Latest();
  #motion = new Motion();
  #asked = null; // the request that `#frames` answer
  #frames = [];
  #stages = []; // for each step, a promise of those of the move that leads to it
  #step = 0;
  #attempt = 0;
  #running = null; // stands for the run under way
  #shown = null; // stands for the step on the screen

  constructor(draft, board, { agents, agent, agent_labels: labels }) {
    Object.assign(this, { draft, board });
    show(
      byId("agent"),
      agents.map((name) => html("option", { value: name }, labels[name] ?? name)),
    ).value = agent;
    byId("agent").addEventListener("change", () => this.enter());
    byId("back").addEventListener("click", () => this.#pauseAt(this.#step - 1));
    byId("forward").addEventListener("click", () => this.#pauseAt(this.#step + 1));
    byId("step").addEventListener("input", ({ target }) => this.#pauseAt(target.valueAsNumber));
    byId("run").addEventListener("click", () => (this.#running ? this.#pause() : this.#run()));
    byId("chances").addEventListener("change", () => this.#show(this.#step));
    byId("another").addEventListener("click", () => {
      this.#attempt += 1;
      this.enter();
    });
  }

  enter() {
    this.leave();
    const { value: agent, selectedOptions } = byId("agent");
    const asked = { ...levelOf(this.draft), agent, attempt: this.#attempt };
    if (JSON.stringify(asked) === JSON.stringify(this.#asked)) return this.#pauseAt(this.#step);
    [this.#asked, this.#frames, this.#stages, this.#step] = [null, [], [], 0];
    drawWaiting(this.board, asked.document, `${selectedOptions[0]?.text ?? agent} is playing…`);
    this.#work.run(
      async (post) => {
        const { frames } = await post("watch", fromThisTab(asked));
        [this.#asked, this.#frames] = [asked, frames];
        byId("step").max = frames.length - 1;
        this.#pauseAt(0);
      },
      (error) => show(byId("caption"), failure(error.message)),
    );
  }

  leave() {
    this.#work.cancel();
    this.#pause();
    this.#motion.stop();
    this.#shown = null;
  }

  key(key) {
    if (key in BUTTONS) byId(BUTTONS[key]).click();
  }

  async #run() {
    if (!this.#frames.length) return;
    const run = (this.#running = {});
    show(byId("run"), "Pause");
    const rest = () => new Promise((resolve) => setTimeout(resolve, MILLISECONDS_BETWEEN_MOVES));
    if (!this.#frames[this.#step].move) await this.#show(0).then(rest);
    while (this.#running === run) {
      await this.#show(this.#step + 1);
      if (this.#running !== run) return;
      if (this.#frames[this.#step].move) await rest();
      else this.#pause();
    }
  }

  #pause() {
    this.#running = null;
    show(byId("run"), "Run");
  }

  #pauseAt(step) {
    this.#pause();
    this.#show(step);
    if (this.#frames[step]) announce(this.#summary(), { inEditor: true });
  }

  /** Only a step forward by one is animated. Resolves when that is over. */
  async #show(step) {
    this.#motion.stop();
    const [before, frame] = [this.#frames[step - 1], this.#frames[step]];
    if (!frame) return;
    const [level, onward] = [this.#asked.document, step === this.#step + 1];
    const shown = (this.#shown = {});
    byId("step").value = this.#step = step;
    this.#draw(level, frame);
    const stages = this.#stagesOf(step);
    this.#stagesOf(step + 1); // so that they are there when they are wanted
    showGain("");
    stages.then((all) => {
      const gain = before && gainOf(before, frame, all);
      if (gain && this.#shown === shown) showGain(`Move ${step}: ${gain}`);
    });
    if (onward) await this.#motion.play(level, before, stages, frame);
  }

  #draw(level, frame) {
    const rated = byId("chances").checked && frame.legal.some((it) => it.probability !== null);
    const legal = rated ? frame.legal : frame.legal.map((it) => ({ ...it, probability: null }));
    drawFrame(this.board, level, frame, { over: drawChances({ ...frame, legal }) });
    show(
      byId("caption"),
      this.#summary(),
      frame.move && rated && ". The next move is blue; figures are the network's probabilities.",
    );
  }

  /** If they cannot be had, the move is shown without them, and they are asked for next time. */
  async #stagesOf(step) {
    if (!step || !this.#frames[step]?.staged) return [];
    const [{ name, document, attempt }, known] = [this.#asked, this.#stages];
    const codes = this.#frames.slice(0, step).map(({ move }) => move.code);
    known[step] ??= request("POST", "watch/stages", { name, document, attempt, codes }).then(
      ({ stages }) => stages,
      () => {
        delete known[step];
        return [];
      },
    );
    return known[step];
  }

  #summary() {
    const frame = this.#frames[this.#step];
    if (!frame.move) return endingOf(this.#asked.document, frame).title;
    const cells = frame.move.cells?.map((place) => placeName(...place)).join(" to ");
    return `Move ${this.#step + 1} of ${this.#frames.length - 1}${cells ? `: ${cells}` : ""}`;
  }
}
