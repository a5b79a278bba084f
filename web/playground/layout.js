// The theme, and the editor's share of the window.

import { store, stored } from "./storage.js";
import { byId, clamp } from "./studio/dom.js";

const NARROWEST = 340;
const root = document.documentElement;
const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

export const theme = () => root.dataset.theme;

/** Only a choice against the system's is kept. */
export function showTheme(name) {
  if (name === theme()) return;
  root.dataset.theme = name;
  store("theme", name === systemTheme() ? undefined : name);
}

export function startLayout() {
  const divider = byId("divider");
  const layout = { ...stored("layout") };

  function apply(changes) {
    Object.assign(layout, changes);
    if (layout.width) document.body.style.setProperty("--editor-width", `${layout.width}px`);
    byId("source").hidden = divider.hidden = Boolean(layout.folded);
    byId("unfold").hidden = !layout.folded;
    if (changes) store("layout", layout);
  }

  function fold(folded) {
    apply({ folded });
    byId(folded ? "unfold" : "fold").focus();
  }

  const resize = (width) => apply({ width: clamp(width, NARROWEST, innerWidth - NARROWEST) });
  root.dataset.theme = stored("theme") ?? systemTheme();
  apply();
  byId("fold").onclick = () => fold(true);
  byId("unfold").onclick = () => fold(false);
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = ({ pointerId, clientX }) => divider.hasPointerCapture(pointerId) && resize(clientX);
  divider.onkeydown = ({ key }) => {
    const by = { ArrowLeft: -24, ArrowRight: 24 }[key];
    if (by) resize(byId("source").offsetWidth + by);
  };
}
