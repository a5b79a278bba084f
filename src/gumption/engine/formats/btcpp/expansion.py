"""Inlines a tree's subtrees, checks each node, and binds its ports and scripts to entries."""

from __future__ import annotations

import math
import re

from gumption.core.errors import DefinitionError, Location, mistake, suggest
from gumption.documents.doc import Doc
from gumption.documents.schemas import ReadContext, key_location
from gumption.documents.xml_reader import Element
from gumption.engine.formats.btcpp import nodes
from gumption.engine.formats.btcpp.blackboard import Blackboard, BlackboardEntry, BoundScript, snake_case
from gumption.engine.formats.btcpp.instance import NodeInstance, Port
from gumption.engine.formats.btcpp.library import (
    CATEGORIES,
    POST_CONDITIONS,
    PRE_CONDITIONS,
    SUBTREES,
    Library,
    TreeDefinition,
)
from gumption.engine.formats.btcpp.literals import literal
from gumption.engine.formats.btcpp.script import parse_script

# One XML level may become several native ones, which must stay within the limits of a brain and a saved file.
MAX_DEPTH = 64
MAX_NODES = 20_000

_REFERENCE = re.compile(r"\s*\$?\{([^{}\"]+)\}\s*")
_CONDITIONS = (*PRE_CONDITIONS, *POST_CONDITIONS)
_SHARING = ("_autoremap", "__autoremap", "__shared_blackboard")
_EDITOR_ATTRIBUTES = ("_description", "_uid", "_fullpath", "_fullPath")
_CHILDREN = {"Action": nodes.LEAF, "Condition": nodes.LEAF, "Decorator": nodes.ONE, "Control": nodes.MANY}
_AS_VERSION_3 = 'Use its successor, or set BTCPP_format="3".'


class _TooLargeError(Exception):
    """Unlike a mistake in one node, this ends the reading."""


