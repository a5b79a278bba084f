// The drawn diagram: which boxes are folded, found and lit, and what is in view.

import { el, setText, svg } from "../../dom.js";
import { keep } from "../../view.js";
import { layOut } from "../layout.js";
import { createViewport } from "../viewport.js";
import { marksOf } from "./marks.js";
import { createMinimap } from "./minimap.js";
import { above, below, foldsFor, lineage, modelOf } from "./model.js";
import { light, paint } from "./paint.js";

const WIDE = 760;
const LEGIBLE = 0.8;
const OPEN_AT_FIRST = 150;

const headOf = (shape) => ({ ...shape, width: Math.min(shape.width, 240), height: shape.header ?? shape.height });

/** `painted` is called whenever the elements have been made anew. */
export function createCanvas(painted) {
  const content = svg("g");
  const surface = svg("svg", { class: "p-diagram", tabindex: 0, "aria-label": "The brain's diagram" }, content);
  const minimap = createMinimap((point) => viewport.centre(point));
  const viewport = createViewport(surface, content, minimap.look);
  const status = el("p", { class: "p-status", role: "status" });
  const root = el("div", { class: "p-canvas" }, surface, minimap.root, status);
  const kept = keep("folds", () => [...foldsByKind].map(([kind, keys]) => [kind, [...keys]])) ?? [];
  const foldsByKind = new Map(kept.map(([kind, keys]) => [kind, new Set(keys)]));
  let resumed = keep("diagram", () => resumed ?? (drawn && { frame: drawn.frame, ...viewport.position() }));
  let [given, model, folds, drawn, found] = [{}, null, null, null, []];
  let [latest, queue] = [0, Promise.resolve()];

  /** Layouts are made one at a time, and one that has been overtaken is skipped. */
  function redraw() {
    const turn = ++latest;
    root.setAttribute("aria-busy", true);
    setText(status, "Laying out…");
    queue = queue.then(async () => {
      if (turn !== latest) return;
      try {
        const wanted = { model, frame: `${given.kind} ${given.wide}` };
        const layout = await layOut(model, folds, given.wide);
        if (turn !== latest) return;
        install({ ...wanted, ...layout, ...paint(layout) });
        setText(status, "");
      } catch (error) {
        setText(status, `The diagram could not be laid out: ${error.message}`);
      }
      root.setAttribute("aria-busy", false);
    });
    return queue;
  }

  function install(next) {
    const isNew = next.frame !== drawn?.frame;
    drawn = next;
    content.replaceChildren(drawn.layer);
    viewport.hold(drawn);
    minimap.hold(drawn);
    if (resumed?.frame === drawn.frame) viewport.resume(resumed);
    else if (isNew || !viewport.isSteered()) viewport.fit(LEGIBLE);
    else viewport.refresh();
    resumed = null;
    relight();
    markFound(found);
    painted();
  }

  /** The shape of a box or of a wire's label, or else of the folded box that hides it. */
  function shapeOf(part) {
    const label = part.from && drawn.routes.find((route) => route.wire === part)?.label;
    return label || drawn.shapes.get([...lineage(part.from ?? part)].find((box) => drawn.shapes.has(box)));
  }

  function relight() {
    const marks = marksOf(drawn.model, given.why);
    light(drawn, marks);
    const running = [...marks.results].filter(([, result]) => result === "running");
    minimap.markRunning(running.map(([box]) => drawn.shapes.get(box)).filter((one) => one && !one.inner.length));
    if (!marks.active || viewport.isSteered()) return;
    const state = [...lineage(marks.active)].find((box) => box.role === "state");
    if (state) viewport.reveal(shapeOf(state));
    viewport.reveal(shapeOf(marks.active));
  }

  function show(kind, diagram, why) {
    const before = given;
    given = { kind, diagram, why, wide: root.parentNode.clientWidth >= WIDE };
    if (diagram !== before.diagram) model = modelOf(diagram);
    if (!foldsByKind.has(kind)) foldsByKind.set(kind, foldsFor(model.root, OPEN_AT_FIRST));
    folds = foldsByKind.get(kind);
    if (diagram !== before.diagram || given.wide !== before.wide) redraw();
    else if (drawn?.model === model) relight();
  }

  /** The box stays where it is on the screen. */
  async function toggle(box) {
    const before = drawn.shapes.get(box);
    if (!folds.delete(box.key)) folds.add(box.key);
    viewport.steer(true);
    await redraw();
    const after = drawn.shapes.get(box);
    if (before && after) viewport.shift(before.x - after.x, before.y - after.y);
  }

  /** Folds what each state runs, or a tree's main branches, or else unfolds everything. */
  function foldAll(folded) {
    const isUnit = (box) => (model.root.inner.length ? !box.stem && !box.inner.length : box.stem === model.root);
    folds.clear();
    if (folded) for (const box of model.boxes) if (isUnit(box) && below(box).length) folds.add(box.key);
    viewport.steer(false);
    redraw();
  }

  async function goTo(part) {
    const hiding = [...lineage(above(part.from ?? part))].filter((box) => folds.delete(box.key));
    viewport.steer(true);
    await (hiding.length ? redraw() : queue);
    const shape = shapeOf(part);
    if (shape) viewport.reveal(shape, LEGIBLE);
  }

  async function goToActive() {
    const { active } = marksOf(model, given.why);
    if (active) await goTo(active);
    viewport.steer(false);
  }

  function markFound(parts) {
    found = parts;
    if (!drawn) return;
    const shapes = found.map(shapeOf).filter(Boolean);
    const marked = new Set([...found, ...shapes.map((shape) => shape.box)]);
    for (const [part, element] of drawn.elements) element.classList.toggle("found", marked.has(part));
    minimap.markFound(shapes);
  }

  const partAt = (element) => drawn?.parts.get(element?.closest(".p-box, .p-wire"));
  surface.addEventListener("click", ({ target }) => target.closest(".p-folder") && toggle(partAt(target)));

  return {
    ...{ root, surface, content, viewport, show, toggle, foldAll, goTo, goToActive, markFound, partAt },
    drawn: () => drawn,
    keepInView: (part) => viewport.reveal(headOf(shapeOf(part))),
  };
}
