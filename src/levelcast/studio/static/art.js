// The artwork. Each drawing is centred on the origin, in a cell 40 units wide; board.css colours it.

import { range, svg } from "./dom.js";
import { COLOURS, readPiece } from "./notation.js";

const path = (look, d) => svg("path", { class: look, d });
const disc = (look, r, cx = 0, cy = 0) => svg("circle", { class: look, r, cx, cy });
const square = (look, half, rx) =>
  svg("rect", { class: look, x: -half, y: -half, width: 2 * half, height: 2 * half, rx });
const label = (look, text, x = 0, y = 0) => svg("text", { class: look, x, y }, text);
const scaled = (scale, x, y, ...parts) =>
  svg("g", { transform: `translate(${x} ${y}) scale(${scale})` }, parts);
const around = (count, radius, draw) =>
  range(count).map((index) => {
    const angle = (2 * Math.PI * index) / count;
    return draw(radius * Math.sin(angle), -radius * Math.cos(angle), index);
  });

// No two colours share a shape. A piece that gets its colour in the deal is a grey pebble.
const SHAPES = {
  b: "M0-13a13 13 0 1 0 .01 0z",
  g: "M-11.5-11.5h23v23h-23z",
  o: "M0-13 14 11h-28z",
  p: "M-7-12h14l7 12-7 12h-14l-7-12z",
  r: "M0-15 13 0 0 15-13 0z",
  y: "M0-14 4.6-5.3 14-3.5 7.4 3.5 8.7 13 0 8.8-8.7 13-7.4 3.5-14-3.5-4.6-5.3z",
  "": "M-4-11h8a7 7 0 0 1 7 7v8a7 7 0 0 1-7 7h-8a7 7 0 0 1-7-7v-8a7 7 0 0 1 7-7z",
};
const hue = (colour) => COLOURS[colour] ?? "dealt";
const candy = (colour) => path(`candy ${hue(colour)}`, SHAPES[colour]);
const tag = (colour) => colour && scaled(0.42, -12, 12, candy(colour));
const layers = (number) => number && [disc("badge", 6.5, 12, 12), label("count", number, 12, 12)];

const PIECES = {
  ".": ({ colour }) => (colour ? candy(colour) : scaled(0.7, 0, 0, candy(colour))),
  _: () => square("vacant", 11, 4),
  "#": () => path("cross", "M-7-7 7 7M7-7-7 7"),
  "-": ({ colour }) => [
    candy(colour),
    path("stripe", "M-8-2h16M-8 4h16"),
    path("ink", "M-19 1l4-4v8zM19 1l-4-4v8z"),
  ],
  "|": ({ colour }) => [
    candy(colour),
    path("stripe", "M-3-7v16M3-7v16"),
    path("ink", "M0-19l-4 4h8zM0 19l-4-4h8z"),
  ],
  W: ({ colour }) => [
    path(`wrapper ${hue(colour)}`, "M-16-16Q0-10 16-16 10 0 16 16 0 10-16 16-10 0-16-16z"),
    scaled(0.7, 0, 0, candy(colour)),
  ],
  "@": () => [
    disc("ink", 15),
    around(6, 8.5, (x, y, index) => disc(Object.values(COLOURS)[index], 3, x, y)),
  ],
  ">": ({ colour }) => [
    path(`candy ${hue(colour)}`, "M16 0Q5-16-8-3l-8-6v18l8-6Q5 16 16 0z"),
    disc("ink", 1.8, 8, -1.5),
    tag(colour),
  ],
  O: () => [disc("cocoa", 15), disc("cream", 11), disc("pink", 7), disc("cocoa", 2.5)],
  U: () => [
    disc("glass", 8, 0, -4),
    path("steel", "M-17 3a17 7 0 1 0 0-.01z"),
    [-9, 0, 9].map((x) => disc("yellow", 2, x, 3.5)),
  ],
  I: () => [
    path("stalk", "M-7 3Q-4-8 4-14 4-5 8 4"),
    disc("candy red", 6.5, -7, 7),
    disc("candy red", 6.5, 8, 8),
    path("green", "M4-14q8-3 11 4-8 2-11-4z"),
  ],
  F: ({ number }) => [
    square(`frosting depth-${number || 1}`, 18, 5),
    path("flake", "M0-10v20M-8.7-5 8.7 5M8.7-5-8.7 5"),
    layers(number),
  ],
  S: () => [
    disc("ink", 14),
    path("coil", "M0 0a2.5 2.5 0 0 1 5 0 5 5 0 0 1-10 0 7.5 7.5 0 0 1 15 0 10 10 0 0 1-14 9"),
  ],
  C: () => [
    square("cocoa", 18, 3),
    [-8, 8].map((x) => [-8, 8].map((y) => scaled(1, x, y, square("milk", 6, 1.5)))),
  ],
  X: () => [
    square("steel", 18, 5),
    disc("cocoa", 13),
    path("milk", "M0-9Q9 2 5 6a7 7 0 0 1-10 0Q-9 2 0-9z"),
  ],
  P: ({ number }) => [
    [-8, 8, 0].map((x) => disc("cream", 6.5, x, x ? -6 : -10)),
    path("red", "M-13-3h26l-4 19h-18z"),
    path("stripe", "M-5-1l1 15M5-1l-1 15"),
    layers(number),
  ],
  Q: ({ number }) => [
    square("cream", 18, 4),
    path("pink", "M-13 13v-26a26 26 0 0 1 26 26z"),
    path("stripe", "M-12 12 4-4"),
    layers(number),
  ],
  M: ({ number }) => [
    square("steel", 18, 5),
    around(3, 6.5, (x, y) => disc("purple", 5.5, x, y)),
    disc("cream", 3),
    layers(number),
  ],
  Y: () => [
    path("stalk", "M0-17v8"),
    path("candy orange", "M0-11Q16 1 0 14-16 1 0-11z"),
    path("stripe", "M-6-1h12"),
    path("glass", "M-16 8q4-5 8 0t8 0 8 0 8 0v8h-32z"),
  ],
  B: ({ colour, number }) => [
    path("stalk", "M7-9q3-8 8-5"),
    disc("orange", 2.5, 15, -14),
    disc(`shell ${hue(colour)}`, 12, 0, 1),
    label("mark", number || "!", 0, 1),
    tag(colour),
  ],
  K: ({ colour }) => [
    candy(colour),
    disc("keyring", 3, 0, -2.5),
    path("keyring", "M0 1v8h3M0 5.5h3"),
  ],
  "?": ({ colour }) => [candy(colour), label("mark", "?", 0, 1)],
  "~": ({ colour }) => [candy(colour), path("stripe", "M-7 2q3.5-7 7 0t7 0")],
  "*": ({ colour }) => [candy(colour), around(4, 3.6, (x, y) => disc("white", 2.8, x, y + 1))],
};