class TreeExpander:
    def __init__(self, library: Library, context: ReadContext) -> None:
        self.library, self.context = library, context
        self.tree_stack: list[str] = []
        self.count = 0

    def main(self, tree: TreeDefinition, blackboard: Blackboard) -> NodeInstance:
        try:
            return self.tree(tree, blackboard, tree.element.at, 1)
        except _TooLargeError as error:
            raise mistake(*error.args) from None

    def tree(self, tree: TreeDefinition, blackboard: Blackboard, at: Location, depth: int) -> NodeInstance:
        if tree.name in self.tree_stack:
            route = " -> ".join([*self.tree_stack[self.tree_stack.index(tree.name) :], tree.name])
            raise mistake(at, f"a tree cannot contain itself: {route}")
        _count_children(tree.element, f'the tree "{tree.name}"', nodes.ONE)
        self.tree_stack.append(tree.name)
        try:
            return self.node(tree.element.children[0], tree.version, blackboard, set(), depth)
        finally:
            self.tree_stack.pop()

    def node(
        self, element: Element, version: int, blackboard: Blackboard, uses: set[str], depth: int
    ) -> NodeInstance:
        self.count += 1
        if depth > MAX_DEPTH or self.count > MAX_NODES:
            excess = (
                f"nests deeper than {MAX_DEPTH}" if depth > MAX_DEPTH else f"has over {MAX_NODES:,} nodes"
            )
            raise _TooLargeError(element.at, f"with its subtrees written out, the tree {excess}")
        name = element.attributes["name"].value.strip() if "name" in element.attributes else ""
        node = NodeInstance(element.tag, element.at, name, version, blackboard, nodes.custom_node)
        node.children = [self.node(child, version, blackboard, uses, depth + 1) for child in element.children]
        try:
            given = self.attributes(node, element)
            if element.tag in SUBTREES or element.tag in self.library.trees:
                self.subtree(node, element, given, uses, depth)
            elif (
                built_in := (nodes.VERSION_4 if version == 4 else nodes.VERSION_3).get(node.key)
            ) is not None:
                self.built_in(node, element, given, built_in)
            else:
                self.custom(node, element, given)
        except DefinitionError as error:
            self.context.problems += error.problems
        return node

    def attributes(self, node: NodeInstance, element: Element) -> dict[str, Doc]:
        """Read the attributes common to all nodes, and return the rest, which are ports."""
        given = {key: doc for key, doc in element.attributes.items() if key != "name" and key[0] != "{"}
        identity = given.pop("ID", None)
        if element.tag in (*CATEGORIES, *SUBTREES):
            if identity is None or not identity.value.strip():
                raise mistake(element.at, f'<{element.tag}> needs "ID"')
            node.key = identity.value.strip()
        for key, doc in given.items():
            if key in _CONDITIONS:
                if doc.value.strip():
                    node.scripts[key] = _bind_script(doc, node.blackboard)
            elif key.startswith("_") and key not in (*_SHARING, *_EDITOR_ATTRIBUTES):
                self.context.warn(
                    key_location(doc), f'"{key}" is ignored', suggest(key, (*_CONDITIONS, *_SHARING))
                )
        return {key: doc for key, doc in given.items() if not key.startswith("_")}

    def built_in(
        self, node: NodeInstance, element: Element, given: dict[str, Doc], built_in: nodes.BuiltIn
    ) -> None:
        _count_children(element, node.key, built_in.children)
        for name, doc in given.items():
            if name not in built_in.ports:
                hint = suggest(name, built_in.ports, f"In version {node.version} it has") or "It has none."
                raise mistake(key_location(doc), f'{node.key} has no port "{name}"', hint)
        for name, declared in built_in.ports.items():
            type_, _, default = declared.partition("=")
            # Groot saves a port that was never filled in as an empty attribute.
            if default and (name not in given or not given[name].value):
                given[name] = Doc(default, node.at)
            if name not in given:
                if name.startswith("case_"):
                    continue
                raise mistake(node.at, f'{node.key} needs the port "{name}"')
            doc = given[name]
            if type_ == "script":
                node.scripts[name] = _bind_script(doc, node.blackboard)
            elif type_ == "key":
                if not doc.value.strip():
                    self.context.warn(doc.at, f'"{name}" is empty', "Give the key of an entry.")
                entry = _referenced_entry(name, doc, node.blackboard) or node.blackboard.entry(
                    doc.value.strip(), doc.at
                )
                node.ports[name] = Port(doc, None, entry)
            else:
                node.ports[name] = _bind_port(name, doc, None if type_ == "any" else type_, node.blackboard)
        if built_in.creates and (created := node.ports[built_in.creates].entry):
            created.created = True
        node.write = built_in.write
        built_in.prepare(node)

    def custom(self, node: NodeInstance, element: Element, given: dict[str, Doc]) -> None:
        model = self.library.models.get(node.key)
        if model is None and node.key in nodes.VERSION_3:
            raise mistake(node.at, f"{node.key} exists only in version 3", _AS_VERSION_3)
        if node.key in self.library.trees:
            hint = "Rename one of them."
            raise mistake(node.at, f'"{node.key}" names both a tree and a type of node', hint)
        category = element.tag if element.tag in CATEGORIES or model is None else model.category
        _count_children(element, node.key, _CHILDREN.get(category, (0, math.inf)))
        for name, doc in given.items():
            if model is not None and name in model.ports:
                port = _bind_port(name, doc, model.ports[name].type, node.blackboard)
                node.ports[name] = port._replace(direction=model.ports[name].direction)
                continue
            if model is not None:  # Models are written for editors, and often lag behind the nodes.
                hint = suggest(name, model.ports, "It has")
                self.context.warn(key_location(doc), f'the model of {node.key} has no port "{name}"', hint)
            node.ports[name] = _bind_port(name, doc, None, node.blackboard)
        for port in node.ports.values():
            if port.entry is not None and port.direction != "in":
                port.entry.created = True

    def subtree(
        self, node: NodeInstance, element: Element, given: dict[str, Doc], uses: set[str], depth: int
    ) -> None:
        _count_children(element, f'the subtree "{node.key}"', nodes.LEAF)
        if (tree := self.library.trees.get(node.key)) is None:
            hint = suggest(node.key, self.library.trees, "The trees are")
            raise mistake(node.at, f'there is no tree "{node.key}"', hint)
        if node.name and node.name in uses:
            hint = "Rename one of them."
            raise mistake(node.at, f'this tree has another subtree named "{node.name}"', hint)
        uses.add(node.name)
        node.name, node.write = node.name or node.key, nodes.only_child
        sharing = {key for key, doc in element.attributes.items() if key in _SHARING and _is_on(doc)}
        blackboard = Blackboard(
            node.blackboard.entries, snake_case(node.name), node.blackboard, autoremap=bool(sharing)
        )
        blackboard.shared = "__shared_blackboard" in sharing
        model = self.library.models.get(node.key)
        ports = model.ports if model else {}
        for name, port in ports.items():
            if name not in given and not sharing and node.version == 4:
                if port.default is None:
                    raise mistake(node.at, f'the subtree "{node.key}" needs the port "{name}"')
                given[name] = port.default
        bare_keys = node.version == 3 and element.tag != "SubTreePlus"
        for name, doc in () if blackboard.shared else given.items():
            if entry := _referenced_entry(name, doc, node.blackboard):
                blackboard.aliases[name] = entry
            elif bare_keys and doc.value.strip():
                entry = blackboard.aliases[name] = node.blackboard.entry(doc.value.strip(), doc.at)
            else:
                entry = blackboard.create(name, doc.at)
                if doc.value:
                    entry.initial = doc
                    entry.texts.append(doc.value)
            if name in ports and (type_ := ports[name].type):
                entry.uses.append((type_, doc.at))
        node.children = [self.tree(tree, blackboard, node.at, depth + 1)]


def _is_on(doc: Doc) -> bool:
    return bool(doc.value and literal(doc, "bool"))


def _count_children(element: Element, what: str, limits: tuple[int, float]) -> None:
    least, most = limits
    if not least <= len(element.children) <= most:
        bounded = f"{least} or {most}" if most > least else least or "no"
        wanted = f"at least {least}" if most == math.inf else bounded
        noun = "child" if least == 1 else "children"
        raise mistake(element.at, f"{what} takes {wanted} {noun}, but has {len(element.children)}")


def _referenced_entry(port: str, doc: Doc, blackboard: Blackboard) -> BlackboardEntry | None:
    if (found := _REFERENCE.fullmatch(doc.value)) is None:
        return None
    key = found[1].strip()
    return blackboard.entry(port if key == "=" else key, doc.at)


def _bind_port(name: str, doc: Doc, type_: str | None, blackboard: Blackboard) -> Port:
    entry = _referenced_entry(name, doc, blackboard)
    if entry is not None and type_ not in (None, "status"):
        entry.uses.append((str(type_), doc.at))
    if entry is not None:
        entry.read_at = entry.read_at or doc.at
    return Port(doc, type_, entry)


def _bind_script(doc: Doc, blackboard: Blackboard) -> BoundScript:
    if _REFERENCE.fullmatch(doc.value):
        hint = "Write the script itself, without braces."
        raise mistake(doc.at, "a script cannot come from an entry", hint)
    script = parse_script(doc)
    keys = sorted({*script.names(), *script.assigned()})
    bound = BoundScript(script, {key: blackboard.entry(key, doc.at) for key in keys}, doc.at)
    for key in script.created():
        bound.entries[key].created = True
    blackboard.entries.scripts.append(bound)
    return bound
