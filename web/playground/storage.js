// What outlasts a reload, in the browser's local storage. Each playground on a host has keys of its own.

import { notify } from "./messages.js";

const PREFIX = `gumption ${new URL(".", import.meta.url).pathname} `;
// What the browser would not take, which then lasts as long as the page.
const refused = new Map();

export function stored(key) {
  try {
    return JSON.parse(refused.get(key) ?? localStorage.getItem(PREFIX + key)) ?? undefined;
  } catch {
    return undefined;
  }
}

export function store(key, value) {
  const text = JSON.stringify(value ?? null);
  try {
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, text);
    refused.delete(key);
  } catch {
    refused.set(key, text);
  }
  const warning = "The browser's storage is full or refused, so edits will not outlast this page. Download keeps them.";
  notify("storage", refused.size ? warning : null);
}

/** `changed` is told each key that another tab writes. */
export function watchOtherTabs(changed) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && changed(key.slice(PREFIX.length)));
}
