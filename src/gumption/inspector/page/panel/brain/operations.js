// The edits that a change to a brain needs. Each function is given the whole document's value and a path in it.

import { isMapping } from "./schemas.js";

const TARGETS = ["to", "push"];

export const dig = (value, path) => path.reduce((part, step) => part?.[step], value);
export const startsWith = (path, head) => head.every((step, i) => path[i] === step);
export const isState = (path) => path.at(-2) === "states";

/** Sets a key below the part at `path`, or removes it. A node written as a bare list becomes a mapping first. */
export function setKey(document, path, below, value) {
  const [part, target] = [dig(document, path), [...path, ...below]];
  if (value === undefined) return dig(document, target) === undefined ? [] : [{ op: "remove", path: target }];
  const spelt = Array.isArray(part) ? [{ op: "wrap", path, value: { sequence: null }, at: ["sequence"] }] : [];
  return [...spelt, { op: "set", path: target, value }];
}

/** Where a moved item ends up. `to` is read before the item is taken out. */
export function movedPath(from, to) {
  const depth = from.length - 1;
  const shifts = typeof from[depth] === "number" && startsWith(to, from.slice(0, -1)) && to[depth] > from[depth];
  return shifts ? to.with(depth, to[depth] - 1) : to;
}

/** The path of the chart's mapping, from that of a state, region or transition in it. */
export function chartOf(path) {
  while (["states", "regions", "transitions", "any"].includes(path.at(-2))) path = path.slice(0, -2);
  return path;
}

/** A chart, state or region and all those inside it, each with its path. */
function* ownersIn(document, path) {
  const owner = dig(document, path);
  yield [owner ?? {}, path];
  for (const key of ["states", "regions"])
    for (const name of Object.keys(owner?.[key] ?? {})) yield* ownersIn(document, [...path, key, name]);
}

export const statesIn = (document, path) =>
  [...ownersIn(document, path)].filter(([, at]) => isState(at)).map(([, at]) => at.at(-1));

/** Each place in a chart that names states, the last first, so that removing one moves none that is yet to come. */
function references(document, chart) {
  const found = [];
  for (const [owner, path] of ownersIn(document, chart)) {
    if (owner.initial) found.push({ path: [...path, "initial"], whole: [...path, "initial"] });
    for (const list of ["transitions", "any"])
      (owner[list] ?? []).forEach((transition, i) => {
        for (const key of TARGETS.filter((one) => transition?.[one]))
          found.push({ path: [...path, list, i, key], whole: [...path, list, i] });
      });
  }
  return found.reverse().map((one) => ({ ...one, value: dig(document, one.path) }));
}

/** A state takes with it the transitions that lead to it or into it. */
export function remove(document, path) {
  const edits = [];
  if (isState(path) || path.at(-2) === "regions") {
    const gone = statesIn(document, path);
    for (const reference of references(document, chartOf(path))) {
      const names = [reference.value].flat();
      const kept = names.filter((name) => !gone.includes(name));
      if (kept.length === names.length || startsWith(reference.path, path)) continue;
      edits.push(kept.length ? { op: "set", path: reference.path, value: kept } : { op: "remove", path: reference.whole });
    }
  }
  const isLastState = isState(path) && Object.keys(dig(document, path.slice(0, -1))).length === 1;
  return [...edits, { op: "remove", path: isLastState ? path.slice(0, -1) : path }];
}

/** A state's new name also goes into its chart's transitions, initial states and calls of `in_state`. */
export function rename(document, path, key) {
  const [old, edits] = [path.at(-1), []];
  if (isState(path)) {
    const chart = chartOf(path);
    const swap = (name) => (name === old ? key : name);
    for (const { path: at, value } of references(document, chart))
      if ([value].flat().includes(old))
        edits.push({ op: "set", path: at, value: Array.isArray(value) ? value.map(swap) : key });
    const spelt = /^[A-Za-z_]\w*$/.test(key) ? key : JSON.stringify(key);
    const call = (whole, _, name) => (name === old ? `in_state(${spelt})` : whole);
    for (const [text, at] of textsIn(dig(document, chart), chart)) {
      const value = text.replace(/\bin_state\(\s*(["']?)(.+?)\1\s*\)/g, call);
      if (value !== text) edits.push({ op: "set", path: at, value });
    }
  }
  return [...edits, { op: "rename", path, key }];
}

function* textsIn(value, path) {
  if (typeof value === "string") yield [value, path];
  else if (Array.isArray(value)) for (const [i, item] of value.entries()) yield* textsIn(item, [...path, i]);
  else if (isMapping(value)) for (const [key, item] of Object.entries(value)) yield* textsIn(item, [...path, key]);
}
