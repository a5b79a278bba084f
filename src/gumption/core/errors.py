"""The one exception family, and the places in a definition that its messages point at."""

from __future__ import annotations

import difflib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

log = logging.getLogger("gumption")

_EXCERPT_WIDTH = 120
_NAMES_LISTED = 12


def reason_of(error: Exception) -> str:
    """The system's words for why a file could not be used, without its number or the path."""
    return getattr(error, "strerror", None) or str(error)


def printable(text: object) -> str:
    """One line, with control characters spelt out."""
    if (whole := str(text)).isprintable():
        return whole
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in whole)


@dataclass(frozen=True)
class Source:
    """A file's decoded text, with every line ending as a bare newline. `path` is None for text in memory."""

    name: str
    text: str = field(default="", repr=False)
    path: Path | None = None

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(frozen=True, slots=True)
class Location:
    """A span of one line. Lines and columns count characters from 1; line 0 means the source as a whole.

    A definition given as a Python structure has no lines, so `trail` holds the keys that lead to the value.
    """

    source: Source
    line: int = 0
    column: int = 0
    length: int = 1
    trail: str = ""
    extent: int = field(default=0, compare=False, repr=False)  # The length of the value over all its lines.

    def __str__(self) -> str:
        if self.line:
            return f"{self.source.name}:{self.line}:{self.column}"
        return f"{self.source.name} at {self.trail}" if self.trail else self.source.name

    @property
    def text(self) -> str:
        """The whole line."""
        lines = self.source.lines
        return lines[self.line - 1] if 0 < self.line <= len(lines) else ""

    def within(self, value: str, offset: int, length: int) -> Location:
        """Narrow to a part of the text `value` written here, unless escapes or folding disguise it."""
        start = self.text.find(value, max(self.column - 1, 0))
        return self if start < 0 else replace(self, column=start + offset + 1, length=length)

    def excerpt(self) -> list[str]:
        """The line, and carets under the span."""
        if not self.text.strip():
            return []
        skipped = max(0, self.column - 1 - _EXCERPT_WIDTH * 2 // 3)
        shown = "".join(c if c.isprintable() else " " for c in self.text[skipped : skipped + _EXCERPT_WIDTH])
        indent = max(self.column - 1 - skipped, 0)
        carets = "^" * max(1, min(self.length, len(shown) - indent))
        return [f"{self.line} | {shown.rstrip()}", f"{' ' * len(str(self.line))} | {' ' * indent}{carets}"]


@dataclass(frozen=True, slots=True)
class Problem:
    """One mistake in a definition: where, why, and what to do about it."""

    at: Location
    message: str
    hint: str = ""
    code: str = ""

    @property
    def file(self) -> str:
        return self.at.source.name

    @property
    def line(self) -> int:
        return self.at.line

    @property
    def column(self) -> int:
        return self.at.column

    def __str__(self) -> str:
        head = f"{self.at}: {self.message}" + (f" [{self.code}]" if self.code else "")
        return "\n  ".join([printable(head), *self.at.excerpt(), *filter(None, [printable(self.hint)])])

    def as_data(self) -> dict[str, Any]:
        place = {"file": self.file, "line": self.line, "column": self.column}
        return place | {"message": self.message, "hint": self.hint, "code": self.code}


class GumptionError(Exception):
    """The base of every error that Gumption raises on purpose. A refused load, spawn or write changes nothing."""


class DefinitionError(GumptionError):
    """A definition has mistakes, or names keys that the game has not registered by the first `step`.

    `problems` holds all that were found, in file order.
    """

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems: Sequence[Problem] = sorted(
            dict.fromkeys(problems), key=lambda problem: (problem.file, problem.line, problem.column)
        )
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class UsageError(GumptionError, ValueError):
    """A call had an argument that makes no sense, or came at a moment when it cannot be honoured."""


class FieldTypeError(UsageError, TypeError):
    """A value does not fit the type of the field that it was written to."""


class UnknownFieldError(UsageError, AttributeError, KeyError):
    """The kind has no field of this name."""

    __str__ = Exception.__str__


class StaleEntityError(GumptionError):
    """A handle names an entity that no longer exists."""


class CallbackError(GumptionError):
    """One of the game's functions raised, so its node failed for that agent. The tick was completed, and no more.

    The cause is chained. `events` holds what the interrupted `step` would have returned, and `count` how many calls
    failed.
    """

    at: Location
    node: str
    entity: int
    count: int
    events: Sequence[Any]


def mistake(at: Location, message: str, hint: str = "", code: str = "") -> DefinitionError:
    return DefinitionError([Problem(at, message, hint, code)])


def suggest(name: object, known: Iterable[str], label: str = "Choose from") -> str:
    """A hint that gives the nearest of the `known` names, if one is near, and lists them."""
    names = sorted(set(known))
    folded = {option.casefold(): option for option in names}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    parts = [f'Did you mean "{folded[nearest[0]]}"?'] if nearest else []
    if names and not (nearest and len(names) > _NAMES_LISTED):
        more = ", ..." if len(names) > 3 * _NAMES_LISTED else "."
        parts.append(f"{label}: {', '.join(names[: 3 * _NAMES_LISTED])}{more}")
    return " ".join(parts)


class ReplayError(GumptionError):
    """A recording cannot be read, or a tick does not go as its journal says."""


class DesyncError(GumptionError):
    """The sync test ran a tick again, and it left `second` where it had left `first`.

    `kind` and `entity` are None for what belongs to the world, and then `column` may name attached state.

    `column` is a field's name (for a global, `kind` is "globals"), `@id` for a spawn or removal, `@` and a
    node's id for what that node remembers, `@map` for edits to the map, or a path such as `score['red']` in
    attached state. Fields are reported before the engine's columns. The world stands as the first run left
    it.

    The test does not go back past a load, reload, restore, rollback or registration. It skips a tick during
    which the game registers a function, or first grants an action set to a kind.
    """

    tick: int
    kind: str | None
    column: str
    entity: int | None
    first: Any
    second: Any


class SaveError(GumptionError):
    """A save cannot be written, or cannot be resumed. The world, and any older file, are as they were."""
