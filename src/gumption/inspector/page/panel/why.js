// The Why tab: what settled the decision, and then the whole explanation as an outline.

import { el } from "../dom.js";
import { bar, facts, heading, lastLeaf, note, onClick, patch, plot, shown, walk } from "./parts.js";

const MOST_REASONS = 4;

const scored = (part) => ["action", "candidate"].includes(part.role) && typeof part.facts.score === "number";
const isOption = (part) => part.role === "action";
const best = (parts) => parts.toSorted((a, b) => b.facts.score - a.facts.score)[0];
const matters = (part) => [...walk(part)].some((one) => one.active || one.decisive);

export function createWhy() {
  const root = el("div", { class: "p-scroll" });
  const folds = new Map();
  let why;

  onClick(root, "fold", (path, button) => {
    folds.set(path, button.getAttribute("aria-expanded") !== "true");
    draw();
  });

  function outline(parts, above, top) {
    // Scores have no upper limit, so rivals share a scale that holds the best of them.
    const scale = Math.max(top, ...parts.filter(scored).map((part) => part.facts.score));
    const seen = new Map();
    const item = (part) => {
      const name = `${part.role}:${part.name || part.node || part.label}`;
      seen.set(name, (seen.get(name) ?? 0) + 1);
      const path = `${above}/${name}#${seen.get(name)}`;
      const open = folds.get(path) ?? opensByItself(part, parts);
      const marks = ["p-part", `is-${part.role}`, part.active && "active", part.decisive && "decisive"];
      const toggle = {
        class: "p-fold",
        "data-fold": path,
        "aria-expanded": String(open),
        "aria-label": part.label,
      };
      return el(
        "li",
        {},
        el(
          "div",
          { class: marks.filter(Boolean).join(" ") },
          el("span", { class: "p-gutter" }, part.children.length > 0 && el("button", toggle)),
          row(part, scale),
        ),
        open && part.children.length > 0 && outline(part.children, path, scale),
      );
    };
    return el("ul", { class: "p-outline" }, parts.toSorted((a, b) => isOption(b) - isOption(a)).map(item));
  }

  function draw() {
    if (!why?.children.length)
      return patch(
        root,
        note(why?.verdict ? `${why.label}: ${why.verdict}` : "Nothing to explain at this tick."),
      );
    const senses = why.children.filter((part) => part.role === "senses");
    const brain = why.children.filter((part) => part.role !== "senses");
    patch(
      root,
      el("section", {}, summary(brain)),
      el(
        "section",
        {},
        brain.length ? [heading("Decision"), outline(brain, why.node, 1)] : note("It has no brain."),
      ),
      el("section", {}, senses.length > 0 && [heading("Perception"), outline(senses, why.node, 1)]),
    );
  }

  function show({ agent }) {
    why = agent.why;
    draw();
  }

  return { root, show };
}

/** Only an action's best target is open, and an action that is out of the running says why in its verdict. */
function opensByItself(part, siblings) {
  if (part.role === "candidate") return part === best(siblings.filter((one) => one.role === "candidate"));
  if (part.role === "action" && scored(part))
    return part.active || [...walk(part)].some((one) => one.points?.length);
  return part.role === "senses" || matters(part);
}

function words(part, ...without) {
  return el(
    "div",
    { class: "p-words" },
    el("span", { class: "p-label" }, part.label),
    part.verdict && [" ", el("span", { class: "p-verdict" }, part.verdict)],
    facts(part.facts, ...without),
  );
}

function row(part, scale) {
  const { score, normalised } = part.facts;
  const figure = el(
    "span",
    { class: "p-score" },
    typeof score === "number" ? score.toFixed(2) : shown(score),
  );
  if (scored(part)) return [words(part, "score"), bar(score / scale), figure];
  if (!part.points?.length) return words(part);
  return [words(part, "score", "normalised", "curve"), plot(part.points, normalised, score), figure];
}

function summary(brain) {
  const parts = brain.flatMap((part) => [...walk(part)]);
  const decisive = parts.filter(
    (part) => part.decisive && !["action", "candidate", "consideration"].includes(part.role),
  );
  const fired = (part) => part.role === "transition" && part.active;
  const reasons = [...decisive.sort((a, b) => fired(b) - fired(a)), ...parts.flatMap(contest)];
  const doing = lastLeaf(brain);
  if (!reasons.length && !doing) return null;
  const more = reasons.length - MOST_REASONS;
  return el(
    "div",
    { class: "p-summary" },
    reasons.length > 0 && [
      heading("Decided by"),
      el(
        "ul",
        { class: "p-reasons" },
        reasons.slice(0, MOST_REASONS).map((part) => el("li", {}, words(part))),
      ),
      more > 0 && note(`and ${more} more below`),
    ],
    doing && [heading("Doing"), words(doing)],
  );
}

/** The chosen action against its best rival, and then what ruled others out, in the form of explanations. */
function contest(part) {
  const actions = part.children.filter((one) => isOption(one) && scored(one));
  const chosen = actions.find((one) => one.active);
  const rivals = actions.filter((one) => one !== chosen);
  const vetoes = rivals.flatMap((rival) => {
    const veto = !rival.facts.score && [...walk(rival)].find((one) => one.decisive);
    return veto ? [{ label: `not ${rival.name}`, verdict: rival.verdict, facts: veto.facts }] : [];
  });
  if (!chosen) return vetoes;
  const next = best(rivals.filter((one) => one.facts.score > 0));
  const against = next ? `, against ${shown(next.facts.score)} for ${next.name}` : "";
  return [
    { label: chosen.name, verdict: `scores ${shown(chosen.facts.score)}${against}`, facts: {} },
    ...vetoes,
  ];
}
