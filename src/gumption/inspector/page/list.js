// The agent list. Only the rows in view are asked for and drawn, so its length costs nothing.

import { byId, clamp, counted, el, setText } from "./dom.js";
import { kindDot } from "./theme.js";
import { keep } from "./view.js";

const ROW = 26;
const SPARE = 12;

export function createList({ select, pin, wake }) {
  const [box, filter, note] = [byId("agents"), byId("filter"), byId("list-note")];
  const spacer = box.appendChild(el("div"));
  // Rows outlive updates, because a click is lost if its element is replaced between press and release.
  let rows = new Map();
  let shown = { agents: [], offset: 0, selected: null };

  filter.value = keep("filter", () => filter.value) ?? "";
  box.onscroll = wake;
  new ResizeObserver(wake).observe(box);
  filter.oninput = () => {
    box.scrollTop = 0;
    wake();
  };
  filter.onkeydown = ({ key }) => {
    if (key !== "Enter" && key !== "ArrowDown") return;
    box.focus();
    if (shown.agents.length) select(shown.agents[0].id);
  };

  function makeRow(scene, { id, kind }) {
    return el(
      "div",
      { role: "option", id: `agent-${id}`, onclick: ({ shiftKey }) => (shiftKey ? pin(id) : select(id)) },
      kindDot(scene, kind),
      el("span", { class: "clipped" }, kind),
      el("span", { class: "agent-id" }, id),
      el("span", { class: "agent-label clipped" }),
    );
  }

  return {
    /** What to ask of inspect.agents. */
    wanted() {
      const offset = Math.max(Math.floor(box.scrollTop / ROW) - SPARE, 0);
      return { filter: filter.value.trim(), offset, limit: Math.ceil(box.clientHeight / ROW) + 2 * SPARE };
    },

    move(by) {
      const { agents, offset, selected } = shown;
      if (!agents.length) return;
      const from = agents.findIndex((agent) => agent.id === selected);
      const to = clamp(from < 0 ? Math.ceil(box.scrollTop / ROW) - offset : from + by, 0, agents.length - 1);
      const top = (offset + to) * ROW;
      box.scrollTop = clamp(box.scrollTop, top + ROW - box.clientHeight, top);
      select((shown.selected = agents[to].id));
    },

    show({ scene, total, agents, offset, selected, problem }) {
      shown = { agents, offset, selected };
      setText(byId("agent-count"), counted(total));
      setText(note, problem ?? (filter.value ? "No agent matches." : "There are no agents at this tick."));
      note.hidden = total > 0;
      spacer.style.height = `${total * ROW}px`;
      const old = rows;
      rows = new Map();
      box.removeAttribute("aria-activedescendant");
      agents.forEach((agent, i) => {
        const key = `${scene.revision} ${agent.id} ${agent.kind}`;
        const row = old.get(key) ?? box.appendChild(makeRow(scene, agent));
        rows.set(key, row);
        old.delete(key);
        row.style.top = `${(offset + i) * ROW}px`;
        row.setAttribute("aria-selected", agent.id === selected);
        row.setAttribute("aria-posinset", offset + i + 1);
        row.setAttribute("aria-setsize", total);
        if (agent.id === selected) box.setAttribute("aria-activedescendant", row.id);
        setText(row.lastChild, agent.label ?? "");
      });
      for (const row of old.values()) row.remove();
    },
  };
}
