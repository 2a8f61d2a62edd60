// Tweaks that bring the level to a target rate, each applied with one click.

import { fromThisTab, Latest, levelOf } from "./api.js";
import { intervalText } from "./charts.js";
import { announce, byId, counted, html, percent, show, spoken } from "./dom.js";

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

export class Tuning {
  #work = new Latest();

  constructor(draft, { most_moves: most }) {
    Object.assign(this, { draft, widest: { fewest: 1, most } });
    for (const end of Object.keys(this.widest)) byId("tune").elements[end].max = most;
    byId("tune").addEventListener("submit", (event) => {
      event.preventDefault();
      if (draft.document) this.#suggest(new FormData(event.target));
    });
  }

  /** Tweaks are to one version of the level, so they go when it changes. */
  reset() {
    this.#work.cancel();
    show(byId("tweaks"));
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

  #suggest(form) {
    const target = form.get("target") / 100;
    show(byId("tweaks"), say("Trying move limits and small edits…"));
    this.#work.run(
      async (post) => {
        const tuning = await post(
          "tune",
          fromThisTab({ ...levelOf(this.draft), target, locks: locksOf(form, this.draft.locked, this.widest) }),
        );
        if (tuning.unwinnable)
          return show(byId("tweaks"), say("No limit can help until the error is mended.", "bad"));
        const limit = {
          ...tuning,
          description: `Set the limit to ${counted(tuning.moves, "move")}`,
        };
        show(
          byId("tweaks"),
          !tuning.reachable &&
            say(`${percent(target)} is out of reach. These come closest:`, "bad"),
          [limit, ...tuning.suggestions].map((tweak) => this.#offer(tweak, tweak !== limit)),
        );
      },
      (error) => show(byId("tweaks"), say(error.message, "bad")),
    );
  }

  #offer(tweak, isEdit) {
    const click = () => {
      this.draft.edit(tweak.document);
      announce(`Applied: ${tweak.description}`);
      byId("tune").querySelector("button").focus();
    };
    const what = html(
      "span",
      {},
      tweak.description,
      isEdit && html("small", {}, `with ${counted(tweak.moves, "move")}`),
      !isEdit && tweak.stars && html("small", {}, `stars ${tweak.stars.join(", ")}`),
    );
    const rate = html("b", {}, percent(tweak.rate), html("small", {}, intervalText(tweak)));
    return html("li", {}, html("button", { click, title: "Apply" }, what, rate));
  }
}
