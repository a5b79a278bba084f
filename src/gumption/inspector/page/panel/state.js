// The State tab: the agent's fields, which can be edited, and its memories, plan and trace.

import { el } from "../dom.js";
import { choice, createEditor, textBox } from "./editor.js";
import { bar, facts, heading, note, onClick, patch, shown } from "./parts.js";

export function createState({ call, refresh, select }) {
  const [remark, fields, rest] = [
    note("Fields can be changed only at the present tick."),
    el("div"),
    el("div", { class: "p-mind" }),
  ];
  const root = el(
    "div",
    { class: "p-state" },
    el("div", { class: "p-scroll" }, heading("Fields"), remark, fields),
    rest,
  );
  let [rows, built] = [[], null];

  onClick(rest, "entity", (id) => select(Number(id)));

  function show({ agent, status, past }) {
    const key = JSON.stringify([agent.id, agent.fields.map(({ name, type, names }) => [name, type, names])]);
    if (key !== built) {
      built = key;
      const set = (field) => async (value) => {
        await call("inspect.set", { entity: agent.id, field, value });
        await refresh();
      };
      rows = agent.fields.map((field) => createRow(field, set(field.name)));
      fields.replaceChildren(...rows.map((row) => row.element));
    }
    const editable = !past && agent.alive && status.can.tune;
    rows.forEach((row, i) => row.show(agent.fields[i], editable));
    remark.hidden = !past || !status.can.tune;
    patch(
      rest,
      section("Memories", agent.memories, memory),
      section("Plan", agent.plan, step),
      section("Trace", agent.trace?.toReversed(), traced),
    );
  }

  return { root, show };
}

function createRow({ name, type, names }, set) {
  const flag = type === "bool";
  const control = flag
    ? el("input", { type: "checkbox", "aria-label": name })
    : names
      ? choice(name, names)
      : textBox(name);
  const literal = flag || Boolean(names) || type === "text";
  const editor = createEditor(control, (text) => set(literal ? text : parsed(text)));
  const label = el("span", { class: "clipped", title: name }, name, el("small", {}, type));
  const write = type === "map" ? JSON.stringify : written;
  const show = ({ value }, editable) => editor.show(literal ? (value ?? "") : write(value), editable);
  return { element: el("div", { class: "p-field" }, label, control, editor.problem), show };
}

function written(value) {
  if (Array.isArray(value)) return `[${value.map(written).join(", ")}]`;
  if (typeof value === "string") return value;
  return typeof value === "number" && !Number.isInteger(value)
    ? String(Number(value.toPrecision(6)))
    : shown(value);
}

/** What is not a value goes as it was typed, for the engine to say what is wrong with it. */
function parsed(text) {
  try {
    if (text.trim().startsWith("{")) return JSON.parse(text);
    return JSON.parse(text.replace(/\bnone\b/gi, "null").replace(/(?<!\d)\.(?=\d)/g, "0."));
  } catch {
    return text;
  }
}

const section = (title, items, build) =>
  items?.length > 0 && el("section", {}, heading(title), items.map(build));

const words = (label, verdict, ...more) =>
  el("div", { class: "p-words" }, label, " ", el("span", { class: "p-verdict" }, verdict), more);

function memory({ entity, kind, pos, age, awareness, visible, attitude, sense }) {
  const who = el("button", { class: "p-goto", "data-entity": entity }, `${kind} ${entity}`);
  const how = `${attitude}, ${visible ? "in sight" : `known by ${sense}`}`;
  return el("div", { class: "p-entry" }, words(who, how, facts({ pos, age, awareness })), bar(awareness));
}

function step(label, i) {
  const name = el("span", { class: "p-label" }, label);
  return el("div", { class: "p-entry" }, el("small", {}, i + 1), name);
}

function traced({ tick, type, name }) {
  return el("div", { class: "p-entry" }, el("small", {}, tick), words(name, type));
}
