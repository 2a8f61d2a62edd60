// Opens the game or the study that the address names. Choosing another loads the page afresh.

import { html } from "../dom.js";
import { ask, button } from "./cards.js";
import { playFreely } from "./free.js";
import { shooter } from "./shooter.js";
import { takePart } from "./study.js";
import { tetris } from "./tetris.js";

const PAGES = new Map([
  ["tetris", () => playFreely(tetris)],
  ["shooter", () => playFreely(shooter)],
  ["study", () => takePart(tetris)],
]);

const asked = new URLSearchParams(location.search).get("play");
const page = PAGES.has(asked) ? asked : "tetris";
document.querySelector(`#menu [href$=${page}]`).setAttribute("aria-current", "page");

try {
  await PAGES.get(page)();
} catch (error) {
  await ask("Stopped", html("p", { class: "bad" }, error.message), button("Carry on"));
  location.reload();
}
