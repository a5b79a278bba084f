// Turns a diagram's data into linked boxes. A box is inside its `frame`, or hangs from its `stem` as a branch.

/** Gives {root, boxes, wires}. A box's `key` outlasts edits elsewhere in the brain. */
export function modelOf(diagram) {
  const byId = new Map();
  const adopt = (source, frame) => {
    const [title = "", ...details] = source.lines;
    const box = { source, frame, role: source.role, title, details, branches: [], order: byId.size };
    byId.set(source.id, box);
    box.inner = source.boxes.map((one) => adopt(one, box));
    return box;
  };
  const top = adopt(diagram.boxes[0], null);
  const wires = [];
  for (const source of diagram.edges) {
    const [from, to] = [byId.get(source.from), byId.get(source.to)];
    if (source.role === "transition") wires.push({ source, from, to });
    // A task that is used twice, or by itself, hangs from its first user. The others' titles name it.
    else if (!to.stem && from.order < to.order) {
      Object.assign(to, { stem: from, mark: source.lines.join(" ") });
      from.branches.push(to);
    }
  }
  const boxes = [...byId.values()];
  for (const box of boxes) box.inner = box.inner.filter((one) => !one.stem);
  if (top.source.node) Object.assign(top, { role: "chart", title: "chart" });
  const root = top.source.node ? top : top.inner[0];
  root.frame = null;
  if (root !== top) boxes.shift();
  for (const box of boxes) box.key = keyOf(box.source) ?? `${above(box)?.key} ${box.title}`;
  return { root, boxes, wires };
}

export const above = (box) => box.stem ?? box.frame;
export const below = (box) => [...box.branches, ...box.inner];

export function* lineage(box) {
  for (let up = box; up; up = above(up)) yield up;
}

export function keyOf({ node, state, action, transition }) {
  if (!node) return null;
  if (transition) return `transition ${node} ${transition}`;
  return state ? `state ${node} ${state}` : action ? `action ${node} ${action}` : `node ${node}`;
}

/** The keys to fold so that about `most` boxes show, the outermost first. Actions in a state start folded. */
export function foldsFor(root, most) {
  const [folds, queue] = [new Set(), [root]];
  for (const box of queue) {
    const inside = below(box);
    const isMinor = box.role === "action" && box.frame?.source.node;
    if (box !== root && inside.length && (isMinor || queue.length + inside.length > most)) folds.add(box.key);
    else queue.push(...inside);
  }
  return folds;
}
