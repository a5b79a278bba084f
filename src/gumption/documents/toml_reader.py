"""TOML. `tomllib` checks the syntax and parses the values, and a second scanner finds their positions."""

from __future__ import annotations

import contextlib
import datetime
import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

from gumption.core.errors import DefinitionError, Location, Source
from gumption.documents import counting
from gumption.documents.doc import Doc
from gumption.documents.lookalikes import named, remedy
from gumption.documents.reader import Reader

_SPACE = re.compile(r"(?:[ \t\n]++|#[^\n]*+)*+")
_BLANKS = re.compile(r"[ \t]*")
_ONE_LINE_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'"""
_KEY = re.compile(rf"[A-Za-z0-9_-]+|{_ONE_LINE_STRING}")
_SCALAR = re.compile(
    r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}'
    r"|'''(?:[^']++|'(?!''))*+'{3,5}"
    rf"|{_ONE_LINE_STRING}|(?:\d{{4}}-\d\d-\d\d (?=\d\d:))?[\w.:+-]+"
)
_INTEGER = re.compile(r"[+-]?[1-9][0-9]*|0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+")
_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
_CLASHES = ("Cannot overwrite", "Cannot declare", "Duplicate")
_IN_A_KEY = ("Expected '='", "Expected ']", "Invalid initial", "Invalid statement")
_HINTS = {
    "Invalid value": "Put text in quotes. Booleans are true and false, and TOML has no null.",
    "Expected '='": "Write each entry as key = value, and quote a key that holds spaces or symbols.",
    "Expected newline": "Give each entry its own line, and put text such as 2s in quotes.",
    "Unclosed": "Put a comma between items and close the bracket. An inline table must fit on one line.",
    "Invalid initial": "Start with a key. An inline table takes no line break and no trailing comma.",
    "Invalid statement": "A line holds key = value, a [table] or a comment that starts with #.",
    "Unescaped": r"Write a backslash as \\, or use single quotes.",
    "Illegal character": "Close the quotes on the same line, and remove control characters.",
    "Cannot": "Define each table in one place.",
}


def parse(source: Source) -> Doc:
    return _TomlReader(source).document()


class _SyntaxError(Exception):
    """The position scanner met bad syntax, which `tomllib` will describe."""


@dataclass
class _PositionTree:
    """The positions of a value and its children. The `a` of a header `[a.b]` is not yet `defined`."""

    at: Location
    key_at: Location | None = None
    defined: bool = True
    repeated: bool = False
    entries: dict[str, _PositionTree] = field(default_factory=dict)
    items: list[_PositionTree] = field(default_factory=list)


