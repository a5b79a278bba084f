// Finds boxes and transitions by their words. Enter goes to the next, and Shift and Enter to the one before.

import { el, setText } from "../../dom.js";

export function createSearch(canvas) {
  const input = el("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the diagram",
    spellcheck: "false",
  });
  const count = el("output");
  let [found, index] = [[], -1];

  function update() {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const { boxes = [], wires = [] } = (words.length && canvas.drawn()?.model) || {};
    found = [...boxes, ...wires].filter(({ source }) => {
      const text = source.lines.join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    index = Math.min(index, found.length - 1);
    canvas.markFound(found);
    setText(count, words.length ? `${index + 1}/${found.length}` : "");
  }

  function step(by) {
    update();
    if (!found.length) return;
    index = (index + by + found.length) % found.length;
    setText(count, `${index + 1}/${found.length}`);
    canvas.goTo(found[index]);
  }

  input.addEventListener("input", () => {
    index = -1;
    step(1);
  });
  input.addEventListener("keydown", (event) => event.key === "Enter" && step(event.shiftKey ? -1 : 1));
  return { root: el("span", { class: "p-search" }, input, count), update };
}
