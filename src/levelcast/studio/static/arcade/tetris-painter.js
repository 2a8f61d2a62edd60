// Draws the frames of Tetris.

import { range } from "../dom.js";
import { grouped } from "./cards.js";
import { BRIGHT, DIM, Effects, PANEL, box, label } from "./effects.js";

const [ROWS, COLUMNS, CELL] = [20, 10, 30];
const [WIDE, TALL] = [COLUMNS * CELL, ROWS * CELL];
const [GAP, SIDE] = [14, 116];
const COLOURS = {
  I: "#38d0e8",
  O: "#f7cf45",
  T: "#b078f0",
  S: "#56d17c",
  Z: "#f2607a",
  J: "#5a85f5",
  L: "#f79a45",
};
const CLEARS = [null, "Single", "Double", "Triple", "Tetris!"];

export class TetrisPainter {
  static size = [WIDE + GAP + SIDE, TALL];
  #pen;
  #effects;
  #frame = null;

  constructor(pen) {
    this.#pen = pen;
    this.#effects = new Effects(pen);
  }

  see(frame) {
    const before = this.#frame;
    this.#frame = frame;
    if (!before || `${before.board}` === `${frame.board}`) return;
    if (frame.lines > before.lines) this.#celebrate(before, frame);
    // Unless the piece also moved since the last frame, it landed on its ghost.
    else if (before.ghost.every(([row, column]) => frame.board[row][column] === before.piece))
      this.#land(before);
  }

  paint() {
    const [pen, frame] = [this.#pen, this.#frame];
    box(pen, "#090c17", 0, 0, WIDE, TALL, 6);
    pen.fillStyle = "#ffffff0d";
    for (const column of range(COLUMNS - 1)) pen.fillRect((column + 1) * CELL - 0.5, 0, 1, TALL);
    for (const row of range(ROWS - 1)) pen.fillRect(0, (row + 1) * CELL - 0.5, WIDE, 1);
    this.#panels();
    if (!frame) return;
    for (const [row, pieces] of frame.board.entries())
      for (const [column, piece] of [...pieces].entries())
        if (piece in COLOURS) this.#block(piece, column * CELL, row * CELL, CELL);
    for (const [row, column] of frame.ghost) {
      box(
        pen,
        `${COLOURS[frame.piece]}22`,
        column * CELL + 2,
        row * CELL + 2,
        CELL - 4,
        CELL - 4,
        3,
      );
      pen.strokeStyle = `${COLOURS[frame.piece]}aa`;
      pen.stroke();
    }
    for (const [row, column] of frame.cells)
      this.#block(frame.piece, column * CELL, row * CELL, CELL);
    this.#effects.paint();
  }

  #block(piece, x, y, size) {
    const pen = this.#pen;
    box(pen, COLOURS[piece], x + 1, y + 1, size - 2, size - 2, 4);
    box(pen, "#00000030", x + 1, y + size - 6, size - 2, 5, [0, 0, 4, 4]);
    box(pen, "#ffffff50", x + 4, y + 4, size - 8, 4, 2);
  }

  #panels() {
    const [pen, frame] = [this.#pen, this.#frame];
    const middle = WIDE + GAP + SIDE / 2;
    const panel = (title, top, height) => {
      box(pen, PANEL, WIDE + GAP, top, SIDE, height, 6);
      label(pen, title.toUpperCase(), middle, top + 18, { size: 11, colour: DIM, align: "center" });
    };
    panel("next", 0, 110);
    if (frame?.next) this.#preview(frame, middle, 66);
    for (const [index, name] of ["score", "lines", "level"].entries()) {
      const top = 110 + GAP + index * (66 + GAP);
      panel(name, top, 66);
      if (frame) label(pen, grouped(frame[name]), middle, top + 43, { size: 21, align: "center" });
    }
  }

  #preview({ next, next_cells: cells }, x, y) {
    const size = 24;
    const [tall, wide] = [0, 1].map((axis) => 1 + Math.max(...cells.map((cell) => cell[axis])));
    for (const [row, column] of cells)
      this.#block(next, x + (column - wide / 2) * size, y + (row - tall / 2) * size, size);
  }

  /** A flash, under a trail as long as the drop. */
  #land({ piece, cells, ghost }) {
    const pen = this.#pen;
    const drop = (ghost[0][0] - cells[0][0]) * CELL;
    this.#effects.add(200, (age) => {
      for (const [row, column] of ghost) {
        const [x, y, trail] = [column * CELL + 1, row * CELL + 1, drop * (1 - age)];
        box(pen, `${COLOURS[piece]}20`, x, y - trail, CELL - 2, trail);
        box(pen, "#ffffff90", x, y, CELL - 2, CELL - 2, 4);
      }
    });
  }

  #celebrate(before, frame) {
    const gaps = (row) => before.board[row].split(".").length - 1;
    const filled = (row) => before.ghost.filter((cell) => cell[0] === row).length;
    const rows = range(ROWS).filter((row) => gaps(row) === filled(row));
    for (const row of rows) {
      const y = (row + 0.5) * CELL;
      this.#effects.add(260, (age) => {
        box(this.#pen, BRIGHT, 0, y - (CELL * (1 - age)) / 2, WIDE, CELL * (1 - age));
      });
      for (const [column, piece] of [...before.board[row]].entries()) {
        const colour = COLOURS[piece] ?? COLOURS[before.piece];
        this.#effects.burst((column + 0.5) * CELL, y, colour, { count: 5, reach: 60, size: 5 });
      }
    }
    const isFaster = frame.level > before.level;
    const words = isFaster ? `Level ${frame.level}` : CLEARS[frame.lines - before.lines];
    if (words) this.#effects.shout(words, WIDE / 2, TALL / 3, { size: 30 });
  }
}
