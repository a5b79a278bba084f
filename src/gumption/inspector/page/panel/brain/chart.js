// Has ELK, in a worker, place one chart's states and route its transitions.

import "../../vendor/elkjs/elk-api.js";

const MARGIN = 16;
const LARGE = 150;
const OPTIONS = {
  "elk.algorithm": "layered",
  "elk.hierarchyHandling": "INCLUDE_CHILDREN",
  "elk.json.edgeCoords": "ROOT",
  "elk.edgeLabels.inline": true,
  "elk.layered.cycleBreaking.strategy": "DEPTH_FIRST",
  "elk.layered.spacing.nodeNodeBetweenLayers": 16,
  "elk.layered.spacing.edgeNodeBetweenLayers": 14,
  "elk.layered.spacing.edgeEdgeBetweenLayers": 8,
  "elk.spacing.nodeNode": 20,
  "elk.spacing.edgeNode": 14,
  "elk.spacing.nodeSelfLoop": 22,
};

let elk;

/** Sizes `chart` and the frames in it, gives each shape in it an `offset` in its frame, and sets `chart.routes`. */
export async function routeChart(chart, wires, measureLabel, wide) {
  elk ??= new globalThis.ELK({
    workerUrl: new URL("../../vendor/elkjs/elk-worker.min.js", import.meta.url).href,
    algorithms: ["layered"],
  });
  const shapes = new Map();
  const collect = (shape) => shapes.set(shape.box.source.id, shape) && shape.inner.forEach(collect);
  collect(chart);
  const routes = wires.flatMap((wire) => {
    const [from, to] = [shown(wire.from, shapes), shown(wire.to, shapes)];
    const hidden = from === to && (from !== wire.from || to !== wire.to);
    return from && to && !hidden ? [{ wire, from, to, label: measureLabel(wire) }] : [];
  });
  const options = {
    ...OPTIONS,
    "elk.direction": wide ? "RIGHT" : "DOWN",
    "elk.layered.thoroughness": shapes.size > LARGE ? 1 : 12,
    "elk.layered.nodePlacement.strategy": shapes.size > LARGE ? "BRANDES_KOEPF" : "NETWORK_SIMPLEX",
  };
  const widened = new Map();
  const nodeOf = (shape) => {
    const { box, width, height, inner } = shape;
    if (!inner.length) return { id: box.source.id, width, height };
    const right = MARGIN + (widened.get(shape) ?? 0);
    const padding = `[top=${height + MARGIN},left=${MARGIN},bottom=${MARGIN},right=${right}]`;
    const startFirst = inner.toSorted((a, b) => (b.box.role === "start") - (a.box.role === "start"));
    return { id: box.source.id, layoutOptions: { "elk.padding": padding }, children: startFirst.map(nodeOf) };
  };
  const edges = routes.map(({ from, to, label }, i) => ({
    id: `e${i}`,
    sources: [from.source.id],
    targets: [to.source.id],
    labels: label ? [{ text: "label", width: label.width, height: label.height }] : [],
  }));
  const run = () => elk.layout({ ...nodeOf(chart), edges }, { layoutOptions: options });
  let graph = await run();
  // ELK fits a frame to its states, which may be narrower than the frame's own words.
  for (const node of nodesIn(graph)) {
    const shape = shapes.get(node.id);
    if (node.width < shape.width) widened.set(shape, shape.width - node.width);
  }
  if (widened.size) graph = await run();
  for (const { id, x, y, width, height } of nodesIn(graph))
    Object.assign(shapes.get(id), { width, height, offset: { x, y } });
  chart.routes = graph.edges.map(({ id, sections, labels }) => {
    const { wire, label } = routes[id.slice(1)];
    const points = sections.flatMap((one) => [one.startPoint, ...(one.bendPoints ?? []), one.endPoint]);
    return { wire, points, label: label && { ...label, x: labels[0].x, y: labels[0].y } };
  });
}

const nodesIn = (node) => [node, ...(node.children ?? []).flatMap(nodesIn)];

/** The box itself, or the folded state that hides it. There is none for a box of another chart. */
function shown(box, shapes) {
  let up = box;
  while (up && up.role !== "chart" && !shapes.has(up.source.id)) up = up.frame;
  return up?.role === "chart" ? null : up;
}
