// The controls of the settings bar. What is typed in one survives the bar's redrawing, until it is
// taken into the level, or stays there marked as unusable.

import { announce, html } from "./dom.js";

const MOST_AMOUNT = 10 ** 9;
const WHOLE_NUMBER = /^\d+$|^[1-9]\d{0,2}([,\s'])\d{3}(\1\d{3})*$/;

const inFigures = (value) => value?.toLocaleString("en") ?? "";

export const without = (object, key) =>
  Object.fromEntries(Object.entries(object).filter(([name]) => name !== key));

export const chip = (name, remove, ...parts) =>
  html(
    "span",
    { class: "chip" },
    parts,
    html("button", { "aria-label": `Remove ${name}`, click: remove }, "×"),
  );

/** A list to add from. `choices` has a [value, name] for each. */
export function adder(label, choices, add) {
  const options = choices.map(([value, name]) => html("option", { value }, name));
  const keydown = (event) => {
    // In a closed list these keys would add the next choice unseen.
    if (!/^(Arrow|Page|Home|End)/.test(event.key) || event.altKey) return;
    event.preventDefault();
    if (event.key === "ArrowDown") event.target.showPicker?.();
  };
  const change = ({ target }) => add(target.value);
  const first = html("option", { value: "" }, "Add…");
  return html("select", { "aria-label": label, change, keydown }, first, options);
}

/** The value that `text` stands for, or undefined if the field cannot take it. */
function read(text, { min = 0, max = MOST_AMOUNT, optional, word }) {
  if (!text) return optional ? 0 : undefined;
  if (text.toLowerCase() === word) return word;
  const number = WHOLE_NUMBER.test(text) ? Number(text.replace(/\D/g, "")) : NaN;
  return number >= min && number <= max ? number : undefined;
}

function demand(name, { min = 0, max = MOST_AMOUNT, word }) {
  const or = word ? `, or "${word}"` : "";
  return `${name} must be a whole number from ${min} to ${inFigures(max)}${or}`;
}

const labelOf = (node) => node.getAttribute?.("aria-label");

/** Text that was selected, to be typed over, stays so. */
function setValue(input, value) {
  if (input.value === value) return;
  const isSelected = input.selectionEnd > input.selectionStart;
  input.value = value;
  if (isSelected) input.setSelectionRange(0, value.length);
}

export class Fields {
  #known = new Map(); // each field's value, rules and setter, by its name
  #typed = new Map();
  #refused = new Set();
  #isDrawing = false;

  /** `draw()` gives what `bar` holds. */
  constructor(bar, draw) {
    Object.assign(this, { bar, draw });
  }

  /** `rules` may have `min`, `max`, `optional` (blank is 0), `word`, `steps` and `look`. */
  number(name, value, rules, set) {
    if (this.#known.get(name)?.value !== value) this.#forget(name);
    this.#known.set(name, { value, rules, set });
    const { min, max, steps, look, word, optional } = rules;
    return html("input", {
      ...(steps ? { type: "number", min, max } : { inputmode: "numeric", "data-word": word }),
      class: look,
      autocomplete: "off",
      "aria-label": name,
      "aria-invalid": this.#refused.has(name),
      value: this.#typed.get(name) ?? (steps ? value : inFigures(optional ? value || null : value)),
      input: ({ target }) => this.#typed.set(name, target.value),
      change: () => this.#finish(name),
      keydown: ({ key }) => key === "Escape" && this.discard(),
    });
  }

  /** Takes in all that is typed. Gives the reason, if some of it is unusable. */
  commit() {
    const faults = [...this.#typed.keys()].map((name) => this.#take(name));
    return faults.find(Boolean) ?? null;
  }

  /** Puts the level's values back, and says whether anything was typed. */
  discard() {
    const names = [...this.#typed.keys()];
    for (const name of names) this.#forget(name);
    if (names.length) this.show();
    return names.length > 0;
  }

  focus(name) {
    const control = this.#control(name);
    control?.focus();
    control?.select?.();
  }

  show() {
    const focused = this.bar.contains(document.activeElement) && labelOf(document.activeElement);
    this.#isDrawing = true; // a field that is removed reports a change
    this.#update(this.bar, html("div", {}, this.draw()));
    this.#isDrawing = false;
    for (const name of this.#typed.keys()) if (!this.#control(name)) this.#forget(name);
    if (focused && !this.bar.contains(document.activeElement))
      (this.#control(focused) ?? this.#control("Add a goal"))?.focus();
  }

  #control(name) {
    return [...this.bar.querySelectorAll("[aria-label]")].find((each) => labelOf(each) === name);
  }

  #forget(name) {
    this.#typed.delete(name);
    this.#refused.delete(name);
  }

  #finish(name) {
    const fault = !this.#isDrawing && this.#take(name);
    if (fault) announce(fault, { bad: true });
  }

  #take(name) {
    if (!this.#typed.has(name)) return null;
    const { value, rules, set } = this.#known.get(name);
    const typed = read(this.#typed.get(name).trim(), rules);
    if (typed === undefined) this.#refused.add(name);
    else this.#forget(name);
    if (typed === undefined || typed === value) this.show();
    else set(typed);
    return typed === undefined ? demand(name, rules) : null;
  }

  /** Controls that are there already are kept, so that neither focus nor a click is lost. */
  #update(old, fresh) {
    const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
    const shape = (nodes) => nodes.map((node) => `${node.nodeName} ${labelOf(node)}`).join();
    if (shape(olds) !== shape(news)) return old.replaceChildren(...news);
    olds.forEach((node, index) => {
      const next = news[index];
      if (node instanceof Text) {
        node.data = next.data;
      } else if (node.matches("input")) {
        if (!this.#typed.has(labelOf(node))) setValue(node, next.value);
        for (const key of ["checked", "disabled", "ariaInvalid", "max"]) node[key] = next[key];
      } else if (node.matches("select")) {
        const { value } = next;
        if (node.textContent !== next.textContent) node.replaceChildren(...next.childNodes);
        node.value = value;
      } else {
        this.#update(node, next);
      }
    });
  }
}
