// What the playground tells the user: progress, failure, mistakes, notices and questions.

import { byId, el, renderer, setText } from "./studio/dom.js";

const notices = new Map();

/** Takes the studio's place. `progress` is a fraction, null for work of unknown length, or undefined for no work. */
export function cover(title, text = "", progress = undefined) {
  setText(byId("cover-title"), title);
  setText(byId("cover-text"), text);
  byId("cover").hidden = false;
  byId("progress").hidden = progress === undefined;
  if (typeof progress === "number") byId("progress").value = progress;
  else byId("progress").removeAttribute("value");
}

export function showProgress({ stage, loaded, total }) {
  const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
  if (loaded < total) cover(stage, `${megabytes(loaded)} of ${megabytes(total)} MB`, loaded / total);
  else cover(stage, "It all runs in this page. Nothing is sent anywhere.", null);
}

/** A topic has one notice at a time, and none without a `text`. One that was dismissed returns only with new words. */
export function notify(topic, text) {
  if ((notices.get(topic)?.text ?? "") === (text ?? "")) return;
  notices.get(topic)?.card.remove();
  notices.delete(topic);
  if (text) {
    const close = () => {
      card.remove();
      countAlerts();
    };
    const dismiss = el("button", { class: "quiet", "aria-label": "Dismiss", onclick: close }, "×");
    const card = el("div", {}, el("p", {}, text), dismiss);
    notices.set(topic, { text, card });
    byId("notices").append(card);
  }
  countAlerts();
}

/** Gives a function that lists problems. A click on one hands it to `goTo`. */
export function problemList(goTo) {
  const describe = (problem) =>
    el(
      "button",
      { onclick: () => goTo(problem) },
      el("code", {}, [problem.file, problem.line, problem.line && problem.column].filter(Boolean).join(":")),
      " ",
      problem.message,
      el("small", {}, problem.hint),
    );
  const render = renderer(byId("problems"), (problems) => problems.map(describe));
  return (problems) => {
    render(problems);
    countAlerts();
  };
}

/** For when the editor is folded away. */
function countAlerts() {
  const count = byId("problems").children.length + byId("notices").children.length;
  setText(byId("alerts"), count ? `${count} message${count > 1 ? "s" : ""}` : "");
}

/** Gives whether the user pressed the button with this `verb`. */
export function confirmed(question, verb) {
  const dialog = byId("confirm");
  setText(byId("question"), question);
  setText(byId("agree"), verb);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
