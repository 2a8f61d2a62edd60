// One moment of an attempt, whether an agent's or the designer's.

import { byId, html, show, spoken, svg } from "./dom.js";
import { mapGrid, readGrid } from "./grid.js";
import { centre } from "./overlays.js";
import { endingOf, figure, spentBombs } from "./telling.js";

/** The level's cells, with the pieces and the jelly of a frame or a stage. */
export const gridOf = (level, frame) =>
  mapGrid(readGrid(level), (cell, row, column) => ({
    ...cell,
    piece: frame.board[row][column],
    jelly: String(frame.layers.jelly?.[row][column] || ""),
  }));

export function drawFrame(board, level, frame, { over = [], selected = null } = {}) {
  const rings = spentBombs(level, frame).map((place) => {
    const [cx, cy] = centre(place);
    return svg("circle", { class: "gone-off", cx, cy, r: 22 });
  });
  board.draw(level, gridOf(level, frame), { over: [over, rings], selected });
  showCounters(frame);
  showEnding(level, frame);
}

export function showCounters({ counters, score }) {
  const counter = ([name, value]) =>
    html("div", {}, html("dt", {}, spoken(name)), html("dd", {}, figure(value)));
  show(byId("counters"), Object.entries({ ...counters, score }).map(counter));
}

/** Hidden without a frame, and while the attempt goes on. */
export function showEnding(level, frame) {
  const [banner, ending] = [byId("ending"), frame && endingOf(level, frame)];
  banner.hidden = !ending;
  banner.classList.toggle("won", frame?.ending === "won");
  // An alert is read out whenever it is filled.
  if (!ending) show(banner);
  else if (banner.textContent !== `${ending.title} ${ending.cause}`)
    show(banner, html("strong", {}, ending.title), " ", html("span", {}, ending.cause));
}

export function showGain(text) {
  if (byId("gain").textContent !== (text ?? "")) show(byId("gain"), text);
}

/** The level as it is drawn, while its first frame is on the way. */
export function drawWaiting(board, level, caption) {
  board.draw(level, readGrid(level));
  show(byId("counters"));
  showEnding(level, null);
  showGain("");
  show(byId("caption"), caption);
}

export const failure = (message) => html("span", { class: "bad", role: "alert" }, message);
