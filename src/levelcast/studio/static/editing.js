// The mode in which the board is painted.

import { ERASER, TUNING_LOCK } from "./brushes.js";
import { announce, byId, show } from "./dom.js";
import { isMatch3, mapGrid, readGrid } from "./grid.js";
import { linksInWords } from "./links.js";
import { describe, placeName, readBelts } from "./notation.js";
import { drawHeat, drawLocks } from "./overlays.js";
import { Palette } from "./palette.js";
import { edited, sheetOf } from "./sheet.js";

export class Editing {
  #palette = new Palette(() => this.#pick(null));
  #stroke = null; // what the stroke under way does at each place that it reaches
  #picked = null; // where a link starts, until its other end is picked
  #heat = null;

  constructor(draft, board) {
    Object.assign(this, { draft, board });
    byId("heat").addEventListener("change", () => this.#redraw());
    draft.addEventListener("lock", () => this.#redraw());
    draft.addEventListener("change", () => this.#dropLostLocks());
  }

  enter() {
    const level = this.draft.document;
    const heat = byId("heat").checked && this.#heat;
    byId("palette").hidden = !isMatch3(level);
    const over = [heat && drawHeat(heat), drawLocks(this.draft.locked)];
    this.board.draw(level, this.#grid(), { over, selected: this.#picked });
    const help = `${this.#palette.brush.help ?? ""} Right-click or Delete erases.`;
    show(byId("caption"), isMatch3(level) && help.trim());
  }

  leave() {
    this.#picked = null;
  }

  showHeat(shares) {
    this.#heat = shares;
    byId("heat-option").hidden = !shares;
    this.#redraw();
  }

  /** Whether the key is a brush's. */
  key(key) {
    if (key === "escape") this.#pick(null);
    return isMatch3(this.draft.document) && this.#palette.pressShortcut(key);
  }

  press(place, { erase }) {
    this.draft.commit(); // painting redraws the fields before the one being typed in loses focus
    this.#stroke = null;
    const level = this.draft.document;
    if (!isMatch3(level) || !readGrid(level)[place[0]]?.[place[1]]) return;
    const { brush } = this.#palette;
    if (brush.join && !erase) return this.#startLink(brush, place);
    if (brush === TUNING_LOCK) this.#stroke = this.#locking(place, erase);
    else if (erase) this.#stroke = this.#painting(brush.lift ?? ERASER.dip());
    else if (this.#palette.fuse !== null)
      this.#stroke = this.#painting(brush.dip(sheetOf(level), place, this.#palette.fuse));
    this.drag(place);
  }

  drag(place) {
    if (!this.#stroke) return;
    this.#stroke(place);
    announce(`${placeName(...place)}: ${describe(this.#grid()[place[0]][place[1]])}`);
  }

  push(place, onward) {
    if (this.#palette.brush.join) this.#picked = place;
    this.press(onward, { erase: false });
  }

  /** Each cell is changed once, and the whole stroke is undone at once. */
  #painting(change) {
    const [start, done] = [this.draft.document, new Set()];
    return (place) => {
      if (done.has(String(place))) return;
      done.add(String(place));
      this.#edit(this.draft.document, (sheet) => change(sheet, place), start);
    };
  }

  #locking(first, erase) {
    const locks = !erase && !this.draft.locked.has(placeName(...first));
    return (place) => {
      const name = placeName(...place);
      const others = [...this.draft.locked].filter((each) => each !== name);
      const isCell = sheetOf(this.draft.document).at(place);
      this.draft.lock(locks && isCell ? [...others, name] : others);
    };
  }

  #startLink(brush, first) {
    const [start, picked] = [this.draft.document, this.#picked];
    let from = picked ?? first;
    if (!sheetOf(start).at(from)) return;
    this.#stroke = (to) => {
      // A belt grows from the last cell that it took. A portal's exit moves with the pointer.
      const level = brush.followsPointer ? this.draft.document : start;
      this.#edit(level, (sheet) => brush.join(sheet, from, to), start);
      const holdsBoth = (belt) => [from, to].every((end) => belt.includes(placeName(...end)));
      if (brush.followsPointer && readBelts(this.draft.document).some(holdsBoth)) from = to;
    };
    this.#pick(picked ? null : first);
    if (picked) this.drag(first);
    else announce(`${placeName(...first)}: now pick where the ${brush.name} leads`);
  }

  #edit(level, change, start) {
    this.draft.edit(edited(level, change), { continues: this.draft.document !== start });
  }

  #pick(place) {
    this.#picked = place;
    this.#redraw();
  }

  #redraw() {
    if (this.board.handler === this) this.enter();
  }

  #dropLostLocks() {
    const names = mapGrid(readGrid(this.draft.document), ({ piece }, ...place) =>
      piece === "#" ? null : placeName(...place),
    );
    const kept = names.flat().filter((name) => this.draft.locked.has(name));
    if (kept.length < this.draft.locked.size) this.draft.lock(kept);
  }

  /** The cells, each with a note of what is drawn over it. */
  #grid() {
    const { document: level, locked } = this.draft;
    return mapGrid(readGrid(level), (cell, ...place) => {
      const name = placeName(...place);
      const notes = [...linksInWords(level, name), locked.has(name) && "locked for tuning"];
      return { ...cell, note: notes.filter(Boolean).join(", ") };
    });
  }
}
