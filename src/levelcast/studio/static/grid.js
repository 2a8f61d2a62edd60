// Between a level's drawings and a grid of cells: {piece, jelly, spawner, exit}, "" for no mark.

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

export function withGrid(level, grid) {
  const changed = { ...level, board: writeDrawing(grid, (cell) => cell.piece) };
  const usual = readGrid({ board: changed.board });
  for (const [key, field] of Object.entries(OVERLAYS)) {
    const mark = (cell) => (cell.piece === "#" ? "#" : cell[field] || ".");
    changed[key] = writeDrawing(grid, mark);
    if (changed[key] === writeDrawing(usual, mark)) delete changed[key];
  }
  return changed;
}

export const BLANK_LEVEL = {
  format: 1,
  game: "match3",
  moves: 20,
  colours: 5,
  goals: { blue: 40 },
  board: ". . . . . . . .\n".repeat(8),
};
