// Starts the page that the game can support.

import { announce } from "./dom.js";

addEventListener("unhandledrejection", ({ reason }) => announce(reason.message, { bad: true }));

const { studio } = await import("./studio.js");
await import(studio.unsupported ? "./viewing.js" : "./workbench.js");
