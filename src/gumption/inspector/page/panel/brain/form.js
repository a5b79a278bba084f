// A form for a node, state, transition, action or consideration, made from its declaration.

import { el, setText } from "../../dom.js";
import { createCurve } from "../../edit/curve.js";
import { problemText } from "../../edit/edits.js";
import { createExpression } from "../../edit/expression.js";
import { choice, createEditor, textBox } from "../editor.js";
import { isExpression, isMapping, isNode, namesIn, textOf, parsed } from "./schemas.js";

const NOUNS = { transitions: "transition", any: "transition", states: "state", regions: "region" };
const WITH_UNIT = /^[\d.]+( ?(?:ms|s|min|ticks?))$/;
let lists = 0;

export const nounOf = (key, schema) => (isNode(schema) ? "node" : (NOUNS[key] ?? String(key).replace(/s$/, "")));

/**
 * Gives {root, show(value, enabled)}. `host` has `schemas`, `names()`, `stateNames()`, `sample(curve)` and `set(path, value)`, where
 * undefined removes. Unless the value is a draft, it also has `open(path, schema)` and `add(path, schema, named)`.
 */
export function createForm(schema, first, host, path = []) {
  const { properties = {}, required = [] } = schema;
  const rank = (key) => (required.includes(key) ? 0 : first?.[key] !== undefined ? 1 : 2);
  const fields = Object.keys(properties)
    .sort((a, b) => rank(a) - rank(b))
    .map((key) => [key, fieldFor(properties[key], first?.[key], host, [...path, key], rank(key) === 0)])
    .filter(([, field]) => field);
  return {
    root: el("div", { class: "p-form" }, fields.map(([, field]) => field.root)),
    show: (value, enabled) => fields.forEach(([key, field]) => field.show(value?.[key], enabled)),
  };
}

function fieldFor(schema, first, host, path, required) {
  const [own, key] = [host.schemas.resolved(schema), path.at(-1)];
  let shape = host.schemas.shapeOf(schema);
  if (shape === "record" && first != null && !isMapping(first)) shape = "text";
  if (["node", "parts", "named"].includes(shape) && !host.open) {
    if (first?.length !== 0) return null;
    shape = "text";
  }
  if (key === "curve") shape = "curve";
  const make = { node: links, parts: links, named: links, record, map, choice: menu, text, curve }[shape];
  const field = make(own, host, path, shape, first);
  const name = el("span", { class: required ? "required" : null }, key);
  return { root: el("div", { class: `p-row is-${shape}`, title: own.description }, name, field.root), show: field.show };
}

const record = (schema, host, path, _, first) => createForm(schema, first, host, path);

/** A bare number keeps the unit that is written. */
function text(schema, host, path) {
  const key = String(path.at(-1));
  let editor, unit;
  function apply(typed) {
    const value = typed.trim() ? parsed(typed.trim(), schema) : undefined;
    return host.set(path, unit && typeof value === "number" ? `${value}${unit}` : value);
  }
  if (isExpression(schema)) editor = createExpression(key, apply, host.names);
  else {
    editor = createEditor(textBox(key), apply);
    const names = ["to", "push", "initial"].includes(key) ? host.stateNames() : namesIn(schema);
    const list = el("datalist", { id: `p-names-${++lists}` }, names.map((value) => el("option", { value })));
    if (names.length) editor.control.setAttribute("list", list.id);
    editor.root = el("div", {}, editor.control, list, editor.problem);
  }
  editor.control.placeholder = textOf(schema.default);
  function show(value, enabled) {
    unit = WITH_UNIT.exec(textOf(value))?.[1];
    editor.show(textOf(value), enabled);
  }
  return { root: editor.root, show };
}

