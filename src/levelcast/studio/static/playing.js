// The mode in which the designer plays, on the server's engine.

import { levelOf, request } from "./api.js";
import { announce, byId, counted, show } from "./dom.js";
import { drawFrame, drawWaiting, failure, showGain } from "./frames.js";
import { isMatch3 } from "./grid.js";
import { Motion } from "./motion.js";
import { placeName } from "./notation.js";
import { drawChances } from "./overlays.js";
import { endingOf, gainOf } from "./telling.js";

const FORGOTTEN = 404;

export class Playing {
  #motion = new Motion();
  #open = false;
  #level = null; // as it was when the attempt began
  #play = null; // the server's latest report
  #gain = "";
  #picked = null;
  #waiting = null; // while a request is under way, the input that has come since
  #failed = null; // the last request, if it failed: {send, message}

  constructor(draft, board) {
    Object.assign(this, { draft, board });
    byId("restart").addEventListener("click", () => this.#start());
    byId("hints").addEventListener("change", () => this.#draw());
    byId("retry").addEventListener("click", () => this.#retry());
  }

  enter() {
    this.#open = true;
    if (JSON.stringify(levelOf(this.draft)) === JSON.stringify(this.#level)) this.#draw();
    else this.#start();
  }

  leave() {
    this.#motion.stop();
    this.#open = false;
    this.#picked = null;
    this.#waiting?.splice(0);
  }

  key(key) {
    if (key === "escape") this.#input(() => this.#pick(null));
  }

  press(place) {
    this.#input(() => {
      if (String(place) === String(this.#picked)) this.#pick(null);
      else if (this.#picked) this.#move(this.#picked, place, { orPick: true });
      else this.#pick(place);
    });
  }

  drag(place) {
    // A swap ends at the first cell entered. Other games' moves go further, so take two picks.
    if (!isMatch3(this.#level.document) || !(this.#picked || this.#waiting)) return;
    this.#input(() => this.#picked && this.#move(this.#picked, place));
  }

  push(place, onward) {
    this.#input(() => this.#move(place, onward));
  }

  /** Input that comes while a move is on its way is for the board after that move. */
  #input(act) {
    if (!this.#play) return;
    if (this.#waiting) this.#waiting.push(act);
    else if (this.#play.frame.ending === "playing") act();
    else this.#motion.stop();
  }

  #pick(place) {
    this.#picked = place;
    this.#draw();
  }

  #move(from, to, { orPick = false } = {}) {
    const { frame, moves } = this.#play;
    const joins = ({ cells }) =>
      [
        [from, to],
        [to, from],
      ].some((pair) => String(pair) === String(cells));
    const move = frame.legal.find(joins);
    if (move) {
      this.#pick(null);
      return this.#send(this.#sender("moves", { code: move.code, after: moves }), move.code);
    }
    const apart = Math.abs(from[0] - to[0]) + Math.abs(from[1] - to[1]);
    const swap = apart === 1 && isMatch3(this.#level.document);
    if (orPick && !swap) return this.#pick(to);
    this.#pick(null);
    showGain(`${placeName(...from)} to ${placeName(...to)} is not a legal move`);
    if (swap) this.#motion.bounce(this.#level.document, frame, from, to);
  }

  #start() {
    const level = (this.#level = levelOf(this.draft));
    [this.#play, this.#gain, this.#picked] = [null, "", null];
    this.#send(() => request("POST", "plays", level));
    this.#draw();
  }

  #retry() {
    if (!this.#waiting) this.#send(this.#failed?.send ?? this.#sender("recording", {}));
  }

  /** A server that has forgotten the attempt, as after a restart, is told its moves first. */
  #sender(route, body) {
    const [level, { id, seed, codes }] = [this.#level, this.#play];
    let key = id;
    const post = () => request("POST", `plays/${key}/${route}`, body);
    return () =>
      post().catch(async (error) => {
        if (error.status !== FORGOTTEN) throw error;
        ({ id: key } = await request("POST", "plays", { ...level, seed, codes }));
        return post();
      });
  }

  async #send(send, code = null) {
    const waiting = (this.#waiting = []);
    this.#failed = null;
    const { play, error } = await send().then(
      (play) => ({ play }),
      (error) => ({ error }),
    );
    if (this.#waiting !== waiting) return; // another attempt has begun
    this.#waiting = null;
    if (error) {
      this.#failed = { send, message: error.message };
      return this.#draw();
    }
    const before = play.moves === this.#play?.moves + 1 && this.#play.frame;
    this.#play = play;
    if (before) this.#gain = gainOf(before, play.frame, play.stages);
    if (code !== null && code !== play.codes.at(-1))
      this.#gain = `Your earlier move had been played, and this one was not. ${this.#gain}`;
    this.#draw();
    if (!this.#open) return;
    announce(byId("caption").textContent, { inEditor: true });
    if (before) this.#motion.play(this.#level.document, before, play.stages, play.frame);
    for (const act of waiting) this.#input(act);
  }

  #draw() {
    if (!this.#open) return;
    this.#motion.stop();
    const [level, failed] = [this.#level.document, this.#failed && failure(this.#failed.message)];
    byId("retry").hidden = !failed && !this.#play?.not_recorded;
    if (!this.#play) return drawWaiting(this.board, level, failed || "Dealing…");
    const { frame, moves, recorded, not_recorded: fault } = this.#play;
    const over = byId("hints").checked ? drawChances(frame) : [];
    drawFrame(this.board, level, frame, { over, selected: this.#picked });
    showGain(this.#gain);
    const parts = [
      endingOf(level, frame)?.title,
      `${counted(moves, "move")} made`,
      recorded && `Recorded in ${recorded}`,
    ];
    const trouble = failed || (fault && failure(`Not recorded: ${fault}`));
    show(byId("caption"), parts.filter(Boolean).join(". "), trouble && [". ", trouble]);
  }
}
