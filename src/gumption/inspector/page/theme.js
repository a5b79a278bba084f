// Light or dark, and the colours that stand for kinds and states.

import { byId, el } from "./dom.js";
import { host } from "./host.js";
import { keep } from "./view.js";

const SERIES = 8;
export const series = (index) => `--series-${index % SERIES}`;

let values = new Map();

/** A token's present value, for a canvas, which cannot read variables itself. */
export function token(name) {
  if (!values.has(name)) values.set(name, getComputedStyle(document.documentElement).getPropertyValue(name));
  return values.get(name);
}

/** Whichever of two colours suits the present theme. */
export const themed = (colors) => colors[document.documentElement.dataset.theme];

export function kindDot(scene, name) {
  const index = Math.max(
    scene.kinds.findIndex((kind) => kind.name === name),
    0,
  );
  const shape = scene.kinds[index]?.thinks ? "kind-dot" : "kind-dot thing";
  return el("span", { class: shape, style: { "--color": `var(${series(index)})` } });
}

/** Follows the system until the button is pressed. */
export function startTheme(changed) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;

  function use(dark) {
    root.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light theme" : "Dark theme";
    values = new Map();
    host?.showTheme(root.dataset.theme);
    changed();
  }

  system.onchange = () => use(system.matches);
  byId("theme").onclick = () => use(root.dataset.theme !== "dark");
  const earlier = host?.theme ?? keep("theme", () => root.dataset.theme);
  use(earlier ? earlier === "dark" : system.matches);
}