function curve(schema, host, path) {
  const [typed, problem] = [text(schema, host, path), el("p", { class: "p-problem", role: "alert" })];
  const complain = (error) => setText(problem, error ? problemText(error) : "");
  const apply = async (value) => host.set(path, value);
  const picture = createCurve("curve", host.sample, (value) => apply(value).then(() => complain(null), complain));
  let latest;

  function show(value, enabled) {
    typed.show(value, enabled);
    picture.root.inert = !enabled;
    const wanted = (latest = value ?? "Linear");
    host.sample(wanted).then((samples) => {
      if (wanted !== latest) return;
      picture.root.hidden = !samples?.length;
      if (samples?.length) picture.show(wanted, samples);
    }, complain);
  }
  return { root: el("div", {}, typed.root, picture.root, problem), show };
}

function menu(schema, host, path) {
  const values = (schema.enum ?? [true, false]).filter((value) => value !== null);
  const control = choice(path.at(-1), ["", ...values.map(String)]);
  if (schema.default != null) control.options[0].label = `default (${schema.default})`;
  const editor = createEditor(control, (picked) => host.set(path, values.find((value) => `${value}` === picked)));
  return {
    root: el("div", {}, control, editor.problem),
    show: (value, enabled) => editor.show(textOf(value), enabled),
  };
}

/** Named values, such as the fields that `set` writes. Emptying one removes it. */
function map(schema, host, path) {
  const [rows, fields] = [el("div", { class: "p-form" }), new Map()];
  const item = host.schemas.resolved(schema.additionalProperties);
  const adder = createEditor(textBox(`Add to ${path.at(-1)}`), async (typed) => {
    const [, name, value] = /^\s*([^=:]+?)\s*[=:]\s*(.+)$/.exec(typed) ?? [];
    if (!name && typed.trim()) throw new Error("Write a name, = and a value.");
    if (name) await host.set([...path, name], parsed(value.trim(), item));
    adder.control.value = "";
  });
  adder.control.placeholder = "name = value";

  function show(value, enabled) {
    const entries = isMapping(value) ? value : {};
    for (const [name, field] of fields) {
      if (Object.hasOwn(entries, name)) continue;
      field.root.remove();
      fields.delete(name);
    }
    for (const [name, one] of Object.entries(entries)) {
      if (!fields.has(name)) {
        fields.set(name, fieldFor(item, one, host, [...path, name]));
        rows.append(fields.get(name).root);
      }
      fields.get(name).show(one, enabled);
    }
    adder.show("", enabled);
  }
  return { root: el("div", {}, rows, adder.control, adder.problem), show };
}

/** Things with forms of their own, each as a button that opens it. */
function links(schema, host, path, shape) {
  const root = el("div", { class: "p-links" });
  const item = { node: schema, parts: schema.items, named: schema.additionalProperties }[shape];
  const noun = nounOf(path.at(-1), item);
  let shown;

  function show(value, enabled) {
    const present = shape === "node" ? (value == null ? [] : [[null, value]]) : Object.entries(value ?? {});
    const words = present.map(([key, one]) => (shape === "named" ? key : summary(one, item, host.schemas)));
    if (shown === (shown = JSON.stringify([words, enabled]))) return;
    const link = ([key], i) => {
      const below = { node: [], parts: [i], named: [key] }[shape];
      const onclick = () => host.open([...path, ...below], item);
      return el("button", { class: "p-open", type: "button", onclick }, words[i]);
    };
    const onclick = () => host.add(shape === "parts" ? [...path, present.length] : path, item, shape === "named");
    const label = `Add ${noun} to ${path.at(-1)}`;
    const adder = el("button", { class: "tool", type: "button", "aria-label": label, onclick }, `+ ${noun}`);
    root.replaceChildren(...present.map(link), ...(enabled && !(shape === "node" && present.length) ? [adder] : []));
  }
  return { root, show };
}

export function summary(value, schema, schemas) {
  if (!isNode(schema)) {
    if (value?.to ?? value?.push) return `→ ${value.to ?? value.push}`;
    return textOf(value?.name ?? value?.input ?? value?.function ?? value);
  }
  const type = schemas.typeOf(value) ?? "node";
  return value?.name ?? (typeof value?.[type] === "object" ? type : `${type} ${textOf(value?.[type])}`.trim());
}
