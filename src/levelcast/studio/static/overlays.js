// What is drawn across cells: portals, conveyors, the heat map and the probabilities of moves.

import { percent, svg } from "./dom.js";
import { mapGrid } from "./grid.js";
import { readPlace } from "./notation.js";

export const CELL = 40;
const FAINTEST_HEAT = 0.05;
const MOST_CHANCES = 6;
const FAINTEST_CHANCE = 0.01;

export const centre = ([row, column]) => [(column + 0.5) * CELL, (row + 0.5) * CELL];

const midway = (from, to) => centre(from.map((index, axis) => (index + to[axis]) / 2));

function pill(text, [x, y], width, height) {
  const box = { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 };
  return [svg("rect", box), svg("text", { x, y }, text)];
}

function drawPortal([entry, exit], index) {
  const end = (look, name, drop) => {
    const [x, y] = centre(readPlace(name));
    return svg("g", { class: look }, pill(index + 1, [x, y + drop], 20, 7));
  };
  return [end("portal", entry, 17), end("portal out", exit, -17)];
}

function drawConveyor(loop) {
  const places = loop.trim().split(/\s+/).map(readPlace);
  return places.map((from, index) => {
    const to = places[(index + 1) % places.length];
    const [down, across] = [to[0] - from[0], to[1] - from[1]];
    if (Math.abs(down) + Math.abs(across) !== 1) return null;
    const transform = `translate(${midway(from, to)}) rotate(${(Math.atan2(down, across) * 180) / Math.PI})`;
    return svg("path", { class: "belt", transform, d: "M-4-5 0 0-4 5M1-5 5 0 1 5" });
  });
}

export const drawLinks = ({ portals = {}, conveyors = [] }) => [
  Object.entries(portals).map(drawPortal),
  conveyors.map(drawConveyor),
];

/** `shares` has, for each cell, the share of losses that left something there. */
export const drawHeat = (shares) =>
  mapGrid(shares, (share, row, column) => {
    const [x, y] = [column * CELL + 1, row * CELL + 1];
    const strength = { "fill-opacity": 0.1 + 0.45 * share, "stroke-opacity": share };
    const wash = { x, y, width: CELL - 2, height: CELL - 2, rx: 4, ...strength };
    const figure = svg("text", { x: x + 11, y: y + 6 }, percent(share));
    return share >= FAINTEST_HEAT && svg("g", { class: "heat" }, svg("rect", wash), figure);
  });

function drawChance({ cells: [from, to], probability }, chosen) {
  const [[x1, y1], [x2, y2]] = [centre(from), centre(to)];
  const line = svg("line", { x1, y1, x2, y2, "stroke-width": 2 + 4 * (probability ?? 0.5) });
  const figure = probability !== null && pill(percent(probability), midway(from, to), 24, 12);
  return svg("g", { class: chosen ? "chance chosen" : "chance" }, line, figure);
}

/** The network's likeliest moves, under the one that is made. Without a network, any legal ones. */
export function drawChances({ legal, move }) {
  const made = legal.find(({ code }) => code === move?.code);
  const others = legal
    .filter((each) => each !== made && (each.probability ?? (move ? 0 : 1)) >= FAINTEST_CHANCE)
    .sort((one, other) => other.probability - one.probability)
    .slice(0, MOST_CHANCES);
  return [others.reverse().map((each) => drawChance(each, false)), made && drawChance(made, true)];
}
