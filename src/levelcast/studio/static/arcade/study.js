// The blind study. Only the server knows how the games differ, and it tells in the debrief.

import { html, range } from "../dom.js";
import { ask, button, grouped, ratingScale, table } from "./cards.js";
import { Play } from "./play.js";
import { Screen, showTitle } from "./screen.js";
import { call, newParticipant, participant } from "./server.js";

const CARDS = { play: invite, resume: invite, rate: askRating, debrief };

export async function takePart(tetris) {
  showTitle("Tetris study");
  const screen = await Screen.open(tetris);
  let route = `studies/${participant()}`;
  while (true) {
    const study = await call("GET", route);
    const { step, number, games } = study;
    showTitle(step === "debrief" ? "Tetris study" : `Tetris study: game ${number} of ${games}`);
    const { other, rating } = await CARDS[step](study, tetris);
    if (rating) await call("PUT", `${route}/ratings/${number}`, { rating: Number(rating) });
    if (other) {
      if (step === "debrief" || (await mayLeave())) route = `studies/${newParticipant()}`;
    } else if (!rating) {
      await new Play(screen, await call("POST", `${route}/plays`)).finish();
    }
  }
}

const savedAs = () => `Your games are saved under the id ${participant()}.`;

/** The browser keeps one id, so a study that is left cannot be taken up again. */
async function mayLeave() {
  const buttons = html("div", { class: "row" }, button("Stay"), handOver(null));
  const warning = html("p", {}, `You cannot come back to it. ${savedAs()}`);
  return (await ask("Leave this study?", warning, buttons)).other;
}

function progress({ number, games }) {
  const look = (each) => (each < number ? "done" : each === number ? "now" : null);
  const step = (each) => html("li", { class: look(each) }, each < number ? "✓" : each);
  const steps = range(games).map((index) => step(index + 1));
  return html("ol", { class: "steps", "aria-hidden": true }, steps);
}

const handOver = (look) =>
  button("New participant", { name: "other", value: "yes", class: look, formnovalidate: "" });

function invite(study, tetris) {
  const { step, number, games } = study;
  const isNew = step === "play" && number === 1;
  const welcome = [
    html("p", {}, `You will play ${games} games of Tetris, and rate each. ${tetris.aim}`),
    html("p", {}, `${savedAs()} You can leave at any time.`),
  ];
  const start = button(step === "resume" ? "Resume" : "Start");
  return ask(
    `Game ${number} of ${games}`,
    progress(study),
    isNew && welcome,
    html("div", { class: "row" }, start, !isNew && handOver(null)),
  );
}

function askRating(study) {
  const scale = ratingScale({ required: "" });
  const buttons = html("div", { class: "row" }, button("Next"), handOver(null));
  return ask(`Game ${study.number} is over`, progress(study), scale, buttons);
}

function debrief({ debrief }) {
  const helped = debrief.filter(({ helped }) => helped).map(({ number }) => number);
  const given = ({ helped, helped_pieces, pieces }) =>
    helped ? `On: ${helped_pieces} of ${pieces} pieces` : "Off";
  const row = (game) => [
    game.finished ? game.number : `${game.number} (cut short)`,
    given(game),
    game.helped ? (game.tier ?? "not judged") : "–",
    grouped(game.score),
    `${game.rating} of 5`,
  ];
  return ask(
    "Thank you",
    html(
      "p",
      {},
      `Games ${helped.join(" and ")} had help. Once the stack grew tall, your skill was judged `,
      "from how you had played, and some pieces were then chosen to suit your board.",
    ),
    table(["Game", "Help", "Judged", "Score", "Rating"], debrief.map(row)),
    html("p", {}, savedAs()),
    handOver("primary"),
  );
}
