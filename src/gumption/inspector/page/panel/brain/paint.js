// Makes the SVG elements of a laid-out brain, and colours them.

import { svg } from "../../dom.js";
import { FONTS, HEAD, LINE, PAD } from "../layout.js";

const SIGNS = { running: "▶", succeeded: "✓", failed: "✕" };

/** Gives the elements in order, each box's or wire's element, and the reverse. */
export function paint({ shapes, links, routes }) {
  const elements = new Map([
    ...[...shapes].map(([box, shape]) => [box, paintBox(shape)]),
    ...routes.map((route) => [route.wire, paintRoute(route)]),
  ]);
  const lines = new Map(
    links.map(({ box, points }) => [box, svg("path", { class: "p-link", d: rounded(points) })]),
  );
  const parts = new Map([...elements].map(([part, element]) => [element, part]));
  const layer = svg("g");
  for (const element of [...elements.values(), ...lines.values()]) layer.append(element);
  return { layer, elements, lines, parts };
}

const text = (font, x, y, words, more = "") =>
  svg("text", { class: `p-${font}${more}`, x, y, style: { font: FONTS[font] } }, words);

function paintBox(shape) {
  const { box, x, y, width, height, header, folded } = shape;
  const isFrame = shape.inner.length > 0 || (shape.boxed && shape.branches.length > 0);
  const group = svg("g", {
    class: `p-box is-${box.role}${isFrame ? " frame" : ""}${folded ? " folded" : ""}`,
    transform: `translate(${x} ${y})`,
  });
  if (shape.dot) {
    group.append(svg("rect", { class: "p-dot", width, height, rx: 6 }));
    return group;
  }
  const leads = box.role === "state" || box.title === "any state";
  const pieces = [
    svg("rect", { class: "p-face", width, height, rx: box.role === "node" ? 4 : 8 }),
    isFrame && svg("path", { class: "p-rule", d: `M0 ${header}H${width}` }),
    box.mark && text("detail", PAD, 17, box.mark, " p-mark"),
    text("title", PAD + shape.inset, 17, shape.title),
    ...shape.rows.map((row, i) => text(row.font, PAD + row.indent, HEAD + i * LINE + 7, row.text)),
    shape.foldable &&
      svg(
        "g",
        { class: "p-folder", transform: `translate(${width - 24} 3)` },
        svg("title", {}, folded ? "Unfold" : "Fold"),
        svg("rect", { width: 20, height: 20, rx: 4 }),
        svg("path", { d: folded ? "M6 10h8M10 6v8" : "M6 10h8" }),
      ),
    leads &&
      svg(
        "circle",
        { class: "p-handle", cx: width, cy: Math.min(height / 2, 40), r: 6 },
        svg("title", {}, "Drag to a state to add a transition"),
      ),
  ];
  group.append(...pieces.filter(Boolean));
  return group;
}

function paintRoute({ points, label }) {
  const [[fromX, fromY], [x, y]] = points.slice(-2);
  const angle = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
  return svg(
    "g",
    { class: "p-wire" },
    svg("path", { class: "p-line", d: rounded(points) }),
    svg("path", { class: "p-head", d: "M0 0-8-4v8z", transform: `translate(${x} ${y}) rotate(${angle})` }),
    label && [
      svg("rect", { x: label.x, y: label.y, width: label.width, height: label.height, rx: 11 }),
      label.rows.map((row, i) => text("detail", label.x + label.width / 2, label.y + 15 + i * LINE, row)),
    ],
  );
}

function rounded(points) {
  const toward = ([x, y], [toX, toY]) => {
    const length = Math.hypot(toX - x, toY - y);
    const share = length && Math.min(8, length / 2) / length;
    return [x + (toX - x) * share, y + (toY - y) * share];
  };
  const corner = (point, i) => `L${toward(point, points[i])}Q${point} ${toward(point, points[i + 2])}`;
  return `M${points[0]}${points.slice(1, -1).map(corner).join("")}L${points.at(-1)}`;
}

/** A result has a sign as well as a colour. Only the elements whose result has changed are touched. */
export function light({ elements, lines }, { results, decided }) {
  for (const [part, element] of elements) {
    const result = results.get(part) ?? "";
    element.classList.toggle("decisive", decided.has(part));
    if ((element.dataset.result ?? "") === result) continue;
    element.dataset.result = result;
    element.querySelector(".p-sign")?.remove();
    if (result && !element.matches(".frame"))
      element.append(svg("g", { class: "p-sign" }, svg("circle", { r: 6 }), svg("text", { y: 3 }, SIGNS[result])));
    const line = lines.get(part);
    if (!line) continue;
    line.dataset.result = result;
    // Siblings share a stretch of line, so a running one moves to the front.
    if (result === "running") line.parentNode.append(line);
  }
}
