// One game from its first frame to its last: sends the keys of each tick and shows the answer.

import { announce, byId, html } from "../dom.js";
import { ask, button } from "./cards.js";
import { Keyboard } from "./keyboard.js";
import { PAUSE_KEYS } from "./screen.js";
import { GONE, call, notify } from "./server.js";

// After a longer stall the game has slowed down, and does not jump ahead unseen.
const LONGEST_CATCH_UP_MS = 200;
// A tick may come this early, so that a screen's jitter does not move it to another frame.
const EARLY_MS = 4;

const nextFrame = () => new Promise(requestAnimationFrame);
const isPauseKey = ({ code, repeat }) => PAUSE_KEYS.includes(code) && !repeat;

export class Play {
  #screen;
  #view;
  #route;
  #unanswered = []; // keys that are sent again after a failure; the server plays no tick twice

  constructor(screen, view) {
    this.#screen = screen;
    this.#view = view;
    this.#route = `plays/${view.id}`;
  }

  /** Resolves to the last view, which has the `result`. */
  async finish() {
    this.#screen.begin(this.#view);
    let fault = null;
    while (!this.#view.result) {
      try {
        if (fault) await this.#wait("Interrupted", html("p", { class: "bad" }, fault.message));
        fault = null;
        await this.#runUntilPaused();
        if (!this.#view.result) await this.#wait("Paused");
      } catch (error) {
        if (error.status === GONE) throw error;
        fault = error;
      }
    }
    return this.#view;
  }

  async #wait(title, ...why) {
    const ending = button("End the game", { name: "end", value: "yes", class: null });
    const resume = button("Resume");
    const answer = ask(title, why, html("div", { class: "row" }, resume, ending));
    resume.form.addEventListener("keydown", (event) => {
      if (!isPauseKey(event)) return;
      event.stopPropagation(); // or the game would hear it too, and pause again
      resume.click();
    });
    const { end } = await answer;
    if (end) this.#view = await call("POST", `${this.#route}/end`);
  }

  async #runUntilPaused() {
    const { game, rules, tickMs } = this.#screen;
    const keyboard = new Keyboard(game.controls, rules.keys);
    const running = new AbortController();
    this.#listen(keyboard, running);
    let playedTo = await nextFrame();
    try {
      while (!running.signal.aborted && !this.#view.result) {
        const now = await nextFrame();
        playedTo = Math.max(playedTo, now - LONGEST_CATCH_UP_MS);
        for (; playedTo + tickMs <= now + EARLY_MS && !running.signal.aborted; playedTo += tickMs)
          this.#unanswered.push(keyboard.next());
        if (this.#unanswered.length) await this.#send(playedTo);
      }
    } finally {
      running.abort();
    }
  }

  async #send(playedTo) {
    const keys = this.#unanswered.slice(0, this.#screen.rules.most_ticks);
    this.#view = await call("POST", `${this.#route}/ticks`, { tick: this.#view.tick, keys });
    this.#unanswered.splice(0, keys.length);
    this.#screen.show(this.#view, playedTo);
  }

  #listen(keyboard, running) {
    const { signal } = running;
    const pause = () => {
      notify(`${this.#route}/save`); // the person may never come back
      running.abort();
    };
    for (const type of ["keydown", "keyup"]) addEventListener(type, keyboard, { signal });
    for (const type of ["blur", "pagehide"]) addEventListener(type, pause, { signal });
    document.addEventListener("visibilitychange", pause, { signal });
    addEventListener("keydown", (event) => isPauseKey(event) && pause(), { signal });
    byId("pause").addEventListener("click", pause, { signal });
    byId("pause").disabled = false;
    signal.addEventListener("abort", () => (byId("pause").disabled = true));
    byId("screen").focus();
    announce("");
  }
}
