// A control for a value that also changes by itself. What the user is typing is never overwritten.

import { el, setText } from "../dom.js";

/** `apply(text)` may reject, and its message then appears in `problem`. A checkbox deals in booleans. */
export function createEditor(control, apply) {
  const problem = el("p", { class: "p-problem", role: "alert" });
  const key = control.type === "checkbox" ? "checked" : "value";
  let current;
  let draft = false;

  function complain(message) {
    setText(problem, message);
    control.setAttribute("aria-invalid", Boolean(message));
  }

  async function commit() {
    const sent = control[key];
    try {
      await apply(sent);
      complain("");
      if (control[key] !== sent) return;
      draft = false;
      control[key] = current;
    } catch (error) {
      const problems = error.data?.problems?.map(({ message, hint }) => [message, hint].filter(Boolean).join("\n"));
      complain(problems?.join("\n") || error.message);
      if (control.type !== "text") discard();
    }
  }

  function discard() {
    draft = false;
    control[key] = current;
  }

  control.addEventListener("input", () => (draft = true));
  control.addEventListener("change", () => draft && commit());
  control.addEventListener("blur", () => problem.textContent || (draft = false));
  control.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    discard();
    complain("");
  });

  function show(value, enabled) {
    const first = current === undefined;
    current = value;
    control.disabled = !enabled;
    const held = draft || (document.activeElement === control && control.type === "text");
    if ((first || !held) && control[key] !== value) control[key] = value;
  }

  return { control, problem, show };
}

export const textBox = (label) => el("input", { type: "text", "aria-label": label, spellcheck: "false", autocomplete: "off" });

export function choice(label, names) {
  return el("select", { "aria-label": label }, names.map((name) => el("option", { value: name }, name)));
}
