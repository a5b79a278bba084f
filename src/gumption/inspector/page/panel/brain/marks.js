// What an agent's explanation says of each box and wire.

import { keyOf, lineage } from "./model.js";

/** Gives each box's result, the parts that decided, and the innermost box that is running or else ran last. */
export function marksOf({ boxes, wires }, why) {
  const [byKey, decided] = [new Map(), new Set()];
  // Two charts may have states of one name, so a part with no node belongs to the node above it.
  function visit(part, outer) {
    const { role, name } = part;
    const node = part.node || outer;
    const key = {
      state: keyOf({ node: outer, state: name }),
      transition: keyOf({ node: outer, transition: name }),
      action: keyOf({ node, action: name }),
      step: keyOf({ node, action: name }),
      node: keyOf({ node: part.node }),
    }[role];
    const result = part.result;
    if (key && !byKey.get(key)) byKey.set(key, result);
    if (key && part.decisive && (role === "node" || part.active)) decided.add(key);
    for (const child of part.children) visit(child, node);
  }
  if (why) visit(why, "");
  const results = new Map();
  for (const box of boxes) {
    const operators = (box.source.operators ?? []).map((node) => byKey.get(keyOf({ node })));
    const found = [byKey.get(box.key), ...operators].filter(Boolean);
    if (found.length) results.set(box, found.includes("running") ? "running" : found[0]);
  }
  // A planner's tasks have no parts of their own, so they run when an operator below them does.
  for (const [box, result] of [...results])
    if (result === "running") for (const up of lineage(box)) if (!results.has(up)) results.set(up, result);
  const running = boxes.filter((box) => results.get(box) === "running");
  const depth = (box) => [...lineage(box)].length;
  return {
    results,
    decided: new Set([...boxes, ...wires].filter((one) => decided.has(keyOf(one.source)))),
    active: running.sort((a, b) => depth(b) - depth(a))[0] ?? boxes.findLast((box) => results.has(box)),
  };
}
