// Places a brain's boxes. A chart's states are stacked, each listing its own transitions, and the wires run
// in lanes to their left, so that no label can cover another. Trees hang from their state as an outline,
// or spread to the right where there is room.

export const LINE = 15;
export const PAD = 8;
export const HEAD = 24;
export const FONTS = { title: "600 12px system-ui, sans-serif", detail: "11px system-ui, sans-serif" };

const INDENT = 20;
const REACH = 26;
const SIBLING_GAP = 5;
const STATE_GAP = 14;
const LANE = 9;
const WRAP = 44;

const ruler = document.createElement("canvas").getContext("2d");

/**
 * Gives {width, height, boxes, links, wires}. Boxes come outermost first, the order to paint them in.
 * Whatever hangs from a box for which `isFolded` holds is left out.
 */
export function layOut(diagram, spread, isFolded) {
  const boxes = new Map();
  const adopt = (source, frame) => {
    const box = { source, frame, branches: [], exits: [], lanes: [] };
    boxes.set(source.id, box);
    box.inner = source.boxes.filter((one) => one.role !== "start").map((one) => adopt(one, box));
    return box;
  };
  const whole = { inner: diagram.boxes.map((source) => adopt(source, null)), lanes: [] };
  const wires = connect(diagram.edges, boxes);
  for (const box of boxes.values()) box.folded = box.branches.length > 0 && isFolded(box.source);
  for (const box of boxes.values()) if (box.folded) box.branches = [];
  const { width, height } = measureStack(whole, spread);
  placeStack(whole, 0, 0, spread);
  const all = [...boxes.values()].filter(isPlaced);
  return {
    width,
    height,
    boxes: all,
    links: all.filter((box) => box.stem).map((box) => ({ box, points: link(box, spread) })),
    wires: wires
      .filter((exit) => isPlaced(exit.from) && isPlaced(exit.to))
      .map((exit) => ({ exit, points: wire(exit) })),
  };
}

const isPlaced = (box) => box.x !== undefined;

function connect(edges, boxes) {
  const wires = [];
  const stems = edges.filter((edge) => edge.role !== "transition");
  // A task that is used twice, or by itself, hangs from its first user. The others only name it.
  const order = new Map([...boxes.keys()].map((id, place) => [id, place]));
  for (const edge of stems) {
    const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
    if (to.stem || from.frame !== to.frame || order.get(edge.from) >= order.get(edge.to)) {
      from.exits.push({ from, to, edge });
      continue;
    }
    Object.assign(to, { stem: from, mark: edge.lines.join(" ") });
    from.branches.push(to);
  }
  for (const edge of edges.filter((one) => one.role === "transition")) {
    const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
    if (!from) {
      to.initial = true;
      continue;
    }
    const exit = { from, to, edge, owner: commonFrame(from, to) };
    from.exits.push(exit);
    if (!exit.owner || from === to) continue;
    if (!exit.owner.lanes.includes(to)) exit.owner.lanes.push(to);
    wires.push(exit);
  }
  return wires;
}

function commonFrame(one, other) {
  const around = new Set();
  for (let frame = one.frame; frame; frame = frame.frame) around.add(frame);
  let frame = other.frame;
  while (frame && !around.has(frame)) frame = frame.frame;
  return frame;
}

function wrapped(text) {
  const lines = [];
  let rest = text.replace(/\s+/g, " ");
  while (rest.length > WRAP) {
    const space = rest.lastIndexOf(" ", WRAP);
    const cut = space > WRAP / 3 ? space : WRAP;
    lines.push(rest.slice(0, cut));
    rest = rest.slice(cut).trimStart();
  }
  return [...lines, rest];
}

function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

function titleOf({ source }) {
  return source.lines[0] ?? (source.role === "junction" ? "on the way" : source.role);
}

function measureText(box) {
  const [title, ...overflow] = wrapped(titleOf(box));
  box.title = box.folded ? `${title} …` : title;
  box.prefix = box.initial ? "●" : (box.mark ?? "");
  box.rows = overflow.map((text) => ({ text, title: true }));
  box.rows.push(
    ...box.source.lines
      .slice(1)
      .flatMap(wrapped)
      .map((text) => ({ text })),
  );
  for (const exit of box.exits) {
    const words = [`→ ${titleOf(exit.to)}`, ...(exit.edge.role === "transition" ? exit.edge.lines : [])];
    exit.row = box.rows.length;
    box.rows.push(...wrapped(words.join(" ")).map((text) => ({ text, exit })));
  }
  box.inset = box.prefix ? textWidth(box.prefix, FONTS.detail) + 5 : 0;
  const widths = box.rows.map((row) => textWidth(row.text, row.title ? FONTS.title : FONTS.detail));
  box.width = Math.ceil(Math.max(box.inset + textWidth(box.title, FONTS.title), ...widths)) + 2 * PAD;
  box.height = box.header = HEAD + (box.rows.length ? box.rows.length * LINE + 3 : 0);
}

const gutter = (frame) => (frame.lanes.length ? frame.lanes.length * LANE + 8 : 0);
const roots = (frame) => frame.inner.filter((box) => !box.stem);
const stacked = (boxes, gap) => boxes.reduce((sum, box) => sum + box.span.height + gap, -gap);
const widest = (boxes) => Math.max(0, ...boxes.map((box) => box.span.width));

function measureStack(frame, spread) {
  const members = roots(frame);
  for (const box of members) measure(box, spread);
  return { width: gutter(frame) + widest(members), height: Math.max(0, stacked(members, STATE_GAP)) };
}

function measure(box, spread) {
  measureText(box);
  if (box.inner.length) {
    const inside = measureStack(box, spread);
    box.width = Math.max(box.width, inside.width + 2 * PAD);
    box.height += inside.height + PAD + 2;
  }
  for (const branch of box.branches) measure(branch, spread);
  const [width, height] = [widest(box.branches), stacked(box.branches, SIBLING_GAP)];
  if (!box.branches.length) box.span = { width: box.width, height: box.height };
  else if (spread) box.span = { width: box.width + REACH + width, height: Math.max(box.height, height) };
  else box.span = { width: Math.max(box.width, INDENT + width), height: box.height + SIBLING_GAP + height };
}

function placeStack(frame, x, y, spread) {
  frame.laneEdge = x + gutter(frame) - 8;
  for (const box of roots(frame)) {
    place(box, x + gutter(frame), y, spread);
    y += box.span.height + STATE_GAP;
  }
}

function place(box, x, y, spread) {
  Object.assign(box, { x, y });
  if (box.inner.length) placeStack(box, x + PAD, y + box.header + 2, spread);
  let top = spread ? y : y + box.height + SIBLING_GAP;
  for (const branch of box.branches) {
    place(branch, spread ? x + box.width + REACH : x + INDENT, top, spread);
    top += branch.span.height + SIBLING_GAP;
  }
}

function link({ stem, x, y }, spread) {
  const end = [x, y + HEAD / 2];
  if (!spread) return [[stem.x + INDENT / 2, stem.y + stem.height], [stem.x + INDENT / 2, end[1]], end];
  const [bend, start] = [x - REACH / 2, stem.y + HEAD / 2];
  return [[stem.x + stem.width, start], [bend, start], [bend, end[1]], end];
}

function wire({ from, to, owner, row }) {
  const lane = owner.laneEdge - owner.lanes.indexOf(to) * LANE - 6;
  const [start, end] = [from.y + HEAD + (row + 0.4) * LINE, to.y + HEAD / 2];
  return [
    [from.x, start],
    [lane, start],
    [lane, end],
    [to.x, end],
  ];
}
