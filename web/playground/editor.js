// The text editor, which is Ace. Each file has its own text, undo history and marks.

import { byId, el } from "./studio/dom.js";

const { ace } = window;
const OPTIONS = { tabSize: 2, useSoftTabs: true, useWorker: false, newLineMode: "unix" };

/** `changed` is called after each change that the user makes, and `left` when the editor loses the focus. */
export function createEditor({ changed, left }) {
  const editor = ace.edit("editor", {
    theme: { cssClass: "ace-gumption" }, // Its colours are in style.css.
    showPrintMargin: false,
    showFoldWidgets: false,
    readOnly: true,
  });
  const menu = byId("file");
  let sessions = new Map();
  let marks = [];
  let replacing = false;

  editor.on("blur", left);
  // Tab indents, so the keyboard needs another way out.
  editor.commands.addCommand({ name: "leave", bindKey: "Esc", exec: () => byId("divider").focus() });
  // The list of mistakes grows over the last lines, which may be where the user is typing.
  new ResizeObserver(() => {
    editor.resize(true);
    if (editor.isFocused()) editor.renderer.scrollCursorIntoView();
  }).observe(editor.container);
  menu.onchange = () => show(menu.value);

  function show(name) {
    menu.value = name;
    editor.setSession(sessions.get(name));
  }

  function sessionOf(name, text) {
    const session = ace.createEditSession(text, /\.(ya?ml|json)$/i.test(name) ? "ace/mode/yaml" : undefined);
    session.setOptions(OPTIONS);
    session.on("change", () => replacing || changed());
    return session;
  }

  function open(files, first) {
    sessions = new Map(Object.entries(files).map(([name, text]) => [name, sessionOf(name, text)]));
    menu.replaceChildren(...[...sessions.keys()].map((name) => el("option", { value: name }, name)));
    menu.hidden = sessions.size < 2;
    show(first ?? menu.value);
    editor.setReadOnly(false);
  }

  /** Replaces only the part that differs, as a step that can be undone, and brings that into view. */
  function replace(name, text) {
    const session = sessions.get(name);
    const old = session.getValue();
    const most = Math.min(old.length, text.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === text[head]) head++;
    while (head + tail < most && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const [start, end] = [head, old.length - tail].map((index) => session.doc.indexToPosition(index));
    replacing = true;
    session.markUndoGroup();
    session.replace(ace.Range.fromPoints(start, end), text.slice(head, text.length - tail));
    session.markUndoGroup();
    replacing = false;
    if (!editor.isFocused()) reveal(name, start);
  }

  function reveal(name, { row, column }) {
    show(name);
    editor.gotoLine(row + 1, column);
    editor.centerSelection();
  }

  /** Gumption counts characters, and JavaScript counts some of them twice. */
  function rangeOf({ file, line, column, length }) {
    const characters = [...sessions.get(file).getLine(line - 1)];
    const [start, end] = [column - 1, column - 1 + length].map((count) => characters.slice(0, count).join("").length);
    return new ace.Range(line - 1, start, line - 1, Math.max(end, start + 1));
  }

  function mark(problems) {
    for (const [session, id] of marks) session.removeMarker(id);
    marks = [];
    for (const [name, session] of sessions) {
      const own = problems.filter(({ file, line }) => file === name && line);
      session.setAnnotations(own.map(({ line, message }) => ({ row: line - 1, text: message, type: "error" })));
      marks.push(...own.map((one) => [session, session.addMarker(rangeOf(one), "mistake", "text")]));
    }
  }

  function goTo(problem) {
    if (!sessions.has(problem.file)) return;
    reveal(problem.file, problem.line ? rangeOf(problem).start : { row: 0, column: 0 });
    editor.focus();
  }

  return {
    open,
    show,
    replace,
    mark,
    goTo,
    shown: () => menu.value,
    texts: () => Object.fromEntries([...sessions].map(([name, session]) => [name, session.getValue()])),
  };
}
