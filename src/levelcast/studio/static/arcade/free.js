// Free play: choose how the game adapts, play it, see the result, and rate it or not.

import { announce, byId, html } from "../dom.js";
import { ask, button, choices, ratingScale } from "./cards.js";
import { Play } from "./play.js";
import { Screen, showTitle } from "./screen.js";
import { call, keptId } from "./server.js";

const ID_KEY = "levelcast-participant";

export async function playFreely(game) {
  showTitle(game.title);
  const screen = await Screen.open(game);
  if (game.commentary) {
    const commentary = game.commentary(screen.rules);
    byId("guide").after(commentary.element);
    screen.onView = commentary.update;
  }
  let [mode] = screen.rules.modes;
  while (true) {
    const offered = Object.entries(game.modes).filter(([key]) => screen.rules.modes.includes(key));
    const modes = choices("mode", game.modeQuestion, Object.fromEntries(offered), { chosen: mode });
    ({ mode } = await ask(game.title, html("p", {}, game.aim), modes, button("Start")));
    const body = { mode, participant: keptId(ID_KEY) };
    const view = await call("POST", `games/${game.name}/plays`, body);
    await showResult(screen, await new Play(screen, view).finish());
  }
}

function showResult({ game, rules }, view) {
  const file = view.result.saved && `${rules.folder}/${view.result.saved}`;
  announce(file ? `Saved as ${file}` : "Too short to be saved");
  const rate = ({ target }) =>
    call("PUT", `plays/${view.id}/rating`, { rating: Number(target.value) }).then(
      () => announce(`Rated ${target.value}, and saved as ${file}`),
      (error) => {
        target.checked = false;
        announce(error.message, { bad: true });
      },
    );
  const scale = file && ratingScale({ change: rate });
  return ask("Game over", game.summary(view), scale, button("Play again"));
}
