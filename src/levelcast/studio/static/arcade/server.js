// The arcade's routes, and the random id by which they know whoever plays in this browser.

import { request } from "../api.js";

const ID_KEY = "levelcast-participant";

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

export function newParticipant() {
  localStorage.setItem(ID_KEY, crypto.randomUUID().slice(-12));
  return localStorage.getItem(ID_KEY);
}

export const participant = () => localStorage.getItem(ID_KEY) ?? newParticipant();
