// What each brush does. `dip(sheet, first)` looks at the place where a stroke starts, and gives the
// change for every place of that stroke: so painting a cell again steps its layers, or takes its
// mark off. A brush with `lift` erases only what it paints.

import { drawEraser, drawPadlock } from "./art.js";
import { CONVEYOR, PORTAL } from "./links.js";
import {
  CANNONS,
  COLOURS,
  COVERS,
  MOST_LAYERS,
  NAMES,
  readPiece,
  takesColour,
  writePiece,
} from "./notation.js";
import { cakeAt } from "./sheet.js";

const SHORTCUTS = { ".": "d", F: "f", C: "c", S: "s", I: "i", W: "w", L: "l", M: "m" };

const nextLayer = (number, most) => String((Number(number) % most) + 1);
const after = (steps, step) => steps[steps.indexOf(step) + 1] ?? "";
const pieceAt = (sheet, place) => readPiece(sheet.piece(place));
const fill = (sheet, [row, column]) => (sheet.cells[row][column].hole = false);
const onCell = (change) => (sheet, place) => sheet.at(place) && change(sheet.at(place));
const onPiece = (change) => (sheet, place) => {
  fill(sheet, place);
  sheet.put(place, writePiece(change(pieceAt(sheet, place))));
};

const colourBrush = (colour) => ({
  name: COLOURS[colour],
  key: colour,
  sample: { piece: colour },
  dip: () =>
    onPiece((old) => (takesColour(old.glyph) ? { ...old, colour } : { glyph: ".", colour })),
});

const pieceBrush = (glyph) => ({
  name: NAMES[glyph],
  key: glyph === "M" ? undefined : SHORTCUTS[glyph],
  sample: { piece: glyph },
  takesFuse: glyph === "B",
  help: glyph in MOST_LAYERS ? "Paint a cell again for more layers." : undefined,
  dip(sheet, first, fuse) {
    const under = pieceAt(sheet, first);
    const most = MOST_LAYERS[glyph];
    const number = most ? nextLayer(under.glyph === glyph ? under.number || most : 0, most) : fuse;
    const keepsColour = glyph !== "." && takesColour(glyph);
    return onPiece((old) => ({ glyph, number, colour: keepsColour ? old.colour : "" }));
  },
});

const HOLE = {
  name: NAMES["#"],
  key: "h",
  sample: { piece: "#" },
  help: "Paint a hole again to bring back what was there.",
  dip(start, first) {
    const hole = Boolean(start.at(first));
    return (sheet, [row, column]) => (sheet.cells[row][column].hole = hole);
  },
};

const CAKE = {
  name: NAMES.Q,
  sample: { piece: "Q" },
  help: "A cake bomb needs 2×2 cells. Paint a quarter again to take a slice.",
  dip(start, first) {
    const { glyph, number } = pieceAt(start, first);
    const slices = number === "1" ? "2" : "1";
    return (sheet, place) => {
      if (glyph === "Q" && String(place) === String(first))
        return sheet.put(place, writePiece({ ...pieceAt(sheet, place), number: slices }));
      const isFree = (quarter) => !"#Q".includes(pieceAt(sheet, quarter).glyph);
      const corners = cakeAt([place[0] - 1, place[1] - 1]).reverse();
      const cake = corners.map(cakeAt).find((quarters) => quarters.every(isFree));
      // What is left of a cut cake goes first.
      for (const piece of ".Q") for (const quarter of cake ?? []) sheet.put(quarter, piece);
    };
  },
};

const coverBrush = (letter) => ({
  name: COVERS[letter],
  key: letter === "C" ? undefined : SHORTCUTS[letter],
  sample: { piece: `.+${letter}` },
  help: `Paint a cell again ${letter === "C" ? "for more layers" : "to take it off"}.`,
  dip(start, first) {
    const steps = letter === "C" ? ["C1", "C2", "C3", "C4", "C5"] : [letter];
    const cover = after(steps, pieceAt(start, first).cover);
    return (sheet, place) => {
      const old = pieceAt(sheet, place);
      if (!"#_".includes(old.glyph)) sheet.put(place, writePiece({ ...old, cover }));
    };
  },
});

const JELLY = {
  name: "jelly",
  key: "j",
  sample: { piece: "_", jelly: "2" },
  help: "Paint a cell again for double jelly.",
  dip(sheet, first) {
    const jelly = after(["1", "2"], sheet.at(first)?.jelly);
    return onCell((cell) => (cell.jelly = jelly));
  },
};

const markBrush = (mark, key) => ({
  name: mark,
  key,
  sample: { piece: "_", [mark]: "v" },
  help: "Paint a cell again to take it off.",
  dip(start, first) {
    const on = !(start.at(first) && start.has(mark, first));
    return (sheet, place) => sheet.at(place) && sheet.set(mark, place, on);
  },
  lift: (sheet, place) => sheet.at(place) && sheet.set(mark, place, false),
});

function cannonBrush(glyph) {
  const lift = onCell((cell) => delete cell.cannons[glyph]);
  return {
    name: `${CANNONS[glyph]} cannon`,
    sample: { piece: glyph, spawner: "v" },
    help: "Paint a cannon again to stop its candy, and once more to remove it.",
    dip(sheet, first) {
      const old = sheet.at(first)?.cannons[glyph];
      return old === "!" ? lift : onCell((cell) => (cell.cannons[glyph] = old === "" ? "!" : ""));
    },
  };
}

/** Takes off what is uppermost: a hole, a cannon, the piece with its jelly and exit, or a link. */
function erase(sheet, place) {
  const cell = sheet.at(place);
  if (!cell) {
    fill(sheet, place);
  } else if (Object.keys(cell.cannons).length) {
    cell.cannons = {};
  } else if (sheet.piece(place) !== "." || cell.jelly || sheet.has("exit", place)) {
    sheet.put(place, ".");
    sheet.set("exit", place, false);
    cell.jelly = "";
  } else {
    for (const link of [PORTAL, CONVEYOR]) link.lift(sheet, place);
  }
}

export const ERASER = { name: "eraser", key: "e", icon: drawEraser, dip: () => erase };

/** Locks are the draft's, not the level's, so this brush has no `dip`. */
export const TUNING_LOCK = {
  name: "tuning lock",
  key: "t",
  icon: drawPadlock,
  help: "Tuning leaves locked cells alone. Locks are not saved with the level.",
};

export const BRUSHES = {
  Candy: [pieceBrush("."), ...Object.keys(COLOURS).map(colourBrush)],
  Cells: [
    ERASER,
    HOLE,
    pieceBrush("_"),
    JELLY,
    markBrush("spawner", "v"),
    markBrush("exit", "x"),
    PORTAL,
    CONVEYOR,
    TUNING_LOCK,
  ],
  Blockers: [...[..."FSCXPMB"].map(pieceBrush), CAKE, ...Object.keys(COVERS).map(coverBrush)],
  Specials: [..."-|W@>OUYIK?~*"].map(pieceBrush),
  Cannons: Object.keys(CANNONS).map(cannonBrush),
};
