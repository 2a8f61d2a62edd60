// Animates a move in a layer over the board.
//
// The board beneath already holds the move's result and takes all input, so an animation can be
// dropped at any moment.

import { drawCell, drawPiece } from "./art.js";
import { byId, show, svg } from "./dom.js";
import { gridOf, showCounters, showEnding } from "./frames.js";
import { isMatch3, mapGrid } from "./grid.js";
import { CELL, centre, drawLinks } from "./overlays.js";

const MILLISECONDS = { swap: 200, clear: 260, blast: 420, belt: 380, shuffle: 1100, other: 240 };
const MILLISECONDS_A_CELL = 65;
const BOUNCE_MILLISECONDS = 340;
// Longer moves are played faster.
const LONGEST_MOVE = 6000;
const LONGEST_BONUS = 2500;
const SHORTEST_STAGE = 30; // the screen could not show one that is shorter

const still = matchMedia("(prefers-reduced-motion: reduce)");

const at = (place, scale = 1) => {
  const [x, y] = centre(place);
  return { transform: `translate(${x}px, ${y}px) scale(${scale})` };
};
const placed = (place, ...parts) => svg("g", { transform: `translate(${centre(place)})` }, parts);
const touching = (one, other) => one.every((index, axis) => Math.abs(index - other[axis]) <= 1);
const wordAt = ({ board }, [row, column]) => board[row][column];
const isPiece = (word) => word !== "_" && word !== "#";

/** "!" is a wrapped candy between its two blasts, which no level file can hold. */
const drawWord = (word) =>
  word.startsWith("!")
    ? [svg("circle", { class: "primed", r: 18 }), drawPiece("W")]
    : drawPiece(word);

/** For each route, the steps that it waits, since new pieces leave a spawner one by one. */
const waits = (routes) =>
  routes.map(({ cells, new: isNew }) => {
    const ahead = (other) =>
      other.new && String(other.cells[0]) === String(cells[0]) && other.cells.length > cells.length;
    return isNew ? routes.filter(ahead).length : 0;
  });

const stepsOf = ({ cells, new: isNew }) => cells.length - (isNew ? 0 : 1);

function stepsIn(routes) {
  const waiting = waits(routes);
  return Math.max(1, ...routes.map((route, index) => waiting[index] + stepsOf(route)));
}

const lengthOf = ({ kind, routes }) =>
  kind === "fall"
    ? 110 + MILLISECONDS_A_CELL * stepsIn(routes)
    : (MILLISECONDS[kind] ?? MILLISECONDS.other);

/** A piece's keyframes. At a jump it shrinks out of one cell and grows into the next. */
function travel(route, wait, steps) {
  const [row, column] = route.cells[0];
  const cells = route.new ? [[row - 1, column], ...route.cells] : route.cells;
  const keys = cells.flatMap((place, index) => {
    const offset = (wait + index) / steps;
    const arrival = { ...at(place, route.new && !index ? 0 : 1), offset };
    if (!index || touching(place, cells[index - 1])) return [arrival];
    const midway = { offset: offset - 0.5 / steps };
    return [{ ...at(cells[index - 1], 0), ...midway }, { ...at(place, 0), ...midway }, arrival];
  });
  return [{ ...keys[0], offset: 0 }, ...keys, { ...keys.at(-1), offset: 1 }];
}

function drawEffect({ shape, origin, cells }) {
  if (["row", "column", "square", "board"].includes(shape)) {
    const reached = origin ? [origin, ...cells] : cells;
    if (!reached.length) return [];
    const [[y, height], [x, width]] = [0, 1].map((axis) => {
      const indices = reached.map((place) => place[axis]);
      const inset = shape === ["row", "column"][axis] ? 0.28 : 0;
      const [first, last] = [Math.min(...indices) + inset, Math.max(...indices) + 1 - inset];
      return [first * CELL, (last - first) * CELL];
    });
    return svg("rect", { class: "blast", x, y, width, height, rx: 9 });
  }
  return cells.map((place) => {
    const [[x1, y1], [x2, y2]] = [centre(origin ?? place), centre(place)];
    return [
      svg("line", { class: "ray", x1, y1, x2, y2 }),
      svg("circle", { class: "blast", cx: x2, cy: y2, r: 15 }),
    ];
  });
}

export class Motion {
  #layer = svg("g", { class: "motion", "aria-hidden": true });
  #run = null; // of the animation under way, with what must be shown when it ends

