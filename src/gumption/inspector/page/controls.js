// The keyboard, and the divider that sizes the agent's panel.

import { byId } from "./dom.js";
import { keep } from "./view.js";

const NARROWEST = 320;
const LEFT_OVER = 520;

/** `actions` maps a key to a function of the event. */
export function bindKeys(actions) {
  function act(event) {
    const { key, target } = event;
    // AltGr, which some keyboards need for brackets, arrives as Ctrl with Alt.
    if (event.defaultPrevented || event.metaKey || event.ctrlKey !== event.altKey) return;
    if (target.closest("input, select, textarea, [contenteditable]") && !target.matches(".clicked")) {
      if (key === "Escape") target.blur();
      return;
    }
    if (key === " " && target.matches(":is(button, summary):not(.clicked)")) return;
    if (key === "Escape" && document.querySelector(":popover-open, dialog[open]")) return;
    if (!Object.hasOwn(actions, key)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[key](event);
  }

  // A control that was reached by Tab has its own keys. After a click on one, the page's keys come first.
  addEventListener("keydown", act);
  addEventListener(
    "keydown",
    (event) => event.target.matches(".clicked:is(select, input, [role=tab])") && !isOpen(event.target) && act(event),
    { capture: true },
  );
  addEventListener("pointerdown", ({ target }) =>
    target.closest("button, summary, select, [type=checkbox]")?.classList.add("clicked"),
  );
  addEventListener("focusout", ({ target }) => target.classList?.remove("clicked"));
}

const isOpen = (menu) => CSS.supports("selector(:open)") && menu.matches(":open");

export function bindDivider() {
  const divider = byId("divider");
  const resize = (width) =>
    document.body.style.setProperty("--panel-width", `${Math.max(Math.min(width, innerWidth - LEFT_OVER), NARROWEST)}px`);
  const width = keep("panel", () => parseFloat(document.body.style.getPropertyValue("--panel-width")));
  if (width) resize(width);
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = (event) => {
    if (divider.hasPointerCapture(event.pointerId)) resize(innerWidth - event.clientX);
  };
  divider.onkeydown = (event) => {
    const by = { ArrowLeft: 24, ArrowRight: -24 }[event.key];
    if (!by) return;
    event.preventDefault();
    resize(byId("panel").offsetWidth + by);
  };
}
