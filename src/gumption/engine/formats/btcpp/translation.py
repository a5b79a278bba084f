"""A BehaviorTree.CPP file as a kind."""

from __future__ import annotations

from typing import Any

from gumption.core.errors import DefinitionError, mistake
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import ReadContext
from gumption.documents.xml_reader import Element
from gumption.engine.formats.btcpp.blackboard import Board, Entries
from gumption.engine.formats.btcpp.expansion import Expansion
from gumption.engine.formats.btcpp.instance import Instance, Structure
from gumption.engine.formats.btcpp.library import (
    PRE_CONDITIONS,
    SUBTREES,
    Library,
    entry_points,
    read_library,
)
from gumption.engine.formats.btcpp.nodes import VERSION_4

_HOOKS = {
    "on_success": ("_onSuccess", "_post"),
    "on_failure": ("_onFailure", "_post"),
    "on_halt": ("_onHalted",),
}


def translate(root: Element, reading: ReadContext) -> Doc:
    reported, library = len(reading.problems), read_library(root, reading)
    if not (library.trees or library.models):
        raise mistake(root.at, "the file has no tree", "Put the nodes inside <BehaviorTree>.")
    _check_names(library)

    def stop_at_mistakes() -> None:
        if found := reading.problems[reported:]:
            del reading.problems[reported:]
            raise DefinitionError(found)

    entries, expansion = Entries(reading), Expansion(library, reading)
    board = Board(entries)
    mains = {tree.name: expansion.main(tree, board) for tree in entry_points(library, root)}
    stop_at_mistakes()
    entries.settle()
    fields, trees = entries.fields(), {name: _write(node) for name, node in mains.items()}
    stop_at_mistakes()

    path = root.at.source.path
    kind: Structure = {"kind": (path and path.name.split(".")[0]) or "tree", "fields": fields}
    if len(trees) == 1:
        return wrap(kind | {"brain": trees.popitem()[1]}, root.at)
    if trees:
        hint = f"To run one, set main_tree_to_execute to one of: {', '.join(trees)}."
        reading.warn(root.at, "the file names no main tree, so the kind has tasks and no brain", hint)
        return wrap(kind | {"tasks": trees}, root.at)
    hint = "To give a tree's ports these types, <include> this file beside the tree."
    reading.warn(root.at, "the file only describes nodes, so the kind has no brain", hint)
    return wrap(kind, root.at)


def _check_names(library: Library) -> None:
    for name, tree in library.trees.items():
        model = library.models.get(name)
        if name in VERSION_4 or (model is not None and model.category not in SUBTREES):
            raise mistake(
                tree.element.at, f'"{name}" names both a tree and a type of node', "Rename the tree."
            )


def _write(node: Instance) -> Doc:
    children = _distinct([_write(child) for child in node.children])
    try:
        structure = _guarded(node, node.write(node, children))
    except DefinitionError as error:
        node.reading.problems += error.problems
        structure = {}
    name = node.name.replace("/", " ").replace("#", " ").strip()
    return wrap(({"name": name} if name else {}) | structure, node.at)


def _guarded(node: Instance, structure: Structure) -> Structure:
    scripts = node.scripts
    guard: dict[str, Any] = {
        ours: scripts[theirs].condition() for theirs, ours in PRE_CONDITIONS.items() if theirs in scripts
    }
    for hook, attributes in _HOOKS.items():
        if steps := [scripts[attribute].node() for attribute in attributes if attribute in scripts]:
            guard[hook] = steps if len(steps) > 1 else steps[0]
    return {**guard, "guard": structure} if guard else structure


def _distinct(siblings: list[Doc]) -> list[Doc]:
    """Their names are only labels, but ours are parts of ids."""
    taken: set[str] = set()
    for index, sibling in enumerate(siblings):
        if (name := sibling.value.get("name")) is not None:
            while name.value in taken:
                name = sibling.value["name"] = Doc(f"{name.value} {index + 1}", name.at)
            taken.add(name.value)
    return siblings
