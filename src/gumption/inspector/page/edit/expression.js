// A box for an expression, which completes names and shows a mistake beneath itself.

import { el } from "../dom.js";
import { createEditor, textBox } from "../panel/editor.js";

const MOST = 7;
const WORD = /[\p{L}_][\p{L}\p{N}_]*$/u;
let made = 0;

/** `names()` gives the `names` of the kind's definition. `apply(text)` may reject. */
export function createExpression(label, apply, names) {
  const [control, id] = [textBox(label), `completions-${++made}`];
  const list = el("ul", { class: "e-completions", role: "listbox", id, hidden: true });
  let [matches, current, word] = [[], 0, ""];
  control.setAttribute("aria-autocomplete", "list");
  control.setAttribute("aria-controls", id);

  function suggest() {
    word = WORD.exec(control.value.slice(0, control.selectionStart))?.[0] ?? "";
    const before = control.value.slice(0, control.selectionStart - word.length);
    // After a number comes a unit, and after a dot a field.
    const isGlobal = /\bglobals\.$/.test(before);
    const fits = ({ type }) => (isGlobal ? type === "global" : before.endsWith(".") ? type === "field" : type !== "global");
    const known = (word || isGlobal) && !/\d\s?$/.test(before) ? (names() ?? []).filter(fits) : [];
    const isWhole = known.some(({ name }) => name === word);
    const begins = ({ name }) => name.toLowerCase().startsWith(word.toLowerCase());
    offer(isWhole ? [] : known.filter(begins).slice(0, MOST), 0);
  }

  function offer(next, index) {
    [matches, current] = [next, index];
    const option = (match, i) =>
      el(
        "li",
        {
          role: "option",
          id: `${id}-${i}`,
          "aria-selected": String(i === current),
          title: match.about,
          onmousedown(event) {
            event.preventDefault(); // The box keeps the focus, and so does not commit.
            accept(match);
          },
        },
        el("b", {}, match.name),
        el("small", {}, match.about || match.type),
      );
    list.replaceChildren(...matches.map(option));
    list.hidden = !matches.length;
    control.setAttribute("aria-activedescendant", matches.length ? `${id}-${current}` : "");
  }

  function accept({ name, type }) {
    const end = control.selectionStart;
    const opener = type === "function" && control.value[end] !== "(" ? "(" : "";
    control.setRangeText(name + opener, end - word.length, end, "end");
    offer([], 0);
  }

  // Before the editor's own listener, so that Escape closes the list and keeps the text.
  control.addEventListener("keydown", (event) => {
    if (!matches.length) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) offer(matches, (current + step + matches.length) % matches.length);
    else if (event.key === "Enter" || event.key === "Tab") accept(matches[current]);
    else if (event.key === "Escape") offer([], 0);
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
  control.addEventListener("input", suggest);
  control.addEventListener("blur", () => offer([], 0));

  const { problem, show } = createEditor(control, apply);
  return { root: el("div", { class: "e-expression" }, control, list, problem), control, problem, show };
}
