// The mode in which the designer plays, on the server's engine.

import { Latest, levelOf } from "./api.js";
import { announce, byId, counted, show } from "./dom.js";
import { drawFrame, drawWaiting, endingOf, showFailure } from "./frames.js";
import { isMatch3 } from "./grid.js";
import { placeName } from "./notation.js";
import { drawChances } from "./overlays.js";

export class Playing {
  #work = new Latest();
  #play = null; // null while the server is being waited for
  #picked = null;

  constructor(draft, board) {
    Object.assign(this, { draft, board });
    byId("restart").addEventListener("click", () => this.enter());
    byId("hints").addEventListener("change", () => this.#draw());
  }

  enter() {
    drawWaiting(this.board, this.draft.document, "Dealing…");
    this.#send("plays", levelOf(this.draft));
  }

  leave() {
    this.#work.cancel();
    this.#play = this.#picked = null;
  }

  key(key) {
    if (key === "escape") this.#pick(null);
  }

  press(place) {
    if (!this.#play || endingOf(this.#play.frame)) return;
    if (String(place) === String(this.#picked)) this.#pick(null);
    else if (!this.#picked || !this.#move(this.#picked, place)) this.#pick(place);
  }

  drag(place) {
    // A swap ends at the first cell entered. Another game's move may go further, so takes two picks.
    if (!this.#picked || !isMatch3(this.draft.document)) return;
    if (!this.#move(this.#picked, place)) this.#pick(null);
  }

  push(place, onward) {
    if (this.#play) this.#move(place, onward);
  }

  #pick(place) {
    this.#picked = place;
    this.#draw();
  }

  #move(from, to) {
    const joins = ({ cells }) =>
      [
        [from, to],
        [to, from],
      ].some((pair) => String(pair) === String(cells));
    const move = this.#play.frame.legal.find(joins);
    if (move) this.#send(`plays/${this.#play.id}/moves`, { code: move.code });
    else announce(`${placeName(...from)} to ${placeName(...to)} is not a legal move`);
    return Boolean(move);
  }

  #send(route, body) {
    this.leave();
    this.#work.run(async (post) => {
      this.#play = await post(route, body);
      this.#draw();
      announce(byId("caption").textContent);
    }, showFailure);
  }

  #draw() {
    if (!this.#play) return;
    const { frame, moves, recorded } = this.#play;
    const over = byId("hints").checked ? drawChances(frame) : [];
    drawFrame(this.board, this.draft.document, frame, { over, selected: this.#picked });
    const parts = [
      endingOf(frame),
      `${counted(moves, "move")} made`,
      recorded && `Recorded in ${recorded}`,
    ];
    show(byId("caption"), parts.filter(Boolean).join(". "));
  }
}
