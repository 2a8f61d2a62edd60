// Match-3 pieces as a level file writes them (docs/levels.md): `.`, `r`, `bW`, `F3`, `gB5+L`.

import { counted } from "./dom.js";

export const COLOURS = { b: "blue", g: "green", o: "orange", p: "purple", r: "red", y: "yellow" };

export const NAMES = {
  ".": "candy",
  _: "empty cell",
  "#": "hole",
  "-": "row stripe",
  "|": "column stripe",
  W: "wrapped",
  "@": "colour bomb",
  ">": "fish",
  O: "coconut wheel",
  U: "UFO",
  I: "ingredient",
  F: "frosting",
  S: "liquorice swirl",
  C: "chocolate",
  X: "chocolate spawner",
  P: "popcorn",
  Q: "cake bomb",
  M: "magic mixer",
  Y: "bobber",
  B: "candy bomb",
  K: "key",
  "?": "mystery",
  "~": "chameleon",
  "*": "lucky",
};

export const COVERS = { L: "lock", M: "marmalade", C: "chest" };

export const CANNONS = {
  I: "ingredient",
  K: "key",
  "*": "lucky",
  "-": "striped",
  W: "wrapped",
  B: "bomb",
  S: "swirl",
  "?": "mystery",
  "~": "chameleon",
};

export const MOST_FUSE = 250;

export const MOST_LAYERS = { F: 5, P: 3, M: 5 };

export const takesColour = (glyph) => ".-|W>BK?~*".includes(glyph);

export function readPiece(word) {
  const [, colour = "", glyph = "?", number = "", cover = ""] =
    word.match(/^([bgopry]?)([^0-9+]?)([0-9]*)(?:\+(.*))?$/) ?? [];
  return { colour, glyph: glyph || ".", number, cover };
}

export function writePiece({ colour = "", glyph, number = "", cover = "" }) {
  return `${colour}${colour && glyph === "." ? "" : glyph}${number}${cover && `+${cover}`}`;
}

export const placeName = (row, column) => `${String.fromCharCode(65 + column)}${row + 1}`;

export const readPlace = (name) => [name.slice(1) - 1, name.toUpperCase().charCodeAt(0) - 65];

/** The names of each conveyor's cells, in the order of travel. */
export const readBelts = ({ conveyors = [] }) => conveyors.map((loop) => loop.trim().split(/\s+/));

const emitted = (glyph) => (glyph === "!" ? "no candy" : NAMES[glyph]);

/** A cell in words, for screen readers and tooltips. */
export function describe({ piece, jelly, spawner, exit, note }) {
  const { colour, glyph, number, cover } = readPiece(piece);
  return [
    [COLOURS[colour], NAMES[glyph] ?? glyph].filter(Boolean).join(" "),
    number && counted(Number(number), glyph === "B" ? "move" : "layer"),
    cover && `under ${COVERS[cover[0]]} ${cover.slice(1)}`.trim(),
    jelly && `jelly ${jelly}`,
    spawner === "v" ? "spawner" : spawner && `cannon: ${[...spawner].map(emitted)}`,
    exit && "exit",
    note,
  ]
    .filter(Boolean)
    .join(", ");
}
