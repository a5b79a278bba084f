// The Tune tab: the numbers, curves and expressions of the kind's definition.

import { el, setText } from "../dom.js";
import { createCurve } from "../edit/curve.js";
import { definitionOf, problemText } from "../edit/edits.js";
import { createExpression } from "../edit/expression.js";
import { choice, createEditor, textBox } from "./editor.js";
import { curvesOf, note, patch, place, plot } from "./parts.js";

const CUSTOM = "Other…";
const LONG = 18; // An expression with more characters gets a line to itself.
const PLUMBING = new Set(["chart", "sequence", "select", "utility"]);

export function createTune({ call, refresh }) {
  const [list, remark] = [el("div"), note("")];
  const filter = el("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter the values",
    oninput: narrow,
  });
  const root = el("div", { class: "p-tune" }, el("div", { class: "p-scroll" }, remark, filter, list));
  let [rows, groups, built, names] = [[], [], null, []];
  const sample = async (curve) => (await call("inspect.curve", { curve })).samples;

  function narrow() {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const { title, members, element } of groups) {
      const matches = (row) => words.every((word) => `${title} ${row.text}`.toLowerCase().includes(word));
      for (const row of members) row.element.hidden = !matches(row);
      element.hidden = members.every((row) => row.element.hidden);
    }
  }

  function show({ agent, brain, status, past }) {
    const tunables = brain?.tunables ?? [];
    const keys = tunables.map(({ id, type, label }) => JSON.stringify([agent.kind, id, type === "curve", label]));
    const key = keys.join();
    if (key !== built) {
      built = key;
      const tune = (id) => async (value) => {
        await call("inspect.tune", { kind: agent.kind, id, value });
        await refresh();
      };
      // A row outlives changes to the others, so that a curve stays open while it gains numbers.
      const earlier = new Map(rows.map((row) => [row.key, row]));
      rows = tunables.map((tunable, i) => {
        const services = { tune: tune(tunable.id), sample, names: () => names, builtIn: brain.curves };
        return earlier.get(keys[i]) ?? { ...createRow(tunable, services), key: keys[i] };
      });
      const focused = document.activeElement;
      groups = grouped(tunables, rows);
      list.replaceChildren(...groups.map((group) => group.element));
      narrow();
      if (list.contains(focused)) focused.focus({ preventScroll: true });
    }
    const plotted = curvesOf(agent);
    rows.forEach((row, i) => row.show(tunables[i], status, plotted));
    filter.hidden = rows.length < 8;
    setText(remark, agent.alive ? advice(agent.kind, rows.length, status.can.tune, past) : "");
    if (agent.alive && status.can.tune)
      definitionOf({ call }, agent.kind, status.revision).then(
        (definition) => (names = definition.names),
        () => (names = []),
      );
  }

  return { root, show };
}

