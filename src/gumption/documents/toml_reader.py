"""TOML. `tomllib` judges the syntax and gives the values, and a locator finds where they stand."""

from __future__ import annotations

import contextlib
import datetime
import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

from gumption.core.errors import DefinitionError, Location, Source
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


class _LostError(Exception):
    """The locator met bad syntax, which `tomllib` will describe."""


@dataclass
class _Spot:
    """Where a value stands. A table that is only named on the way to another is not yet `defined`."""

    at: Location
    key_at: Location | None = None
    defined: bool = True
    repeated: bool = False
    entries: dict[str, _Spot] = field(default_factory=dict)
    items: list[_Spot] = field(default_factory=list)


class _TomlReader(Reader):
    def document(self) -> Doc:
        self.match(_SPACE)
        if not self.peek():
            raise self.empty()
        root = _Spot(self.at(self.offset))
        # Locating comes first because it enforces the limits and finds every duplicate key.
        with contextlib.suppress(_LostError):
            self.statements(root)
        try:
            values = tomllib.loads(self.text)
        except ValueError as error:
            raise self.explain(str(error)) from None
        return self.finish(self.join(values, root))

    def explain(self, complaint: str) -> DefinitionError:
        if self.problems and complaint.startswith(_CLASHES):
            return DefinitionError(self.problems)
        place = _PLACE.search(complaint)
        at = self.at(len(self.text.rstrip()))
        if place and place[1]:
            at = Location(self.source, int(place[1]), int(place[2]))
        found = at.text[at.column - 1 : at.column]
        if hint := remedy(found):
            return self.error(at, f"TOML does not allow {named(found)} here", hint)
        if found.isalpha() and not found.isascii() and complaint.startswith(_IN_A_KEY):
            return self.error(at, f'a bare key of TOML cannot hold "{found}"', "Put the key in quotes.")
        cause = _PLACE.sub("", complaint)
        hints = (hint for start, hint in _HINTS.items() if cause.startswith(start))
        hint = next(hints, "Check the quotes and brackets here and just before.")
        return self.error(at, f"invalid TOML: {cause[:1].lower()}{cause[1:]}", hint)

    def join(self, value: Any, spot: _Spot) -> Doc:
        if isinstance(value, dict):
            value = {key: self.join(item, spot.entries[key]) for key, item in value.items()}
        elif isinstance(value, list):
            value = [self.join(item, inner) for item, inner in zip(value, spot.items, strict=True)]
        elif isinstance(value, datetime.date | datetime.time):
            value = spot.at.text[spot.at.column - 1 : spot.at.column - 1 + spot.at.length]
        return Doc(value, spot.at, spot.key_at)

    def statements(self, root: _Spot) -> None:
        table, depth = root, 0
        while self.peek():
            if self.peek() == "[":
                table, depth = self.header(root)
            else:
                self.entry(table, depth)
            self.match(_SPACE)

    def header(self, root: _Spot) -> tuple[_Spot, int]:
        start = self.offset
        repeated = self.take("[[") or not self.take("[")
        parent, depth, key, key_at = self.dotted_key(root, 0)
        if not self.take("]]" if repeated else "]"):
            raise _LostError
        table = _Spot(self.at(start, self.offset), None if repeated else key_at)
        first = parent.entries.setdefault(key, _Spot(table.at, key_at, defined=False, repeated=repeated))
        if repeated and first.repeated:
            first.items.append(table)
            self.check_depth(depth + 1, start)
            return table, depth + 1
        if repeated or first.repeated or first.defined:
            self.duplicate(key, key_at, first.key_at or first.at)
            return table, depth
        first.at, first.key_at, first.defined = table.at, key_at, True
        return first, depth

    def entry(self, table: _Spot, depth: int) -> None:
        parent, depth, key, key_at = self.dotted_key(table, depth, defines=True)
        if not self.take("="):
            raise _LostError
        self.match(_BLANKS)
        spot = self.value(depth)
        spot.key_at = key_at
        first = parent.entries.setdefault(key, spot)
        if first is not spot:
            self.duplicate(key, key_at, first.key_at or first.at)

    def dotted_key(self, table: _Spot, depth: int, defines: bool = False) -> tuple[_Spot, int, str, Location]:
        """Follow a key to the table that holds its last part. Also give that part's depth, text and place."""
        while True:
            depth += 1
            self.match(_BLANKS)
            self.admit(depth, self.offset)
            found = self.match(_KEY)
            if not found:
                raise _LostError
            key, at = found[0], self.at(*found.span())
            if key[0] in "\"'":
                try:
                    (key,) = tomllib.loads(f"{key} = 0")
                except ValueError:
                    raise _LostError from None
            self.match(_BLANKS)
            if not self.take("."):
                return table, depth, key, at
            table = table.entries.setdefault(key, _Spot(at, at, defined=defines))
            if table.repeated:
                table, depth = table.items[-1], depth + 1

    def value(self, depth: int) -> _Spot:
        start = self.offset
        self.admit(depth, start)
        spot = _Spot(self.at(start))
        if self.take("["):
            while self.more("]"):
                spot.items.append(self.value(depth + 1))
        elif self.take("{"):
            while self.more("}"):
                self.entry(spot, depth)
        elif not (found := self.match(_SCALAR)):
            raise _LostError
        elif _INTEGER.fullmatch(digits := found[0].replace("_", "")):
            self.integer(digits, 0, self.at(start, self.offset))
        spot.at = self.at(start, self.offset)
        return spot

    def more(self, closer: str) -> bool:
        self.match(_SPACE)
        self.take(",")
        self.match(_SPACE)
        return not self.take(closer)
