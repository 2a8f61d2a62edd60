// The folder's levels, in their order of play. It follows the disk, and forecasts them one by one.

import { levelRoute, request } from "./api.js";

const POLL_MILLISECONDS = 1500;
const FAILED = 500;

/** What is amiss with a level, the gravest first. */
export function marksOf({ error, forecast, band, wall, spike }) {
  if (error) return ["error"];
  if (!forecast || forecast.rate === null) return [];
  if (forecast.high === 0) return ["unwinnable"];
  const off = band && (forecast.rate < band[0] ? "hard" : forecast.rate > band[1] && "easy");
  return [wall ? "wall" : spike && "spike", off].filter(Boolean);
}

export const targetOf = ({ band }) => band && (band[0] + band[1]) / 2;

/** Sends "change". Each of `levels` is the server's row, with its `place`, from 1. */
export class Folder extends EventTarget {
  levels = [];
  /** Why the pack's file cannot be read, if it cannot. */
  error = null;
  /** Those that pass are forecast first. */
  isUrgent = () => true;
  #listing = Promise.resolve();
  #listed = "";
  #refusals = new Map();
  #forecasting = false;

  constructor({ missing }) {
    super();
    this.canForecast = !missing;
  }

  find(name) {
    return this.levels.find((level) => level.name === name);
  }

  /** Listings are asked for in turn, so that an old one never replaces a newer. */
  refresh() {
    return (this.#listing = this.#listing.catch(() => {}).then(() => this.#list()));
  }

  async #list() {
    const listing = await request("GET", "levels");
    for (const [index, level] of listing.levels.entries()) {
      level.place = index + 1;
      level.error ??= this.#refusals.get(level.name + level.modified) ?? null;
    }
    const listed = JSON.stringify(listing);
    if (listed !== this.#listed) {
      this.#listed = listed;
      Object.assign(this, listing).dispatchEvent(new Event("change"));
    }
    this.#forecast();
  }

  async follow() {
    // A studio that has stopped is reported by whatever the designer does next.
    if (!document.hidden) await this.refresh().catch(() => {});
    setTimeout(() => this.follow(), POLL_MILLISECONDS + this.levels.length); // a long list costs more
  }

  async #forecast() {
    if (this.#forecasting || !this.canForecast) return;
    this.#forecasting = true;
    for (let level; (level = this.#next());) {
      try {
        level.forecast = await request("GET", `${levelRoute(level.name)}/forecast`);
      } catch (error) {
        // The next listing tries again, but a level that makes the server fail must not block others.
        if (!error.isRefusal && error.status !== FAILED) break;
        this.#refusals.set(level.name + level.modified, (level.error = error.message));
      }
      if (!this.#next())
        await this.refresh().catch(() => {}); // for the spikes and walls
      else this.dispatchEvent(new Event("change"));
    }
    this.#forecasting = false;
  }

  #next() {
    const waiting = this.levels.filter(({ error, forecast }) => !error && !forecast);
    return waiting.find(this.isUrgent) ?? waiting[0];
  }
}