  /**
   * Show how `before` became `after`, which the board holds already. `stages` may be a promise.
   * Resolves when the animation is over or dropped.
   */
  async play(level, before, stages, after) {
    const run = this.#begin(level, after);
    if (!run) return;
    this.#draw(level, before, { ...before, routes: [], effects: [] }, 0);
    showCounters(before);
    const all = await stages;
    const total = (bonus) =>
      all.reduce((sum, stage) => sum + (stage.bonus === bonus ? lengthOf(stage) : 0), 0);
    const [pace, bonusPace] = [LONGEST_MOVE / total(false), LONGEST_BONUS / total(true)];
    let owed = 0;
    for (const [index, stage] of all.entries()) {
      if (this.#run !== run) return;
      owed += lengthOf(stage) * Math.min(1, stage.bonus ? bonusPace : pace);
      if (owed < SHORTEST_STAGE) continue;
      showCounters(stage);
      await this.#draw(level, all[index - 1] ?? before, stage, owed);
      owed = 0;
    }
    if (this.#run === run) this.stop();
  }

  /** Two pieces start to change places, and go back. */
  async bounce(level, frame, one, other) {
    const run = touching(one, other) && this.#begin(level, frame);
    if (!run) return;
    const most = (from, to) => from.map((index, axis) => index + 0.6 * (to[axis] - index));
    const routes = [
      { cells: [one, most(one, other), one] },
      { cells: [other, most(other, one), other] },
    ];
    const stage = { ...frame, kind: "bounce", routes, effects: [] };
    await this.#draw(level, frame, stage, BOUNCE_MILLISECONDS);
    if (this.#run === run) this.stop();
  }

  /** Drop any animation, which uncovers the board. */
  stop() {
    if (!this.#run) return;
    const { level, frame } = this.#run;
    this.#run = null;
    for (const animation of this.#layer.getAnimations({ subtree: true })) animation.finish();
    show(this.#layer).remove();
    byId("board").classList.remove("moving");
    showCounters(frame);
    showEnding(level, frame);
  }

  #begin(level, frame) {
    this.stop();
    if (still.matches || !frame.staged || !isMatch3(level)) return null;
    byId("board").append(this.#layer);
    byId("board").classList.add("moving");
    showEnding(level, null);
    return (this.#run = { level, frame });
  }

  /** Draw one stage. Resolves once it has run. */
  #draw(level, before, stage, duration) {
    const moves = [];
    const moved = (element, keys, easing = "ease-in-out") => {
      moves.push(() => element.animate(keys, { duration, easing, fill: "both" }));
      return element;
    };
    const { kind, routes, effects } = stage;
    const left = new Set(routes.filter((it) => !it.new).map(({ cells }) => String(cells[0])));
    const reached = new Set(routes.map(({ cells }) => String(cells.at(-1))));
    const middle = [(stage.board.length - 1) / 2, (stage.board[0].length - 1) / 2];

    const staying = mapGrid(stage.board, (word, ...place) => {
      const old = left.has(String(place)) ? "_" : wordAt(before, place);
      const now = reached.has(String(place)) ? "_" : word;
      const piece = (shown) => placed(place, drawWord(shown));
      if (old === now) return isPiece(now) && piece(now);
      const [going, coming] =
        kind === "shuffle"
          ? [
              [at(place), at(middle, 0.4), at(middle, 0), at(middle, 0)],
              [at(middle, 0), at(middle, 0), at(middle, 0.4), at(place)],
            ]
          : [
              [at(place), at(place, 1.25), at(place, 0)],
              [at(place, 0), at(place, 1.3), at(place)],
            ];
      // A swap also shortens every fuse, which is no reason for the bombs to jump.
      if (kind === "swap") return isPiece(now) && piece(now);
      return [isPiece(old) && moved(piece(old), going), isPiece(now) && moved(piece(now), coming)];
    });

    const [steps, waiting] = [stepsIn(routes), waits(routes)];
    const travelling = routes.map((route, index) => {
      const word = wordAt(stage, route.cells.at(-1));
      const keys = travel(route, waiting[index], steps);
      const easing = kind === "fall" ? "cubic-bezier(0.4, 0, 0.8, 0.8)" : undefined;
      return isPiece(word) && moved(svg("g", {}, drawWord(word)), keys, easing);
    });

    const tiles = mapGrid(gridOf(level, stage), (cell, ...place) =>
      placed(place, drawCell({ ...cell, piece: cell.piece === "#" ? "#" : "_" })),
    );
    const flash = [0, 1, 0.8, 0].map((opacity) => ({ opacity }));
    const notice = kind === "shuffle" ? "No moves: shuffling" : stage.bonus && "Bonus";
    show(
      this.#layer,
      svg("g", { class: "tiles" }, tiles),
      staying,
      travelling,
      drawLinks(level),
      moved(svg("g", {}, effects.map(drawEffect)), flash),
      notice && placed(middle, svg("text", { class: "notice" }, notice)),
    );
    this.#layer.dataset.stage = kind ?? "";
    return Promise.allSettled(moves.map((start) => start().finished));
  }
}
