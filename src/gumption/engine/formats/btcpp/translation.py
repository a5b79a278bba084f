"""A BehaviorTree.CPP file as a kind."""

from __future__ import annotations

from typing import Any

from gumption.core.errors import DefinitionError, mistake
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import ReadContext
from gumption.documents.xml_reader import Element
from gumption.engine.formats.btcpp.blackboard import Blackboard, EntryTable
from gumption.engine.formats.btcpp.expansion import TreeExpander
from gumption.engine.formats.btcpp.instance import NodeInstance, Structure
from gumption.engine.formats.btcpp.library import (
    PRE_CONDITIONS,
    SUBTREES,
    Library,
    entry_points,
    read_library,
)
from gumption.engine.formats.btcpp.misspellings import warn_of_missing_entries
from gumption.engine.formats.btcpp.nodes import VERSION_4

_HOOKS = {
    "on_success": ("_onSuccess", "_post"),
    "on_failure": ("_onFailure", "_post"),
    "on_halt": ("_onHalted",),
}


def translate(root: Element, context: ReadContext) -> Doc:
    reported, library = len(context.problems), read_library(root, context)
    if not (library.trees or library.models):
        raise mistake(root.at, "the file has no tree", "Put the nodes inside <BehaviorTree>.")
    _check_names(library)

    def stop_at_mistakes() -> None:
        if found := context.problems[reported:]:
            del context.problems[reported:]
            raise DefinitionError(found)

    entries, expansion = EntryTable(context), TreeExpander(library, context)
    blackboard = Blackboard(entries)
    mains = {tree.name: expansion.main(tree, blackboard) for tree in entry_points(library, root)}
    stop_at_mistakes()
    entries.resolve()
    fields, trees = entries.fields(), {name: _write(node) for name, node in mains.items()}
    stop_at_mistakes()
    warn_of_missing_entries(entries)

    path = root.at.source.path
    kind: Structure = {"kind": (path and path.name.split(".")[0]) or "tree", "fields": fields}
    if len(trees) == 1:
        return wrap(kind | {"brain": trees.popitem()[1]}, root.at)
    if trees:
        hint = f"To run one, set main_tree_to_execute to one of: {', '.join(trees)}."
        context.warn(root.at, "the file names no main tree, so the kind has tasks and no brain", hint)
        return wrap(kind | {"tasks": trees}, root.at)
    hint = "To give a tree's ports these types, <include> this file beside the tree."
    context.warn(root.at, "the file only describes nodes, so the kind has no brain", hint)
    return wrap(kind, root.at)


def _check_names(library: Library) -> None:
    for name, tree in library.trees.items():
        model = library.models.get(name)
        if name in VERSION_4 or (model is not None and model.category not in SUBTREES):
            hint = "Rename the tree."
            raise mistake(tree.element.at, f'"{name}" names both a tree and a type of node', hint)


def _write(node: NodeInstance) -> Doc:
    children = _with_unique_names([_write(child) for child in node.children])
    try:
        structure = _guarded(node, node.write(node, children))
    except DefinitionError as error:
        node.context.problems += error.problems
        structure = {}
    name = node.name.replace("/", " ").replace("#", " ").strip()
    return wrap(({"name": name} if name else {}) | structure, node.at)


def _guarded(node: NodeInstance, structure: Structure) -> Structure:
    scripts = node.scripts
    conditions = {ours: scripts[theirs] for theirs, ours in PRE_CONDITIONS.items() if theirs in scripts}
    assigns = any(bound.script.assigned() for bound in conditions.values())
    guard: dict[str, Any] = {} if assigns else {key: bound.condition() for key, bound in conditions.items()}
    for hook, attributes in _HOOKS.items():
        if steps := [scripts[attribute].node() for attribute in attributes if attribute in scripts]:
            guard[hook] = steps if len(steps) > 1 else steps[0]
    if assigns:
        if "on_halt" in guard:  # Inside the conditions, since a false `_while` halts too.
            structure = {"guard": structure, "on_halt": guard.pop("on_halt")}
        for key, bound in reversed(conditions.items()):
            structure = _tested_first(key, bound.node(test=True), structure)
    return {**guard, "guard": structure} if guard else structure


def _tested_first(key: str, test: Doc, structure: Structure) -> Structure:
    """What a guard's condition does, for a test that is a node."""
    if key == "while":
        return {"if": test, "then": structure, "else": {"force": "skipped"}, "reactive": True}
    status = {"fail_if": "failure", "succeed_if": "success", "skip_if": "skipped"}[key]
    return {"if": test, "then": {"force": status}, "else": structure}


def _with_unique_names(siblings: list[Doc]) -> list[Doc]:
    """Rename siblings that share a name: BehaviorTree.CPP allows that, but native names form node ids."""
    taken: set[str] = set()
    for index, sibling in enumerate(siblings):
        if (name := sibling.value.get("name")) is not None:
            while name.value in taken:
                name = sibling.value["name"] = Doc(f"{name.value} {index + 1}", name.at)
            taken.add(name.value)
    return siblings
