// One game from its first frame to its last: sends the keys of each tick and shows the answer.

import { announce, byId, html } from "../dom.js";
import { ask, button, problem } from "./cards.js";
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
    const save = () => notify(`${this.#route}/save`);
    addEventListener("pagehide", save); // even in a pause, whose own save may have failed
    let fault = null;
    while (!this.#view.result) {
      try {
        if (fault) await this.#wait("Interrupted", problem(fault));
        fault = null;
        await this.#runUntilPaused();
        if (!this.#view.result) await this.#pause();
      } catch (error) {
        if (error.status === GONE) throw error;
        fault = error;
      }
    }
    removeEventListener("pagehide", save);
    return this.#view;
  }

  /** Saves first, as the person may never come back. */
  async #pause() {
    while (true) {
      try {
        await call("POST", `${this.#route}/save`);
        break;
      } catch (error) {
        if (error.status === GONE) throw error;
        const again = button("Save again", { name: "again", value: "yes" });
        if (!(await this.#wait("Paused, but not saved", problem(error), again))) return;
      }
    }
    await this.#wait("Paused");
  }

  /** Resolves to whether the button `retry` was pressed. */
  async #wait(title, why, retry) {
    const ending = button("End the game", { name: "end", value: "yes", class: null });
    const resume = button("Resume", retry && { class: null });
    const answer = ask(title, why, html("div", { class: "row" }, retry, resume, ending));
    resume.form.addEventListener("keydown", (event) => {
      if (!isPauseKey(event)) return;
      event.stopPropagation(); // or the game would hear it too, and pause again
      resume.click();
    });
    const { end, again } = await answer;
    if (end) this.#view = await call("POST", `${this.#route}/end`);
    return Boolean(again);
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
    const pause = () => running.abort();
    const leave = () => {
      notify(`${this.#route}/save`); // a hidden tab has no frames, and so never reaches the pause
      pause();
    };
    for (const type of ["keydown", "keyup"]) addEventListener(type, keyboard, { signal });
    addEventListener("blur", leave, { signal });
    document.addEventListener("visibilitychange", leave, { signal });
    addEventListener("keydown", (event) => isPauseKey(event) && pause(), { signal });
    byId("pause").addEventListener("click", pause, { signal });
    byId("pause").disabled = false;
    signal.addEventListener("abort", () => (byId("pause").disabled = true));
    byId("screen").focus();
    announce("");
  }
}
