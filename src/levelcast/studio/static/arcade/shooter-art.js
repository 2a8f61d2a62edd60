// The shooter's shapes, as SVG paths that fit a circle of radius 10, for the canvas and the guide.

import { svg } from "../dom.js";

export const WEAPON_COLOURS = {
  pellet: "#ffd84d",
  fan: "#6be58c",
  orb: "#c48bff",
  frost: "#6fdcff",
};
export const DANGER = "#ff5470";

const UNARMOURED = "#b4bdd6";
const EYE = "#11152a";

export const SHIP = {
  hull: "M16 0 4-4-3-11h-6l3 7-4 2v4l4 2-3 7h6l7-7z",
  detail: "M9 0 2-2.5-1 0l3 2.5z",
};
export const ENEMY_SHAPES = {
  drone: { hull: "M-10 0-5-9H5l5 9-5 9H-5z", detail: "M-6 0a3.5 3.5 0 1 0 0-.1z" },
  dart: { hull: "M-13 0 10-9 5 0l5 9z", detail: "M-6 0 2-3v6z" },
  shell: {
    hull: "M6-8A10 10 0 1 0 6 8l4-4v-8z",
    detail: "M-1-7q-7 7 0 14h2q-6-7 0-14zM4-2h3v4H4z",
  },
  gunner: { hull: "M-13-2h8l3-7h11L6 0l3 9H-2l-3-7h-8z", detail: "M-2-3h5v6h-5z" },
  bomber: {
    hull: "M-11-2h4l1-3-4-2 1-3 9 1 8 1 3 8-3 8-8 1-9 1-1-3 4-2-1-3h-4z",
    detail: "M0-6h4v3H0zM-2-1.5h7v3h-7zM0 3h4v3H0z",
  },
};

/** An enemy wears the colour of the weapon that it resists. */
export const enemyColour = ({ resists }) => WEAPON_COLOURS[resists] ?? UNARMOURED;

const paths = new Map();
const pathOf = (text) => paths.get(text) ?? paths.set(text, new Path2D(text)).get(text);

export function drawShape(pen, shape, colour, { x, y, radius }, turn = 0) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(turn);
  pen.scale(radius / 10, radius / 10);
  pen.fillStyle = colour;
  pen.fill(pathOf(shape.hull));
  pen.fillStyle = EYE;
  pen.fill(pathOf(shape.detail));
  pen.restore();
}

export function enemyIcon(enemy) {
  const { hull, detail } = ENEMY_SHAPES[enemy.kind];
  return svg(
    "svg",
    { viewBox: "-16 -16 32 32", "aria-hidden": true },
    svg("path", { d: hull, fill: enemyColour(enemy) }),
    svg("path", { d: detail, fill: EYE }),
  );
}
