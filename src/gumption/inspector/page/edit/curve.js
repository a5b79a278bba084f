// A large picture of a curve, with handles that reshape it. A curve that is dragged becomes a parametric one.

import { clamp, el, svg } from "../dom.js";
import { choice } from "../panel/editor.js";

const [WIDTH, HEIGHT, MARGIN] = [360, 150, 12];
const KEY_STEP = 0.02;
const DEFAULTS = { m: 1, k: 1, c: 0, b: 0 };
const inside = (value) => clamp(value, 0.02, 0.98);

// Each handle is [name, x, y, the numbers for a handle that is dragged to a point].
const ends = ({ m, k, c, b }) => {
  const [low, high] = [Math.max(0, -c) ** k, Math.max(1 - c, 0.02) ** k];
  const through = (start, end) => ({ m: (end - start) / (high - low), b: start - ((end - start) / (high - low)) * low });
  return [
    ["Start", Math.max(c, 0), m * low + b, (_, y) => through(y, m * high + b)],
    ["End", 1, m * high + b, (_, y) => through(m * low + b, y)],
  ];
};
const HANDLES = {
  Linear: ({ m, c, b }) => [
    ["Start", 0, b - m * c, (_, y) => ({ m: m * (1 - c) + b - y, b: y, c: 0 })],
    ["End", 1, m * (1 - c) + b, (_, y) => ({ m: y - (b - m * c), b: b - m * c, c: 0 })],
  ],
  Polynomial: ({ m, k, c, b }) => [
    ...ends({ m, k, c, b }),
    [
      "Bend",
      c + 0.5,
      m * 0.5 ** k + b,
      (x, y) => ({ k: clamp(Math.log(inside((y - b) / (m || 1))) / Math.log(inside(x - c)), 0.05, 20) }),
    ],
  ],
  Logistic: ({ m, k, c, b }) => [
    ["Middle", c + 0.5, m / 2 + b, (x) => ({ c: x - 0.5 })],
    [
      "Steepness",
      c + 0.5 + 0.2 / k,
      m * 0.881 + b,
      (x, y) => ({ k: 0.2 / (x - c - 0.5 < 0 ? Math.min(x - c - 0.5, -0.01) : Math.max(x - c - 0.5, 0.01)), m: (y - b) / 0.881 }),
    ],
  ],
  Normal: ({ m, k, c, b }) => [
    ["Peak", c + 0.5, m + b, (x, y) => ({ c: x - 0.5, m: y - b })],
    [
      "Width",
      c + 0.5 + Math.sqrt(Math.LN2 / 30 / Math.abs(k || 1)),
      m / 2 + b,
      (x) => ({ k: Math.LN2 / 30 / Math.max(Math.abs(x - c - 0.5), 0.02) ** 2 }),
    ],
  ],
};

/** The curve itself if it has handles, and otherwise a polynomial through its ends and its middle. */
function shapeOf(value, samples) {
  if (Object.hasOwn(HANDLES, value?.type)) return { ...DEFAULTS, ...value };
  const [start, middle, end] = [samples[0], samples[samples.length >> 1], samples.at(-1)];
  if (Math.abs(end - start) < Math.abs(middle - start))
    return { ...DEFAULTS, type: "Normal", m: middle - start, b: start };
  const k = end === start ? 1 : -Math.log2(inside((middle - start) / (end - start)));
  return { ...DEFAULTS, type: "Polynomial", m: end - start, k, b: start };
}

function brief({ type, ...numbers }) {
  const rounded = Object.entries(numbers).map(([key, number]) => [key, Number(number.toFixed(2))]);
  return { type, ...Object.fromEntries(rounded.filter(([key, number]) => number !== DEFAULTS[key])) };
}

const place = (x, y) => [
  MARGIN + clamp(x, 0, 1) * (WIDTH - 2 * MARGIN),
  HEIGHT - MARGIN - clamp(y, 0, 1) * (HEIGHT - 2 * MARGIN),
];

/** `sample(curve)` gives a promise of its heights. `apply(curve)` is called when a handle is let go. */
export function createCurve(label, sample, apply) {
  const [line, knobs] = [svg("polyline"), svg("g")];
  const grid = [0, 0.25, 0.5, 0.75, 1].map((at) => `M${place(at, 0)}L${place(at, 1)}M${place(0, at)}L${place(1, at)}`);
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": `${label}, to drag` },
    svg("path", { d: grid.join("") }),
    line,
    knobs,
  );
  const family = choice(`${label}, shape`, Object.keys(HANDLES));
  family.addEventListener("change", () => apply({ type: family.value }));
  const root = el("div", { class: "e-curve" }, picture, el("label", {}, "Drag it as ", family));
  let shape, last;
  let [held, sampling] = [null, false];

  const handles = () => HANDLES[shape.type](shape);

  function drawLine(samples) {
    line.setAttribute("points", samples.map((y, i) => place(i / (samples.length - 1), y)).join(" "));
  }

  function drawHandles() {
    const all = handles();
    if (knobs.children.length !== all.length) knobs.replaceChildren(...all.map((_, index) => knob(index)));
    all.forEach(([name, x, y], index) => {
      const [cx, cy] = place(x, y);
      for (const [key, value] of Object.entries({ cx, cy, "aria-label": name }))
        knobs.children[index].setAttribute(key, value);
    });
  }

  async function reshape(numbers) {
    shape = { ...shape, ...numbers };
    drawHandles();
    if (sampling) return;
    sampling = true;
    for (let drawn; drawn !== shape; ) {
      drawn = shape;
      const samples = await sample(brief(drawn)).catch(() => null);
      if (samples) drawLine(samples);
    }
    sampling = false;
  }

  async function release() {
    const moved = held && held.from !== shape;
    if (moved) await apply(brief(shape));
    held = null;
    if (!moved) show(...last);
  }

  function knob(index) {
    const hold = () => (held ??= { from: shape, move: handles()[index][3] });
    return svg("circle", {
      r: 6,
      tabindex: 0,
      role: "button",
      onpointerdown(event) {
        event.target.setPointerCapture(event.pointerId);
        hold();
      },
      onpointermove(event) {
        if (!held || !event.target.hasPointerCapture(event.pointerId)) return;
        const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
        const [across, up] = [(x - MARGIN) / (WIDTH - 2 * MARGIN), (HEIGHT - MARGIN - y) / (HEIGHT - 2 * MARGIN)];
        reshape(held.move(clamp(across, 0, 1), clamp(up, 0, 1)));
      },
      onlostpointercapture: release,
      onkeydown(event) {
        const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
        if (!way) return;
        event.preventDefault();
        hold();
        const [, x, y, move] = handles()[index];
        reshape(move(clamp(x + way[0] * KEY_STEP, 0, 1), clamp(y + way[1] * KEY_STEP, 0, 1)));
      },
      onkeyup: (event) => event.key.startsWith("Arrow") && release(),
    });
  }

  function show(value, samples) {
    last = [value, samples];
    if (held) return;
    shape = shapeOf(value, samples);
    if (document.activeElement !== family) family.value = shape.type;
    drawLine(samples);
    drawHandles();
  }

  return { root, show };
}
