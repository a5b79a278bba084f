// The Brain tab: the kind's diagram, drawn once, with the selected agent's active path lit on every tick.

import { el, svg } from "../dom.js";
import { FONTS, HEAD, LINE, PAD, layOut } from "./layout.js";
import { note, walk } from "./parts.js";
import { createViewport } from "./viewport.js";

const SPREAD_FROM = 760;
const LEGIBLE = 0.85;

export function createBrain() {
  const content = svg("g");
  const surface = svg("svg", { class: "p-diagram", tabindex: 0, "aria-label": "The brain's diagram" }, content);
  const viewport = createViewport(surface, content);
  const tool = (text, label, onclick) => el("button", { class: "tool", "aria-label": label, title: label, onclick }, text);
  const enlarge = tool("Enlarge", null, () => setLarge(!dialog.open));
  const tools = el(
    "div",
    { class: "p-tools" },
    el("span", { class: "p-key active" }, "active"),
    el("span", { class: "p-key decisive" }, "decided"),
    tool("−", "Zoom out (Ctrl and the wheel)", () => viewport.zoom(0.8)),
    tool("+", "Zoom in (Ctrl and the wheel)", () => viewport.zoom(1.25)),
    tool("Fit", null, () => viewport.fit()),
    enlarge,
  );
  const stage = el("div", { class: "p-stage" }, tools, surface);
  const dialog = el("dialog", { class: "p-large", "aria-label": "The brain, enlarged" });
  const empty = note("It has no brain.");
  const root = el("div", { class: "p-brain" }, empty, stage, dialog);
  let [view, drawn, layout] = [null, {}, null];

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
    if (diagram !== drawn.diagram || width !== drawn.width) {
      layout = layOut(unframed(diagram), width >= SPREAD_FROM);
      content.replaceChildren(...paint(layout));
      viewport.hold(layout);
      if (width !== drawn.width || view.agent.kind !== drawn.kind) viewport.fit(LEGIBLE);
      drawn = { diagram, width, kind: view.agent.kind };
    }
    const deepest = light(layout, view.agent);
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
  const text = (kind, left, top, font, words) => svg("text", { class: kind, x: x + left, y: y + top, style: { font } }, words);
  return svg(
    "g",
    { class: `p-box is-${source.role}${box.inner.length ? " frame" : ""}` },
    svg("rect", { x, y, width, height, rx: source.role === "node" ? 4 : 8 }),
    box.prefix && text("p-detail", PAD, 16, FONTS.detail, box.prefix),
    text("p-title", PAD + box.inset, 16, FONTS.title, box.title),
    box.rows.map((row, i) => text(row.exit ? "p-exit" : "p-detail", PAD, HEAD + i * LINE + 10, FONTS.detail, row.text)),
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
function light({ boxes, links, wires }, agent) {
  const parts = [...walk(agent.why)];
  const keys = (wanted) => new Set(parts.filter(wanted).flatMap(keyOf));
  const [active, decisive] = [keys((part) => part.active), keys((part) => part.decisive)];
  const lit = new Set();
  for (const box of boxes) {
    const { node, state, action } = box.source;
    const key = state ? `state ${state}` : action ? `action ${node} ${action}` : `node ${node}`;
    box.element.classList.toggle("decisive", decisive.has(key));
    if (active.has(key)) for (let up = box; up; up = up.stem ?? up.frame) lit.add(up);
  }
  for (const box of boxes) box.element.classList.toggle("active", lit.has(box));
  for (const { box, element } of links) mark(element, lit.has(box));
  for (const { exit, element } of wires) mark(element, lit.has(exit.from));
  return boxes.findLast((box) => lit.has(box));
}

function keyOf({ role, node, name }) {
  if (role === "state") return [`state ${name}`];
  if (role === "action" || role === "step") return [`action ${node} ${name}`];
  return role === "node" && node ? [`node ${node}`] : [];
}

/** Lines share stretches, so a lit one moves to the front. */
function mark(line, active) {
  if (active && !line.classList.contains("active")) line.parentNode.append(line);
  line.classList.toggle("active", active);
}
