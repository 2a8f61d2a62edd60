// Joins the panes to the open level, and handles the modes and the shortcuts.

import { Board } from "./board.js";
import { byId, show } from "./dom.js";
import { Draft } from "./draft.js";
import { Editing } from "./editing.js";
import { ForecastPane } from "./forecast.js";
import { LevelList } from "./levels.js";
import { Playing } from "./playing.js";
import { Settings } from "./settings.js";
import { studio } from "./studio.js";
import { Tuning } from "./tuning.js";
import { Watching } from "./watching.js";

const MODE_KEYS = { 1: "edit", 2: "watch", 3: "play" };

const draft = new Draft();
const board = new Board();
const modes = {
  edit: new Editing(draft, board),
  watch: new Watching(draft, board, studio),
  play: new Playing(draft, board),
};
const settings = new Settings(draft);
const levels = new LevelList(draft, studio);
const forecast = new ForecastPane(draft, studio, (shares) => modes.edit.showHeat(shares));
const tuning = new Tuning(draft, studio);
let mode = "edit";

function enter(chosen) {
  if (!draft.document) return;
  modes[mode].leave();
  mode = chosen;
  for (const name of Object.keys(modes))
    byId(`mode-${name}`).setAttribute("aria-pressed", name === mode);
  for (const part of document.querySelectorAll("[data-mode]"))
    part.hidden = !part.dataset.mode.includes(mode);
  board.handler = modes[mode];
  modes[mode].enter();
}

function showHeader() {
  show(byId("name"), draft.name);
  document.title = `${draft.name} · levelcast studio`;
  byId("unsaved").hidden = !draft.unsaved;
  byId("save").disabled = false;
  byId("undo").disabled = !draft.past.length;
  byId("redo").disabled = !draft.future.length;
}

function onKey(event) {
  if (!draft.document || event.altKey || document.querySelector("dialog")) return;
  if (!byId("pack").hidden) return;
  const { target } = event;
  const key = event.key.toLowerCase();
  const inNumber = target.matches("[type=number], [inputmode=numeric]");
  const inText = !inNumber && target.matches("textarea, input:not([type=checkbox], [type=range])");
  if (event.ctrlKey || event.metaKey) {
    const action = { s: "save", z: event.shiftKey ? "redo" : "undo", y: "redo" }[key];
    if (!action || (inText && action !== "save")) return;
    event.preventDefault();
    act(action);
    return;
  }
  // A field keeps the keys that could be part of its value, such as the letters of "all".
  const isValue = /^[^a-z]$/.test(key) || (key.length === 1 && target.dataset.word?.includes(key));
  if (inText || (inNumber && isValue)) return;
  if (key in MODE_KEYS) byId(`mode-${MODE_KEYS[key]}`).click();
  const isTaken = !(key in MODE_KEYS) && modes[mode].key(key);
  // A closed list would jump to the choice that starts with the key.
  if (isTaken === true || (target.matches("select") && /^\S$/.test(key))) event.preventDefault();
}

/** What is still being typed is the latest edit, and so the first to be undone. */
function act(action) {
  if (action !== "undo" || !settings.discardTyping()) draft[action]();
}

draft.addEventListener("change", () => {
  showHeader();
  settings.show();
  levels.markCurrent();
  tuning.reset();
  forecast.refresh();
  enter(mode);
});
draft.addEventListener("saved", () => {
  showHeader();
  levels.refresh();
});
for (const name of Object.keys(modes))
  byId(`mode-${name}`).addEventListener("click", () => name === mode || enter(name));
for (const action of ["undo", "redo", "save"])
  byId(action).addEventListener("click", () => act(action));
addEventListener("keydown", onKey);
addEventListener("beforeunload", (event) => {
  if (draft.commit() || draft.unsaved) event.preventDefault();
});

await levels.start();
