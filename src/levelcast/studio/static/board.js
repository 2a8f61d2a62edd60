// The board: a grid of cells that takes the pointer and the keyboard, and tells its `handler`.

import { drawCell, drawPlainCell } from "./art.js";
import { byId, range, show, svg } from "./dom.js";
import { isMatch3, mapGrid } from "./grid.js";
import { describe, placeName } from "./notation.js";
import { centre, CELL, drawLinks } from "./overlays.js";

const MARGIN = 16;
const STEPS_A_CELL = 4;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export class Board {
  /** Has any of `press(place, {erase})`, `drag(place)` and `push(place, onward)`. */
  handler = {};
  #root = byId("board");
  #over = svg("g", { class: "over", "aria-hidden": true });
  #cells = [];
  #cursor = null;
  #pointer = null; // where it is on the board, while it is pressed

  constructor() {
    this.#root.addEventListener("contextmenu", (event) => event.preventDefault());
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, () => (this.#pointer = null));
    }
    addEventListener("pointermove", (event) => this.#pointer && this.#drag(event));
  }

  draw(level, grid, { over = [], selected = null } = {}) {
    if (grid.length !== this.#cells.length || grid[0].length !== this.#cells[0].length)
      this.#build(grid);
    const match3 = isMatch3(level);
    mapGrid(grid, (cell, row, column) => {
      const element = this.#cells[row][column];
      const label = `${placeName(row, column)}: ${match3 ? describe(cell) : cell.piece}`;
      element.setAttribute("aria-selected", String(selected) === String([row, column]));
      if (element.getAttribute("aria-label") === label) return;
      element.setAttribute("aria-label", label);
      show(element.firstChild, match3 ? drawCell(cell) : drawPlainCell(cell));
    });
    show(this.#over, drawLinks(level), over);
  }

  #build(grid) {
    const [rows, columns] = [grid.length, grid[0].length];
    const axis = (text, x, y) => svg("text", { class: "axis", x, y, "aria-hidden": true }, text);
    this.#cells = mapGrid(grid, (_, row, column) => this.#cell([row, column]));
    this.#moveCursor(this.#cells[0][0]);
    const box = [-MARGIN, -MARGIN, columns * CELL + 2 * MARGIN, rows * CELL + MARGIN + 2];
    this.#root.setAttribute("viewBox", box.join(" "));
    show(
      this.#root,
      range(columns).map((column) =>
        axis(placeName(0, column)[0], (column + 0.5) * CELL, -MARGIN / 2),
      ),
      range(rows).map((row) => axis(row + 1, -MARGIN / 2, (row + 0.5) * CELL)),
      this.#cells.map((cells) => svg("g", { role: "row" }, cells)),
      this.#over,
    );
  }

  #cell(place) {
    const attributes = {
      role: "gridcell",
      tabindex: -1,
      "data-place": placeName(...place),
      transform: `translate(${centre(place)})`,
      pointerdown: (event) => {
        this.#pointer = { ...this.#locate(event), place };
        this.#moveCursor(event.currentTarget);
        this.handler.press?.(place, { erase: event.button === 2 });
      },
      keydown: (event) => this.#key(event, place),
    };
    const ring = svg("rect", { class: "ring", x: -19, y: -19, width: 38, height: 38, rx: 4 });
    return svg("g", attributes, svg("g", { class: "over", "aria-hidden": true }), ring);
  }

  /** In cells from the top left corner. */
  #locate({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      this.#root.getScreenCTM().inverse(),
    );
    return { x: x / CELL, y: y / CELL };
  }

  /** A quick pointer is reported only now and then, so every cell on its way is worked out. */
  #drag(event) {
    const [from, to] = [this.#pointer, this.#locate(event)];
    const steps = Math.ceil(STEPS_A_CELL * Math.hypot(to.x - from.x, to.y - from.y));
    let last = from.place;
    for (const step of range(steps)) {
      const along = (axis) => from[axis] + ((to[axis] - from[axis]) * (step + 1)) / steps;
      const place = [Math.floor(along("y")), Math.floor(along("x"))];
      if (String(place) === String(last) || !this.#cells[place[0]]?.[place[1]]) continue;
      last = place;
      this.handler.drag?.(place);
    }
    this.#pointer = { ...to, place: last };
  }

  #moveCursor(cell) {
    this.#cursor?.setAttribute("tabindex", -1);
    this.#cursor = cell;
    cell.setAttribute("tabindex", 0);
  }

  #key(event, place) {
    const erase = event.key === "Delete" || event.key === "Backspace";
    if (event.key in ARROWS) {
      const onward = place.map((index, axis) => index + ARROWS[event.key][axis]);
      const cell = this.#cells[onward[0]]?.[onward[1]];
      if (cell) this.#moveCursor(cell);
      cell?.focus();
      if (cell && event.shiftKey) this.handler.push?.(place, onward);
    } else if (erase || event.key === " " || event.key === "Enter") {
      this.handler.press?.(place, { erase });
    } else {
      return;
    }
    event.preventDefault();
  }
}
