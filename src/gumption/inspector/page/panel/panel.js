// The selected agent's panel: a heading and four tabs, of which only the one in view is kept up to date.

import { el, setText } from "../dom.js";
import { createBrain } from "./brain.js";
import { createState } from "./state.js";
import { createTune } from "./tune.js";
import { createWhy } from "./why.js";

const TABS = { Why: createWhy, Brain: createBrain, State: createState, Tune: createTune };

export function createPanel(root, services) {
  const tabs = Object.entries(TABS).map(([name, create], index) => {
    const [tab, id] = [create(services), `panel-${name.toLowerCase()}`];
    const button = el(
      "button",
      { role: "tab", id: `${id}-tab`, "aria-controls": id, onclick: () => open(index) },
      name,
    );
    const page = el("div", { role: "tabpanel", id, "aria-labelledby": button.id }, tab.root);
    return { button, page, show: tab.show };
  });
  const [title, when, doing] = [
    el("h2"),
    el("span", { class: "p-when" }),
    el("p", { class: "p-doing clipped" }),
  ];
  const body = el(
    "div",
    { class: "p-body", hidden: true },
    el("header", {}, title, when, doing),
    el(
      "div",
      { role: "tablist", onkeydown: moveBetweenTabs },
      tabs.map((tab) => tab.button),
    ),
    tabs.map((tab) => tab.page),
  );
  const empty = el(
    "div",
    { class: "p-empty" },
    el("h2", {}, "Why did it do that?"),
    el(
      "p",
      {},
      "Select an agent on the map or in the list. Then drag the timeline back to see its reasons at any tick.",
    ),
  );
  let view = { agent: null };
  let current = 0;

  function open(index) {
    current = index;
    tabs.forEach(({ button, page }, i) => {
      button.setAttribute("aria-selected", i === index);
      button.tabIndex = i === index ? 0 : -1;
      page.hidden = i !== index;
    });
    show(view);
  }

  function moveBetweenTabs(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.stopPropagation();
    open((current + step + tabs.length) % tabs.length);
    tabs[current].button.focus();
  }

  function show(next) {
    view = next;
    const { agent, status } = view;
    empty.hidden = Boolean(agent);
    body.hidden = !agent;
    if (!agent) return;
    const tick = view.tick ?? status.tick;
    const past = tick < status.tick;
    setText(title, `${agent.kind ?? "entity"} ${agent.id}`);
    setText(when, past ? `tick ${tick}, in the past` : `tick ${tick}`);
    when.classList.toggle("past", past);
    setText(doing, agent.alive ? agent.doing.join(" › ") : agent.gone);
    doing.title = doing.textContent;
    tabs[current].show({ ...view, tick, past });
  }

  root.replaceChildren(empty, body);
  open(0);
  return { show };
}
