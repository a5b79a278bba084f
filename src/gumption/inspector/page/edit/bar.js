// Undo, Redo, Save and Globals in the page's heading, and the messages that edits lead to.

import { byId, el, renderer, setText } from "../dom.js";
import { createGlobals } from "./globals.js";
import { createParting } from "./parting.js";
import { createSaveDialog } from "./save.js";

/** `services` has `call`, `command`, `refresh`, `report`, `select` and `seek`. */
export function createEditBar(services) {
  const [dialog, parting, globals] = [createSaveDialog, createParting, createGlobals].map((create) => create(services));
  const button = (text, onclick) => el("button", { class: "tool quiet", disabled: true, onclick }, text);
  const undo = button("Undo", () => services.command("inspect.undo"));
  const redo = button("Redo", () => services.command("inspect.redo"));
  const save = button("Save", () => dialog.open().catch(services.report));
  const tools = el("span", { class: "e-bar", role: "group", "aria-label": "Edits" }, undo, redo, save);
  const notes = el("div", { role: "status" });
  const showNotes = renderer(notes, (texts) => texts.map(noteCard));
  let count;

  byId("show-keys").before(tools, globals.button);
  byId("map-area").append(el("div", { class: "e-cards" }, notes, parting.root));
  document.body.append(dialog.root, globals.root);

  addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    const pressed = { z: event.shiftKey ? redo : undo, y: redo, s: save }[event.key.toLowerCase()];
    // A box that is being typed in has an undo of its own.
    if (!pressed || (pressed !== save && event.target.closest("input:not([type=checkbox]), textarea"))) return;
    event.preventDefault();
    pressed.click();
  });

  /** `tick` is the one in view, or undefined for the present. */
  function show(status, tick) {
    const { editing } = status;
    globals.show(status, tick);
    tools.hidden = !editing;
    if (!editing) return;
    [undo.disabled, redo.disabled, save.disabled] = [!editing.undo, !editing.redo, !editing.unsaved.length];
    undo.title = `Undo ${editing.undo ?? ""} (Ctrl+Z)`;
    redo.title = `Redo ${editing.redo ?? ""} (Ctrl+Shift+Z)`;
    save.title = `Show the changes to ${editing.unsaved.join(", ") || "the files"} (Ctrl+S)`;
    setText(save, editing.unsaved.length ? "Save…" : "Save");
    save.className = editing.unsaved.length ? "tool e-primary" : "tool quiet";
    showNotes(editing.notes);
    // The tick in view is the result of the one before it, which is the moment to try again.
    const moment = tick < status.tick ? Math.max(tick - 1, status.first) : undefined;
    if (editing.count > count) parting.compare(moment, status.can.rewind);
    count = editing.count;
  }

  return { show };
}

function noteCard(text) {
  const dismiss = el("button", { class: "tool quiet", "aria-label": "Dismiss", onclick: () => card.remove() }, "×");
  const card = el("section", { class: "e-card is-note" }, el("p", {}, text), dismiss);
  return card;
}
