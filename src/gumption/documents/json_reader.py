"""JSON, with positions. `Infinity` and `NaN` are accepted because Python's own `json` writes them."""

from __future__ import annotations

import json
import re

from gumption.core.errors import Source
from gumption.documents import counting
from gumption.documents.doc import Doc
from gumption.documents.reader import Reader

_SPACE = re.compile(r"[ \t\n]*")
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
_WORD = re.compile(r"[\w.+-]+")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?P<fraction>(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)")
_CONSTANTS = {"true": True, "false": False, "null": None} | {
    word: float(word) for word in ("Infinity", "-Infinity", "NaN")
}


def parse(source: Source) -> Doc:
    reader = _JsonReader(source)
    return reader.only_value(reader.skip, reader.value)


class _JsonReader(Reader):
    def find_excess(self) -> int | None:
        """None if a mistake comes first, since that is what the readers of large maps ask about."""
        if (offset := counting.excess(counting.JSON, self.text, self.max_values)) is None:
            return None
        try:
            json.loads(self.text[:offset], parse_int=len)
        except json.JSONDecodeError as error:
            return offset if error.pos >= offset - 1 else None
        except RecursionError:
            pass
        return None

    def skip(self) -> None:
        self.match(_SPACE)
        if self.text.startswith(("//", "/*", "#"), self.offset):
            hint = "Remove the comment, or use YAML, TOML or RON, which have them."
            raise self.error(self.at(self.offset, len(self.text)), "JSON does not allow comments", hint)

    def value(self, depth: int) -> Doc:
        start = self.offset
        self.count_value(depth, start)
        if self.take("["):
            items = []
            while self.more(start, "]"):
                items.append(self.value(depth + 1))
            return Doc(items, self.at(start, self.offset))
        if self.take("{"):
            mapping: dict[str, Doc] = {}
            while self.more(start, "}"):
                key = self.key()
                self.put(mapping, key.value, key.at, self.value(depth + 1))
            return Doc(mapping, self.at(start, self.offset))
        return self.string() if self.peek() == '"' else self.word()

    def more(self, start: int, closer: str) -> bool:
        """Move to the next item of the collection opened at `start`, or past its end."""
        first = self.offset == start + 1
        self.skip()
        if self.take(closer):
            return False
        comma = self.offset
        if not first and not self.take(","):
            raise self.unclosed(start, closer)
        self.skip()
        if not self.peek():
            raise self.unclosed(start, closer)
        if self.peek() == closer:
            raise self.error(self.at(comma), "JSON does not allow a trailing comma", "Remove this comma.")
        return True

    def key(self) -> Doc:
        if self.peek() != '"':
            raise self.unexpected("a key", "JSON puts every key in double quotes.")
        key = self.string()
        self.skip()
        if not self.take(":"):
            raise self.unexpected('":"', 'Write each entry as "key": value.')
        self.skip()
        return key

    def string(self) -> Doc:
        start = self.offset
        found = self.match(_STRING)
        if not found:
            hint = r"Add the closing quote. Write a line break as \n and a backslash as \\."
            raise self.error(self.at(start, len(self.text)), "the text is not closed on its line", hint)
        at = self.at(start, self.offset)
        try:
            return Doc(self.join_surrogates(json.loads(found[0]), at), at)
        except json.JSONDecodeError as error:
            cause = "a bad escape" if "escape" in error.msg else "a raw tab or control character"
            hint = r"Write a backslash as \\, a tab as \t and any other character as \u followed by 4 digits."
            raise self.error(self.at(start + error.pos), f"the text holds {cause}", hint) from None

    def word(self) -> Doc:
        start = self.offset
        found = self.match(_WORD)
        word, at = found[0] if found else "", self.at(start, self.offset)
        if word in _CONSTANTS:
            return Doc(_CONSTANTS[word], at)
        if number := _NUMBER.fullmatch(word):
            return Doc(float(word) if number["fraction"] else self.integer(word, 10, at), at)
        if word and word[0] in "0123456789+-.":
            hint = "Write numbers like 7, -0.5 or 1e3, and put text in double quotes."
            raise self.error(at, f'"{word[:30]}" is not a JSON number', hint)
        self.offset = start
        raise self.unexpected("a value", "Put text in double quotes; true, false and null are lower case.")
