// One moment of an attempt, whether an agent's or the designer's.

import { byId, html, show, spoken } from "./dom.js";
import { mapGrid, readGrid } from "./grid.js";

const ENDINGS = {
  won: "Won",
  out_of_moves: "Lost: out of moves",
  no_legal_move: "Lost: no move is possible",
  low_score: "Lost: the score is under the first star",
  hazard: "Lost to a hazard",
  gave_up: "Gave up",
};

/** In words, or "" while the attempt goes on. */
export const endingOf = ({ ending }) =>
  ending === "playing" ? "" : (ENDINGS[ending] ?? spoken(ending));

export function drawFrame(board, level, frame, options) {
  const grid = mapGrid(readGrid(level), (cell, row, column) => ({
    ...cell,
    piece: frame.board[row][column],
    jelly: String(frame.layers.jelly?.[row][column] || ""),
  }));
  board.draw(level, grid, options);
  const counters = Object.entries({ ...frame.counters, score: frame.score });
  const counter = ([name, value]) =>
    html("div", {}, html("dt", {}, spoken(name)), html("dd", {}, value));
  show(byId("counters"), counters.map(counter));
}

/** The level as it is drawn, while its first frame is on the way. */
export function drawWaiting(board, level, caption) {
  board.draw(level, readGrid(level));
  show(byId("counters"));
  show(byId("caption"), caption);
}

export const showFailure = (error) =>
  show(byId("caption"), html("span", { class: "bad", role: "alert" }, error.message));
