// The Brain tab: the kind's diagram with the selected agent's results on it, and the tools around it.

import { byId, el, setText } from "../dom.js";
import { keep } from "../view.js";
import { createCanvas } from "./brain/canvas.js";
import { attachGestures } from "./brain/gestures.js";
import { createSearch } from "./brain/search.js";
import { createSheet } from "./brain/sheet.js";
import { note } from "./parts.js";

export function createBrain(services) {
  const canvas = createCanvas(() => {
    search.update();
    markSelected();
  });
  const search = createSearch(canvas);
  const sheet = createSheet(services, () => markSelected());
  const markSelected = attachGestures(canvas, sheet);
  const tool = (text, label, onclick) =>
    el("button", { class: "tool", "aria-label": label, title: label, onclick }, text);
  const enlarge = tool("Enlarge", null, () => setLarge(!dialog.open));
  const tools = el(
    "div",
    { class: "p-tools" },
    search.root,
    tool("Go to active", null, canvas.goToActive),
    tool("Fold", "Fold all", () => canvas.foldAll(true)),
    tool("Unfold", "Unfold all", () => canvas.foldAll(false)),
    enlarge,
  );
  const footer = el(
    "div",
    { class: "p-tools p-legend" },
    ["running", "succeeded", "failed", "decided"].map((name) => el("span", { class: `p-key is-${name}` }, name)),
    tool("−", "Zoom out (Ctrl and the wheel)", () => canvas.viewport.zoom(0.8)),
    tool("+", "Zoom in (Ctrl and the wheel)", () => canvas.viewport.zoom(1.25)),
    tool("Fit", null, () => canvas.viewport.fit()),
  );
  const desk = el("div", { class: "p-desk" }, canvas.root, sheet.root);
  const stage = el("div", { class: "p-stage" }, tools, desk, footer);
  const dialog = el("dialog", { class: "p-large", "aria-label": "The brain, enlarged" });
  const empty = note("");
  const root = el("div", { class: "p-brain" }, empty, stage, dialog);
  let view = null;
  let wasLarge = keep("enlarged", () => wasLarge || dialog.open);

  // The dialog is not modal, so that the timeline below it can still be scrubbed.
  function setLarge(large) {
    if (large) dialog.show();
    else dialog.close();
    (large ? dialog : root).append(stage);
    enlarge.textContent = large ? "Close" : "Enlarge";
    enlarge.focus();
  }

  dialog.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    setLarge(false);
  });
  const timeline = byId("transport");
  new ResizeObserver(() => (dialog.style.bottom = `${timeline.offsetHeight + 8}px`)).observe(timeline);
  new ResizeObserver(() => view && show(view)).observe(canvas.surface);

  function show(next) {
    if (next.agent.id !== view?.agent.id && !sheet.place()) canvas.viewport.steer(false);
    view = next;
    const { agent, brain } = view;
    setText(empty, agent.alive ? "It has no brain." : agent.gone || "It is not in the world at this tick.");
    empty.hidden = Boolean(brain?.diagram.boxes.length);
    stage.hidden = !empty.hidden;
    if (stage.hidden && dialog.open) setLarge(false);
    if (stage.hidden || !stage.clientWidth) return;
    if (wasLarge) setLarge(true);
    wasLarge = false;
    sheet.show(view);
    canvas.show(agent.kind, brain.diagram, agent.why);
  }

  return { root, show };
}
