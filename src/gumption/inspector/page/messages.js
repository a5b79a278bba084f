// Mistakes in the files, refused requests and the state of the connection.

import { byId, el, renderer, setText } from "./dom.js";

const NOTICE_MS = 6000;
const CONNECTION = {
  open: "",
  answering: "",
  silent: "No answer. The world is busy, or its program is stopped.",
  lost: "Connection lost. Trying again…",
  refused: "The token is missing or wrong. Open the whole address that the inspector gave.",
};
let timer;

export function notify(message) {
  const notice = byId("notice");
  setText(notice, message);
  notice.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

export function showConnection(state) {
  setText(byId("connection"), CONNECTION[state]);
  document.body.classList.toggle("offline", Boolean(CONNECTION[state]));
}

/** `staleToken`: the page's address is still that of the inspector before. */
export function showRestart(staleToken) {
  const note = byId("restarted");
  const saving = staleToken ? " To save, open the address that it printed." : "";
  setText(note, `The inspector was restarted, so this is a new run.${saving}`);
  note.hidden = false;
  note.onclick = () => (note.hidden = true);
}

export function showProblems(problems) {
  listProblems(problems);
  // An excerpt can be wider than the map, and the marks under the mistake are what matters in it.
  for (const excerpt of byId("problems").querySelectorAll("pre:not(.aimed)")) {
    excerpt.classList.add("aimed");
    const marks = excerpt.querySelector("mark");
    if (marks) excerpt.scrollLeft = marks.offsetLeft + marks.offsetWidth / 2 - excerpt.clientWidth / 2;
  }
}

const listProblems = renderer(byId("problems"), (problems) => {
  if (!problems.length) return null;
  const summary = el("summary", {}, problems.length === 1 ? "1 problem" : `${problems.length} problems`);
  return el("details", { open: true }, summary, problems.map(describe));
});

function describe({ file, line, column, message, hint, excerpt }) {
  const [code, marks] = (excerpt ?? "").split(/(\^+)\s*$/);
  return el(
    "article",
    {},
    el("code", {}, [file, line, column].filter(Boolean).join(":")),
    el("p", {}, message),
    excerpt && el("pre", {}, code, marks && el("mark", {}, marks)),
    hint && el("p", { class: "problem-hint" }, hint),
  );
}
