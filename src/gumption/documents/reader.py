"""What the readers share: positions, duplicate keys, limits and a cursor."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable
from itertools import chain

from gumption.core.errors import DefinitionError, Location, Problem, Source, mistake
from gumption.documents.doc import MAX_DEPTH, Doc
from gumption.documents.lookalikes import named, remedy

MAX_VALUES = 250_000

_LOOK_AHEAD_AT = 500  # Values. Smaller files are not counted twice.
_MAX_DIGITS = 1100
_MAX_BITS = 1023
_WORD = re.compile(r"\w{1,30}")


class Reader:
    """One pass over a source. Errors that do not stop the parse are collected in `problems`."""

    max_values = MAX_VALUES

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.offset = self._values = 0
        self.problems: list[Problem] = []
        self._starts = array("q", chain([0], map(re.Match.end, re.finditer("\n", self.text + "\n"))))

    def at(self, start: int, end: int = 0) -> Location:
        """The span between two offsets, cut off at the end of its first line."""
        start = min(start, len(self.text))
        line = bisect_right(self._starts, start)
        length = min(end, self._starts[line] - 1) - start
        return Location(
            self.source, line, start - self._starts[line - 1] + 1, max(length, 1), "", max(end - start, 0)
        )

    def error(self, at: Location, message: str, hint: str) -> DefinitionError:
        """A mistake that stops the reading, together with those found before it."""
        return DefinitionError([*self.problems, Problem(at, message, hint)])

    def empty(self) -> DefinitionError:
        message = "the file is empty" + (" apart from comments and headers" if self.text.strip() else "")
        return mistake(Location(self.source), message, "Write a definition in it, or check the path.")

    def finish(self, doc: Doc) -> Doc:
        if self.problems:
            raise DefinitionError(self.problems)
        return doc

    def only_value(self, skip: Callable[[], None], value: Callable[[int], Doc]) -> Doc:
        """Read the rest of a file that must hold exactly one value. `skip` passes spaces and comments."""
        skip()
        if not self.peek():
            raise self.empty()
        doc = value(0)
        skip()
        if self.peek():
            raise self.unexpected("the end of the file", "A file holds one value. Check the brackets above.")
        return self.finish(doc)

    def check_depth(self, depth: int, start: int) -> None:
        if depth > MAX_DEPTH:
            hint = "Flatten it, or look for brackets that are never closed."
            raise self.error(self.at(start), f"the file nests deeper than {MAX_DEPTH} levels", hint)

    def count_value(self, depth: int, start: int) -> None:
        """Count a value against the limits. Its position takes far more memory than its text does."""
        self.check_depth(depth, start)
        self._values += 1
        excess = self.find_excess() if self._values == _LOOK_AHEAD_AT else None
        if excess is not None or self._values > self.max_values:
            message = f"the file has more than {self.max_values:,} values"
            raise self.error(self.at(excess or start), message, "Split it into smaller files.")

    def find_excess(self) -> int | None:
        """Where the text passes the limit on values, if a quick count can tell."""
        return None

    def put(self, mapping: dict[str, Doc], key: str, key_at: Location, item: Doc) -> None:
        if key in mapping:
            self.duplicate(key, key_at, mapping[key].key_at or mapping[key].at)
        else:
            mapping[key] = Doc(item.value, item.at, key_at, item.tag)

    def duplicate(self, key: str, at: Location, first: Location) -> None:
        message = f'duplicate key "{key}": it first stands at line {first.line}, column {first.column}'
        self.problems.append(Problem(at, message, "Remove or rename one of them."))

    def integer(self, digits: str, base: int, at: Location) -> int:
        """Every number must fit a float, since that is what the engine computes with."""
        if len(digits) > _MAX_DIGITS or (value := int(digits, base)).bit_length() > _MAX_BITS:
            raise self.error(at, "the number is too large", "If it is meant as text, put it in quotes.")
        return value

    def join_surrogates(self, value: str, at: Location) -> str:
        """Join escaped surrogate pairs. Half a pair could never be printed or saved."""
        try:
            return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            hint = "Write the character itself."
            raise self.error(at, "the text holds half of a surrogate pair", hint) from None

    def peek(self) -> str:
        return self.text[self.offset : self.offset + 1]

    def take(self, literal: str) -> bool:
        found = self.text.startswith(literal, self.offset)
        if found:
            self.offset += len(literal)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.offset)
        if found:
            self.offset = found.end()
        return found

    def unexpected(self, wanted: str, hint: str) -> DefinitionError:
        """The error for an unexpected token at the cursor."""
        word = _WORD.match(self.text, self.offset)
        found = word[0] if word else self.peek()
        if not found:
            at = self.at(len(self.text.rstrip()))
            return self.error(at, f"expected {wanted}, but the file ends", "Was the file cut short?")
        at = self.at(self.offset, self.offset + len(found))
        hint = remedy(found[0]) or hint
        if not found.isprintable():
            return self.error(at, f"expected {wanted}, but found {named(found[0])}", hint)
        shown = f"'{found}'" if found == '"' else f'"{found}"'
        return self.error(at, f"expected {wanted}, but found {shown}", hint)

    def unclosed(self, start: int, closer: str) -> DefinitionError:
        """The error for an item that neither a comma nor the bracket `closer` follows."""
        at, opener = self.at(start), self.text[start]
        if not self.peek():
            return self.error(at, f'this "{opener}" is never closed', f'Add the missing "{closer}".')
        hint = f'Put a comma between items, or close the "{opener}" of line {at.line}, column {at.column}.'
        return self.unexpected(f'"," or "{closer}"', hint)
