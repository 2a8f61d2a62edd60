// The pack view: the difficulty curve against its band, and a table in which levels are managed.

import { drawInterval, intervalText } from "./charts.js";
import { ask, byId, counted, html, keyedList, percent, show } from "./dom.js";
import { marksOf, targetOf } from "./folder.js";
import { fitPack, generateLevels } from "./orders.js";
import { PackChanges } from "./pack-changes.js";
import { drawMark, PackChart } from "./pack-chart.js";
import { causeInWords } from "./wording.js";

const MARKS = ["hard", "easy", "unwinnable", "spike", "wall", "error"];
const rateOf = ({ forecast }) => forecast?.rate ?? (forecast && 1 - forecast.difficulty) ?? null;
const mainLoss = ({ forecast }) => Object.entries(forecast?.losses ?? {})[0];

/** Each column's heading, with what it sorts by. */
const COLUMNS = {
  "#": ({ place }) => place,
  Level: ({ name }) => name,
  Moves: ({ moves }) => moves,
  "Pass rate": rateOf,
  Target: targetOf,
  Marks: (level) => marksOf(level)[0] ?? null,
  "Main cause of losses": (level) => mainLoss(level)?.[0] ?? null,
};

const collator = new Intl.Collator("en", { numeric: true });
const compare = (one, other) =>
  typeof one === "string" ? collator.compare(one, other) : one - other;
const button = (label, click, more = {}) => html("button", { click, ...more }, label);
const number = (label, value, min, max, more = {}) =>
  html("input", { type: "number", "aria-label": label, value, min, max, ...more });

function cellsOf(level) {
  const { place, name, moves, forecast, band, error } = level;
  const loss = mainLoss(level);
  const rate = typeof forecast?.rate === "number" && [
    html("b", {}, percent(forecast.rate)),
    html("span", { title: intervalText(forecast) }, drawInterval(forecast)),
  ];
  return [
    place,
    name,
    moves,
    rate || (forecast && `difficulty ${Math.round(100 * forecast.difficulty)}`),
    band && intervalText({ low: band[0], high: band[1] }),
    marksOf(level).map((mark) => html("span", { class: `tag ${mark}` }, mark)),
    error ?? (loss && `${causeInWords(loss[0])} (${percent(loss[1])})`),
  ].map((content) => html("td", {}, content));
}

