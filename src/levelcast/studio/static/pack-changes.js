// What the designer does to the pack. Each change is made on disk at once, and can be undone.

import { levelRoute, request } from "./api.js";
import { announce, counted } from "./dom.js";

/** Sends "change" when there is more or less to undo. */
export class PackChanges extends EventTarget {
  /** Functions, each of which undoes a change. */
  past = [];
  underWay = Promise.resolve();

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

  /** These levels' files are about to be read, and the open one's may lack the latest edits. */
  mayUseFiles(names) {
    const { draft } = this.list;
    return !names.includes(draft.name) || draft.mayGoOn("Use the saved version");
  }

  async duplicate(name) {
    if (!(await this.mayUseFiles([name]))) return;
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
      return [`Deleted ${name}`, restore, `Its file is kept in ${kept}`];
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
      for (const level of levels)
        await this.#write(level).then(
          (step) => steps.push(step),
          (error) => faults.push(error.message),
        );
      const kept = steps.length && levels[0].stamp && "The old files are kept in .deleted-levels";
      const left = faults.length && `Left out: ${faults.splice(0).join(" ")}`;
      const undo = async () => {
        while (steps.length)
          await steps
            .pop()()
            .catch((error) => faults.push(error.message));
        if (faults.length) throw new Error(`Not all undone: ${faults.splice(0).join(" ")}`);
      };
      return [`${verb} ${counted(steps.length, "level")}`, undo, kept, left];
    });
  }

  /** Resolves to what undoes it. */
  async #write({ name, document, stamp, original }) {
    const route = levelRoute(name);
    const file = await request("PUT", route, { document, stamp, unseen: true });
    if (!stamp) return () => this.#delete(name);
    if (file.name === name)
      return () => request("PUT", route, { text: original, stamp: file.stamp });
    // Its format cannot be written. The YAML takes its place, or the pack would have it twice.
    const { key } = await request("DELETE", route);
    await request("POST", `${levelRoute(file.name)}/rename`, { name });
    return () => request("DELETE", route).then(() => request("POST", `deleted/${key}`, {}));
  }

  async #delete(name) {
    const { draft, folder } = this.list;
    const isOpen = draft.name === name;
    if (isOpen && !(await draft.mayGoOn())) throw new Error(`${name} was not deleted`);
    const deleted = await request("DELETE", levelRoute(name));
    if (isOpen) {
      draft.abandon();
      await folder.refresh();
      await this.list.openAny();
    }
    return deleted;
  }

  /** `work()` gives what it did, in words, what undoes it, and any notes. */
  #change(work) {
    return this.#inTurn(async () => {
      const [said, undo, ...notes] = await work();
      this.past.push({ said, undo });
      announce([said, ...notes].filter(Boolean).join(". "));
    });
  }

  /** Each change starts from the listing that the one before it left. */
  #inTurn(work) {
    const turn = this.underWay.then(work).finally(async () => {
      this.dispatchEvent(new Event("change"));
      await this.list.folder.refresh();
    });
    this.underWay = turn.catch(() => {});
    return turn;
  }
}
