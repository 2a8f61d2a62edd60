// The left-hand pane: the list of levels, and opening, adding and mending one.

import { levelRoute, request } from "./api.js";
import { difficultyText, drawDifficulty, drawInterval } from "./charts.js";
import { announce, ask, byId, html, keyedList, percent, show } from "./dom.js";
import { Folder, marksOf } from "./folder.js";
import { BLANK_LEVEL, isMatch3 } from "./grid.js";
import { PackView } from "./pack.js";

const summarise = (forecast) =>
  forecast.rate === null
    ? [`${difficultyText(forecast)}/100`, drawDifficulty(forecast)]
    : [percent(forecast.rate), drawInterval(forecast)];

/** Whether a new version of the level would interrupt neither an attempt nor typing. */
const isIdle = () =>
  byId("mode-play").ariaPressed !== "true" && !document.activeElement.matches("#settings input");

export class LevelList {
  #draw;
  #wanted = null;
  #seen = null; // how the open level's file stood at the last listing
  emptyNote = "This folder has no levels yet. Name one, and press Add";

  constructor(draft, studio) {
    Object.assign(this, { draft, studio, folder: new Folder(studio) });
    this.pack = new PackView(this);
    this.#draw = keyedList(byId("levels"), {
      make: (name) => html("li", {}, html("button", { click: () => this.choose(name) })),
      fill: (item, level) => this.#fill(item.firstChild, level),
      looks: (it) => [
        it.error,
        it.forecast?.rate,
        it.forecast?.difficulty,
        marksOf(it),
        this.#is(it),
      ],
    });
    this.folder.isUrgent = (level) => this.pack.shows(level);
    this.folder.addEventListener("change", () => this.#update());
    addEventListener("click", () => draft.isBehind && isIdle() && this.followFile());
    byId("filter").addEventListener("input", () => this.markCurrent());
    byId("new").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#create(event.target);
    });
  }

  async start() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    this.pack.reveal(wanted.has("pack"));
    await this.folder.refresh();
    if (this.#wanted === null) await this.openAny(wanted.get("level"));
    this.folder.follow();
  }

  /** The named level if it is sound, or else the first that is. */
  async openAny(name) {
    const usable = this.folder.levels.filter(({ error }) => !error);
    const level = usable.find((it) => it.name === name) ?? usable[0];
    if (level) await this.open(level.name);
    else if (!this.folder.levels.length) announce(this.emptyNote);
  }

  refresh() {
    return this.folder.refresh();
  }

  /** The designer's click on a level. */
  choose(name) {
    this.pack.reveal(false);
    return this.open(name);
  }

  markCurrent() {
    const typed = byId("filter").value.trim().toLowerCase();
    this.#draw(this.folder.levels.filter(({ name }) => name.toLowerCase().includes(typed)));
    const place = new URLSearchParams(this.draft.name ? { level: this.draft.name } : {});
    if (!byId("pack").hidden) place.set("pack", "");
    if (location.hash.slice(1) !== String(place)) history.replaceState(null, "", `#${place}`);
  }

  async open(name) {
    this.#wanted = name;
    const isBroken = this.folder.find(name)?.error;
    if (name === this.draft.name && !isBroken) return;
    const agreed = this.draft.document;
    try {
      const file = await request("GET", levelRoute(name));
      if (name !== this.#wanted || name === this.draft.name) return;
      if (await this.draft.mayGoOn()) this.draft.open(file);
      if (this.draft.document !== agreed && byId("pack").hidden) announce(`Opened ${file.file}`);
    } catch (error) {
      if (error.isRefusal) await this.#mend(name, error);
      else announce(error.message, { bad: true });
    }
  }

  /** The open level's file is no longer as it was. */
  async followFile() {
    await this.pack.changes.underWay; // in the middle of one, the file may be missing
    return this.draft.follow(isIdle);
  }

  #is({ name }) {
    return name === this.draft.name;
  }

  #fill(button, level) {
    const [figure, bar] = level.forecast ? summarise(level.forecast) : [];
    const marks = marksOf(level);
    button.title = level.error ?? marks.join(", ");
    button.ariaCurrent = this.#is(level);
    const verdict = html("span", { class: marks[0] }, level.error ? "error" : figure);
    show(button, html("span", {}, level.name), verdict, bar);
  }

  #update() {
    this.markCurrent();
    const { name } = this.draft;
    const [before, modified] = [this.#seen, this.folder.find(name)?.modified];
    this.#seen = { name, modified };
    if (name && (before?.name !== name || before.modified !== modified)) this.followFile();
  }

  /** A file that does not load opens as text, with its error. */
  async #mend(name, refusal) {
    const file = await request("GET", `${levelRoute(name)}/text`);
    const why = html("p", { class: "bad" }, file.error ?? refusal.message);
    const title = `${file.file} does not open.`;
    if (file.text === null) return ask(title, why, ["Close"]);
    const area = html(
      "textarea",
      { "aria-label": "The file's text", spellcheck: false },
      file.text,
    );
    const save = () => {
      why.remove();
      return request("PUT", levelRoute(name), { text: area.value, stamp: file.stamp });
    };
    if ((await ask(title, [area, why], ["Cancel", "Save the text"], save)) !== "Save the text")
      return;
    await this.folder.refresh();
    await this.open(name);
  }

  async #create(form) {
    const name = new FormData(form).get("name").trim();
    // Only match-3 can be painted, so another game's new level starts as a copy of the open one.
    const open = this.draft.document;
    const document = (open ? isMatch3(open) : this.studio.game === "match3") ? BLANK_LEVEL : open;
    if (!document) return announce("Write this game's first level as a file", { bad: true });
    try {
      await request("POST", "names", { name });
    } catch (error) {
      const field = form.elements.name;
      field.setCustomValidity(error.message);
      field.reportValidity();
      field.addEventListener("input", () => field.setCustomValidity(""), { once: true });
      return announce(error.message, { bad: true });
    }
    if (!(await this.draft.mayGoOn())) return;
    form.reset();
    form.elements.name.blur(); // so that the brushes' keys work
    this.#wanted = name;
    this.pack.reveal(false);
    this.draft.open({ name, document });
    announce(`${name} has no file until you save it`);
  }
}
