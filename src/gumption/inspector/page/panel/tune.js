// The Tune tab: the numbers and curves of the kind's definition, and the edits made so far, to copy.

import { el, renderer, setText } from "../dom.js";
import { choice, createEditor, textBox } from "./editor.js";
import { curvesOf, heading, note, patch, place, plot } from "./parts.js";

const CUSTOM = "Other…";
const PLUMBING = new Set(["chart", "sequence", "select", "utility"]);

export function createTune({ call, refresh }) {
  const [list, edits, remark] = [el("div"), el("div", { class: "p-edits" }), note("")];
  const filter = el("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter the values",
    oninput: narrow,
  });
  const root = el("div", { class: "p-tune" }, el("div", { class: "p-scroll" }, remark, filter, list), edits);
  const showEdits = renderer(edits, editList);
  let [rows, groups, built] = [[], [], null];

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
    const key = JSON.stringify([agent.kind, tunables.map(({ id, type, label }) => [id, type, label])]);
    if (key !== built) {
      built = key;
      const tune = (id) => async (value) => {
        await call("inspect.tune", { kind: agent.kind, id, value });
        await refresh();
      };
      rows = tunables.map((tunable) => createRow(tunable, brain.curves, tune(tunable.id)));
      groups = grouped(tunables, rows);
      list.replaceChildren(...groups.map((group) => group.element));
      narrow();
    }
    const plotted = curvesOf(agent);
    rows.forEach((row, i) => row.show(tunables[i], status, plotted));
    filter.hidden = rows.length < 8;
    setText(remark, agent.alive ? advice(agent.kind, rows.length, status.can.tune, past) : "");
    showEdits(status.edits);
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
  if (past) return "A change applies from the latest tick on. Rewind here to try it on this moment.";
  return `A change applies to every ${kind}. Your files are never written.`;
}

function createRow({ node, type, label }, curves, tune) {
  const typed = createEditor(textBox(type === "curve" ? `${label}, written out` : label), (text) =>
    tune(read(type, text)),
  );
  const [where, picture] = [el("small"), el("span")];
  const element = el("div", { class: `p-tunable is-${type}` });
  let composing = false;
  const named =
    type === "curve" &&
    createEditor(choice(label, [...Object.keys(curves), CUSTOM]), async (name) => {
      composing = name === CUSTOM;
      if (!composing) return tune(name);
      show(...last);
      typed.control.select();
    });
  const editors = [named, typed].filter(Boolean);
  const name = el("div", { class: "p-words" }, el("span", { class: "p-label" }, brief(label, node)), where);
  element.append(name, picture, ...editors.map((one) => one.control), ...editors.map((one) => one.problem));
  typed.control.placeholder = named ? "{type: Logistic, k: 1}" : "";
  let last;

  function show(tunable, status, plotted) {
    last = [tunable, status, plotted];
    const { value, file, line } = tunable;
    typed.show(written(value), status.can.tune);
    setText(where, line ? `line ${line}` : "");
    where.title = place(tunable);
    element.classList.toggle(
      "edited",
      status.edits.some((edit) => line && edit.file === file && edit.line === line),
    );
    if (!named) return;
    const builtIn = typeof value === "string" && Object.hasOwn(curves, value);
    typed.control.hidden = builtIn && !composing;
    named.show(typed.control.hidden ? value : CUSTOM, status.can.tune);
    const live = plotted.find(
      (part) => part.node === tunable.node && label.includes(`${part.label.split(" by ")[0]} · `),
    );
    const samples = builtIn ? curves[value] : live?.points;
    const x = live?.facts.normalised;
    patch(picture, samples && plot(samples, x, heightAt(samples, x)));
  }

  return { element, show, text: `${label} ${type}` };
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

function editList(edits) {
  return edits.length > 0 && [heading("Edits to copy into your files"), ...edits.toReversed().map(editCard)];
}

function editCard(edit) {
  const after = el("ins", {}, edit.after);
  async function copy({ currentTarget: button }) {
    try {
      await navigator.clipboard.writeText(edit.after);
      button.textContent = "Copied";
    } catch {
      // A page that is not on this machine has no clipboard.
      getSelection().selectAllChildren(after);
      button.textContent = "Selected: copy it";
    }
  }
  return el(
    "figure",
    {},
    el(
      "figcaption",
      { title: edit.file },
      place(edit),
      el("button", { class: "tool", onclick: copy }, "Copy"),
    ),
    el("del", {}, edit.before),
    after,
  );
}
