// The timeline's lanes: a row of spans and event marks for the selected agent and each pinned one.

import { byId, el, renderer } from "./dom.js";
import { series } from "./theme.js";
import { keep } from "./view.js";

const MOST_PINNED = 7;
const LABEL_PIXELS = 44;
const MARK_PIXELS = 7;
const BAD = ["action_failed", "action_cancelled", "write_refused", "despawned"];

export function createLanes({ select, wake }) {
  // A label keeps its colour for as long as the page is open.
  const colors = new Map();
  let pinned = keep("pinned", () => pinned) ?? [];

  function pin(id) {
    if (id === null) return;
    pinned = pinned.includes(id) ? pinned.filter((each) => each !== id) : [...pinned, id].slice(-MOST_PINNED);
    wake();
  }

  const showNames = renderer(byId("lane-names"), ({ names, selected, pinned }) =>
    names.map(([id, name]) =>
      el(
        "div",
        { class: id === selected && "selected" },
        el("button", { class: "clipped", title: name, onclick: () => select(id) }, name),
        el(
          "button",
          {
            "aria-label": `Pin ${name}`,
            "aria-pressed": String(pinned.includes(id)),
            title: "Keep this lane when another agent is selected (P)",
            onclick: () => pin(id),
          },
          pinned.includes(id) ? "×" : "Pin",
        ),
      ),
    ),
  );

  function drawSpans(spans, pixel, width) {
    let drawnTo = -1;
    return spans.map(({ from, to, label }) => {
      const [left, right] = [Math.max(pixel(from), 0), Math.min(pixel(to), width)];
      // Of the spans that share a pixel or two, only the first is drawn.
      if (right < left || right < drawnTo) return null;
      drawnTo = Math.max(right, left + 2);
      if (!colors.has(label)) colors.set(label, series(colors.size));
      const style = { left: `${left}px`, width: `${right - left}px`, "--color": `var(${colors.get(label)})` };
      const title = `${label}, from tick ${from}`;
      return el("div", { class: "clipped", style, title }, right - left > LABEL_PIXELS && label);
    });
  }

  function drawMarks(marks, pixel, width) {
    const groups = [];
    for (const mark of marks) {
      const left = pixel(mark.tick);
      if (left < 0 || left > width) continue;
      if (!(left - groups.at(-1)?.left < MARK_PIXELS)) groups.push({ left, marks: [] });
      groups.at(-1).marks.push(mark);
    }
    return groups.map(({ left, marks }) => {
      const lines = marks.map(({ tick, type, name }) => `Tick ${tick}: ${type.replace("_", " ")} ${name}`);
      const title = (lines.length > 9 ? [...lines.slice(0, 8), `and ${lines.length - 8} more`] : lines).join("\n");
      const look = marks.some(({ type }) => BAD.includes(type)) ? "mark bad" : "mark";
      return el("i", { class: look, style: { left: `${left}px` }, title, "data-tick": marks[0].tick });
    });
  }

  const showLanes = renderer(byId("spans"), ({ lanes, from, to, width, hint }) => {
    const pixel = (tick) => (width * (tick - from)) / (to - from || 1);
    const note = (text) => el("p", { class: "clipped" }, text);
    if (!lanes.length) return el("section", {}, note(hint));
    return lanes.map(({ spans, marks, complete }) =>
      el(
        "section",
        {},
        spans.length || marks.length || !complete
          ? [drawSpans(spans, pixel, width), drawMarks(marks, pixel, width)]
          : note(hint ?? "It has no states or choices to show."),
      ),
    );
  });

  return {
    pin,

    /** The agents that have a lane. */
    wanted: (selected) => (selected === null || pinned.includes(selected) ? pinned : [...pinned, selected]),

    show({ lanes, selected, ...rest }) {
      showNames({ names: lanes.map(({ id, kind }) => [id, `${kind} ${id}`]), selected, pinned });
      showLanes({ lanes, ...rest });
    },
  };
}
