// Turns key events into one sum of keys for each tick, without losing or reordering a tap.

export class Keyboard {
  #bits; // of each bound key, by its `code`
  #down = new Set();
  #changes = []; // the sums that no tick has had yet, oldest first
  #latest = 0;

  /** `controls` are a game's own, and `bits` the server's number for each action. */
  constructor(controls, bits) {
    const bound = controls.flatMap(({ keys }) => Object.entries(keys));
    this.#bits = new Map(bound.map(([code, action]) => [code, bits[action]]));
  }

  handleEvent(event) {
    if (!this.#bits.has(event.code)) return;
    if (event.type === "keyup") this.#down.delete(event.code);
    else if (event.ctrlKey || event.metaKey || event.altKey) return;
    else this.#down.add(event.code);
    event.preventDefault();
    const sum = [...this.#down].reduce((bits, code) => bits | this.#bits.get(code), 0);
    if (sum !== (this.#changes.at(-1) ?? this.#latest)) this.#changes.push(sum);
  }

  /** The next tick's keys. It takes at most one press, and never both ends of a tap. */
  next() {
    const before = this.#latest;
    while (this.#changes.length) {
      const [sum] = this.#changes;
      const undoes = (sum ^ this.#latest) & (before ^ this.#latest);
      const secondPress = sum & ~this.#latest && this.#latest & ~before;
      if (undoes || secondPress) break;
      this.#latest = this.#changes.shift();
    }
    return this.#latest;
  }
}
