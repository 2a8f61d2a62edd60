// Levels to order: fitting the pack to its band, and generating levels. Nothing is written until
// the designer has seen it.

import { request } from "./api.js";
import { drawCell } from "./art.js";
import { intervalText } from "./charts.js";
import { announce, ask, counted, html, percent, show, spoken, svg } from "./dom.js";
import { targetOf } from "./folder.js";
import { isMatch3, mapGrid, readGrid } from "./grid.js";
import { CELL, centre } from "./overlays.js";
import { goalName } from "./wording.js";

const POLL_MILLISECONDS = 400;

function drawThumbnail(level) {
  if (!isMatch3(level)) return null;
  const grid = readGrid(level);
  const cells = mapGrid(grid, (cell, ...place) =>
    svg("g", { transform: `translate(${centre(place)})` }, drawCell(cell)),
  );
  const viewBox = `0 0 ${grid[0].length * CELL} ${grid.length * CELL}`;
  return svg("svg", { viewBox, "aria-hidden": true }, cells);
}

const figure = (...parts) => html("td", { class: "figure" }, parts);

const outcome = (result) =>
  figure(
    html("b", {}, percent(result.rate)),
    html("span", { class: "muted" }, ` ${intervalText(result)}`),
    !result.reaches && html("div", { class: "bad" }, "misses the target"),
  );

/** Shows an order's results as they come, and resolves to those that the designer accepts. */
async function review(key, { title, count, headings, cellsOf, verb }) {
  const [results, boxes] = [[], []];
  const [rows, state] = [html("tbody"), html("p", { class: "muted", role: "status" })];
  const bar = html("progress", { max: count, value: 0 });
  const head = html(
    "tr",
    {},
    ["", ...headings].map((words) => html("th", {}, words)),
  );
  const table = html("div", { class: "table" }, html("table", {}, html("thead", {}, head), rows));
  let isOpen = true;
  const add = (result) => {
    const isChange = !result.stamp || result.changes.length > 0;
    const box = html("input", { type: "checkbox", "aria-label": `${verb} ${result.name}` });
    box.checked = isChange;
    results.push(result);
    boxes.push(box);
    rows.append(html("tr", {}, html("td", {}, isChange && box), cellsOf(result)));
  };
  const poll = async () => {
    while (isOpen) {
      const {
        done,
        error,
        results: more,
      } = await request("GET", `orders/${key}?since=${results.length}`);
      more.forEach(add);
      bar.value = results.length;
      bar.hidden = done;
      if (error) throw new Error(error);
      show(
        state,
        `${results.length} of ${count} ${done ? "done. Nothing is written yet" : "so far…"}`,
      );
      if (done) return;
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  };
  const stop = () => request("DELETE", `orders/${key}`);
  addEventListener("pagehide", stop); // or it would hold up the next page's forecasts
  poll().catch((error) => show(state, html("span", { class: "bad" }, error.message)));
  const accept = `${verb} those ticked`;
  const answer = await ask(title, [bar, state, table], ["Cancel", accept]);
  isOpen = false;
  const accepted = answer === accept ? results.filter((_, index) => boxes[index].checked) : [];
  removeEventListener("pagehide", stop);
  await stop();
  return accepted;
}

export async function fitPack(levels, changes) {
  const banded = levels.filter(({ band, error }) => band && !error);
  if (!banded.length) return announce("Draw a band on the chart first", { bad: true });
  if (!(await changes.mayUseFiles(banded.map(({ name }) => name)))) return;
  const targets = Object.fromEntries(banded.map((level) => [level.name, targetOf(level)]));
  const { key } = await request("POST", "orders/fit", { targets });
  const accepted = await review(key, {
    title: `Fit ${counted(banded.length, "level")} to the middle of the band`,
    count: banded.length,
    verb: "Apply",
    headings: ["Level", "Now", "Target", "After", "Changes"],
    cellsOf: (result) => [
      html("td", {}, result.name),
      figure(percent(result.before)),
      figure(percent(result.target)),
      outcome(result),
      html("td", {}, result.error ?? (result.changes.join("; ") || "none")),
    ],
  });
  if (accepted.length) await changes.write(accepted, "Changed");
}

export async function generateLevels({ elements, most_generated: most }, selected, changes) {
  const input = (name, more) => html("input", { name, required: "", autocomplete: "off", ...more });
  const option = (type, name, value, words) =>
    html("label", {}, html("input", { type, name, value }), ` ${words}`);
  const choices = html(
    "fieldset",
    { class: "row" },
    html("legend", { class: "muted" }, "Use only these elements. With none ticked, use any"),
    elements.map((name) => option("checkbox", "element", name, spoken(name))),
  );
  const like =
    selected && option("checkbox", "like", selected.name, `As variations of ${selected.name}`);
  like?.addEventListener("change", ({ target }) => (choices.disabled = target.checked));
  const fields = html(
    "div",
    { class: "row" },
    html("label", {}, "Count ", input("count", { type: "number", min: 1, max: most, value: 5 })),
    html(
      "label",
      {},
      "Pass rate ",
      input("target", { type: "number", min: 1, max: 99, value: 30 }),
      " %",
    ),
    html("label", {}, "Named ", input("name", { value: "new", size: 10 })),
  );
  let order, key;
  const start = async (_, element) => {
    const form = new FormData(element);
    order = {
      count: Number(form.get("count")),
      target: form.get("target") / 100,
      name: form.get("name").trim(),
      elements: form.getAll("element"),
      like: form.get("like"),
      seed: Math.floor(Math.random() * 2 ** 31), // so that asking again gives others
    };
    if (!(await changes.mayUseFiles([order.like]))) return;
    ({ key } = await request("POST", "orders/generate", order));
  };
  await ask("Generate levels", [fields, like, choices], ["Cancel", "Generate"], start);
  if (!key) return;
  const goals = ({ goals = {} }) =>
    Object.entries(goals).map(([goal, amount]) => `${goalName(goal)} ${amount}`);
  const accepted = await review(key, {
    title: `${counted(order.count, "new level")} at ${percent(order.target)}`,
    count: order.count,
    verb: "Add",
    headings: ["Board", "Level", "Moves", "Goals", "Pass rate"],
    cellsOf: (result) => [
      html("td", {}, drawThumbnail(result.document)),
      html("td", {}, result.name),
      figure(result.document.moves),
      html("td", {}, goals(result.document).join(", ")),
      outcome(result),
    ],
  });
  if (accepted.length) await changes.write(accepted, "Added");
}
