// The mode in which the board is painted.

import { ERASER, painted } from "./brushes.js";
import { announce, byId, show } from "./dom.js";
import { isMatch3, readGrid } from "./grid.js";
import { describe, placeName } from "./notation.js";
import { drawHeat } from "./overlays.js";
import { Palette } from "./palette.js";

export class Editing {
  #palette = new Palette();
  #stroke = null;
  #heat = null;

  constructor(draft, board) {
    Object.assign(this, { draft, board });
    byId("heat").addEventListener("change", () => this.showHeat(this.#heat));
  }

  enter() {
    const level = this.draft.document;
    const heat = byId("heat").checked && this.#heat;
    byId("palette").hidden = !isMatch3(level);
    this.board.draw(level, readGrid(level), { over: heat ? drawHeat(heat) : [] });
    const help =
      isMatch3(level) && "Paint a cell again for more layers. Right-click or Delete erases.";
    const shaded = heat && heat.flat().some(Boolean);
    show(
      byId("caption"),
      shaded ? "Amber: the share of losses that left something to clear in the cell." : help,
    );
  }

  leave() {}

  showHeat(shares) {
    this.#heat = shares;
    byId("heat-option").hidden = !shares;
    if (this.board.handler === this) this.enter();
  }

  key(key) {
    if (isMatch3(this.draft.document)) this.#palette.pressShortcut(key);
  }

  press(place, { erase }) {
    this.#dip(place, erase ? ERASER : this.#palette.brush);
    this.drag(place);
  }

  drag(place) {
    if (!this.#stroke || !isMatch3(this.draft.document)) return;
    const { brush, change, start } = this.#stroke;
    const level = this.draft.document;
    this.draft.edit(painted(level, brush, change, place), { continues: level !== start });
    announce(`${placeName(...place)}: ${describe(this.#cell(place))}`);
  }

  push(_, onward) {
    this.press(onward, { erase: false });
  }

  #cell([row, column]) {
    return readGrid(this.draft.document)[row][column];
  }

  #dip(place, brush) {
    this.#stroke = { brush, change: brush.dip(this.#cell(place)), start: this.draft.document };
  }
}
