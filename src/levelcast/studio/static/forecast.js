// The right-hand pane. After an edit it asks for a first answer, the whole rate, then the details.

import { fromThisTab, Latest, levelOf } from "./api.js";
import {
  difficultyText,
  drawCurve,
  drawDifficulty,
  drawInterval,
  drawSwatch,
  intervalText,
} from "./charts.js";
import { byId, html, percent, show } from "./dom.js";
import { studio } from "./studio.js";
import { causeInWords, faultInWords } from "./wording.js";

const QUIET_MILLISECONDS = 30;
const PARTS = ["headline", "findings", "losses", "details"];

const settle = (id, ...children) => show(byId(id), children).setAttribute("aria-busy", false);
const agentLabel = (name) => studio.agent_labels[name] ?? name;
const note = (text) => html("p", { class: "muted" }, text);
const lossRow = ([cause, share]) =>
  html(
    "div",
    { class: "loss" },
    html("span", {}, causeInWords(cause)),
    drawInterval({ rate: share, low: 0, high: share }),
    html("b", {}, share < 0.01 ? "<1%" : percent(share)),
  );
const section = (title, ...children) => html("section", {}, html("h2", {}, title), children);

function showFindings({ errors = [], warnings = [] }) {
  const item = (look) => (text) => html("li", { class: look }, faultInWords(text));
  settle("findings", errors.map(item("bad")), warnings.map(item(null)));
}

function headline(forecast, source) {
  const { rate } = forecast;
  const range = forecast.high === 0 ? "cannot be won" : `likely ${intervalText(forecast)}`;
  const [figure, meaning, bar] =
    rate === null
      ? [difficultyText(forecast), "of 100 in this study", drawDifficulty(forecast)]
      : [percent(rate), range, drawInterval(forecast)];
  return [html("p", {}, html("span", { id: "rate" }, figure), ` ${meaning}`), bar, note(source)];
}

/** The pane stays busy, but is no longer dimmed as out of date. */
function showFirstAnswer(forecast) {
  const source = `A first answer, from ${forecast.attempts} attempts. Refining…`;
  show(byId("headline"), headline(forecast, source)).classList.add("fresh");
}

export function showForecast(forecast) {
  const { attempts, agent, losses } = forecast;
  const source = `From ${attempts.toLocaleString("en")} simulated attempts`;
  settle("headline", headline(forecast, source));
  showFindings(forecast);
  const rows = Object.entries(losses).map(lossRow);
  const player = note(`Played by: ${agentLabel(agent)}`);
  settle("losses", rows.length > 0 && section("Why attempts are lost", rows, player));
}

export function showFailure(error) {
  settle("headline", note("No forecast"));
  showFindings({ errors: [error.message] });
  settle("losses");
  settle("details");
}

function showDetails({ cohorts, curve }, limit, calibrated) {
  const rows = Object.entries(cohorts).map(([name, estimate], index) =>
    html(
      "div",
      { class: "cohort", title: intervalText(estimate) },
      html("span", {}, drawSwatch(index), calibrated ? name : agentLabel(name)),
      drawInterval(estimate),
      html("b", {}, percent(estimate.rate)),
    ),
  );
  settle(
    "details",
    rows.length > 0 && section(calibrated ? "By cohort" : "Other reference players", rows),
    curve && section("Against the move limit", drawCurve(curve, Object.keys(cohorts), limit)),
  );
}

export class ForecastPane {
  #work = new Latest();
  #timer = null;

  /** `missing` says why there is no forecaster, if there is none. */
  constructor(draft, { missing, uncalibrated, reference_player: player }, showHeat) {
    Object.assign(this, { draft, missing, showHeat });
    const onlyRanks = uncalibrated && !player;
    if (player) show(byId("measure"), `Pass rate of ${agentLabel(player)}`);
    if (onlyRanks) show(byId("measure"), "Difficulty (uncalibrated)");
    byId("tuning").hidden = onlyRanks;
  }

  refresh() {
    this.#work.cancel();
    clearTimeout(this.#timer);
    for (const id of PARTS) byId(id).setAttribute("aria-busy", true);
    byId("headline").classList.remove("fresh");
    this.showHeat(null);
    const ask = () =>
      this.#work.run(
        (post) => this.#ask(post),
        (error) => this.#fail(error),
      );
    this.#timer = setTimeout(ask, QUIET_MILLISECONDS);
  }

  async #ask(post) {
    const level = levelOf(this.draft);
    if (this.missing) {
      showFindings(await post("check", level));
      settle("headline", note(this.missing));
      settle("losses");
      settle("details");
      return;
    }
    let forecast = await post("first-answer", fromThisTab(level));
    if (!forecast.is_final) {
      showFirstAnswer(forecast);
      forecast = await post("forecast", fromThisTab(level));
    }
    showForecast(forecast);
    const details = await post("details", fromThisTab(level));
    showDetails(details, level.document.moves, forecast.calibrated);
    this.showHeat(details.leftovers);
  }

  #fail(error) {
    const pending = (id) => byId(id).getAttribute("aria-busy") === "true";
    if (!pending("headline")) return settle("details", html("p", { class: "bad" }, error.message));
    showFailure(error);
  }
}
