// The Brain tab: the kind's diagram, drawn once, with the selected agent's active path lit on every tick.

import { el, svg } from "../dom.js";
import { FONTS, HEAD, LINE, PAD, layOut } from "./layout.js";
import { note } from "./parts.js";
import { createViewport } from "./viewport.js";

const SPREAD_FROM = 760;
const LEGIBLE = 0.85;

export function createBrain() {
  const content = svg("g");
  const surface = svg(
    "svg",
    { class: "p-diagram", tabindex: 0, "aria-label": "The brain's diagram" },
    content,
  );
  const viewport = createViewport(surface, content);
  const tool = (text, label, onclick) =>
    el("button", { class: "tool", "aria-label": label, title: label, onclick }, text);
  const enlarge = tool("Enlarge", null, () => setLarge(!dialog.open));
  const expand = tool("Expand", null, () => {
    expanded = !expanded;
    expand.setAttribute("aria-pressed", expanded);
    show(view);
  });
  expand.title = "Also show what the inactive states and actions run";
  expand.setAttribute("aria-pressed", false);
  const tools = el(
    "div",
    { class: "p-tools" },
    el("span", { class: "p-key active" }, "active"),
    el("span", { class: "p-key decisive" }, "decided"),
    tool("−", "Zoom out (Ctrl and the wheel)", () => viewport.zoom(0.8)),
    tool("+", "Zoom in (Ctrl and the wheel)", () => viewport.zoom(1.25)),
    tool("Fit", null, () => viewport.fit()),
    expand,
    enlarge,
  );
  const stage = el("div", { class: "p-stage" }, tools, surface);
  const dialog = el("dialog", { class: "p-large", "aria-label": "The brain, enlarged" });
  const empty = note("It has no brain.");
  const root = el("div", { class: "p-brain" }, empty, stage, dialog);
  let [view, drawn, layout, expanded] = [null, {}, null, false];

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
  new ResizeObserver(() => view && show(view)).observe(surface);

  function show(next) {
    view = next;
    const diagram = view.brain?.diagram;
    empty.hidden = Boolean(diagram?.boxes.length);
    stage.hidden = !empty.hidden;
    if (stage.hidden && dialog.open) setLarge(false);
    const width = surface.clientWidth;
    if (stage.hidden || !width) return;
    const marks = marksOf(view.agent.why);
    const chosen = [...marks.active].filter((key) => !key.startsWith("node"));
    const [frame, folds] = [`${view.agent.kind} ${width} ${expanded}`, expanded ? "" : chosen.join()];
    if (diagram !== drawn.diagram || frame !== drawn.frame || folds !== drawn.folds) {
      const isFolded = (box) => !expanded && (box.state || isOption(box)) && !marks.active.has(keyOfBox(box));
      layout = layOut(unframed(diagram), width >= SPREAD_FROM, isFolded);
      content.replaceChildren(...paint(layout));
      viewport.hold(layout);
      if (frame !== drawn.frame || !viewport.isSteered()) viewport.fit(LEGIBLE);
      drawn = { diagram, frame, folds };
    }
    expand.hidden = !expanded && !layout.boxes.some((box) => box.folded);
    const deepest = light(layout, marks);
    if (deepest) viewport.follow(deepest);
  }

  return { root, show };
}

/** The panel already names the kind, so its frame would only take up room. */
function unframed({ boxes, edges }) {
  return { edges, boxes: boxes.map((box) => ({ ...box, bare: box.boxes.length > 0 })) };
}

function paint({ boxes, links, wires }) {
  for (const box of boxes) box.element = paintBox(box);
  for (const link of links) link.element = svg("path", { class: "p-link", d: rounded(link.points) });
  for (const wire of wires) {
    const [x, y] = wire.points.at(-1);
    const head = `M${x - 5} ${y - 3.5}L${x - 0.5} ${y}L${x - 5} ${y + 3.5}`;
    wire.element = svg("path", { class: "p-wire", d: rounded(wire.points) + head });
  }
  return [...boxes, ...links, ...wires].map((one) => one.element);
}

