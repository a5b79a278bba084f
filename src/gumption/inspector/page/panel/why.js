// The Why tab: the reason in a few sentences, and then the whole explanation as an outline.

import { el } from "../dom.js";
import { bar, facts, heading, note, onClick, patch, plot, shown, walk } from "./parts.js";

const MULTIPLIERS = ["compensation", "priority", "momentum"];

const scored = (part) => ["action", "candidate"].includes(part.role) && typeof part.facts.score === "number";
const isOption = (part) => part.role === "action";
const merit = (part) => (isOption(part) && scored(part) ? part.facts.score : 0);
const byRank = (a, b) =>
  isOption(b) - isOption(a) || (isOption(a) && (b.active - a.active || merit(b) - merit(a)));
const matters = (part) => [...walk(part)].some((one) => one.active || one.decisive);

export function createWhy({ select }) {
  const root = el("div", { class: "p-scroll" });
  const folds = new Map();
  let agent;

  onClick(root, "entity", (id) => select(Number(id)));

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
      const marks = ["p-part", `is-${part.role}`, part.decisive && "decisive"];
      marks.push(["failed", "succeeded"].includes(part.result) && `has-${part.result}`);
      marks.push(part.result === "running" && "active");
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
    return el("ul", { class: "p-outline" }, parts.toSorted(byRank).map(item));
  }

  function draw() {
    const { why, gone } = agent;
    const sentences = [...new Set([gone, ...(why?.summary.split("\n") ?? [])])].filter(Boolean);
    const lead = el(
      "ul",
      { class: "p-reasons" },
      sentences.map((sentence) => el("li", {}, sentence)),
    );
    const section = (title, parts) =>
      el("section", {}, parts.length > 0 && [heading(title), outline(parts, why.node, 1)]);
    const parts = why?.children ?? [];
    const isSense = (part) => part.role === "senses";
    patch(
      root,
      el("div", { class: "p-summary" }, lead, why && note(circumstances(why))),
      section(
        gone ? "Its last decision" : "Decision",
        parts.filter((part) => !isSense(part)),
      ),
      section("Perception", parts.filter(isSense)),
    );
  }

  function show(view) {
    agent = view.agent;
    draw();
  }

  return { root, show };
}

/** Only an action's first target is open, and an action that is out of the running says why in its verdict. */
function opensByItself(part, siblings) {
  if (part.role === "candidate") return part === siblings[0];
  if (isOption(part) && scored(part)) return part.active || part.facts.score > 0;
  return part.role === "senses" || matters(part);
}

/** Such as "This explains tick 12, did not think". */
function circumstances({ verdict, facts: values }) {
  const more = Object.entries(values).map(([name, value]) => `, ${name.replaceAll("_", " ")} ${shown(value)}`);
  return verdict.startsWith("at tick") ? `This explains ${verdict.slice(3)}${more.join("")}` : "";
}

/** An entity is given with its kind, and is left out if one of its fields is there. */
function values(part, without) {
  const names = Object.keys(part.facts);
  const hidden = names.filter((name) => names.some((other) => other.startsWith(`${name}.`)));
  const all = { ...part.facts, ...part.details };
  for (const [name, kind] of Object.entries(part.entities))
    all[name] = el("button", { class: "p-goto", "data-entity": all[name] }, `${kind} ${all[name]}`);
  return facts(all, ...hidden, ...without);
}

function words(part, without = [], ...more) {
  return el(
    "div",
    { class: "p-words" },
    el("span", { class: "p-label" }, part.label.replace(/^on <(.*)>$/, "on $1")),
    part.verdict && [" ", el("span", { class: "p-verdict" }, part.verdict)],
    values(part, without),
    more,
  );
}

/** The sum that gives a score, unless it would only repeat one consideration. */
function working({ children, details, facts: { score } }) {
  const terms = children.filter((one) => "score" in one.facts).map((one) => ["×", one.facts.score, ""]);
  const own = MULTIPLIERS.filter((name) => name in details).map((name) => ["×", details[name], ` ${name}`]);
  if (details.margin) own.push(["+", details.margin, " margin"]);
  if (!score || children.some((one) => one.role === "candidate") || (terms.length < 2 && !own.length))
    return null;
  if (!terms.length && own[0][0] === "+") terms.push(["×", 1, ""]);
  const term = ([sign, value, name], i) => [
    el("span", {}, i ? `${sign} ` : "= ", el("b", {}, shown(value)), name),
    " ",
  ];
  return el("div", { class: "p-working" }, [...terms, ...own].map(term));
}

function row(part, scale) {
  const { score, normalised } = part.facts;
  const figure = el(
    "span",
    { class: "p-score" },
    typeof score === "number" ? score.toFixed(2) : shown(score),
  );
  if (scored(part)) {
    const sum = working(part);
    return [words(part, ["score", ...(sum ? [...MULTIPLIERS, "margin"] : [])], sum), bar(score / scale), figure];
  }
  if (!part.points?.length) return words(part);
  return [words(part, ["score", "normalised", "curve"]), plot(part.points, normalised, score), figure];
}
