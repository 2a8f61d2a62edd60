// What is drawn across cells: links, locks, the heat map and the probabilities of moves.

import { drawPadlock } from "./art.js";
import { percent, svg } from "./dom.js";
import { mapGrid } from "./grid.js";
import { readBelts, readPlace } from "./notation.js";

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

const stepBetween = (from, to) => to.map((index, axis) => index - from[axis]);
const isStep = ([down, across]) => Math.abs(down) + Math.abs(across) === 1;

/** Arrows between neighbours. Where a belt jumps, both ends of the jump bear its letter. */
function drawConveyor(names, number) {
  const places = names.map(readPlace);
  const stepFrom = (index) =>
    stepBetween(places.at(index % places.length), places.at((index + 1) % places.length));
  const edge = (place, [down, across], reach) =>
    centre([place[0] + down * reach, place[1] + across * reach]);
  const arrow = (place, step) => {
    const turn = (Math.atan2(...step) * 180) / Math.PI;
    const transform = `translate(${edge(place, step, 0.5)}) rotate(${turn})`;
    return svg("path", { class: "belt", transform, d: "M-4-5 0 0-4 5M1-5 5 0 1 5" });
  };
  const end = (place, step, reach) => {
    const at = edge(place, isStep(step) ? step : [0, 1], reach);
    return svg("g", { class: "portal jump" }, pill(String.fromCharCode(97 + number), at, 8, 14));
  };
  return places.map((from, index) => {
    if (isStep(stepFrom(index))) return arrow(from, stepFrom(index));
    const to = places[(index + 1) % places.length];
    return [end(from, stepFrom(index - 1), 0.42), end(to, stepFrom(index + 1), -0.42)];
  });
}

export const drawLinks = (level) => [
  Object.entries(level.portals ?? {}).map(drawPortal),
  readBelts(level).map(drawConveyor),
];

/** The cells that tuning must leave alone, by their names. */
export const drawLocks = (names) =>
  [...names].map((name) =>
    svg(
      "g",
      { class: "locked", transform: `translate(${centre(readPlace(name))})` },
      svg("rect", { class: "fence", x: -18, y: -18, width: 36, height: 36, rx: 4 }),
      svg("g", { transform: "translate(12 -12) scale(0.4)" }, drawPadlock()),
    ),
  );

/** `shares` has, for each cell, the share of losses that left something there. */
export const drawHeat = (shares) =>
  mapGrid(shares, (share, row, column) => {
    const [x, y] = [column * CELL + 2, row * CELL + 2];
    // A frame, since a wash would change the colour of the candy under it.
    const strength = { "stroke-width": 1 + 2.5 * share, "stroke-opacity": 0.4 + 0.6 * share };
    const frame = { x, y, width: CELL - 4, height: CELL - 4, rx: 4, ...strength };
    const figure = svg("text", { x: x + 10, y: y + 9 }, percent(share));
    return share >= FAINTEST_HEAT && svg("g", { class: "heat" }, svg("rect", frame), figure);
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
