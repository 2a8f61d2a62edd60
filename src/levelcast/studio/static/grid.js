// Between a level's drawings and a grid of cells: {piece, jelly, spawner, exit}, "" for no mark.

import { range } from "./dom.js";

const OVERLAYS = { jelly: "jelly", spawners: "spawner", exits: "exit" };

export const MOST_CELLS = 12;
export const PLAIN = { piece: ".", jelly: "", spawner: "", exit: "" };

export const isMatch3 = (level) => (level.game ?? "match3") === "match3";

const readDrawing = (text = "") =>
  text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => line.trim().split(/\s+/));

const writeDrawing = (grid, word) => grid.map((row) => `${row.map(word).join(" ")}\n`).join("");

export const mapGrid = (grid, change) =>
  grid.map((cells, row) => cells.map((cell, column) => change(cell, row, column)));

export function readGrid(level) {
  const grid = mapGrid(readDrawing(level.board), (piece) => ({ ...PLAIN, piece }));
  for (const [key, field] of Object.entries(OVERLAYS)) {
    mapGrid(readDrawing(level[key]), (mark, row, column) => {
      if (mark !== "." && mark !== "#") grid[row][column][field] = mark;
    });
  }
  if (isMatch3(level) && level.spawners === undefined) {
    for (const column of grid[0].keys()) {
      const top = grid.find((cells) => cells[column].piece !== "#");
      if (top) top[column].spawner = "v";
    }
  }
  return grid;
}

/** Until `placesSpawners`, a level without a drawing of them keeps one atop each column. */
export function withGrid(level, grid, { placesSpawners = false } = {}) {
  const changed = { ...level, board: writeDrawing(grid, (cell) => cell.piece) };
  for (const [key, field] of Object.entries(OVERLAYS)) {
    const needed =
      key === "spawners" ? placesSpawners || key in level : grid.flat().some((cell) => cell[field]);
    if (needed)
      changed[key] = writeDrawing(grid, (cell) => (cell.piece === "#" ? "#" : cell[field] || "."));
    else delete changed[key];
  }
  return changed;
}

export function resized(level, size) {
  const grid = readGrid(level);
  const { rows = grid.length, columns = grid[0].length } = size;
  const fresh = (row) => ({ ...PLAIN, spawner: row ? "" : "v" });
  const cells = range(rows).map((row) =>
    range(columns).map((column) => grid[row]?.[column] ?? fresh(row)),
  );
  return withGrid(level, cells);
}

export const BLANK_LEVEL = resized(
  { format: 1, game: "match3", moves: 20, colours: 5, goals: { blue: 40 }, board: "." },
  { rows: 8, columns: 8 },
);
