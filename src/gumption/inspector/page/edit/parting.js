// After an edit, replays the past with it and says where that run parts from what happened.

import { counted, el } from "../dom.js";
import { shown } from "../panel/parts.js";

export function createParting({ call, command, select, seek }) {
  const root = el("section", { class: "e-card", role: "status", "aria-label": "Replay", hidden: true });
  let latest = 0;

  function say(...content) {
    const dismiss = el("button", { class: "tool quiet", "aria-label": "Dismiss", onclick: hide }, "×");
    root.replaceChildren(el("div", {}, content), dismiss);
    root.hidden = false;
  }

  function hide() {
    latest++;
    root.hidden = true;
  }

  /** With no `tick`, the world chooses where to start. */
  async function compare(tick, canRewind) {
    const mine = ++latest;
    try {
      for (let from = tick; ; ) {
        const answer = await call("inspect.compare", { tick: from });
        if (mine !== latest) return;
        if (answer.done) return answer.first < answer.last ? say(verdict(answer, canRewind)) : hide();
        from = answer.first;
        say(el("p", {}, `Replaying with the edit: tick ${answer.reached} of ${answer.last}…`));
      }
    } catch (error) {
      if (mine === latest) say(el("p", {}, `The replay stopped: ${error.message}`));
    }
  }

  function verdict({ first, last, parting }, canRewind) {
    if (!parting) return el("p", {}, `With this edit, ticks ${first} to ${last} go just as they did.`);
    const { tick, entity, kind, differences, others, call: asked } = parting;
    const who = entity ? `, for ${kind} ${entity}${others ? ` and ${counted(others)} more` : ""}` : "";
    const look = () => {
      seek(tick);
      if (entity) select(entity);
    };
    const retry = () => {
      command("inspect.rewind", { tick: tick - 1 });
      command("inspect.step", {});
      seek(Infinity);
      if (entity) select(entity);
      hide();
    };
    return [
      el("p", {}, el("b", {}, `The runs part at tick ${tick}`), `${who}.`),
      differences.length > 0 &&
        el(
          "table",
          {},
          el("tr", {}, el("td"), el("th", {}, "Was"), el("th", {}, "With the edit")),
          differences.map(row),
        ),
      asked && el("p", { class: "p-note" }, `The replay cannot go further: ${asked}.`),
      el("button", { class: "tool", onclick: look }, "See what happened"),
      canRewind &&
        el("button", { class: "tool", onclick: retry, title: "Forgets the later ticks" }, "Rewind and try it"),
    ];
  }

  return { root, compare };
}

function row({ what, before, after }) {
  // Rounding must not hide the difference.
  const text = shown(before) === shown(after) ? JSON.stringify : (value) => shown(value) || "none";
  return el("tr", {}, el("th", {}, what), el("td", {}, text(before)), el("td", {}, text(after)));
}
