// What the server says of itself: its game, its forecaster and its agents.

import { request } from "./api.js";

export const studio = await request("GET", "studio");
