// The blind study. Only the server knows how the games differ, and it tells in the debrief.

import { html, range } from "../dom.js";
import { ask, button, grouped, ratingScale, table } from "./cards.js";
import { Play } from "./play.js";
import { Screen, showTitle } from "./screen.js";
import { call, keptId, newId } from "./server.js";

const ID_KEY = "levelcast-study-participant";
const CARDS = { play: invite, resume: invite, rate: askRating, debrief };

export async function takePart(tetris) {
  showTitle("Tetris study");
  const screen = await Screen.open(tetris);
  let id = keptId(ID_KEY);
  while (true) {
    const route = `studies/${id}`;
    const study = { id, ...(await call("GET", route)) };
    const { step, number, games } = study;
    showTitle(step === "debrief" ? "Tetris study" : `Tetris study: game ${number} of ${games}`);
    const { other, rating } = await CARDS[step](study, tetris);
    if (rating) await call("PUT", `${route}/ratings/${number}`, { rating: Number(rating) });
    if (other) {
      if (step === "debrief" || (await mayLeave(id))) id = newId(ID_KEY);
    } else if (!rating) {
      await new Play(screen, await call("POST", `${route}/plays`)).finish();
    }
  }
}

const savedAs = (id) => ["Your games are saved under the id ", html("code", {}, id), "."];

/** The browser keeps one study's id, so a study that is left cannot be taken up again. */
async function mayLeave(id) {
  const buttons = html("div", { class: "row" }, button("Stay"), handOver());
  const warning = html("p", {}, "You cannot come back to it. ", savedAs(id));
  return (await ask("Leave this study?", warning, buttons)).other;
}

function progress({ number, games }) {
  const look = (each) => (each < number ? "done" : each === number ? "now" : null);
  const step = (each) => html("li", { class: look(each) }, each < number ? "✓" : each);
  const steps = range(games).map((index) => step(index + 1));
  return html("ol", { class: "steps", "aria-hidden": true }, steps);
}

/** Never the primary button, which Enter would press. */
const handOver = () =>
  button("New participant", { name: "other", value: "yes", class: null, formnovalidate: "" });

function invite(study, tetris) {
  const { id, step, number, games } = study;
  const isNew = step === "play" && number === 1;
  const welcome = [
    html("p", {}, `You will play ${games} games of Tetris, and rate each. ${tetris.aim}`),
    html("p", {}, savedAs(id), " You can leave at any time."),
  ];
  const start = button(step === "resume" ? "Resume" : "Start");
  return ask(
    `Game ${number} of ${games}`,
    progress(study),
    isNew && welcome,
    html("div", { class: "row" }, start, !isNew && handOver()),
  );
}

function askRating(study) {
  const scale = ratingScale({ required: "" });
  const buttons = html("div", { class: "row" }, button("Next"), handOver());
  return ask(`Game ${study.number} is over`, progress(study), scale, buttons);
}

function named(games) {
  const numbers = games.map(({ number }) => number).join(" and ");
  return `${games.length === 1 ? "Game" : "Games"} ${numbers}`;
}

/** Help that is switched on gives nothing in a game that ends before it has chosen a piece. */
function describeHelp(games) {
  const given = games.filter(({ helped_pieces }) => helped_pieces > 0);
  const unused = games.filter(({ helped, helped_pieces }) => helped && !helped_pieces);
  const told = given.length
    ? `${named(given)} had help. Your skill was judged from how you ` +
      "had played, and some pieces were then chosen to suit your board."
    : "None of your games had help.";
  const missed =
    unused.length > 0 &&
    ` ${named(unused)} could have had pieces chosen to suit your board, but ended before any came.`;
  return html("p", {}, told, missed);
}

function debrief({ id, debrief }) {
  const given = ({ helped, helped_pieces, pieces }) =>
    helped ? (helped_pieces ? `${helped_pieces} of ${pieces} pieces` : "On, none given") : "Off";
  const row = (game) => [
    game.finished ? game.number : `${game.number} (cut short)`,
    given(game),
    game.helped ? (game.tier ?? "not judged") : "–",
    grouped(game.score),
    `${game.rating} of 5`,
  ];
  return ask(
    "Thank you",
    describeHelp(debrief),
    table(["Game", "Help", "Judged", "Score", "Rating"], debrief.map(row)),
    html("p", {}, savedAs(id), " Note it down, in case you want them deleted."),
    html("div", { class: "row" }, handOver()),
  );
}
