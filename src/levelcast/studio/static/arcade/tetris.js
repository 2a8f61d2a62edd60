// Tetris's keys and words.

import { counted, html, percent, show } from "../dom.js";
import { grouped } from "./cards.js";
import { TetrisPainter } from "./tetris-painter.js";

const section = (title, ...parts) => [html("h2", {}, title), parts];

export const tetris = {
  name: "tetris",
  title: "Tetris",
  aim: "Fill rows to clear them. The game ends when the stack reaches the top.",
  modeQuestion: "Help chooses some pieces to suit your skill",
  modes: { help: "Help me", reclassify: "Help, and vote again", plain: "No help" },
  controls: [
    { does: "Move", keys: { ArrowLeft: "left", ArrowRight: "right" } },
    { does: "Rotate", keys: { ArrowUp: "rotate", KeyX: "rotate" } },
    { does: "Rotate back", keys: { KeyZ: "rotate_back" } },
    { does: "Fall faster", keys: { ArrowDown: "soft_drop" } },
    { does: "Drop", keys: { Space: "hard_drop" } },
  ],
  Painter: TetrisPainter,

  counters: ({ score, lines, level }) => ({ Score: score, Lines: lines, Level: level }),

  guide: () =>
    section(
      "Scoring",
      html("p", {}, "Several rows at once score most, and so do later levels, which are faster."),
    ),

  /** Free play shows what the help is doing. */
  commentary({ rates }) {
    const element = html("section", { id: "help" });
    let shown;
    const update = ({ help }) => {
      if (JSON.stringify(help) === shown) return;
      shown = JSON.stringify(help);
      show(element, help && section("Help", describeHelp(help, rates)));
    };
    return { element, update };
  },

  summary({ frame, result, help }) {
    const placed = `${counted(result.pieces, "piece")} and ${counted(frame.lines, "line")}`;
    const judged = help?.tier
      ? `Judged ${help.tier}. Help chose ${counted(help.pieces, "piece")}.`
      : "The game ended before you were judged.";
    return [
      html("p", {}, html("strong", {}, grouped(frame.score)), ` points, from ${placed}.`),
      help && html("p", {}, judged),
    ];
  },
};

function describeHelp({ tier, pieces }, rates) {
  const waiting = "Help starts once your placements have shown your skill.";
  if (!tier) return html("p", {}, waiting);
  return [
    html("p", { id: "tier" }, tier),
    html("p", {}, `${percent(rates[tier])} of pieces are chosen to suit you: ${pieces} so far.`),
  ];
}
