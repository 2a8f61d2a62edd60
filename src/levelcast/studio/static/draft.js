// The open level, with its history. Documents are never changed in place, so they compare by identity.

import { CONFLICT, levelRoute, request } from "./api.js";
import { announce, choose } from "./dom.js";

/** Sends "open" for another level, "change" for any new document, "lock" and "saved". */
export class Draft extends EventTarget {
  name = null;
  document = null;
  past = [];
  future = [];
  /** The names of the cells that tuning must leave alone. */
  locked = new Set();
  #stamp = null;
  #saved = null;
  #saving = null;
  /** Takes in what is still being typed. Gives the reason, if a field holds something unusable. */
  commit = () => null;

  get unsaved() {
    return this.document !== this.#saved;
  }

  /** The save that is under way, if any. */
  get saving() {
    return this.#saving;
  }

  /** A level that has no file yet has no `stamp`. */
  open({ name, document, stamp = null }) {
    Object.assign(this, { name, past: [], future: [], locked: new Set() });
    this.#stamp = stamp;
    this.#saved = stamp && document;
    this.dispatchEvent(new Event("open"));
    this.#become(document);
  }

  lock(cells) {
    this.locked = new Set(cells);
    this.dispatchEvent(new Event("lock"));
  }

  /** An edit that `continues` the last one is undone with it. */
  edit(document, { continues = false } = {}) {
    if (document === this.document) return;
    if (!continues) this.past.push(this.document);
    this.future = [];
    this.#become(document);
  }

  undo() {
    this.#travel(this.past, this.future, "Undone");
  }

  redo() {
    this.#travel(this.future, this.past, "Redone");
  }

  /** Resolves when it is over, well or not: `unsaved` tells which. */
  save() {
    const fault = this.commit();
    if (fault) return announce(`Not saved: ${fault}`, { bad: true });
    this.#saving ??= this.#write(this.#stamp)
      .catch((error) => (error.status === CONFLICT ? this.#settle(error) : Promise.reject(error)))
      .catch((error) => announce(`Not saved: ${error.message}`, { bad: true }))
      .finally(() => (this.#saving = null));
    return this.#saving;
  }

  /** Whether another level may be opened. Asks about unsaved work. */
  async mayClose() {
    await this.#saving;
    const fault = this.commit();
    if (!this.unsaved && !fault) return true;
    const answer = await choose(`${this.name} has unsaved changes.`, "Cancel", "Discard", "Save");
    if (answer === "Save") await this.save();
    return answer === "Discard" || (!this.unsaved && !fault);
  }

  async #write(stamp) {
    const { document } = this;
    const file = await request("PUT", levelRoute(this.name), { document, stamp });
    [this.name, this.#stamp, this.#saved] = [file.name, file.stamp, document];
    announce([`Saved ${file.file}`, ...file.warnings].join("; "));
    this.dispatchEvent(new Event("saved"));
  }

  async #settle(conflict) {
    const answer = await choose(conflict.message, "Cancel", "Load the file", "Overwrite it");
    if (answer === "Overwrite it") return this.#write(conflict.stamp);
    if (answer !== "Load the file") throw conflict;
    const file = await request("GET", levelRoute(this.name));
    [this.#stamp, this.#saved] = [file.stamp, file.document];
    this.edit(file.document);
    announce(`Loaded ${file.file}. Undo brings your version back`);
    this.dispatchEvent(new Event("saved"));
  }

  #travel(from, to, message) {
    if (!from.length) return;
    to.push(this.document);
    this.#become(from.pop());
    announce(message);
  }

  #become(document) {
    this.document = document;
    this.dispatchEvent(new Event("change"));
  }
}
