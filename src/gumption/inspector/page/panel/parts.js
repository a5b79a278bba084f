// Small pieces that more than one tab shows.

import { clamp, el, svg } from "../dom.js";

export function shown(value) {
  if (value === null || value === undefined) return "none";
  if (Array.isArray(value)) return `(${value.map(shown).join(", ")})`;
  if (typeof value === "object")
    return Object.entries(value)
      .map(([key, one]) => `${key}: ${shown(one)}`)
      .join(", ");
  if (typeof value !== "number" || Number.isInteger(value)) return String(value);
  return String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2)));
}

export function* walk(part) {
  if (!part) return;
  yield part;
  for (const child of part.children) yield* walk(child);
}

/** The curves as they are defined at this tick, each with the input that the agent's last think gave it. */
export function curvesOf({ curves = [], why }) {
  const scored = [...walk(why)].filter((part) => part.role === "consideration");
  const input = (part) => part.label.split(" by ")[0];
  return curves
    .filter((curve) => curve.points.length)
    .map((curve) => {
      const last = scored.find((part) => part.node === curve.node && input(part) === input(curve));
      return { ...curve, facts: { ...last?.facts, ...curve.facts } };
    });
}

export const heading = (text) => el("h3", {}, text);
export const note = (text) => el("p", { class: "p-note" }, text);
export const place = ({ file, line }) => [file?.split(/[\\/]/).pop(), line].filter(Boolean).join(":");

export function facts(values, ...without) {
  const pairs = Object.entries(values).filter(([name]) => !without.includes(name));
  const fact = ([name, value]) => el("span", {}, `${name} `, value instanceof Node ? value : el("b", {}, shown(value)));
  return pairs.length > 0 && el("div", { class: "p-facts" }, pairs.map(fact));
}

export function bar(share) {
  const width = `${clamp(share || 0, 0, 1) * 100}%`;
  return svg("svg", { class: "p-bar", "aria-hidden": "true" }, svg("rect", { width, height: "100%", rx: 3 }));
}

/** A curve's samples from 0 to 1, with a mark at (x, y) if both are known. */
export function plot(samples, x, y) {
  const at = (across, up) => [4 + clamp(across, 0, 1) * 76, 42 - clamp(Number(up) || 0, 0, 1) * 38];
  const line = samples.map((sample, i) => at(i / (samples.length - 1), sample)).join(" ");
  const marked = Number.isFinite(x) && Number.isFinite(y);
  const [cx, cy] = at(x, y);
  const label = marked ? `A curve that turns ${shown(x)} into ${shown(y)}` : "A curve";
  return svg(
    "svg",
    { class: "p-plot", viewBox: "0 0 84 46", role: "img", "aria-label": label },
    svg("polygon", { points: `${at(0, 0)} ${line} ${at(1, 0)}` }),
    svg("polyline", { points: line }),
    marked && [svg("path", { d: `M${cx} 42V${cy}` }), svg("circle", { cx, cy, r: 3 })],
  );
}

/** Makes `root`'s children like these, keeping the elements that it has, so a click or a selection outlives a tick. */
export function patch(root, ...children) {
  const wanted = children.flat(Infinity).filter(Boolean);
  wanted.forEach((next, i) => {
    const old = root.childNodes[i];
    if (!old) root.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old.nodeType === Node.TEXT_NODE) {
      if (old.data !== next.data) old.data = next.data;
    } else {
      for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of next.attributes)
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      patch(old, [...next.childNodes]);
    }
  });
  while (root.childNodes.length > wanted.length) root.lastChild.remove();
}

/** Patched elements keep no listeners of their own, so their root listens for them. */
export function onClick(root, key, act) {
  root.addEventListener("click", ({ target }) => {
    const source = target.closest(`[data-${key}]`);
    if (source) act(source.dataset[key], source);
  });
}
