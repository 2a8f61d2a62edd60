// What the designer does to the pack. Each change is made on disk at once, and can be undone.

import { levelRoute, request } from "./api.js";
import { announce, counted } from "./dom.js";

/** Sends "change" when there is more or less to undo. */
export class PackChanges extends EventTarget {
  /** Functions, each of which undoes a change. */
  past = [];
  #underWay = Promise.resolve();

  constructor(list) {
    super();
    this.list = list;
  }

  undo() {
    return this.#inTurn(async () => {
      const last = this.past.at(-1);
      if (!last) return;
      try {
        await last.undo();
      } catch (error) {
        if (error.status) this.past.pop(); // it would be refused again, and hide the earlier ones
        throw error;
      }
      this.past.pop();
      announce(`Undone: ${last.said}`);
    });
  }

  duplicate(name) {
    return this.#change(async () => {
      const copy = await request("POST", `${levelRoute(name)}/duplicate`, {});
      return [`Copied ${name} as ${copy.name}`, () => this.#delete(copy.name)];
    });
  }

  rename(name, to) {
    const rename = async (from, name) => {
      await request("POST", `${levelRoute(from)}/rename`, { name });
      if (this.list.draft.name === from) this.list.draft.rename(name);
    };
    return this.#change(async () => {
      await rename(name, to);
      return [`Renamed ${name} to ${to}`, () => rename(to, name)];
    });
  }

  delete(name) {
    return this.#change(async () => {
      const { key, kept } = await this.#delete(name);
      const restore = () => request("POST", `deleted/${key}`, {});
      return [`Deleted ${name}. Its file is kept in ${kept}`, restore];
    });
  }

  /** `arrange(names)` gives the new order from the present one. */
  reorder(arrange, said) {
    return this.#change(async () => {
      const order = this.list.folder.levels.map(({ name }) => name);
      await request("PUT", "pack", { order: arrange(order) });
      return [said, () => request("PUT", "pack", { order })];
    });
  }

  setBands(bands) {
    return this.#change(async () => {
      const changed = this.list.folder.levels.filter(({ name }) => Object.hasOwn(bands, name));
      const before = Object.fromEntries(changed.map(({ name, band }) => [name, band]));
      await request("PUT", "pack", { bands });
      const said = `Changed the band at ${counted(changed.length, "level")}`;
      return [said, () => request("PUT", "pack", { bands: before })];
    });
  }

  /** Each has a `name` and a `document`. One that replaces a level has its `stamp` and `original`. */
  write(levels, verb) {
    return this.#change(async () => {
      const [steps, faults] = [[], []];
      for (const { name, document, stamp, original } of levels) {
        try {
          const file = await request("PUT", levelRoute(name), { document, stamp });
          const revert = () =>
            request("PUT", levelRoute(name), { text: original, stamp: file.stamp });
          steps.push(stamp && file.name === name ? revert : () => this.#delete(file.name));
        } catch (error) {
          faults.push(error.message);
        }
      }
      const said = `${verb} ${counted(steps.length, "level")}`;
      const undo = async () => {
        while (steps.length)
          await steps
            .pop()()
            .catch((error) => faults.push(error.message));
        if (faults.length) throw new Error(`Not all undone: ${faults.splice(0).join(" ")}`);
      };
      return [faults.length ? `${said}. Left out: ${faults.splice(0).join(" ")}` : said, undo];
    });
  }

  async #delete(name) {
    const { draft, folder } = this.list;
    const isOpen = draft.name === name;
    if (isOpen && !(await draft.mayClose())) throw new Error(`${name} was not deleted`);
    const deleted = await request("DELETE", levelRoute(name));
    if (isOpen) {
      draft.abandon();
      await folder.refresh();
      await this.list.openAny();
    }
    return deleted;
  }

  /** `work()` gives what it did, in words, and what undoes it. */
  #change(work) {
    return this.#inTurn(async () => {
      const [said, undo] = await work();
      this.past.push({ said, undo });
      announce(said);
    });
  }

  /** Each change starts from the listing that the one before it left. */
  #inTurn(work) {
    const turn = this.#underWay.then(work).finally(async () => {
      this.dispatchEvent(new Event("change"));
      await this.list.folder.refresh();
    });
    this.#underWay = turn.catch(() => {});
    return turn;
  }
}
