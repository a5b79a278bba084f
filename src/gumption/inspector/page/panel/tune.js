// The Tune tab: the numbers and curves of the kind's definition, and the edits made so far, to copy.

import { el, renderer, setText } from "../dom.js";
import { choice, createEditor, textBox } from "./editor.js";
import { heading, note, patch, place, plot, walk } from "./parts.js";

const written = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export function createTune({ call, refresh }) {
  const [list, edits, remark] = [el("div"), el("div", { class: "p-edits" }), note("")];
  const filter = el("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the values", oninput: narrow });
  const root = el("div", { class: "p-tune" }, el("div", { class: "p-scroll" }, remark, filter, list), edits);
  const showEdits = renderer(edits, editList);
  let [rows, built] = [[], null];

  function narrow() {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.element.hidden = !words.every((word) => row.text.toLowerCase().includes(word));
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
      list.replaceChildren(...rows.map((row) => row.element));
      narrow();
    }
    const plotted = [...walk(agent.why)].filter((part) => part.points?.length);
    rows.forEach((row, i) => row.show(tunables[i], status, plotted));
    filter.hidden = rows.length < 8;
    setText(remark, advice(agent.kind, rows.length, status.can.tune, past));
    showEdits(status.edits);
  }

  return { root, show };
}

function advice(kind, count, allowed, past) {
  if (!allowed) return "This world cannot be tuned.";
  if (!count) return "This kind has no numbers or curves to tune.";
  return `A change applies to every ${kind} from the ${past ? "present on, not the tick in view" : "next tick on"}. Your files are not written.`;
}

function createRow({ type, label, value }, curves, tune) {
  const names = type === "curve" && Object.keys(curves);
  const named = names && names.includes(value);
  const control = named ? choice(label, names) : textBox(label);
  const asTyped = (text) => (type === "number" && text.trim() && Number.isFinite(Number(text)) ? Number(text) : text);
  const editor = createEditor(control, (text) => tune(asTyped(text)));
  const [where, picture] = [el("small"), el("span")];
  const element = el(
    "div",
    { class: `p-tunable is-${type}` },
    el("div", { class: "p-words" }, el("span", { class: "p-label" }, label), where),
    picture,
    control,
    editor.problem,
  );

  function show(tunable, status, plotted) {
    editor.show(written(tunable.value), status.can.tune);
    setText(where, place(tunable));
    element.classList.toggle("edited", status.edits.some(({ file, line }) => file === tunable.file && line === tunable.line));
    patch(picture, names && Object.hasOwn(curves, tunable.value) && plot(curves[tunable.value]));
  }

  return { element, show, text: `${label} ${type}` };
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
    el("figcaption", { title: edit.file }, place(edit), el("button", { class: "tool", onclick: copy }, "Copy")),
    el("del", {}, edit.before),
    after,
  );
}