const COVERS = {
  L: () => [square("bars", 17, 4), path("bars", "M-16-16 16 16M16-16-16 16")],
  M: () => square("marmalade", 18, 8),
  C: (number) => [
    square("chest", 17, 3),
    path("clasp", "M-17-5h34"),
    disc("ink", 2.5, 0, -5),
    layers(number),
  ],
};

const drawSpawner = (mark) =>
  mark === "v"
    ? path("spawner", "M-6-20h12l-6 6z")
    : [...mark.replace("!", "")].map((glyph, index, glyphs) =>
        scaled(
          0.36,
          13 * index - 6.5 * (glyphs.length - 1),
          -14,
          disc(mark.endsWith("!") ? "cannon no-candy" : "cannon", 21),
          drawPiece(glyph),
        ),
      );

export function drawPiece(word) {
  const piece = readPiece(word);
  const body = PIECES[piece.glyph]?.(piece) ?? label("glyph", word);
  return [body, COVERS[piece.cover[0]]?.(piece.cover.slice(1))];
}

/** A match-3 cell: its tile, jelly, piece, and the marks at its top and bottom edges. */
export function drawCell({ piece, jelly, spawner, exit }) {
  if (piece === "#") return square("hole", 19, 5);
  return [
    square("tile", 19.5, 4),
    jelly && square(`jelly depth-${jelly}`, 18.5, 4),
    drawPiece(piece),
    spawner && drawSpawner(spawner),
    exit && path("exit", "M-9 13h18l-9 7z"),
  ];
}

/** A cell of a game that has no artwork: its letter, on a tile tinted alike wherever it occurs. */
export function drawPlainCell({ piece }) {
  if (piece === ".") return square("tile", 19.5, 4);
  const tints = Object.values(COLOURS);
  const tint = tints[piece.codePointAt(0) % tints.length];
  return [square(`plain ${tint}`, 19.5, 4), label("glyph", piece)];
}

export const icon = (...parts) =>
  svg("svg", { viewBox: "-20 -20 40 40", "aria-hidden": true }, parts);

export const drawEraser = () => [
  path("pink", "M3-14 15-2 5 8-7-4z"),
  path("cream", "M-7-4 5 8 0 13h-8l-8-8z"),
];

export const drawPadlock = () => [
  path("shackle", "M-7 0v-7a7 7 0 0 1 14 0v7"),
  path("padlock", "M-12-2h24v18h-24z"),
];

const mouth = (look, y) =>
  svg("g", { class: look }, svg("rect", { x: -14, y, width: 28, height: 8, rx: 4 }));

export const drawPortalIcon = () => [
  mouth("portal", -16),
  path("belt", "M0-5v10M-5 1l5 5 5-5"),
  mouth("portal out", 9),
];

export const drawBeltIcon = () => path("belt", "M-16-12h32M-16 12h32M-10-6l6 6-6 6M3-6l6 6-6 6");
