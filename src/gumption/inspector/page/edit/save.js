// The dialog that shows each edited document's diff, and saves it or offers a copy.

import { download, el, setText } from "../dom.js";
import { problemText } from "./edits.js";
import { token } from "./token.js";

const LINE_TAGS = { "+": "ins", "-": "del" };

export function createSaveDialog({ call, refresh }) {
  const [list, problem] = [el("div", { class: "e-diffs" }), el("p", { class: "p-problem", role: "alert" })];
  const confirm = el("button", { class: "tool e-primary", onclick: save });
  const close = el("button", { class: "tool", onclick: () => root.close() }, "Close");
  const root = el(
    "dialog",
    { class: "e-dialog", "aria-label": "Save the edits", onkeydown: (event) => event.stopPropagation() },
    el("h2", {}, "Save the edits"),
    list,
    problem,
    el("footer", {}, close, confirm),
  );
  let writable = [];

  async function preview() {
    const { documents } = await call("inspect.preview", { token });
    writable = documents.filter((one) => !one.refusal);
    list.replaceChildren(...documents.map(section));
    setText(confirm, writable.length === 1 ? "Write the file" : `Write ${writable.length} files`);
    confirm.hidden = !writable.length;
  }

  async function save() {
    const versions = Object.fromEntries(writable.map((one) => [one.document, one.version]));
    try {
      await call("inspect.save", { token, versions });
      if (writable.length === list.children.length) root.close();
      setText(problem, "");
    } catch (error) {
      setText(problem, problemText(error));
    }
    refresh();
    await preview().catch((error) => setText(problem, problemText(error)));
  }

  async function open() {
    await preview();
    setText(problem, "");
    root.showModal();
    (writable.length ? confirm : close).focus();
  }

  return { root, open };
}

function section({ document, diff, refusal, copy }) {
  const offer = el("button", { class: "tool", onclick: () => download(copy) }, "Download a copy");
  return el(
    "section",
    {},
    el("header", {}, el("h3", { title: document }, document.split(/[\\/]/).pop()), offer),
    refusal && el("p", { class: "e-refusal" }, `Only a copy can be saved. ${refusal}`),
    el("div", { class: "e-diff" }, diff.map(diffLine)),
  );
}

function diffLine(line) {
  const start = /^@@ .* \+(\d+)/.exec(line)?.[1];
  return start ? el("small", {}, `line ${start}`) : el(LINE_TAGS[line[0]] ?? "span", {}, line);
}
