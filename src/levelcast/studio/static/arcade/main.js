// Opens the game or the study that the address names. Choosing another loads the page afresh.

import { byId } from "../dom.js";
import { ask, button, problem } from "./cards.js";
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
// Free play tells of the help, so the blind study links to nothing that leads there.
for (const links of [byId("menu"), byId("to-levels")]) {
  if (page === "study") links.remove();
  else links.hidden = false;
}

try {
  await PAGES.get(page)();
} catch (error) {
  await ask("Stopped", problem(error), button("Carry on"));
  location.reload();
}
