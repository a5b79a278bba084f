// Mistakes in the files, refused requests and the state of the connection.

import { byId, el, renderer, setText } from "./dom.js";

const NOTICE_MS = 6000;
const CONNECTION = {
  open: "",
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
  document.body.classList.toggle("offline", state !== "open");
}

export const showProblems = renderer(byId("problems"), (problems) => {
  if (!problems.length) return null;
  const summary = el("summary", {}, problems.length === 1 ? "1 problem" : `${problems.length} problems`);
  return el("details", { open: true }, summary, problems.map(describe));
});

function describe({ file, line, column, message, hint, excerpt }) {
  return el(
    "article",
    {},
    el("code", {}, [file, line, column].filter(Boolean).join(":")),
    el("p", {}, message),
    excerpt && el("pre", {}, excerpt),
    hint && el("p", { class: "problem-hint" }, hint),
  );
}