function paintBox(box) {
  const { source, x, y, width, height } = box;
  if (source.bare) return svg("g");
  const text = (kind, left, top, font, words) =>
    svg("text", { class: kind, x: x + left, y: y + top, style: { font } }, words);
  return svg(
    "g",
    { class: `p-box is-${source.role}${box.inner.length ? " frame" : ""}` },
    svg("rect", { x, y, width, height, rx: source.role === "node" ? 4 : 8 }),
    box.prefix && text("p-detail", PAD, 16, FONTS.detail, box.prefix),
    text("p-title", PAD + box.inset, 16, FONTS.title, box.title),
    box.rows.map((row, i) => {
      const kind = row.title ? "p-title" : row.exit ? "p-exit" : "p-detail";
      return text(kind, PAD, HEAD + i * LINE + 10, row.title ? FONTS.title : FONTS.detail, row.text);
    }),
  );
}

function rounded(points) {
  const toward = ([x, y], [toX, toY]) => {
    const length = Math.hypot(toX - x, toY - y);
    const share = length && Math.min(5, length / 2) / length;
    return [x + (toX - x) * share, y + (toY - y) * share];
  };
  const corner = (point, i) => `L${toward(point, points[i])}Q${point} ${toward(point, points[i + 2])}`;
  return `M${points[0]}${points.slice(1, -1).map(corner).join("")}L${points.at(-1)}`;
}

/** Gives the last box of the active path. */
function light({ boxes, links, wires }, { active, decisive, left }) {
  const lit = new Set();
  for (const box of boxes) {
    const key = keyOfBox(box.source);
    box.element.classList.toggle("decisive", decisive.has(key) || (left.has(key) && !active.has(key)));
    const operators = box.source.operators ?? [];
    const runs = active.has(key) || operators.some((node) => active.has(keyOfBox({ node })));
    if (runs) for (let up = box; up; up = up.stem ?? up.frame) lit.add(up);
  }
  for (const box of boxes) box.element.classList.toggle("active", lit.has(box));
  for (const { box, element } of links) mark(element, lit.has(box));
  for (const { exit, element } of wires)
    mark(element, left.has(keyOfBox(exit.from.source)) && lit.has(exit.to));
  return boxes.findLast((box) => lit.has(box));
}

/** A planner's actions are not, as an explanation does not say which of them holds the running node. */
const isOption = ({ action, node }) => action && node?.endsWith(action);

function keyOfBox({ node, state, action }) {
  return state ? `state ${node} ${state}` : action ? `action ${node} ${action}` : `node ${node}`;
}

/** The keys of the boxes that are active, that decided, and that a transition has just fired from. */
function marksOf(why) {
  const marks = { active: new Set(), decisive: new Set(), left: new Set() };
  // Two charts may have states of one name, so a part with no node belongs to the node above it.
  function visit(part, above) {
    const { role, name, children } = part;
    const node = part.node || above;
    const keys = [];
    if (role === "state") keys.push(keyOfBox({ node: above, state: name }));
    if (role === "action" || role === "step") keys.push(keyOfBox({ node, action: name }));
    if (role === "node" && part.node) keys.push(keyOfBox({ node }));
    for (const key of keys) {
      if (part.active) marks.active.add(key);
      if (part.decisive && role === "node") marks.decisive.add(key);
      if (children.some((child) => child.role === "transition" && child.active)) marks.left.add(key);
    }
    for (const child of children) visit(child, node);
  }
  if (why) visit(why, "");
  return marks;
}

/** Lines share stretches, so a lit one moves to the front. */
function mark(line, active) {
  if (active && !line.classList.contains("active")) line.parentNode.append(line);
  line.classList.toggle("active", active);
}
