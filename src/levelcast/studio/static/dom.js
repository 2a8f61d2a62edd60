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

/** Put a line in the status bar, which screen readers read out. */
export function announce(message, { bad = false } = {}) {
  show(byId("status"), message).classList.toggle("bad", bad);
}

/** Ask a question, and resolve to the label of the button chosen, or to "" for Escape. */
export function choose(question, ...labels) {
  const buttons = labels.map((label) => html("button", { value: label }, label));
  const form = html("form", { method: "dialog", class: "row" }, buttons);
  const dialog = html("dialog", { "aria-label": question }, html("p", {}, question), form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}
