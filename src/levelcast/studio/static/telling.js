// What a move gained, and why an attempt ended, in words.

import { counted, spoken } from "./dom.js";
import { isMatch3 } from "./grid.js";
import { COLOURS, placeName, readPiece } from "./notation.js";

const TITLES = {
  won: "Won",
  out_of_moves: "Lost: out of moves",
  no_legal_move: "Lost: no move is possible",
  low_score: "Lost: the score is under the first star",
  hazard: "Lost to a hazard",
  gave_up: "Gave up",
};
const SPECIALS = {
  striped: ["striped candy", "striped candies"],
  wrapped: ["wrapped candy", "wrapped candies"],
  fish: ["fish", "fish"],
  ufo: ["UFO", "UFOs"],
};
const SCORE_GOAL = "score_needed";

export const figure = (number) => number.toLocaleString("en");

const points = (count) => `${figure(count)} point${count === 1 ? "" : "s"}`;
const goalName = (counter) => spoken(counter.replace(/_needed$/, ""));
const sentences = (...parts) =>
  parts
    .filter(Boolean)
    .map((part) => `${part[0].toUpperCase()}${part.slice(1)}.`)
    .join(" ");

/** The places of the bombs that have ended the attempt. */
export function spentBombs(level, { ending, board }) {
  if (ending !== "hazard" || !isMatch3(level)) return [];
  const spent = ({ glyph, number }) => glyph === "B" && !number;
  return board.flatMap((words, row) =>
    words.flatMap((word, column) => (spent(readPiece(word)) ? [[row, column]] : [])),
  );
}

/** `{title, cause}`, or null while the attempt goes on. */
export function endingOf(level, frame) {
  const { ending, score, stars, goals, counters, board } = frame;
  if (ending === "playing") return null;
  const title = TITLES[ending] ?? spoken(ending);
  if (ending === "won") {
    const earned = stars?.at(-1) && stars.filter((star) => score >= star).length;
    const cause = [
      points(score),
      earned && counted(earned, "star"),
      counters.moves_left && `${counted(counters.moves_left, "move")} to spare`,
    ];
    return { title, cause: sentences(cause.filter(Boolean).join(", ")) };
  }
  if (ending === "low_score" && stars) {
    const gap = `${points(stars[0] - score)} short of ${figure(stars[0])}`;
    return { title, cause: sentences(`The goals are met, but ${figure(score)} is ${gap}`) };
  }
  const bombs = spentBombs(level, frame).map(([row, column]) => {
    const colour = COLOURS[readPiece(board[row][column]).colour];
    return `the ${colour} bomb at ${placeName(row, column)}`;
  });
  const short = goals
    .filter((goal) => counters[goal] > 0)
    .map((goal) =>
      goal === SCORE_GOAL ? points(counters[goal]) : `${figure(counters[goal])} ${goalName(goal)}`,
    );
  return {
    title: bombs.length ? "Lost: a bomb went off" : title,
    cause: sentences(
      bombs.length && `${bombs.join(" and ")} reached zero`,
      short.length && `Short by ${short.join(" and ")}`,
    ),
  };
}

function specials(names) {
  return [...new Set(names)]
    .map((name) => {
      const count = names.filter((each) => each === name).length;
      const [one, many] = SPECIALS[name] ?? [spoken(name), `${spoken(name)}s`];
      return `${count} ${count === 1 ? one : many}`;
    })
    .join(", ");
}

/** What the move from one frame to the next gained. A game without stages has fewer details. */
export function gainOf(before, after, stages = []) {
  const played = stages.filter(({ bonus }) => !bonus);
  const cascades = played.filter(({ kind }) => kind === "clear").length - 1;
  const gained = after.score - before.score;
  const bonus = played.length < stages.length ? after.score - played.at(-1).score : 0;
  const [made, fired] = ["made", "fired"].map((key) => specials(played.flatMap((it) => it[key])));
  const progress = after.goals
    .filter((goal) => goal !== SCORE_GOAL && after.counters[goal] < before.counters[goal])
    .map((goal) => {
      const left = after.counters[goal];
      const rest = left ? `${figure(left)} to go` : "done";
      return `${figure(before.counters[goal] - left)} ${goalName(goal)} (${rest})`;
    });
  return [
    gained && `${gained > 0 ? "+" : ""}${points(gained)}`,
    bonus && `${figure(bonus)} of them from the end-of-level bonus`,
    cascades > 0 && counted(cascades, "cascade"),
    ...progress,
    made && `made ${made}`,
    fired && `fired ${fired}`,
    after.shuffles > before.shuffles && "no move was possible, so the board was shuffled",
  ]
    .filter(Boolean)
    .join(" · ");
}
