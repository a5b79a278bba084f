// Measures and places a brain's boxes. ELK places a chart's states and routes its transitions. A tree keeps its
// written order: it is an outline inside a state or a narrow view, and otherwise spreads to the right.

import { routeChart } from "./brain/chart.js";
import { below } from "./brain/model.js";

export const LINE = 14;
export const PAD = 9;
export const HEAD = 26;
export const FONTS = { title: "600 12px system-ui, sans-serif", detail: "11px system-ui, sans-serif" };

const INDENT = 18;
const REACH = 36;
const GAP = 6;
const HANG = 10;
const FOLD = 24;
const WRAP = { box: 38, label: 22 };

const ruler = document.createElement("canvas").getContext("2d");

/** Gives {width, height, shapes, links, routes}. `shapes` maps each box in view to its place, outermost first. */
export async function layOut(model, folds, wide) {
  const drawing = { shapes: new Map(), links: [], routes: [] };

  async function measure(box, spread, boxed = false) {
    const shape = measureText(box, folds.has(box.key));
    shape.spread = spread && !boxed;
    shape.boxed = boxed;
    const open = (boxes, ...how) => Promise.all(shape.folded ? [] : boxes.map((one) => measure(one, ...how)));
    [shape.branches, shape.inner] = await Promise.all([
      open(box.branches, shape.spread),
      open(box.inner, false, true),
    ]);
    const width = Math.max(0, ...shape.branches.map((one) => one.span.width));
    const height = shape.branches.reduce((sum, one) => sum + one.span.height + GAP, 0);
    if (boxed && height) {
      shape.width = Math.max(shape.width, width + 2 * PAD);
      shape.height += height + PAD;
    }
    if (!boxed && shape.inner.length) await routeChart(shape, model.wires, measureLabel, wide);
    if (boxed || !height) shape.span = { width: shape.width, height: shape.height };
    else if (spread)
      shape.span = { width: shape.width + REACH + width, height: Math.max(shape.height, height - GAP) };
    else shape.span = { width: Math.max(shape.width, INDENT + width), height: shape.height + height };
    return shape;
  }

  function place(shape, x, y) {
    Object.assign(shape, { x, y });
    drawing.shapes.set(shape.box, shape);
    let [left, top] = [x + INDENT, y + shape.height + GAP];
    if (shape.spread) [left, top] = [x + shape.width + REACH, y];
    if (shape.boxed) [left, top] = [x + PAD, y + shape.header + GAP];
    for (const branch of shape.branches) {
      place(branch, left, top);
      if (!shape.boxed) drawing.links.push({ box: branch.box, points: link(shape, branch) });
      top += branch.span.height + GAP;
    }
    for (const one of shape.inner) place(one, x + one.offset.x, y + one.offset.y);
    for (const { wire, points, label } of shape.routes ?? [])
      drawing.routes.push({
        wire,
        points: points.map((point) => [x + point.x, y + point.y]),
        label: label && { ...label, x: x + label.x, y: y + label.y },
      });
  }

  const root = await measure(model.root, wide);
  place(root, 0, 0);
  return { ...drawing, ...root.span };
}

function wrapped(text, most) {
  const lines = [];
  let rest = text.replace(/\s+/g, " ");
  while (rest.length > most) {
    const comma = rest.lastIndexOf(", ", most - 1) + 1;
    const space = comma > most / 3 ? comma : rest.lastIndexOf(" ", most);
    const cut = space > most / 3 ? space : most;
    lines.push(rest.slice(0, cut));
    rest = rest.slice(cut).trimStart();
  }
  return [...lines, rest];
}

function textWidth(text, font) {
  if (ruler.font !== font) ruler.font = font;
  return Math.ceil(ruler.measureText(text).width);
}

function measureText(box, folded) {
  if (!box.title && !box.branches.length) return { box, dot: true, width: 12, height: 12, header: 12 };
  const [title, ...overflow] = wrapped(box.title || "on the way", WRAP.box);
  const rows = [
    ...overflow.map((text) => ({ text, font: "title", indent: 0 })),
    ...box.details.flatMap((line) =>
      wrapped(line, WRAP.box).map((text, i) => ({ text, font: "detail", indent: i && HANG })),
    ),
  ];
  const foldable = below(box).length > 0;
  const inset = box.mark ? textWidth(box.mark, FONTS.detail) + 6 : 0;
  const first = inset + textWidth(title, FONTS.title) + (foldable ? FOLD : 0);
  const widths = rows.map((row) => row.indent + textWidth(row.text, FONTS[row.font]));
  const width = Math.max(40, first, ...widths) + 2 * PAD;
  const header = HEAD + (rows.length ? rows.length * LINE + 2 : 0);
  return { box, title, rows, inset, foldable, folded: folded && foldable, width, header, height: header };
}

function measureLabel({ source, from }) {
  if (!source.transition || from.role === "junction") return null;
  const rows = (source.lines.length ? source.lines : ["always"]).flatMap((line) => wrapped(line, WRAP.label));
  const width = Math.max(...rows.map((row) => textWidth(row, FONTS.detail))) + 2 * PAD;
  return { rows, width, height: rows.length * LINE + 8 };
}

function link(stem, { x, y }) {
  const end = [x, y + HEAD / 2];
  if (!stem.spread) return [[x - INDENT / 2, stem.y + stem.height], [x - INDENT / 2, end[1]], end];
  const [bend, start] = [x - REACH / 2, stem.y + HEAD / 2];
  return [[stem.x + stem.width, start], [bend, start], [bend, end[1]], end];
}