class _TomlReader(Reader):
    def find_excess(self) -> int | None:
        return counting.excess(counting.TOML, self.text, self.max_values)

    def document(self) -> Doc:
        self.match(_SPACE)
        if not self.peek():
            raise self.empty()
        root = _PositionTree(self.at(self.offset))
        # The scan comes first because it enforces the limits and finds every duplicate key.
        with contextlib.suppress(_SyntaxError):
            self.statements(root)
        try:
            values = tomllib.loads(self.text)
        except ValueError as error:
            raise self.explain(str(error)) from None
        return self.finish(self.join(values, root))

    def explain(self, message: str) -> DefinitionError:
        if self.problems and message.startswith(_CLASHES):
            return DefinitionError(self.problems)
        place = _PLACE.search(message)
        at = self.at(len(self.text.rstrip()))
        if place and place[1]:
            at = Location(self.source, int(place[1]), int(place[2]))
        found = at.text[at.column - 1 : at.column]
        if hint := remedy(found):
            return self.error(at, f"TOML does not allow {named(found)} here", hint)
        if found.isalpha() and not found.isascii() and message.startswith(_IN_A_KEY):
            return self.error(at, f'a bare key of TOML cannot hold "{found}"', "Put the key in quotes.")
        cause = _PLACE.sub("", message)
        hints = (hint for start, hint in _HINTS.items() if cause.startswith(start))
        hint = next(hints, "Check the quotes and brackets here and just before.")
        return self.error(at, f"invalid TOML: {cause[:1].lower()}{cause[1:]}", hint)

    def join(self, value: Any, node: _PositionTree) -> Doc:
        if isinstance(value, dict):
            value = {key: self.join(item, node.entries[key]) for key, item in value.items()}
        elif isinstance(value, list):
            value = [self.join(item, inner) for item, inner in zip(value, node.items, strict=True)]
        elif isinstance(value, datetime.date | datetime.time):
            value = node.at.text[node.at.column - 1 : node.at.column - 1 + node.at.length]
        return Doc(value, node.at, node.key_at)

    def statements(self, root: _PositionTree) -> None:
        table, depth = root, 0
        while self.peek():
            if self.peek() == "[":
                table, depth = self.header(root)
            else:
                self.entry(table, depth)
            self.match(_SPACE)

    def header(self, root: _PositionTree) -> tuple[_PositionTree, int]:
        start = self.offset
        repeated = self.take("[[") or not self.take("[")
        parent, depth, key, key_at = self.dotted_key(root, 0)
        if not self.take("]]" if repeated else "]"):
            raise _SyntaxError
        table = _PositionTree(self.at(start, self.offset), None if repeated else key_at)
        first = parent.entries.setdefault(
            key, _PositionTree(table.at, key_at, defined=False, repeated=repeated)
        )
        if repeated and first.repeated:
            first.items.append(table)
            self.check_depth(depth + 1, start)
            return table, depth + 1
        if repeated or first.repeated or first.defined:
            self.duplicate(key, key_at, first.key_at or first.at)
            return table, depth
        first.at, first.key_at, first.defined = table.at, key_at, True
        return first, depth

    def entry(self, table: _PositionTree, depth: int) -> None:
        parent, depth, key, key_at = self.dotted_key(table, depth, defines=True)
        if not self.take("="):
            raise _SyntaxError
        self.match(_BLANKS)
        node = self.value(depth)
        node.key_at = key_at
        first = parent.entries.setdefault(key, node)
        if first is not node:
            self.duplicate(key, key_at, first.key_at or first.at)

    def dotted_key(
        self, table: _PositionTree, depth: int, defines: bool = False
    ) -> tuple[_PositionTree, int, str, Location]:
        """Follow a key to the table that holds its last part. Also give that part's depth, text and place."""
        while True:
            depth += 1
            self.match(_BLANKS)
            self.count_value(depth, self.offset)
            found = self.match(_KEY)
            if not found:
                raise _SyntaxError
            key, at = found[0], self.at(*found.span())
            if key[0] in "\"'":
                try:
                    (key,) = tomllib.loads(f"{key} = 0")
                except ValueError:
                    raise _SyntaxError from None
            self.match(_BLANKS)
            if not self.take("."):
                return table, depth, key, at
            table = table.entries.setdefault(key, _PositionTree(at, at, defined=defines))
            if table.repeated:
                table, depth = table.items[-1], depth + 1

    def value(self, depth: int) -> _PositionTree:
        start = self.offset
        self.count_value(depth, start)
        node = _PositionTree(self.at(start))
        if self.take("["):
            while self.more("]"):
                node.items.append(self.value(depth + 1))
        elif self.take("{"):
            while self.more("}"):
                self.entry(node, depth)
        elif not (found := self.match(_SCALAR)):
            raise _SyntaxError
        elif _INTEGER.fullmatch(digits := found[0].replace("_", "")):
            self.integer(digits, 0, self.at(start, self.offset))
        node.at = self.at(start, self.offset)
        return node

    def more(self, closer: str) -> bool:
        self.match(_SPACE)
        self.take(",")
        self.match(_SPACE)
        return not self.take(closer)
