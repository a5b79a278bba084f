// What is on show, kept in the tab's own storage so that a reload of the page comes back to it.

import { host } from "./host.js";

const KEY = host ? `gumption-view ${host.name}` : "gumption-view";
const readers = new Map();
const stored = read();

function read() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  } catch {
    return {};
  }
}

/** Gives what `current()` gave when the page was last left, if anything. */
export function keep(name, current) {
  readers.set(name, current);
  return stored[name];
}

addEventListener("pagehide", () => {
  const view = Object.fromEntries([...readers].map(([name, current]) => [name, current()]));
  try {
    sessionStorage.setItem(KEY, JSON.stringify(view));
  } catch {
    // A browser may refuse storage, and the view then starts afresh.
  }
});
