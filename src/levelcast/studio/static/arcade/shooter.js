// The shooter's keys and words, and the chart of a game's waves.

import { counted, html, svg } from "../dom.js";
import { grouped } from "./cards.js";
import { enemyIcon } from "./shooter-art.js";
import { ShooterPainter } from "./shooter-painter.js";

const CHART = { width: 516, height: 130, left: 20, top: 16, bottom: 112, widestBar: 24 };

export const shooter = {
  name: "shooter",
  title: "Shooter",
  aim: "Shoot what you can and dodge the rest. A close call is a near miss that you survive.",
  modeQuestion: "Who chooses the waves",
  modes: { director: "The director, who adapts", random: "Chance", fixed: "A fixed script" },
  controls: [
    {
      does: "Fly",
      keys: { ArrowLeft: "left", ArrowUp: "up", ArrowDown: "down", ArrowRight: "right" },
    },
    { does: "or", keys: { KeyA: "left", KeyW: "up", KeyS: "down", KeyD: "right" } },
    { does: "Fire (hold)", keys: { Space: "fire" } },
    {
      does: "Weapon",
      keys: { Digit1: "weapon_1", Digit2: "weapon_2", Digit3: "weapon_3", Digit4: "weapon_4" },
    },
  ],
  Painter: ShooterPainter,

  counters: ({ score, lives, weapon, wave, close_calls }) => ({
    Score: score,
    Lives: lives,
    Weapon: weapon,
    Wave: wave,
    "Close calls": close_calls,
  }),

  guide({ enemies }) {
    const row = (enemy) => {
      const resists = html("span", { class: "muted" }, enemy.resists && `resists ${enemy.resists}`);
      return html("li", {}, enemyIcon(enemy), html("span", { class: "name" }, enemy.kind), resists);
    };
    return [
      html("h2", {}, "Enemies"),
      html("ul", {}, enemies.map(row)),
      html("p", { class: "muted" }, "A weapon does little to an enemy of its own colour."),
    ];
  },

  summary({ frame, result: { waves } }) {
    const met = `${counted(frame.close_calls, "close call")} in ${counted(waves.length, "wave")}`;
    return [
      html("p", {}, html("strong", {}, grouped(frame.score)), ` points, with ${met}.`),
      waves.length > 0 && waveChart(waves),
    ];
  },
};

function waveChart(waves) {
  const { width, height, left, top, bottom, widestBar } = CHART;
  const most = Math.ceil(Math.max(...waves.map(({ intensity }) => intensity)));
  const step = Math.min((width - left) / waves.length, widestBar);
  const yOf = (intensity) => bottom - ((bottom - top) * intensity) / most;
  const rule = (value) => [
    svg("path", { class: "rule", d: `M${left} ${yOf(value)}H${width}` }),
    svg("text", { x: left - 6, y: yOf(value) + 4, "text-anchor": "end" }, value),
  ];
  const bar = ({ intensity, deaths }, index) => {
    const [x, y] = [left + step * index, yOf(intensity)];
    const cross = { class: "death", x: x + 0.4 * step, y: y - 3, "text-anchor": "middle" };
    return [
      svg("rect", { x, y, width: 0.8 * step, height: bottom - y }),
      deaths > 0 && svg("text", cross, "×"),
    ];
  };
  const caption = "Enemies a second in each wave. A cross marks a wave that cost a life.";
  return svg(
    "svg",
    { id: "waves", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption },
    [0, most].map(rule),
    waves.map(bar),
    svg("text", { x: left, y: height - 2 }, caption),
  );
}
