// A form for something new. Nothing reaches the world until it is submitted, and a refusal keeps what was typed.

import { el, setText } from "../../dom.js";
import { problemText } from "../../edit/edits.js";
import { textBox } from "../editor.js";
import { createForm } from "./form.js";
import { isNode } from "./schemas.js";

/** `submit(value, name, type)` may reject. A node's type is chosen from `types`, and a `named` thing asks for a name. */
export function createDraft({ title, verb, schema, start = {}, types, named, submit, cancel }, host) {
  const { schemas } = host;
  const [body, about] = [el("div"), el("p", { class: "p-note" })];
  const problem = el("p", { class: "p-problem", role: "alert" });
  const name = named && Object.assign(textBox("Name"), { required: true });
  const option = (type) => el("option", { title: schemas.nodes[type].about }, type);
  const picker =
    isNode(schema) &&
    el(
      "select",
      { "aria-label": "Type", required: true, onchange: build },
      el("option", { value: "" }, "Choose…"),
      (types ?? Object.keys(schemas.nodes)).toSorted().map(option),
    );
  let value, form;

  function set(path, given) {
    const owner = path.slice(0, -1).reduce((part, key) => (part[key] ??= {}), value);
    if (given === undefined) delete owner[path.at(-1)];
    else owner[path.at(-1)] = given;
    form.show(value, true);
  }

  function build() {
    const node = picker && schemas.nodes[picker.value];
    setText(about, node?.about ?? "");
    if (picker && !node) return body.replaceChildren();
    value = node ? schemas.starter(picker.value) : structuredClone(start);
    form = createForm(node?.schema ?? schemas.resolved(schema), value, { ...host, set });
    form.show(value, true);
    body.replaceChildren(form.root);
  }

  async function onsubmit(event) {
    event.preventDefault();
    try {
      await submit(picker ? { [picker.value]: null, ...value } : value, name ? name.value.trim() : null, picker?.value);
    } catch (error) {
      setText(problem, problemText(error));
    }
  }

  build();
  const row = (label, control) => el("div", { class: "p-row" }, el("span", { class: "required" }, label), control);
  return el(
    "form",
    { onsubmit },
    el(
      "div",
      { class: "p-sheet-head" },
      el("h4", {}, title),
      el("button", { class: "tool primary" }, verb),
      el("button", { class: "tool", type: "button", onclick: cancel }, "Cancel"),
      problem,
    ),
    name && row("name", name),
    picker && row("type", picker),
    about,
    body,
  );
}
