// The cards that cover the game: questions, ratings and tables.

import { byId, html, show } from "../dom.js";

const SCALE = ["Very bad", "Bad", "Neither", "Good", "Very good"];

// Cards follow each other in one place, so what was meant for one could easily act on the next.

let clickedCard = null; // the one that was up at the first click of a double-click
let followsEnter = false; // whether the last key or click was Enter

function guardClick(event) {
  const card = byId("curtain").firstChild;
  if (event.type === "mousedown") {
    followsEnter = false;
    if (event.detail === 1) clickedCard = card;
  }
  if (event.detail > 1 && card !== clickedCard) event.preventDefault();
}

/** Enter on the card presses its primary button, but straight after another only points to it. */
function guardKey(event) {
  const { key, repeat, target } = event;
  const isSecond = followsEnter;
  followsEnter = key === "Enter";
  if (key !== "Enter") return;
  if (repeat) return event.preventDefault();
  if (!target.matches(".card")) return;
  event.preventDefault();
  target.querySelector(".primary")?.[isSecond ? "focus" : "click"]();
}

for (const type of ["mousedown", "click"]) addEventListener(type, guardClick, { capture: true });
addEventListener("keydown", guardKey, { capture: true });

export const button = (label, attributes = {}) =>
  html("button", { class: "primary", ...attributes }, label);

export const problem = (error) => html("p", { class: "bad", role: "alert" }, error.message);

export function showCard(title, ...parts) {
  const attributes = { class: "card", "aria-label": title, tabindex: -1 };
  const card = html("form", attributes, html("h3", {}, title), parts);
  show(byId("curtain"), card);
  // Not its button, which the last frantic keys of a game would press.
  card.focus();
  return card;
}

/** Show a card until it is submitted, and resolve to its fields. */
export function ask(title, ...parts) {
  const card = showCard(title, parts);
  return new Promise((resolve) => {
    card.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(Object.fromEntries(new FormData(card, event.submitter)));
      card.remove();
    });
  });
}

/** Radio buttons. `options` has a label for each value. */
export function choices(name, question, options, { chosen, ...attributes } = {}) {
  const choice = ([value, label]) => {
    const checked = value === chosen ? "" : null;
    const input = html("input", { type: "radio", name, value, checked, ...attributes });
    return html("label", {}, input, label);
  };
  return html("fieldset", {}, html("legend", {}, question), Object.entries(options).map(choice));
}

export function ratingScale(attributes) {
  const points = SCALE.map((words, index) => [index + 1, [html("b", {}, index + 1), " ", words]]);
  return choices("rating", "How was that game?", Object.fromEntries(points), attributes);
}

export function table(headings, rows) {
  const row = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell) => html(tag, {}, cell)),
    );
  return html(
    "table",
    {},
    row("th", headings),
    rows.map((cells) => row("td", cells)),
  );
}

export const grouped = (number) => number.toLocaleString("en");
