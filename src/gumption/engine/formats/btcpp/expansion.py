"""Writes a tree's subtrees out in place, checks each node, and binds its ports and scripts to entries."""

from __future__ import annotations

import math
import re

from gumption.core.errors import DefinitionError, Location, mistake, suggest
from gumption.documents.doc import Doc
from gumption.documents.schemas import ReadContext, key_place
from gumption.documents.xml_reader import Element
from gumption.engine.formats.btcpp.blackboard import Board, BoundScript, Entry, snake_case
from gumption.engine.formats.btcpp.instance import Instance, Port
from gumption.engine.formats.btcpp.library import (
    CATEGORIES,
    POST_CONDITIONS,
    PRE_CONDITIONS,
    SUBTREES,
    Library,
    Tree,
)
from gumption.engine.formats.btcpp.literals import literal
from gumption.engine.formats.btcpp.nodes import (
    LEAF,
    MANY,
    ONE,
    VERSION_3,
    VERSION_4,
    BuiltIn,
    game_node,
    only_child,
)
from gumption.engine.formats.btcpp.script import parse_script

# A level here may be several of ours, and the result must stay within what a brain and a saved file may hold.
MAX_DEPTH = 64
MAX_NODES = 20_000

_REFERENCE = re.compile(r"\s*\$?\{([^{}\"]+)\}\s*")
_CONDITIONS = (*PRE_CONDITIONS, *POST_CONDITIONS)
_SHARING = ("_autoremap", "__autoremap", "__shared_blackboard")
_FOR_EDITORS = ("_description", "_uid", "_fullpath", "_fullPath")
_CHILDREN = {"Action": LEAF, "Condition": LEAF, "Decorator": ONE, "Control": MANY}
_AS_VERSION_3 = 'Use its successor, or set BTCPP_format="3".'


class _TooLargeError(Exception):
    """Unlike a mistake in one node, this ends the reading."""


