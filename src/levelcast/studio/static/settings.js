// The fields above the board: moves, colours, size, holes, stars and goals.

import { byId, html } from "./dom.js";
import { extraFields } from "./extras.js";
import { adder, chip, Fields, without } from "./fields.js";
import { isMatch3, MOST_CELLS, readGrid } from "./grid.js";
import { COLOURS } from "./notation.js";
import { resized } from "./sheet.js";
import { goalName } from "./wording.js";

/** Each goal, with the amount that it starts at. */
const GOALS = {
  score: 20000,
  jelly: "all",
  ingredients: 2,
  ...Object.fromEntries(Object.values(COLOURS).map((colour) => [colour, 30])),
  striped: 5,
  wrapped: 3,
  colour_bomb: 2,
  striped_striped: 1,
  striped_wrapped: 1,
  striped_colour_bomb: 1,
  wrapped_wrapped: 1,
  wrapped_colour_bomb: 1,
  two_colour_bombs: 1,
  frosting: 10,
  popcorn: 1,
  chocolate: 10,
  swirl: 10,
};
const GOAL_RULES = { score: { look: "points" }, jelly: { word: "all" } };
const MOST_MOVES = 999;
const ORDINALS = ["First", "Second", "Third"];

const row = (...parts) => html("div", { class: "row" }, parts);

function movesField({ level, fields, amend }) {
  const rules = { steps: true, min: 1, max: isMatch3(level()) ? MOST_MOVES : undefined };
  const field = fields.number("Moves", level().moves, rules, (moves) => amend({ moves }));
  return html("label", {}, "Moves ", field);
}

function boardFields({ level, fields, amend, edit }) {
  const grid = readGrid(level());
  const side = (name, key, value) =>
    fields.number(name, value, { steps: true, min: 1, max: MOST_CELLS }, (count) =>
      edit(resized(level(), { [key]: count })),
    );
  const rules = { steps: true, min: 2, max: Object.keys(COLOURS).length };
  const colours = fields.number("Colours", level().colours, rules, (n) => amend({ colours: n }));
  return [
    html("label", {}, "Colours ", colours),
    row("Size", side("Columns", "columns", grid[0].length), "×", side("Rows", "rows", grid.length)),
  ];
}

function holesField({ level, amend }) {
  const options = ["open", "solid"].map((holes) => html("option", {}, holes));
  const change = ({ target }) => amend({ holes: target.value });
  const title = "Pieces fall past open holes, and cross solid ones only by a portal";
  const select = html("select", { "aria-label": "Holes", change }, options);
  select.value = level().holes ?? "open";
  return html("label", { title }, "Holes ", select);
}

function starFields({ level, fields, amend }) {
  const stars = () => level().stars ?? [0, 0, 0];
  const field = (score, index) =>
    fields.number(`${ORDINALS[index]} star`, score, { look: "points" }, (value) => {
      // Later stars that stood at the same score rise with it, since the scores may not fall.
      const follows = (old, at) => at > index && old === stars()[index] && old < value;
      amend({ stars: stars().map((old, at) => (at === index || follows(old, at) ? value : old)) });
    });
  return row("Stars", stars().map(field));
}

function goalFields({ level, fields, amend }) {
  const set = (goal, amount) => {
    const { goals, stars } = level();
    // A win needs the first star, so one that stood at the score goal follows it down.
    const follows = goal === "score" && stars && stars[0] === goals.score && amount < goals.score;
    const lowered = follows && { stars: [amount, ...stars.slice(1)] };
    amend({ goals: { ...goals, [goal]: amount }, ...lowered });
  };
  const chips = Object.entries(level().goals).map(([goal, amount]) => {
    const name = `${goalName(goal)} goal`;
    const rules = { min: 1, ...GOAL_RULES[goal] };
    const field = fields.number(name, amount, rules, (value) => set(goal, value));
    return chip(name, () => amend({ goals: without(level().goals, goal) }), goalName(goal), field);
  });
  const choices = Object.keys(GOALS)
    .filter((goal) => !(goal in level().goals))
    .map((goal) => [goal, goalName(goal)]);
  const add = (goal) => {
    set(goal, GOALS[goal]);
    fields.focus(`${goalName(goal)} goal`);
  };
  return ["Goals", chips, adder("Add a goal", choices, add)];
}

function allFields(form) {
  if (!isMatch3(form.level())) return row(movesField(form));
  return [
    row(movesField(form), boardFields(form), holesField(form)),
    row(goalFields(form)),
    row(starFields(form), extraFields(form)),
  ];
}

export class Settings {
  #fields;

  constructor(draft) {
    this.#fields = new Fields(byId("settings"), () => allFields(form));
    // Controls outlive the document that they were drawn for, so `level()` gives the latest.
    const form = {
      fields: this.#fields,
      level: () => draft.document,
      edit: (level) => draft.edit(level),
      amend: (keys) => draft.edit({ ...draft.document, ...keys }),
    };
    draft.commit = () => this.#fields.commit();
    draft.addEventListener("open", () => this.discardTyping());
    const fold = () => byId("extras")?.removeAttribute("open");
    addEventListener("pointerdown", ({ target }) => target.closest("#extras") || fold());
    addEventListener("keydown", ({ key, target }) => {
      if (key !== "Escape") return;
      if (target.closest("#extras")) byId("extras").firstChild.focus();
      fold();
    });
  }

  show() {
    this.#fields.show();
  }

  /** Whether there was any. */
  discardTyping() {
    return this.#fields.discard();
  }
}
