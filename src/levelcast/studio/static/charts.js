// A rate with its interval as a bar, and the rate against the move limit as a curve.

import { percent, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [294, 164];
const PLOT = { left: 34, right: WIDTH - 8, top: 16, bottom: HEIGHT - 18 };
const LINE_STYLES = 4;

export const intervalText = ({ low, high }) => `${Math.round(100 * low)}–${percent(high)}`;

export const difficultyText = ({ difficulty }) => `${Math.round(100 * difficulty)}`;

/** An uncalibrated forecast has only a difficulty, which fills the bar from the left. */
export const drawDifficulty = ({ difficulty }) =>
  drawInterval({ rate: difficulty, low: 0, high: difficulty });

export function drawInterval({ rate, low, high }) {
  const at = (share) => `${100 * share}%`;
  const bar = (look, from, to) =>
    svg("rect", { class: look, x: at(from), width: at(to - from), height: "100%", rx: 3 });
  const point = svg("line", { class: "point", x1: at(rate), x2: at(rate), y2: "100%" });
  return svg(
    "svg",
    { class: "interval", "aria-hidden": true },
    bar("track", 0, 1),
    bar("span", low, high),
    point,
  );
}

const seriesLook = (index) => `series n${index % LINE_STYLES}`;

export const drawSwatch = (index) =>
  svg(
    "svg",
    { class: "swatch", "aria-hidden": true },
    svg("path", { class: seriesLook(index), d: "M0 4h16" }),
  );

/** `cohorts` names the curve's cohorts, in the order of their swatches. */
export function drawCurve(curve, cohorts, limit) {
  const { moves, overall } = curve;
  const [first, last] = [moves[0], moves.at(-1)];
  const x = (count) =>
    PLOT.left + ((count - first) / (last - first || 1)) * (PLOT.right - PLOT.left);
  const y = (rate) => PLOT.bottom - rate * (PLOT.bottom - PLOT.top);
  const points = (rates) => rates.map((rate, index) => `${x(moves[index])},${y(rate)}`);
  const line = (look, rates) => svg("polyline", { class: look, points: points(rates).join(" ") });
  const text = (words, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, words);
  const overalls = (key) => overall.map((estimate) => estimate[key]);
  const band = [...points(overalls("low")), ...points(overalls("high")).reverse()];
  const every = 5 * Math.ceil((last - first + 1) / 40);
  const ticks = moves.filter((count) => count % every === 0);
  const rateAt = (count) => overall[moves.indexOf(count)]?.rate;
  const spoken = ticks.map((count) => `${percent(rateAt(count))} at ${count} moves`).join(", ");
  return svg(
    "svg",
    {
      id: "curve",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `Pass rate: ${spoken}`,
    },
    [0, 0.25, 0.5, 0.75, 1].map((rate) => [
      svg("path", { class: "rule", d: `M${PLOT.left} ${y(rate)}H${PLOT.right}` }),
      text(percent(rate), PLOT.left - 5, y(rate) + 3, "end"),
    ]),
    ticks.map((count) => text(count, x(count), HEIGHT - 4, "middle")),
    svg("polygon", { class: "band", points: band.join(" ") }),
    cohorts.map(
      (name, index) => curve.cohorts[name] && line(seriesLook(index), curve.cohorts[name]),
    ),
    line("series overall", overalls("rate")),
    moves.includes(limit) && [
      svg("path", { class: "limit", d: `M${x(limit)} ${PLOT.top}V${PLOT.bottom}` }),
      text(`now ${limit}`, x(limit), PLOT.top - 6, "middle"),
      svg("circle", { cx: x(limit), cy: y(rateAt(limit)), r: 4 }),
    ],
  );
}
