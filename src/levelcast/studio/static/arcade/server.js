// The arcade's routes, and the random ids by which they know whoever plays in this browser.

import { request } from "../api.js";

export const GONE = 404;

export async function call(method, route, body) {
  try {
    return await request(method, `arcade/${route}`, body);
  } catch (error) {
    if (error.status) throw error;
    throw new Error("The studio does not answer. Check that `levelcast studio` is running.");
  }
}

/** A request that goes out even if the tab is closing. */
export const notify = (route) => navigator.sendBeacon(`/api/v1/arcade/${route}`);

/** Free play and the study each keep an id under their own `key`. */
export function newId(key) {
  localStorage.setItem(key, crypto.randomUUID().slice(-12));
  return localStorage.getItem(key);
}

export const keptId = (key) => localStorage.getItem(key) ?? newId(key);
