// Tweaks that bring the level to a target rate, each applied with one click.

import { fromThisTab, Latest, levelOf } from "./api.js";
import { intervalText } from "./charts.js";
import { announce, byId, html, percent, show, spoken } from "./dom.js";

const MOST_NAMED = 12;

const say = (text, look = "muted") => html("li", { class: look }, text);

function locksOf(form, cells, widest) {
  const ends = Object.keys(widest);
  const bounded = ends.some((end) => form.get(end));
  return {
    cells: [...cells],
    goals: form.getAll("goal"),
    moves: bounded ? ends.map((end) => Number(form.get(end) || widest[end])) : null,
  };
}

function verdict({ unwinnable, reachable, target, before }, offers) {
  if (unwinnable) return say("No limit can help until the error is mended.", "bad");
  if (reachable)
    return !offers.length && say(`At ${percent(before.rate)}, it is as near as any limit gets.`);
  const rest = offers.length ? "These come closest:" : "No tweak comes closer.";
  return say(`${percent(target)} is out of reach. ${rest}`, "bad");
}

export class Tuning {
  #work = new Latest();

  constructor(draft, { most_moves: most }) {
    Object.assign(this, { draft, widest: { fewest: 1, most } });
    for (const end of Object.keys(this.widest)) byId("tune").elements[end].max = most;
    byId("tune").addEventListener("submit", (event) => {
      event.preventDefault();
      if (draft.document) this.#suggest(new FormData(event.target));
    });
    draft.addEventListener("open", () => this.#unlock());
    draft.addEventListener("lock", () => this.#locksChanged());
    byId("tune").addEventListener("input", () => this.#drop());
  }

  /** Tweaks are to one version of the level, so they go when it changes. */
  reset() {
    this.#drop();
    const locked = new FormData(byId("tune")).getAll("goal");
    const box = (goal) =>
      html("input", {
        type: "checkbox",
        name: "goal",
        value: goal,
        checked: locked.includes(goal) ? "" : null,
      });
    const goals = Object.keys(this.draft.document.goals ?? {});
    show(
      byId("goal-locks"),
      goals.map((goal) => html("label", {}, box(goal), ` ${spoken(goal)}`)),
    );
  }

  #drop() {
    this.#work.cancel();
    show(byId("tweaks"));
  }

  /** Locks belong to one level. The target is the designer's, so it stays. */
  #unlock() {
    for (const end of Object.keys(this.widest)) byId("tune").elements[end].value = "";
    show(byId("goal-locks"));
    this.#locksChanged();
  }

  #locksChanged() {
    this.#drop();
    const cells = [...this.draft.locked].sort((a, b) =>
      a.localeCompare(b, "en", { numeric: true }),
    );
    const named = cells.slice(0, MOST_NAMED).join(" ");
    const more = cells.length > MOST_NAMED ? ` and ${cells.length - MOST_NAMED} more` : "";
    byId("locked-cells").textContent = cells.length
      ? `Locked cells: ${named}${more}`
      : "To keep cells as they are, paint them with the tuning lock brush.";
  }

  #suggest(form) {
    const target = form.get("target") / 100;
    const locks = locksOf(form, this.draft.locked, this.widest);
    show(byId("tweaks"), say("Trying move limits and small edits…"));
    this.#work.run(
      async (post) => {
        const tuning = await post("tune", fromThisTab({ ...levelOf(this.draft), target, locks }));
        const offers = [...(tuning.helps ? [tuning] : []), ...tuning.suggestions];
        show(
          byId("tweaks"),
          verdict(tuning, offers),
          offers.map((tweak) => this.#offer(tweak)),
        );
      },
      (error) => show(byId("tweaks"), say(error.message, "bad")),
    );
  }

  #offer(tweak) {
    const click = () => {
      this.draft.edit(tweak.document);
      announce(`Applied: ${tweak.changes.join("; ")}`);
      byId("tune").querySelector("button").focus();
    };
    const [first, ...rest] = tweak.changes;
    const what = html(
      "span",
      {},
      first[0].toUpperCase() + first.slice(1),
      rest.map((change) => html("small", {}, change)),
    );
    const rate = html("b", {}, percent(tweak.rate), html("small", {}, intervalText(tweak)));
    return html("li", {}, html("button", { click, title: "Apply" }, what, rate));
  }
}
