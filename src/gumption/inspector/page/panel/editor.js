// A control for a value that also changes by itself. What the user is typing is never overwritten.

import { el, setText } from "../dom.js";
import { problemText } from "../edit/edits.js";

/** `apply(text)` may reject, and its message then appears in `problem`. A checkbox deals in booleans. */
export function createEditor(control, apply) {
  const problem = el("p", { class: "p-problem", role: "alert" });
  const key = control.type === "checkbox" ? "checked" : "value";
  let current, pending;
  let draft = false;
  let reading = false; // It has just been entered, and a change would lose the caret or the selection.

  function complain(message) {
    setText(problem, message);
    control.setAttribute("aria-invalid", Boolean(message));
  }

  async function commit() {
    const sent = (pending = control[key]);
    try {
      await apply(sent);
      complain("");
      if (control[key] === sent) draft = reading = false;
    } catch (error) {
      complain(problemText(error));
      if (control.type !== "text") discard();
    }
  }

  function discard() {
    draft = reading = false;
    control[key] = current;
  }

  control.addEventListener("input", () => (draft = true));
  control.addEventListener("change", () => draft && commit());
  control.addEventListener("focus", () => (reading = control.type === "text"));
  control.addEventListener("blur", () => {
    reading = false;
    if (!problem.textContent && control[key] !== pending) discard();
  });
  control.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    discard();
    complain("");
  });

  function show(value, enabled) {
    current = value;
    control.disabled = !enabled;
    if (!enabled) {
      draft = reading = false;
      complain("");
    }
    if (!draft && !reading && control[key] !== value) control[key] = value;
  }

  return { control, problem, show };
}

export const textBox = (label) =>
  el("input", { type: "text", "aria-label": label, spellcheck: "false", autocomplete: "off" });

export function choice(label, names) {
  return el(
    "select",
    { "aria-label": label },
    names.map((name) => el("option", { value: name }, name)),
  );
}
