// The world's own fields, which can be set at the present tick.

import { el, setText } from "../dom.js";
import { choice, createEditor, textBox } from "../panel/editor.js";

export function createGlobals({ call, refresh }) {
  const [list, remark] = [el("div"), el("p", { class: "p-note" })];
  const root = el("div", { id: "globals", class: "e-globals", popover: true }, remark, list);
  const button = el("button", { class: "tool quiet", popovertarget: "globals" }, "Globals");
  let [rows, built, asking] = [[], null, false];

  function createRow({ name, type, names, value }) {
    const isFlag = typeof value === "boolean";
    const isText = typeof value === "string";
    const box = isFlag ? el("input", { type: "checkbox", "aria-label": name }) : textBox(name);
    const editor = createEditor(names?.length ? choice(name, names) : box, async (typed) => {
      await call("inspect.set_global", { field: name, value: isFlag || isText ? typed : parsed(typed) });
      refresh();
    });
    const label = el("span", {}, name, el("small", {}, type));
    return {
      element: el("div", { class: "p-field" }, label, editor.control, editor.problem),
      show: (now, enabled) => editor.show(isFlag || isText ? now : JSON.stringify(now), enabled),
    };
  }

  async function show(status, tick) {
    if (asking || !root.matches(":popover-open")) return;
    asking = true;
    // The tick may have left the history, and the next round asks again.
    const answer = await call("inspect.globals", { tick }).catch(() => null);
    asking = false;
    if (!answer) return;
    const { fields } = answer;
    const key = JSON.stringify(fields.map(({ name, type, names }) => [name, type, names]));
    if (key !== built) {
      [built, rows] = [key, fields.map(createRow)];
      list.replaceChildren(...rows.map((row) => row.element));
    }
    const past = tick < status.tick;
    rows.forEach((row, i) => row.show(fields[i].value, status.can.tune && !past));
    const when = past ? `At tick ${tick}, in the past.` : "Their values now. Setting one edits no file.";
    setText(remark, fields.length ? when : "This world has no globals.");
  }

  return { root, button, show };
}

/** What cannot be read goes as it was typed, for the engine to say what is wrong with it. */
function parsed(text) {
  if (text.trim() && Number.isFinite(Number(text))) return Number(text);
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
