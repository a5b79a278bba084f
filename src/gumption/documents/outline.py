"""Where in its text each value of a YAML, JSON or TOML document begins and ends."""

from __future__ import annotations

import re
from itertools import accumulate
from typing import NamedTuple

from gumption.core.errors import Location, Source
from gumption.documents.doc import Doc
from gumption.documents.edits import KeyPath, Step
from gumption.documents.read import parse_document

_GAP = re.compile(r"(?:[\s,]++|#[^\n]*+)*+")
_ALIAS = re.compile(r"[:\s]*+\*[^\s,\[\]{}]+")
_SIGN = re.compile(r"[ \t]*[:=]?")
_COMMENT_LINE = re.compile(r"[ \t]*#")


class Entry(NamedTuple):
    """A key or a dash with its value. `head` is the end of the colon or the dash."""

    step: Step
    start: int
    head: int
    end: int


class Outline:
    def __init__(self, text: str, syntax: str) -> None:
        self.text, self.syntax = text, syntax
        self.root = parse_document(Source("<edited>", text), syntax)
        self._starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def doc(self, path: KeyPath) -> Doc:
        doc = self.root
        for step in path:
            doc = doc.value[step]
        return doc

    def offset(self, at: Location) -> int:
        return self._starts[at.line - 1] + at.column - 1

    def span(self, doc: Doc) -> tuple[int, int]:
        start = self.offset(doc.at)
        return start, start + len(self.text[start : start + doc.at.extent].rstrip())

    def in_brackets(self, doc: Doc) -> bool:
        opener = "{" if isinstance(doc.value, dict) else "[" if isinstance(doc.value, list) else None
        return self.text[self.offset(doc.at) : self.offset(doc.at) + 1] == opener

    def entries(self, doc: Doc) -> list[Entry]:
        """Without the keys that a YAML merge brings in."""
        found, text, first = [], self.text, self.offset(doc.at)
        cursor = first + self.in_brackets(doc)
        for step, item in doc.value.items() if isinstance(doc.value, dict) else enumerate(doc.value):
            if isinstance(doc.value, list):
                start = _after(_GAP, text, cursor)
                head = start + (not self.in_brackets(doc))
            elif item.key_at is None or (start := self.offset(item.key_at)) < first:
                continue
            else:
                head = _after(_SIGN, text, start + item.key_at.extent)
            # An alias has its anchor's position, and a blank its key's.
            is_here = self.offset(item.at) >= head
            cursor = self.span(item)[1] if is_here else _after(_ALIAS, text, head)
            found.append(Entry(step, start, head, cursor))
        return sorted(found, key=lambda entry: entry.start)

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        return len(self.text) if (end := self.text.find("\n", offset)) < 0 else end

    def column(self, offset: int) -> int:
        return offset - self.line_start(offset)

    def before(self, offset: int) -> str:
        """The part of the line that comes before an offset."""
        return self.text[self.line_start(offset) : offset]

    def comments_start(self, entry: Entry) -> int:
        """The start of the comment lines directly above an entry that begins its line, and in its column."""
        start, indent = self.line_start(entry.start), self.column(entry.start)
        while start and (comment := _COMMENT_LINE.match(self.text, self.line_start(start - 1))):
            if len(comment[0]) != indent + 1 or not comment.start():  # The file's heading is no entry's.
                break
            start = comment.start()
        return start

    def has_aliases(self) -> bool:
        seen, waiting = set(), [self.root]
        while waiting and self.syntax == "yaml":
            doc = waiting.pop()
            if id(doc.at) in seen:
                return True
            seen.add(id(doc.at))
            if isinstance(doc.value, dict | list):
                waiting += doc.value.values() if isinstance(doc.value, dict) else doc.value
        return False


def _after(pattern: re.Pattern[str], text: str, offset: int) -> int:
    return found.end() if (found := pattern.match(text, offset)) else offset
