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
  #difference = null; // how the file was last seen to differ: {mark, isSound}
  /** Takes in what is still being typed. Gives the reason, if a field holds something unusable. */
  commit = () => null;

  get unsaved() {
    // While the file is missing or broken, this page may hold the only sound version.
    return this.document !== this.#saved || this.#difference?.isSound === false;
  }

  /** Whether the file has a newer version, which could be loaded with nothing lost. */
  get isBehind() {
    return this.#difference !== null && !this.unsaved;
  }

  /** The save that is under way, if any. */
  get saving() {
    return this.#saving;
  }

  /** A level that has no file yet has no `stamp`. */
  open({ name, document, stamp = null }) {
    Object.assign(this, { name, past: [], future: [], locked: new Set() });
    this.#agree(stamp, stamp && document);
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

  /** Whether the designer goes on: having saved, or by the button `without`. */
  async mayGoOn(without = "Discard") {
    await this.#saving;
    const fault = this.commit();
    if (!this.unsaved && !fault) return true;
    const answer = await choose(`${this.name} has unsaved changes.`, "Cancel", without, "Save");
    if (answer === "Save") await this.save();
    return answer === without || (!this.unsaved && !fault);
  }

  /** Its file now has this name. */
  rename(name) {
    this.name = name;
    this.dispatchEvent(new Event("saved"));
  }

  /** Its file was deleted on purpose, so there is nothing to ask about. */
  abandon() {
    this.#agree(null, this.document);
    this.dispatchEvent(new Event("saved"));
  }

  /** Looks at the file again. It is loaded only if `mayLoad()`, and nothing here would be lost. */
  async follow(mayLoad) {
    const [name, stamp] = [this.name, this.#stamp];
    if (!stamp && this.unsaved) return; // it has never had a file
    const file = await request("GET", levelRoute(name)).catch((error) => error);
    if (this.#saving || name !== this.name || stamp !== this.#stamp) return;
    const isSound = Boolean(file.document);
    if (!isSound && !(file.status && stamp)) return; // no answer, or deleted on purpose
    const [known, mark] = [this.#difference?.mark ?? stamp, file.stamp ?? file.message];
    this.#difference = mark === stamp ? null : { mark, isSound };
    if (this.isBehind && mayLoad()) return this.#load(file, "changed on disk");
    if (mark === known) return;
    const fate = isSound ? "changed" : file.status === MISSING ? "was removed" : "broke";
    const news = `${fate} on disk. Saving can keep this version too`;
    const bad = mark !== stamp;
    announce(`${name} ${bad ? news : "is back on disk as it was"}`, { bad, inEditor: true });
    this.dispatchEvent(new Event("saved"));
  }

  async #write(options) {
    const { document } = this;
    const file = await request("PUT", levelRoute(this.name), { document, ...options });
    this.name = file.name;
    this.#agree(file.stamp, document);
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
    this.#agree(file.stamp, file.document);
    this.edit(file.document);
    announce(`${file.file} ${fate}. Undo brings back the version that was here`, {
      inEditor: true,
    });
    this.dispatchEvent(new Event("saved"));
  }

  #agree(stamp, document) {
    [this.#stamp, this.#saved, this.#difference] = [stamp, document, null];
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
