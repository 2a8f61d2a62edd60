// A match-3 board as the designer edits it, which knows more than its file: what lies under each
// hole and beyond the edges, and the links of those cells. So taking a change back loses nothing.
//
// A cell is {piece, hole, jelly, spawner, cannons, exit}. `cannons` maps each glyph to "!" if it
// emits no candy. The spawner atop a column and the exit at its foot belong to the column, in
// `ends`, and follow its first and last cells.

import { range } from "./dom.js";
import { mapGrid, MOST_CELLS, readGrid, withGrid } from "./grid.js";
import { CANNONS, readBelts, readPiece, readPlace } from "./notation.js";

export const USUAL_SUPPLY = { every: 5 };

// A symbol's entry goes with a copy of the document and with its history, but not into JSON.
const SHEET = Symbol("sheet");

export const cakeAt = ([row, column]) =>
  [0, 1].flatMap((down) => [0, 1].map((right) => [row + down, column + right]));

class Sheet {
  /** The cell at a place, unless it is a hole or off the board. */
  at([row, column]) {
    const cell = row < this.rows && column < this.columns && this.cells[row]?.[column];
    return cell && !cell.hole ? cell : undefined;
  }

  /** The four places of each cake bomb. */
  #cakes() {
    const taken = new Set();
    const corners = mapGrid(this.cells, (cell, ...place) => {
      if (readPiece(cell.piece).glyph !== "Q" || taken.has(String(place))) return [];
      for (const quarter of cakeAt(place)) taken.add(String(quarter));
      return [cakeAt(place)];
    });
    return corners.flat(2);
  }

  /** The places of the cake bomb that has a quarter at `place`, or none. */
  #cake(place) {
    if (readPiece(this.at(place).piece).glyph !== "Q") return [];
    return this.#cakes().find((quarters) => quarters.map(String).includes(String(place)));
  }

  /** The piece that shows. A cake bomb that a hole or an edge cuts does not. */
  piece(place) {
    if (!this.at(place)) return "#";
    return this.#cake(place).every((quarter) => this.at(quarter)) ? this.at(place).piece : ".";
  }

  /** Whatever replaces a quarter of a cake bomb takes the rest of it away. */
  put(place, piece) {
    if (readPiece(piece).glyph !== "Q")
      for (const [row, column] of this.#cake(place)) this.cells[row][column].piece = ".";
    this.at(place).piece = piece;
  }

  /** The cells of a belt that can carry a piece. With fewer than two it does not show. */
  riders(belt) {
    return belt.filter((name) => !"#QM".includes(readPiece(this.piece(readPlace(name))).glyph));
  }

  /** Whether the cell has a "spawner" or an "exit". */
  has(mark, place) {
    return this.at(place)[mark] || (this.#isEnd(mark, place) && this.ends[mark][place[1]]);
  }

  set(mark, place, on) {
    const isEnd = this.#isEnd(mark, place);
    if (isEnd) this.ends[mark][place[1]] = on;
    this.at(place)[mark] = on && !isEnd;
  }

  #isEnd(mark, [row, column]) {
    const rows = range(this.rows).filter((each) => this.at([each, column]));
    return row === rows.at(mark === "spawner" ? 0 : -1);
  }

  /** What is on the board, as `readGrid` gives it. */
  grid() {
    const shown = (place) => {
      const cell = this.at(place);
      if (!cell) return { piece: "#" };
      const noCandy = Object.values(cell.cannons).includes("!") ? "!" : "";
      const cannons = Object.keys(cell.cannons).join("") + noCandy;
      return {
        piece: this.piece(place),
        jelly: cell.jelly,
        spawner: cannons || (this.has("spawner", place) ? "v" : ""),
        exit: this.has("exit", place) ? "v" : "",
      };
    };
    return range(this.rows).map((row) => range(this.columns).map((column) => shown([row, column])));
  }
}

function readSheet(level) {
  const grid = readGrid(level);
  const cell = (row, column) => {
    const { piece = ".", jelly = "", spawner = "", exit = "" } = grid[row]?.[column] ?? {};
    const hole = piece === "#";
    const glyphs = [...spawner.replace(/[v!]/, "")];
    const noCandy = spawner.endsWith("!") ? "!" : "";
    const cannons = Object.fromEntries(glyphs.map((glyph) => [glyph, noCandy]));
    // A cannon with nothing above it stands in for a spawner, which stays when the cannon goes.
    const isFed = row > 0 && grid[row - 1]?.[column]?.piece !== "#";
    const spawns = spawner === "v" || (glyphs.length > 0 && !isFed);
    return { piece: hole ? "." : piece, hole, jelly, cannons, spawner: spawns, exit: exit !== "" };
  };
  const sides = range(MOST_CELLS);
  const sheet = Object.assign(new Sheet(), {
    rows: grid.length,
    columns: grid[0].length,
    cells: sides.map((row) => sides.map((column) => cell(row, column))),
    ends: { spawner: sides.map(() => true), exit: sides.map(() => false) },
    portals: Object.entries(level.portals ?? {}),
    belts: readBelts(level),
    supplies: {},
  });
  mapGrid(grid, (_, ...place) => {
    const { spawner, exit } = sheet.at(place) ?? {};
    if (spawner === undefined) return;
    sheet.set("spawner", place, spawner);
    sheet.set("exit", place, exit);
  });
  return sheet;
}

/** A copy, which may be changed. */
export const sheetOf = (level) =>
  Object.assign(new Sheet(), structuredClone(level[SHEET] ?? readSheet(level)));

/** A supply comes with its first cannon and goes with its last, unless it was there before. */
function supplyFor(level, grid, { supplies }) {
  const supply = { ...level.supply };
  const before = readGrid(level);
  for (const [glyph, piece] of Object.entries(CANNONS)) {
    const fires = (cells) => cells.flat().some(({ spawner }) => spawner?.includes(glyph));
    if (fires(grid) === fires(before)) continue;
    if (fires(grid)) {
      const stays = piece in supply;
      supply[piece] ??= supplies[piece]?.shelved ?? USUAL_SUPPLY;
      supplies[piece] = { stays };
    } else if (!supplies[piece]?.stays) {
      supplies[piece] = { shelved: supply[piece] };
      delete supply[piece];
    }
  }
  return supply;
}

/** The level after `change(sheet)`: the very same object if that changes nothing. */
export function edited(level, change) {
  const sheet = sheetOf(level);
  const before = JSON.stringify(sheet);
  change(sheet);
  if (JSON.stringify(sheet) === before) return level;
  const grid = sheet.grid();
  const isCell = (name) => sheet.at(readPlace(name));
  const belts = sheet.belts.map((belt) => sheet.riders(belt));
  const parts = {
    portals: Object.fromEntries(sheet.portals.filter((ends) => ends.every(isCell))),
    conveyors: belts.filter((belt) => belt.length > 1).map((belt) => belt.join(" ")),
    supply: supplyFor(level, grid, sheet),
  };
  const changed = { ...withGrid(level, grid), ...parts, [SHEET]: sheet };
  for (const key in parts) if (!Object.keys(parts[key]).length) delete changed[key];
  return changed;
}

/** `size` has `rows`, `columns` or both. */
export const resized = (level, size) => edited(level, (sheet) => Object.assign(sheet, size));
