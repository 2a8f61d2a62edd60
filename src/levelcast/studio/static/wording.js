// The server speaks of a level file's keys. The page says the same by the names of its fields.

import { spoken } from "./dom.js";

const CAUSES = {
  out_of_moves: "Out of moves",
  no_legal_move: "No move was possible",
  first_star: "Under the first star",
  low_score: "Too few points",
  bomb: "A bomb went off",
  hazard: "Lost to a hazard",
  gave_up: "Gave up",
  score_goal: "Too few points",
  jelly_goal: "Jelly was left",
  ingredients_goal: "Ingredients were left",
};

const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** A goal of two specials swapped together reads "striped + wrapped". */
export const goalName = (goal) => spoken(goal.replace(/^(striped|wrapped)_/, "$1 + "));

export function causeInWords(cause) {
  const goal = cause.match(/^(.+)_goal$/)?.[1];
  return CAUSES[cause] ?? (goal ? `Short of the ${goalName(goal)} goal` : capital(spoken(cause)));
}

export const faultInWords = (message) =>
  message
    .replace(/\bgoals\.(\w+):/, (_, goal) => `${capital(goalName(goal))} goal:`)
    .replace(/^(moves|colours|goals|stars|board):/, capital)
    .replace("under `supply`", "under Supply")
    .replace("`supply`", "supply");
