// Building elements. Strings become text nodes, so nothing here can turn a user's text into markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== null) element.setAttribute(name, value);
  }
  return show(element, children);
}

/** Replace what `element` holds. Lists are flattened, and whatever is falsy but 0 is left out. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** An attribute whose value is a function is a listener for the event of that name. */
export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const percent = (share) => `${Math.round(100 * share)}%`;

export const spoken = (name) => name.replaceAll("_", " ");

export const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

export const range = (length) => Array.from({ length }, (_, index) => index);

/** Put a line in a status bar, which screen readers read out: by default, the one in sight. */
export function announce(message, { bad = false, inEditor = false } = {}) {
  const showsPack = byId("pack")?.hidden === false; // the arcade has none
  const bar = byId(showsPack && !inEditor ? "pack-status" : "status");
  show(bar, message).classList.toggle("bad", bad);
}

/**
 * Keeps an element in `parent` for each of `items`, by name. `fill(element, item)` runs only when
 * `looks(item)` changes, so that a long list is quick and keeps its focus.
 */
export function keyedList(parent, { make, fill, looks }) {
  let known = new Map();
  return (items) => {
    known = new Map(items.map(({ name }) => [name, known.get(name) ?? { element: make(name) }]));
    const elements = items.map((item) => {
      const [entry, look] = [known.get(item.name), JSON.stringify(looks(item))];
      if (entry.look !== look) fill(entry.element, item);
      entry.look = look;
      return entry.element;
    });
    const old = [...parent.children];
    if (old.length === elements.length && old.every((it, index) => it === elements[index])) return;
    const focused = document.activeElement;
    show(parent, elements);
    if (parent.contains(focused)) focused.focus();
  };
}

/**
 * Shows a form, and resolves to the label of the button that closed it, or to "" for Escape.
 * It stays open, with the reason, if `submit(label, form)` throws.
 */
export function ask(title, content, labels, submit = () => {}) {
  const fault = html("p", { class: "bad", role: "alert" });
  const buttons = labels.map((label) =>
    label === "Cancel"
      ? html("button", { type: "button", click: () => dialog.close(label) }, label)
      : html("button", { value: label }, label),
  );
  const attempt = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await submit(event.submitter.value, form);
      dialog.close(event.submitter.value);
    } catch (error) {
      show(fault, error.message);
    }
    form.ariaBusy = null;
  };
  const actions = html("div", { class: "row actions" }, buttons);
  const form = html("form", { submit: attempt }, content, fault, actions);
  const dialog = html("dialog", { "aria-label": title }, html("p", {}, title), form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}

export const choose = (question, ...labels) => ask(question, [], labels);