export class PackView {
  #selected = null;
  #sort = { by: "#", sign: 1 };
  #dragged = null;
  #from = number("From level", null, 1, null, { placeholder: "first" });
  #to = number("To level", null, 1, null, { placeholder: "last" });
  #width = number("Half the band's width", 5, 1, 50, { required: "" });
  #marked = html("select", { "aria-label": "Show" });
  #summary = html("p", { id: "pack-summary", class: "muted" });
  #head = html("tr");
  #body = html("tbody");
  #undo = button("Undo", () => this.changes.undo(), { title: "Ctrl+Z" });
  #keep = button("Make this the order of play", () => this.#keepOrder());
  #actions = [];
  #drawRows = keyedList(this.#body, {
    make: (name) => this.#row(name),
    fill: (row, level) => (show(row, cellsOf(level)).ariaSelected = level.name === this.#selected),
    looks: (it) => [
      it.place,
      it.moves,
      rateOf(it),
      it.band,
      it.error,
      marksOf(it),
      it.name === this.#selected,
    ],
  });

  constructor(list) {
    Object.assign(this, { list, folder: list.folder, changes: new PackChanges(list) });
    this.chart = new PackChart({
      bandAt: (rate) => this.#bandAt(rate),
      onDraw: (bands) => this.changes.setBands(bands),
      onSelect: (name) => this.#select(name),
    });
    this.#build(list.studio);
    byId("show-pack").addEventListener("click", () => this.reveal(byId("pack").hidden));
    for (const source of [this.folder, this.changes])
      source.addEventListener("change", () => this.#draw());
    for (const field of [byId("filter"), this.#from, this.#to, this.#marked])
      field.addEventListener("input", () => this.#draw());
    addEventListener("keydown", (event) => this.#key(event));
  }

  reveal(isShown) {
    byId("pack").hidden = !isShown;
    byId("show-pack").ariaPressed = isShown;
    for (const part of document.querySelectorAll("main, aside")) part.hidden = isShown;
    if (isShown) this.#selected = this.list.draft.name;
    this.list.markCurrent();
    this.#draw();
  }

  /** Whether the level is in the stretch of the pack that the chart shows. */
  shows({ name, place }) {
    const isInRange = place >= (this.#from.value || 1) && place <= (this.#to.value || Infinity);
    return isInRange && name.toLowerCase().includes(byId("filter").value.trim().toLowerCase());
  }

  get #stretch() {
    return this.folder.levels.filter((level) => this.shows(level));
  }

  get #rows() {
    const [{ by, sign }, mark] = [this.#sort, this.#marked.value];
    const key = COLUMNS[by];
    // Those with nothing to sort by come last, either way.
    const order = (one, other) =>
      (key(one) === null) - (key(other) === null) ||
      (key(one) !== null && sign * compare(key(one), key(other)));
    return this.#stretch.filter((level) => !mark || marksOf(level).includes(mark)).sort(order);
  }

  #build({ can_fit: canFit, elements }) {
    const onSelected = (label, act, title) => {
      this.#actions.push(button(label, () => act(this.#selected), { title }));
      return this.#actions.at(-1);
    };
    const options = MARKS.map((mark) => html("option", { value: mark }, `only ${mark}`));
    show(this.#marked, html("option", { value: "" }, "all levels"), options);
    const key = (mark, words) => html("span", {}, drawMark(mark), words);
    const fit = () => fitPack(this.#stretch, this.changes);
    const generate = () =>
      generateLevels(this.list.studio, this.folder.find(this.#selected), this.changes);
    show(
      byId("pack"),
      html(
        "header",
        { class: "row" },
        html("h1", {}, "Pack", this.#summary),
        this.#undo,
        elements && button("Generate…", generate),
        canFit && button("Fit to the band…", fit, { class: "primary" }),
      ),
      html(
        "div",
        { class: "bar row" },
        html("span", { class: "row" }, "Levels", this.#from, "to", this.#to),
        html(
          "span",
          { class: "row" },
          "Drag on the chart to draw the band, ±",
          this.#width,
          "points",
        ),
        button("Shape the band…", () => this.#shapeBand()),
        html(
          "span",
          { class: "row legend" },
          key("hard", "hard"),
          key("easy", "easy"),
          key("unwinnable", "unwinnable"),
        ),
      ),
      this.chart.root,
      html(
        "div",
        { class: "bar row manage" },
        onSelected("Open", (name) => this.list.choose(name), "Enter"),
        onSelected("Duplicate", (name) => this.changes.duplicate(name)),
        onSelected("Rename…", (name) => this.#rename(name), "F2"),
        onSelected("Delete", (name) => this.changes.delete(name), "Delete"),
        onSelected("Earlier", (name) => this.#shift(name, -1), "Alt+Up, or drag the row"),
        onSelected("Later", (name) => this.#shift(name, 1), "Alt+Down, or drag the row"),
        this.#keep,
        this.#marked,
      ),
      html("div", { class: "table" }, html("table", {}, html("thead", {}, this.#head), this.#body)),
      html("footer", { id: "pack-status", role: "status" }),
    );
    const heading = (by) =>
      html(
        "th",
        { "data-by": by },
        button(by, () => this.#sortBy(by)),
      );
    show(this.#head, Object.keys(COLUMNS).map(heading));
  }

  #row(name) {
    return html("tr", {
      tabindex: -1,
      draggable: true,
      "data-level": name,
      click: () => this.#select(name),
      dblclick: () => this.list.choose(name),
      dragstart: () => (this.#dragged = name),
      dragend: () => (this.#dragged = null),
      dragover: (event) => this.#dragged && this.#sort.by === "#" && event.preventDefault(),
      drop: () => this.#move(this.#dragged, (order) => order.indexOf(name)),
    });
  }

  #draw() {
    if (byId("pack").hidden) return;
    this.#selected ??= this.list.draft.name;
    const [stretch, { by, sign }] = [this.#stretch, this.#sort];
    const rows = this.#rows;
    this.chart.draw(stretch, this.#selected);
    this.#drawRows(rows);
    for (const cell of this.#head.children)
      cell.ariaSort = cell.dataset.by !== by ? null : sign > 0 ? "ascending" : "descending";
    for (const action of this.#actions)
      action.disabled = !rows.some(({ name }) => name === this.#selected);
    this.#undo.disabled = !this.changes.past.length;
    this.#keep.hidden = by === "#" && sign > 0;
    const marks = stretch.flatMap(marksOf);
    const waiting = stretch.filter(({ error, forecast }) => !error && !forecast).length;
    const counts = MARKS.map((mark) => [marks.filter((it) => it === mark).length, mark]);
    const said = {
      wall: (count) => `${count} in a wall`,
      spike: (n) => counted(n, "spike"),
      error: (n) => counted(n, "error"),
    };
    const parts = [
      counted(stretch.length, "level"),
      ...counts.filter(([count]) => count).map(([n, mark]) => said[mark]?.(n) ?? `${n} ${mark}`),
      waiting > 0 && this.folder.canForecast && `${waiting} still to forecast`,
      this.list.studio.reference_player &&
        `rates are the ${this.list.studio.reference_player} reference player's`,
    ];
    show(
      this.#summary,
      parts.filter(Boolean).join(" · "),
      html("span", { class: "bad" }, this.folder.error && ` ${this.folder.error}`),
    );
  }

  #select(name) {
    this.#selected = name;
    this.#draw();
    this.#body.querySelector("[aria-selected=true]")?.focus();
  }

  #sortBy(by) {
    this.#sort = { by, sign: by === this.#sort.by ? -this.#sort.sign : 1 };
    this.#draw();
  }

  /** The rows that are shown trade places among themselves, and the others stay. */
  async #keepOrder() {
    const sorted = this.#rows.map(({ name }) => name);
    const moving = new Set(sorted);
    const arrange = (order) => order.map((name) => (moving.has(name) ? sorted.shift() : name));
    await this.changes.reorder(arrange, `Put ${counted(moving.size, "level")} in this order`);
    this.#sortBy("#");
  }

  #shift(name, step) {
    return this.#move(name, (order) => Math.max(0, order.indexOf(name) + step));
  }

  #move(name, placeIn) {
    this.#selected = name;
    const arrange = (order) => order.filter((it) => it !== name).toSpliced(placeIn(order), 0, name);
    return this.changes.reorder(arrange, `Moved ${name}`);
  }

  #rename(name) {
    const field = html("input", {
      "aria-label": "New name",
      value: name,
      required: "",
      autocomplete: "off",
    });
    const rename = async () => {
      await this.changes.rename(name, field.value.trim());
      this.#selected = field.value.trim();
    };
    const asked = ask(`Rename ${name}`, field, ["Cancel", "Rename"], rename);
    field.select();
    return asked.then(() => this.#select(this.#selected));
  }

  /** In whole points, and as wide on either side, so that its middle is the target. */
  #bandAt(rate) {
    const middle = Math.max(1, Math.min(99, Math.round(100 * rate)));
    const half = Math.min(Math.max(1, this.#width.valueAsNumber || 1), middle, 100 - middle);
    return [(middle - half) / 100, (middle + half) / 100];
  }

  #shapeBand() {
    const levels = this.#stretch;
    const required = { required: "" };
    const [first, last] = [
      number("First rate", 60, 1, 99, required),
      number("Last rate", 30, 1, 99, required),
    ];
    const period = number("Levels in a tooth", Math.min(5, levels.length), 1, null, required);
    const content = html(
      "p",
      { class: "row" },
      "From",
      first,
      "% to",
      last,
      "%, and again every",
      period,
      "levels",
    );
    const shape = (label) => {
      const [from, to, length] = [first, last, period].map((field) => field.valueAsNumber);
      const rate = (index) => (from + ((to - from) * (index % length)) / (length - 1 || 1)) / 100;
      const band = (index) => (label === "Set the band" ? this.#bandAt(rate(index)) : null);
      return this.changes.setBands(
        Object.fromEntries(levels.map(({ name }, at) => [name, band(at)])),
      );
    };
    const title = `The band of the ${counted(levels.length, "level")} on the chart`;
    return ask(title, content, ["Cancel", "Set the band", "Remove the band"], shape);
  }

  #key(event) {
    if (byId("pack").hidden || event.target.closest("input, select, dialog")) return;
    const rows = this.#rows;
    const [name, at] = [this.#selected, rows.findIndex((it) => it.name === this.#selected)];
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if ((event.ctrlKey || event.metaKey) && event.key === "z") this.changes.undo();
    else if (step && !event.altKey) this.#select((rows[at + step] ?? rows[Math.max(0, at)])?.name);
    else if (at < 0) return;
    else if (step) this.#shift(name, step);
    else if (event.key === "F2") this.#rename(name);
    else if (event.key === "Delete") this.changes.delete(name);
    else if (event.key === "Enter" && !event.target.closest("button, a")) this.list.choose(name);
    else return;
    event.preventDefault();
  }
}