const stepsOf = (node) =>
  node
    .split("/")
    .slice(1)
    .map((step) => step.replace(/#\d+$|\.run$/, ""));

/** Without what the group's heading says. */
function brief(label, node) {
  const [words, steps] = [label.split(" · "), stepsOf(node)];
  while (words.length > 1 && steps.includes(words[0])) words.shift();
  return words.join(" · ");
}

/** By the node that they belong to. The kind's own values, such as its body's, come after its brain's. */
function grouped(tunables, rows) {
  const byNode = new Map(tunables.map(({ node }) => [node, []]));
  tunables.forEach(({ node }, i) => byNode.get(node).push(rows[i]));
  const groups = [...byNode].map(([node, members]) => {
    const steps = stepsOf(node);
    const title = steps.filter((step, i) => i === steps.length - 1 || !PLUMBING.has(step)).join(" › ");
    const element = el(
      "section",
      {},
      el("h4", {}, title || node),
      members.map((row) => row.element),
    );
    return { title, members, element };
  });
  return groups.sort((a, b) => !a.title - !b.title);
}

function advice(kind, count, allowed, past) {
  if (!allowed) return "This world cannot be tuned.";
  if (!count) return "This kind has no numbers or curves to tune.";
  if (past) return "A change applies from the latest tick on, and is tried on a replay from this moment.";
  return `A change applies to every ${kind}. No file changes until you save.`;
}

function createRow({ node, type, label, value: first }, { tune, sample, names, builtIn }) {
  const enter = (text) => tune(read(type, text));
  const typed =
    type === "text"
      ? createExpression(label, enter, names)
      : createEditor(textBox(type === "curve" ? `${label}, written out` : label), enter);
  const where = el("small");
  const element = el("div", { class: `p-tunable is-${type}` });
  element.classList.toggle("is-long", type === "text" && first.length > LONG);
  const name = el("div", { class: "p-words" }, el("span", { class: "p-label" }, brief(label, node)), where);
  const curve = type === "curve" && createCurveRow(label, typed, { tune, sample, builtIn });
  element.append(name, ...(curve ? curve.parts : [el("span"), ...(typed.root ? [typed.root] : [typed.control, typed.problem])]));

  function show(tunable, status, plotted) {
    const { value, file, line } = tunable;
    typed.show(written(value), status.can.tune);
    setText(where, line ? `line ${line}` : "");
    where.title = place(tunable);
    element.classList.toggle(
      "edited",
      status.edits.some((edit) => line && edit.file === file && edit.line === line),
    );
    if (!curve) return;
    const live = plotted.find(
      (part) => part.node === tunable.node && label.includes(`${part.label.split(" by ")[0]} · `),
    );
    curve.show(value, status.can.tune, live);
  }

  return { element, show, text: `${label} ${type}` };
}

/** A small picture that opens one to drag, a menu of the built-in curves, and a box for any other. */
function createCurveRow(label, typed, { tune, sample, builtIn }) {
  let [composing, last, drawn] = [false, [], {}];
  const named = createEditor(choice(label, [...Object.keys(builtIn), CUSTOM]), async (name) => {
    composing = name === CUSTOM;
    if (!composing) return tune(name);
    show(...last);
    typed.control.select();
  });
  const large = createCurve(label, sample, (curve) =>
    tune(curve).then(
      () => setText(named.problem, ""),
      (error) => setText(named.problem, problemText(error)),
    ),
  );
  const picture = el("button", {
    class: "e-open-curve",
    title: "Drag the curve",
    "aria-label": `Drag ${label}`,
    onclick() {
      large.root.hidden = !large.root.hidden;
      show(...last);
    },
  });
  large.root.hidden = true;
  typed.control.placeholder = "{type: Logistic, k: 1}";

  function show(value, enabled, live) {
    last = [value, enabled, live];
    const isBuiltIn = typeof value === "string" && Object.hasOwn(builtIn, value);
    typed.control.hidden = isBuiltIn && !composing;
    named.show(typed.control.hidden ? value : CUSTOM, enabled);
    if (!isBuiltIn && drawn.text !== written(value)) {
      const asked = (drawn = { text: written(value) });
      sample(value).then(
        (samples) => {
          asked.samples = samples;
          show(...last);
        },
        () => (drawn = {}),
      );
    }
    // Only a tick can tell the shape of one of the game's functions.
    const samples = isBuiltIn ? builtIn[value] : drawn.samples === null ? live?.points : drawn.samples;
    picture.disabled = !enabled;
    picture.setAttribute("aria-expanded", !large.root.hidden);
    if (!samples && drawn.samples === undefined) return;
    const x = live?.facts.normalised;
    patch(picture, samples && plot(samples, x, heightAt(samples, x)));
    if (samples) large.show(value, samples);
  }

  return { parts: [picture, named.control, large.root, typed.control, named.problem, typed.problem], show };
}

/** From the samples and not the last score, so that the mark sits on a curve that has only just been chosen. */
function heightAt(samples, x) {
  const place = x * (samples.length - 1);
  const [below, above] = [samples[Math.floor(place)], samples[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

function written(value) {
  if (Array.isArray(value)) return `[${value.map(written).join(", ")}]`;
  if (value === null || typeof value !== "object") return String(value);
  return `{${Object.entries(value)
    .map(([key, one]) => `${key}: ${written(one)}`)
    .join(", ")}}`;
}

/** What cannot be read goes as it was typed, for the engine to say what is wrong with it. */
function read(type, text) {
  const scalar = (word) => (word.trim() && Number.isFinite(Number(word)) ? Number(word) : word.trim());
  if (type !== "curve") return scalar(text);
  const quoted = (word) => (word.includes('"') || !word.trim() ? word : JSON.stringify(scalar(word)));
  try {
    return JSON.parse(text.replace(/[^{}[\],:]+/g, quoted));
  } catch {
    return text;
  }
}
