// The left-hand pane: the folder's levels, with their forecasts filled in one at a time.

import { levelRoute, request } from "./api.js";
import { difficultyText, drawDifficulty, drawInterval } from "./charts.js";
import { announce, byId, html, percent, show } from "./dom.js";
import { BLANK_LEVEL } from "./grid.js";

const summarise = (forecast) =>
  forecast.rate === null
    ? [`${difficultyText(forecast)}/100`, drawDifficulty(forecast)]
    : [percent(forecast.rate), drawInterval(forecast)];

function fillEntry(button, { name, error, forecast }) {
  const [figure, bar] = forecast ? summarise(forecast) : [];
  const verdict = error ? html("span", { class: "bad" }, "error") : html("span", {}, figure);
  button.title = error ?? name;
  show(button, html("span", {}, name), verdict, bar);
}

export class LevelList {
  #buttons = new Map();
  #wanted = null;
  emptyNote = "This folder has no levels yet. Name one, and press Add";

  constructor(draft, studio) {
    Object.assign(this, { draft, studio });
    byId("new").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#create(event.target);
    });
  }

  async start() {
    const usable = (await this.refresh()).filter(({ error }) => !error).map(({ name }) => name);
    const last = new URLSearchParams(location.hash.slice(1)).get("level");
    if (usable.length) await this.open(usable.includes(last) ? last : usable[0]);
    else announce(this.emptyNote);
  }

  async refresh() {
    const { levels } = await request("GET", "levels");
    this.#buttons = new Map(
      levels.map(({ name }) => [name, html("button", { click: () => this.open(name) })]),
    );
    for (const level of levels) fillEntry(this.#buttons.get(level.name), level);
    show(
      byId("levels"),
      [...this.#buttons.values()].map((button) => html("li", {}, button)),
    );
    this.markCurrent();
    if (!this.studio.missing) this.#forecast(levels, this.#buttons);
    return levels;
  }

  markCurrent() {
    const level = this.draft.name;
    for (const [name, button] of this.#buttons) button.setAttribute("aria-current", name === level);
    const hash = `#${new URLSearchParams({ level })}`;
    if (level && location.hash !== hash) history.replaceState(null, "", hash);
  }

  async #forecast(levels, buttons) {
    for (const level of levels.filter(({ error, forecast }) => !error && !forecast)) {
      if (buttons !== this.#buttons) return;
      const found = await request("GET", `${levelRoute(level.name)}/forecast`).then(
        (forecast) => ({ forecast }),
        (error) => ({ error: error.message }),
      );
      fillEntry(buttons.get(level.name), { ...level, ...found });
    }
  }

  /** Show a forecast that is newer than the list's. */
  update(name, forecast) {
    fillEntry(this.#buttons.get(name), { name, forecast });
  }

  async open(name) {
    if (!(await this.draft.mayClose())) return;
    this.#wanted = name;
    const agreed = this.draft.document;
    try {
      const file = await request("GET", levelRoute(name));
      await this.draft.saving;
      if (name !== this.#wanted) return;
      // The page stayed live while the file was on its way.
      if (this.draft.document !== agreed) return this.open(name);
      this.draft.open(file);
      announce(`Opened ${file.file}`);
    } catch (error) {
      announce(error.message, { bad: true });
    }
  }

  async #create(form) {
    const name = new FormData(form).get("name").trim();
    if (!name || this.#buttons.has(name))
      return announce("Give a name that no level has", { bad: true });
    // Only match-3 can be painted, so another game's new level starts as a copy of the open one.
    const document = this.studio.game === "match3" ? BLANK_LEVEL : this.draft.document;
    if (!document) return announce("Write this game's first level as a file", { bad: true });
    if (!(await this.draft.mayClose())) return;
    form.reset();
    this.#wanted = name;
    this.draft.open({ name, document });
    announce(`${name} has no file until you save it`);
  }
}
