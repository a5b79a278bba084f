// The sheet beside the diagram: the selected part's form, and the commands that add, move, wrap and remove.

import { el, setText } from "../../dom.js";
import { applyEdit, declarations, definitionOf, problemText } from "../../edit/edits.js";
import { createEditor, textBox } from "../editor.js";
import { createDraft } from "./draft.js";
import { createForm, nounOf, summary } from "./form.js";
import { chartOf, dig, movedPath, remove, rename, setKey, statesIn } from "./operations.js";
import { NODE, createSchemas, isNode } from "./schemas.js";

/** A *place* is {document, path, schema}, and may name the place that it was opened `from`. */
export function createSheet(services, changed) {
  const root = el("section", { class: "p-sheet", "aria-label": "The selected part", hidden: true });
  const problem = el("p", { class: "p-problem", role: "alert" });
  let [view, schemas, definition] = [null, null, null];
  let [place, page, drafting] = [null, null, false];

  const canEdit = () => view.status.can.tune;
  const documentOf = ({ document }) => definition.documents[document]?.value;
  const written = (at) => dig(documentOf(at), at.path);
  const nameOf = (at) => (isNamed(at) ? at.path.at(-1) : summary(written(at), at.schema, schemas));
  const isNamed = ({ path, schema }) => !isNode(schema) && typeof path.at(-1) === "string";
  const kindOf = ({ path, schema }) => nounOf(path.at(-2), schema);
  const hostFor = (at) => ({
    schemas,
    sample: async (curve) => (await services.call("inspect.curve", { curve })).samples,
    names: () => definition.names,
    stateNames: () => statesIn(documentOf(at), isNode(at.schema) ? [...at.path, "chart"] : chartOf(at.path)),
  });

  async function load() {
    const { agent, status } = view;
    const [declared, found] = await Promise.all([
      declarations(services),
      definitionOf(services, agent.kind, `${status.revision} ${status.edits}`),
    ]);
    schemas ??= createSchemas(declared);
    definition = found;
  }

  /** Where a box or wire is written, if it is. */
  function placeOf(part) {
    const [id, ...below] = part?.source.at ?? [];
    const owner = definition?.places[id];
    if (!owner) return part?.title === "any state" ? placeOf(part.frame) : null;
    const schema = part.role === "action" && !below.length ? schemas.action : NODE;
    const at = { document: owner.document, path: [...owner.path, ...below] };
    return { ...at, schema: part.role === "node" ? NODE : schemas.at(schema, written(owner), below) };
  }

  /** Afterwards the sheet shows `next`, if that is given. */
  async function edit({ document }, edits, label, next) {
    if (edits.length) await applyEdit(services, document, edits, label);
    if (next === undefined) return;
    const status = await services.call("inspect.status");
    view = { ...view, status };
    await load();
    open(next);
  }

  const attempt = (act) => async () => {
    try {
      await act();
    } catch (error) {
      setText(problem, problemText(error));
    }
  };

  function present(content) {
    const hadFocus = root.contains(document.activeElement);
    root.replaceChildren(...(content ? [content] : []));
    root.hidden = !content;
    root.scrollTop = 0;
    setText(problem, "");
    if (drafting) root.querySelector("input, select").focus();
    else if (hadFocus) root.querySelector("button")?.focus();
    changed();
  }

  function open(next) {
    [place, drafting] = [next && written(next) !== undefined ? next : null, false];
    page = place && pageFor(place);
    page?.show();
    present(page?.root);
  }

  function draft(at, options) {
    drafting = true;
    present(createDraft({ schema: at.schema, cancel: () => open(place), ...options }, hostFor(at)));
  }

  function add(at, named, start) {
    const noun = nounOf(at.path.at(named ? -1 : -2), at.schema);
    function submit(value, name) {
      const path = named ? [...at.path, name] : at.path;
      const op = named || typeof path.at(-1) === "number" ? "insert" : "set";
      return edit(at, [{ op, path, value }], `Add ${noun}`, { ...at, path });
    }
    draft(at, { title: `New ${noun}`, verb: "Add", named, start, submit });
  }

  function wrap(at) {
    function submit(value, _, type) {
      const inside = schemas.childPath(type);
      const emptied = { ...value, [inside[0]]: inside.length > 1 ? [] : null };
      return edit(at, [{ op: "wrap", path: at.path, value: emptied, at: inside }], `Wrap in ${type}`, at);
    }
    const types = Object.keys(schemas.nodes).filter(schemas.childPath);
    draft(at, { title: `Wrap ${nameOf(at)}`, verb: "Wrap", types, submit });
  }

  function replace(at) {
    const submit = (value) => edit(at, [{ op: "set", path: at.path, value }], `Replace ${nameOf(at)}`, at);
    draft(at, { title: `Replace ${nameOf(at)}`, verb: "Replace", submit });
  }

  const move = (at, to) =>
    edit(at, [{ op: "move", path: at.path, to }], `Move ${nameOf(at)}`, { ...at, path: movedPath(at.path, to) });
  const erase = (at) => edit(at, remove(documentOf(at), at.path), `Remove ${nameOf(at)}`, at.from ?? null);

  /** The path from a node to its child, if it has just one. */
  function onlyChild(at) {
    const [value, type] = [written(at), isNode(at.schema) && schemas.typeOf(written(at))];
    const inside = type && schemas.childPath(type);
    if (!inside) return null;
    const path = Array.isArray(value) ? [0] : inside;
    const hasSiblings = inside.length > 1 && dig(value, path.with(-1, 1)) !== undefined;
    return dig(value, path) && !hasSiblings ? path : null;
  }

  function commands(at) {
    const [index, list, child] = [at.path.at(-1), dig(documentOf(at), at.path.slice(0, -1)), onlyChild(at)];
    const button = (text, label, act, disabled) =>
      el("button", { class: "tool", "aria-label": label, title: label, disabled, onclick: attempt(act) }, text);
    const unwrap = () => edit(at, [{ op: "unwrap", path: at.path, at: child }], `Unwrap ${nameOf(at)}`, at);
    return [
      typeof index === "number" && [
        button("↑", "Move earlier", () => move(at, at.path.with(-1, index - 1)), index === 0),
        button("↓", "Move later", () => move(at, at.path.with(-1, index + 2)), index === list.length - 1),
        button("Add after", null, () => add({ ...at, path: at.path.with(-1, index + 1) })),
      ],
      isNode(at.schema) && [button("Wrap", null, () => wrap(at)), button("Replace", null, () => replace(at))],
      child && button("Unwrap", null, unwrap),
      at.path.length > 0 && button("Remove", null, () => erase(at)),
    ]
      .flat()
      .filter(Boolean);
  }

  function pageFor(at) {
    // A bare list is shown as the `sequence` that it stands for.
    const isBare = () => Array.isArray(written(at));
    const current = () => (isBare() ? { sequence: written(at) } : written(at));
    const below = (path, schema) => ({
      document: at.document,
      path: [...at.path, ...path.slice(isBare() ? 1 : 0)],
      schema,
      from: at,
    });
    const schema = schemas.of(at.schema, written(at));
    const form = createForm(schema, current(), {
      ...hostFor(at),
      set: (path, value) => edit(at, setKey(documentOf(at), at.path, path, value), `Set ${path.at(-1)}`),
      open: (path, item) => open(below(path, item)),
      add: (path, item, named) => add(below(path, item), named),
    });
    const renamer = createEditor(textBox("Name"), (key) =>
      edit(at, rename(documentOf(at), at.path, key), `Rename ${nameOf(at)}`, { ...at, path: at.path.with(-1, key) }),
    );
    const [title, bar] = [el("h4"), el("div", { class: "p-commands" })];
    const quiet = (text, label, onclick) => el("button", { class: "tool quiet", "aria-label": label, onclick }, text);
    const about = isNode(at.schema) && schemas.nodes[schemas.typeOf(written(at))]?.about;
    const content = el(
      "div",
      {},
      el(
        "div",
        { class: "p-sheet-head" },
        at.from && quiet("←", "Back", () => open(at.from)),
        title,
        el("small", {}, `${kindOf(at)} in ${definition.documents[at.document].name}`),
        quiet("✕", "Close the form", () => open(null)),
        bar,
        problem,
      ),
      about && el("p", { class: "p-note" }, about),
      isNamed(at) &&
        el("div", { class: "p-row" }, el("span", {}, "name"), el("div", {}, renamer.control, renamer.problem)),
      form.root,
    );

    function show() {
      setText(title, nameOf(at));
      bar.replaceChildren(...(canEdit() ? commands(at) : []));
      renamer.show(nameOf(at), canEdit());
      form.show(current(), canEdit());
    }
    return { root: content, schema, show };
  }

  async function show(next) {
    const [before, known] = [view, definition];
    view = next;
    if (before && before.agent.kind !== view.agent.kind) open(null);
    await load().catch(() => (definition = null));
    if (definition === known) return;
    const isGone = place && (!definition || written(place) === undefined);
    if (isGone) open(null);
    else if (place && !drafting) {
      if (schemas.of(place.schema, written(place)).properties === page.schema.properties) page.show();
      else open(place);
    }
    changed();
  }

  function select(part) {
    open(placeOf(part));
    if (!part || place || !part.title) return;
    present(el("p", { class: "p-note" }, `${part.title} cannot be edited here.`));
  }

  /** Starts a transition from a state, or from any state of a chart. */
  function connect(from, to) {
    const at = placeOf(from);
    const list = isNode(at.schema) ? ["chart", "any"] : ["transitions"];
    const below = [...list, dig(written(at), list)?.length ?? 0];
    const schema = schemas.at(at.schema, written(at), below);
    add({ document: at.document, path: [...at.path, ...below], schema }, false, { to: to.source.state });
  }

  return {
    ...{ root, show, select, placeOf, connect, canEdit },
    place: () => place,
    move: (to) => attempt(() => move(place, to))(),
    erase: attempt(() => place && !drafting && canEdit() && erase(place)),
  };
}