class Expansion:
    def __init__(self, library: Library, reading: ReadContext) -> None:
        self.library, self.reading = library, reading
        self.trail: list[str] = []
        self.count = 0

    def main(self, tree: Tree, board: Board) -> Instance:
        try:
            return self.tree(tree, board, tree.element.at, 1)
        except _TooLargeError as error:
            raise mistake(*error.args) from None

    def tree(self, tree: Tree, board: Board, at: Location, depth: int) -> Instance:
        if tree.name in self.trail:
            route = " -> ".join([*self.trail[self.trail.index(tree.name) :], tree.name])
            raise mistake(at, f"a tree cannot contain itself: {route}")
        _count_children(tree.element, f'the tree "{tree.name}"', ONE)
        self.trail.append(tree.name)
        try:
            return self.node(tree.element.children[0], tree.version, board, set(), depth)
        finally:
            self.trail.pop()

    def node(self, element: Element, version: int, board: Board, uses: set[str], depth: int) -> Instance:
        self.count += 1
        if depth > MAX_DEPTH or self.count > MAX_NODES:
            excess = (
                f"nests deeper than {MAX_DEPTH}" if depth > MAX_DEPTH else f"has over {MAX_NODES:,} nodes"
            )
            raise _TooLargeError(element.at, f"with its subtrees written out, the tree {excess}")
        name = element.attributes["name"].value.strip() if "name" in element.attributes else ""
        node = Instance(element.tag, element.at, name, version, board, game_node)
        node.children = [self.node(child, version, board, uses, depth + 1) for child in element.children]
        try:
            given = self.attributes(node, element)
            if element.tag in SUBTREES or element.tag in self.library.trees:
                self.subtree(node, element, given, uses, depth)
            elif (built_in := (VERSION_4 if version == 4 else VERSION_3).get(node.key)) is not None:
                self.built_in(node, element, given, built_in)
            else:
                self.supplied(node, element, given)
        except DefinitionError as error:
            self.reading.problems += error.problems
        return node

    def attributes(self, node: Instance, element: Element) -> dict[str, Doc]:
        """Takes what any node may have, and gives the ports."""
        given = {key: doc for key, doc in element.attributes.items() if key != "name" and key[0] != "{"}
        identity = given.pop("ID", None)
        if element.tag in (*CATEGORIES, *SUBTREES):
            if identity is None or not identity.value.strip():
                raise mistake(element.at, f'<{element.tag}> needs "ID"')
            node.key = identity.value.strip()
        for key, doc in given.items():
            if key in _CONDITIONS:
                if doc.value.strip():
                    node.scripts[key] = _bind_script(doc, node.board)
            elif key.startswith("_") and key not in (*_SHARING, *_FOR_EDITORS):
                self.reading.warn(
                    key_place(doc), f'"{key}" is ignored', suggest(key, (*_CONDITIONS, *_SHARING))
                )
        return {key: doc for key, doc in given.items() if not key.startswith("_")}

    def built_in(self, node: Instance, element: Element, given: dict[str, Doc], built_in: BuiltIn) -> None:
        _count_children(element, node.key, built_in.children)
        for name, doc in given.items():
            if name not in built_in.ports:
                hint = suggest(name, built_in.ports, f"In version {node.version} it has") or "It has none."
                raise mistake(key_place(doc), f'{node.key} has no port "{name}"', hint)
        for name, declared in built_in.ports.items():
            type_, _, default = declared.partition("=")
            # Groot saves a port that was never filled in as an empty attribute.
            if default and (name not in given or not given[name].value):
                given[name] = Doc(default, node.at)
            if name not in given:
                raise mistake(node.at, f'{node.key} needs the port "{name}"')
            doc = given[name]
            if type_ == "script":
                node.scripts[name] = _bind_script(doc, node.board)
            elif type_ == "key":
                if not doc.value.strip():
                    self.reading.warn(doc.at, f'"{name}" is empty', "Give the key of an entry.")
                entry = _referent(name, doc, node.board) or node.board.entry(doc.value.strip(), doc.at)
                node.ports[name] = Port(doc, None, entry)
            else:
                node.ports[name] = _bind_port(name, doc, None if type_ == "any" else type_, node.board)
        node.write = built_in.write
        built_in.prepare(node)

    def supplied(self, node: Instance, element: Element, given: dict[str, Doc]) -> None:
        model = self.library.models.get(node.key)
        if model is None and node.key in VERSION_3:
            raise mistake(node.at, f"{node.key} exists only in version 3", _AS_VERSION_3)
        if node.key in self.library.trees:
            raise mistake(
                node.at, f'"{node.key}" names both a tree and a type of node', "Rename one of them."
            )
        category = element.tag if element.tag in CATEGORIES or model is None else model.category
        _count_children(element, node.key, _CHILDREN.get(category, (0, math.inf)))
        for name, doc in given.items():
            if model is not None and name in model.ports:
                port = _bind_port(name, doc, model.ports[name].type, node.board)
                node.ports[name] = port._replace(direction=model.ports[name].direction)
                continue
            if model is not None:  # Models are written for editors, and often lag behind the nodes.
                hint = suggest(name, model.ports, "It has")
                self.reading.warn(key_place(doc), f'the model of {node.key} has no port "{name}"', hint)
            node.ports[name] = _bind_port(name, doc, None, node.board)

    def subtree(
        self, node: Instance, element: Element, given: dict[str, Doc], uses: set[str], depth: int
    ) -> None:
        _count_children(element, f'the subtree "{node.key}"', LEAF)
        if (tree := self.library.trees.get(node.key)) is None:
            hint = suggest(node.key, self.library.trees, "The trees are")
            raise mistake(node.at, f'there is no tree "{node.key}"', hint)
        if node.name and node.name in uses:
            raise mistake(
                node.at, f'this tree has another subtree named "{node.name}"', "Rename one of them."
            )
        uses.add(node.name)
        node.name, node.write = node.name or node.key, only_child
        sharing = {key for key, doc in element.attributes.items() if key in _SHARING and _is_on(doc)}
        board = Board(node.board.entries, snake_case(node.name), node.board, autoremap=bool(sharing))
        board.shared = "__shared_blackboard" in sharing
        model = self.library.models.get(node.key)
        ports = model.ports if model else {}
        for name, port in ports.items():
            if name not in given and not sharing and node.version == 4:
                if port.default is None:
                    raise mistake(node.at, f'the subtree "{node.key}" needs the port "{name}"')
                given[name] = port.default
        bare_keys = node.version == 3 and element.tag != "SubTreePlus"
        for name, doc in () if board.shared else given.items():
            if entry := _referent(name, doc, node.board):
                board.aliases[name] = entry
            elif bare_keys and doc.value.strip():
                entry = board.aliases[name] = node.board.entry(doc.value.strip(), doc.at)
            else:
                entry = board.create(name, doc.at)
                if doc.value:
                    entry.initial = doc
                    entry.texts.append(doc.value)
            if name in ports and (type_ := ports[name].type):
                entry.uses.append((type_, doc.at))
        node.children = [self.tree(tree, board, node.at, depth + 1)]


def _is_on(doc: Doc) -> bool:
    return bool(doc.value and literal(doc, "bool"))


def _count_children(element: Element, what: str, limits: tuple[int, float]) -> None:
    least, most = limits
    if not least <= len(element.children) <= most:
        wanted = (
            f"at least {least}"
            if most == math.inf
            else f"{least} or {most}"
            if most > least
            else least or "no"
        )
        noun = "child" if least == 1 else "children"
        raise mistake(element.at, f"{what} takes {wanted} {noun}, but has {len(element.children)}")


def _referent(port: str, doc: Doc, board: Board) -> Entry | None:
    if (found := _REFERENCE.fullmatch(doc.value)) is None:
        return None
    key = found[1].strip()
    return board.entry(port if key == "=" else key, doc.at)


def _bind_port(name: str, doc: Doc, type_: str | None, board: Board) -> Port:
    entry = _referent(name, doc, board)
    if entry is not None and type_ not in (None, "status"):
        entry.uses.append((str(type_), doc.at))
    return Port(doc, type_, entry)


def _bind_script(doc: Doc, board: Board) -> BoundScript:
    if _REFERENCE.fullmatch(doc.value):
        raise mistake(
            doc.at, "a script cannot come from an entry", "Write the script itself, without braces."
        )
    script = parse_script(doc)
    keys = sorted({*script.names(), *script.assigned()})
    board.entries.scripts.append(BoundScript(script, {key: board.entry(key, doc.at) for key in keys}, doc.at))
    return board.entries.scripts[-1]
