"""The trees and node models of a file and of those that it includes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gumption.core.errors import mistake, suggest
from gumption.documents import files
from gumption.documents.doc import Doc
from gumption.documents.schemas import ReadContext, check_include
from gumption.documents.xml_reader import Element, read_xml
from gumption.engine.formats.btcpp.literals import type_from_cpp

CATEGORIES = ("Action", "Condition", "Control", "Decorator")
SUBTREES = ("SubTree", "SubTreePlus")
PRE_CONDITIONS = {
    "_failureIf": "fail_if",
    "_successIf": "succeed_if",
    "_skipIf": "skip_if",
    "_while": "while",
}
POST_CONDITIONS = ("_onSuccess", "_onFailure", "_onHalted", "_post")

_DIRECTIONS = {"input_port": "in", "output_port": "out", "inout_port": "both", "bidirectional_port": "both"}
_ONLY_IN_4 = {"Script", "ScriptCondition", "Precondition", "SequenceWithMemory", "_autoremap"}
_ONLY_IN_4 |= {*PRE_CONDITIONS, *POST_CONDITIONS}
_SECTIONS = ("BehaviorTree", "TreeNodesModel", "include")


class TreeDefinition(NamedTuple):
    name: str
    element: Element
    version: int


class ModelPort(NamedTuple):
    direction: str
    type: str | None
    default: Doc | None


class NodeModel(NamedTuple):
    category: str
    ports: dict[str, ModelPort]


@dataclass
class Library:
    """`mains` holds each `main_tree_to_execute`. A file's own replaces those of the files that it includes."""

    trees: dict[str, TreeDefinition] = field(default_factory=dict)
    models: dict[str, NodeModel] = field(default_factory=dict)
    mains: dict[str, Doc] = field(default_factory=dict)


def descendants(element: Element) -> Iterator[Element]:
    waiting = list(element.children)
    while waiting:
        yield (found := waiting.pop())
        waiting += found.children


def read_library(root: Element, context: ReadContext) -> Library:
    return _LibraryReader(context).library(root, None)


def entry_points(library: Library, root: Element) -> list[TreeDefinition]:
    """The main tree, or else every tree that could be it."""
    trees = library.trees
    own = [tree for tree in trees.values() if tree.element in root.children]
    if library.mains and (_given(root, "main_tree_to_execute") or not own):
        for name, doc in library.mains.items():
            if name not in trees:
                raise mistake(doc.at, f'there is no tree "{name}"', suggest(name, trees, "The trees are"))
        own = [trees[name] for name in library.mains]
    used = {
        _given(node, "ID") if node.tag in SUBTREES else node.tag
        for tree in trees.values()
        for node in descendants(tree.element)
    }
    candidates = own or list(trees.values())
    return [tree for tree in candidates if tree.name not in used] or candidates


def _given(element: Element, attribute: str) -> str:
    return str(element.attributes[attribute].value).strip() if attribute in element.attributes else ""


class _LibraryReader:
    def __init__(self, context: ReadContext) -> None:
        self.context = context
        self.open: list[Path] = []
        self.read: dict[Path, Library] = {}

    def library(self, root: Element, outer_version: int | None) -> Library:
        library, version, path = Library(), self.version(root, outer_version), root.at.source.path
        self.open.append(files.identity(path) if path else Path())
        for part in root.children:
            if part.tag == "include":
                included = self.include(part, version)
                library.trees |= included.trees
                library.models |= included.models
                library.mains |= included.mains
        self.open.pop()
        alone = sum(part.tag == "BehaviorTree" for part in root.children) == 1
        for part in root.children:
            if part.tag == "BehaviorTree":
                if not (name := _given(part, "ID")) and not alone:
                    raise mistake(part.at, "this tree needs an ID, since the file has several")
                library.trees[name] = TreeDefinition(name, part, version)
            elif part.tag == "TreeNodesModel":
                library.models |= {_given(node, "ID"): _model(node) for node in part.children}
            elif part.tag != "include":
                self.context.warn(part.at, f"<{part.tag}> is ignored here", suggest(part.tag, _SECTIONS))
        if main := _given(root, "main_tree_to_execute"):
            library.mains = {main: root.attributes["main_tree_to_execute"]}
        return library

    def version(self, root: Element, outer: int | None) -> int:
        if (written := _given(root, "BTCPP_format")) in ("3", "4"):
            return int(written)
        if written:
            at = root.attributes["BTCPP_format"].at
            raise mistake(at, f'BTCPP_format "{written}" is not supported', "Versions 3 and 4 are.")
        modern = any(_ONLY_IN_4 & {node.tag, *node.attributes} for node in descendants(root))
        version = 4 if modern else outer or 3
        message = f"the file has no BTCPP_format, and is read as version {version}"
        self.context.warn(root.at, message, f'To make sure of it, add BTCPP_format="{version}".')
        return version

    def include(self, element: Element, version: int) -> Library:
        if _given(element, "ros_pkg"):
            hint = "Give a path relative to this file instead."
            raise mistake(element.attributes["ros_pkg"].at, "ros_pkg is not supported: it needs ROS", hint)
        if not _given(element, "path"):
            raise mistake(element.at, '<include> needs "path"')
        path, at = self.context.path_of(element.attributes["path"]), element.attributes["path"].at
        if not files.is_file(path):
            hint = f"A path is relative to the file that names it. {files.why_missing(path)}"
            raise mistake(at, f'there is no file "{path}"', hint.strip())
        check_include(path, at, self.open)
        if (resolved := files.identity(path)) not in self.read:
            root = read_xml(path, self.context.warnings)
            if root.tag != "root":
                raise mistake(root.at, f"an included file must start with <root>, not <{root.tag}>")
            self.context.files.append(path)
            self.read[resolved] = self.library(root, version)
        return self.read[resolved]


def _model(node: Element) -> NodeModel:
    ports = {
        _given(port, "name"): ModelPort(
            _DIRECTIONS[port.tag],
            type_from_cpp(_given(port, "type")),
            port.attributes["default"] if _given(port, "default") else None,
        )
        for port in node.children
        if port.tag in _DIRECTIONS
    }
    return NodeModel(node.tag, ports)
