// The settings that few levels need, folded away: supplies, the bombs' fuse, mixers and boosters.

import { html, spoken } from "./dom.js";
import { adder, chip, without } from "./fields.js";
import { CANNONS, MOST_FUSE } from "./notation.js";
import { USUAL_SUPPLY } from "./sheet.js";

const USUAL_FUSE = 15;
const MIXER_OUTPUTS = [
  "bomb",
  "swirl",
  ...[1, 2, 3, 4, 5].map((layers) => `frosting${layers}`),
  "chocolate",
  "lock",
  "marmalade",
];
const USUAL_MIXERS = { makes: MIXER_OUTPUTS, amount: 1, every: 3 };
const MOST_MIXED = 200;
const BOOSTERS = ["striped", "wrapped", "colour_bomb", "fish", "coconut_wheel", "ufo", "lucky"];
const MOST_BOOSTERS = 100;

const row = (...parts) => html("div", { class: "row" }, parts);
const phrase = (...parts) => html("span", {}, parts);

function supplyFields({ level, fields, amend }) {
  const supplies = () => level().supply ?? {};
  const put = (piece, supply) => amend({ supply: { ...supplies(), [piece]: supply } });
  const chips = Object.entries(supplies()).map(([piece, supply]) => {
    const field = (key, name) =>
      fields.number(`${piece} supply: ${name}`, supply[key] ?? 0, { optional: true }, (value) =>
        put(piece, { ...supplies()[piece], [key]: value }),
      );
    return chip(
      `${piece} supply`,
      () => amend({ supply: without(supplies(), piece) }),
      html("b", {}, piece),
      phrase("drops once in ", field("every", "moves between drops"), " moves,"),
      phrase("tops up to ", field("keep", "top up to")),
      phrase("and pauses at ", field("most", "pause at"), " on the board"),
    );
  });
  const choices = Object.values(CANNONS).filter((piece) => !(piece in supplies()));
  const add = (piece) => {
    put(piece, USUAL_SUPPLY);
    fields.focus(`${piece} supply: moves between drops`);
  };
  const pairs = choices.map((piece) => [piece, piece]);
  const note = "A supply drops from its cannons, or else from the spawners. Blank is off.";
  return [chips, row(adder("Add a supply", pairs, add), html("span", { class: "muted" }, note))];
}

function fuseField({ level, fields, amend }) {
  const rules = { min: 1, max: MOST_FUSE };
  const field = fields.number("Fuse", level().fuse ?? USUAL_FUSE, rules, (fuse) => amend({ fuse }));
  return phrase("A bomb goes off after ", field, " moves, unless it is painted with its own fuse");
}

function mixerFields({ level, fields, amend }) {
  const mixers = () => ({ ...USUAL_MIXERS, ...level().mixers });
  const put = (key) => (value) => amend({ mixers: { ...mixers(), [key]: value } });
  const field = (key, name, min) =>
    fields.number(name, mixers()[key], { min, max: MOST_MIXED }, put(key));
  const box = (output) => {
    const name = output.replace(/\d/, " $&");
    const { makes } = mixers();
    const change = ({ target }) => {
      const isMade = (each) => (each === output ? target.checked : mixers().makes.includes(each));
      put("makes")(MIXER_OUTPUTS.filter(isMade));
    };
    const input = html("input", { type: "checkbox", "aria-label": `Mixers make ${name}`, change });
    input.checked = makes.includes(output);
    input.disabled = input.checked && makes.length === 1;
    return html("label", {}, input, name);
  };
  return [
    phrase(
      "A mixer makes ",
      field("amount", "Blockers that a mixer makes", 0),
      " of these once in ",
      field("every", "Moves that a mixer takes", 1),
      " moves",
    ),
    row(MIXER_OUTPUTS.map(box)),
  ];
}

function boosterFields({ level, fields, amend }) {
  const rules = { optional: true, max: MOST_BOOSTERS };
  const field = (booster) => {
    const name = booster === "ufo" ? "UFO" : spoken(booster);
    const set = (count) => amend({ boosters: { ...level().boosters, [booster]: count } });
    const count = level().boosters?.[booster] ?? 0;
    return html("label", {}, `${name} `, fields.number(`${name} boosters`, count, rules, set));
  };
  return row(BOOSTERS.map(field));
}

function summary({ supply = {}, fuse, mixers, boosters = {} }) {
  const set = [
    ...Object.keys(supply).map((piece) => `${piece} supply`),
    fuse && `fuse ${fuse}`,
    mixers && "mixers",
    Object.values(boosters).some(Boolean) && "boosters",
  ];
  return `More: ${set.filter(Boolean).join(", ") || "supply, fuse, mixers, boosters"}`;
}

export function extraFields(form) {
  const sections = [
    ["Supply", supplyFields],
    ["Fuse", fuseField],
    ["Mixers", mixerFields],
    ["Boosters, placed before the first move", boosterFields],
  ];
  const parts = sections.map(([title, draw]) => [html("h2", {}, title), draw(form)]);
  const heading = html("summary", {}, summary(form.level()));
  return html("details", { id: "extras" }, heading, html("div", {}, parts));
}
