// The open level, with its history. Documents are never changed in place, so they compare by identity.

import { CONFLICT, levelRoute, MISSING, request } from "./api.js";
import { announce, choose } from "./dom.js";
import { faultInWords } from "./wording.js";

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
    this.#saving ??= this.#write({ stamp: this.#stamp })
      .catch((error) => (error.status === CONFLICT ? this.#settle(error) : Promise.reject(error)))
      .catch((error) => announce(`Not saved: ${faultInWords(error.message)}`, { bad: true }))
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

  /** Its file now has this name. */
  rename(name) {
    this.name = name;
    this.dispatchEvent(new Event("saved"));
  }

  /** Its file was deleted on purpose, so there is nothing to follow or to ask about. */
  abandon() {
    [this.#stamp, this.#saved] = [null, this.document];
  }

  /** Looks at the file again. It is loaded only if `mayLoad()`, and nothing here would be lost. */
  async follow(mayLoad) {
    const [name, stamp] = [this.name, this.#stamp];
    if (!stamp) return;
    const file = await request("GET", levelRoute(name)).catch((error) => error);
    if (this.#saving || name !== this.name || stamp !== this.#stamp) return;
    if (file.stamp === stamp) return;
    if (file.document && !this.unsaved && mayLoad()) return this.#load(file, "changed on disk");
    if (!file.document && !file.status) return; // the studio did not answer
    if (!file.document) this.#saved = null; // this page may hold the only sound version
    const fate = file.document ? "changed" : file.status === MISSING ? "was removed" : "broke";
    announce(`${name} ${fate} on disk. Saving can keep this version too`, { bad: true });
    this.dispatchEvent(new Event("saved"));
  }

  async #write(options) {
    const { document } = this;
    const file = await request("PUT", levelRoute(this.name), { document, ...options });
    [this.name, this.#stamp, this.#saved] = [file.name, file.stamp, document];
    announce([`Saved ${file.file}`, ...file.warnings].join("; "));
    this.dispatchEvent(new Event("saved"));
  }

  async #settle(conflict) {
    const { stamp } = conflict;
    if (!stamp && this.#stamp) return this.#write({}); // its file has gone, so nothing is at risk
    const file = await request("GET", levelRoute(this.name)).catch((error) => error);
    const ways = {
      "Keep both": () => this.#write({ beside: true }),
      "Load the file": file.document && (() => this.#load(file, "was loaded")),
      "Overwrite it": stamp && (() => this.#write({ stamp, unseen: true })),
    };
    const why = file.document || !stamp ? "" : ` It no longer opens: ${file.message}`;
    const labels = Object.keys(ways).filter((label) => ways[label]);
    const way = ways[await choose(conflict.message + why, ...labels, "Cancel")];
    return way ? way() : Promise.reject(conflict);
  }

  #load(file, fate) {
    [this.#stamp, this.#saved] = [file.stamp, file.document];
    this.edit(file.document);
    announce(`${file.file} ${fate}. Undo brings back the version that was here`);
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
