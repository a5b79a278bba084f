"""What a reload did to a world."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from gumption.brains.node import Node
from gumption.core.errors import printable
from gumption.core.layout import Layout
from gumption.engine.definitions.kind import Kind


@dataclass(frozen=True)
class ReloadReport:
    """What a reload did. False if there was nothing new to read.

    `added`, `removed` and `reset` name fields, globals and nodes. `halted` has an entity's id and an
    action's key for each run that was ended. `ignored` are a scenario's keys that only a new world takes up.
    """

    files: tuple[Path, ...] = ()
    kinds: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    reset: tuple[str, ...] = ()
    halted: tuple[tuple[int, str], ...] = ()
    ignored: tuple[str, ...] = ()
    changed: bool = False

    def __bool__(self) -> bool:
        return self.changed

    def __str__(self) -> str:
        if not self:
            return "Nothing has changed."
        runs = Counter(key for _, key in self.halted)
        details = {
            "Added": self.added,
            "Removed": self.removed,
            "Reset": self.reset,
            "Halted": [f"{key} ({count:,})" for key, count in sorted(runs.items())],
            "Left for the next start": self.ignored,
        }
        what = ", ".join([path.name for path in self.files] or self.kinds) or "the definitions"
        lines = [f"  {title}: {', '.join(names)}" for title, names in details.items() if names]
        return "\n".join(map(printable, [f"Reloaded {what}.", *lines]))


def missing_from(other: Mapping[str, Kind], kinds: Mapping[str, Kind]) -> Iterator[str]:
    """The kinds, fields and outermost nodes that `other` lacks."""
    for name, kind in kinds.items():
        if name not in other:
            yield name
        elif other[name] is not kind:
            yield from missing_fields(name, other[name].layout, kind.layout)
            if kind.root is not None:
                yield from dict.fromkeys(_missing_nodes({node.id for node in other[name].nodes}, kind.root))


def missing_fields(owner: str, other: Layout, layout: Layout) -> list[str]:
    return [f"{owner}.{name}" for name in layout.fields if name not in other.fields]


def retyped_fields(owner: str, old: Layout, new: Layout) -> list[str]:
    """A field's type is in the names of its columns, and one whose columns are all new starts afresh."""
    return [
        f"{owner}.{name}"
        for name, cells in new.fields.items()
        if name in old.fields
        and old.fields[name].type != cells.type
        and not any(column.name in old.index for column in new.columns[cells.columns])
    ]


def _missing_nodes(known: set[str], node: Node) -> Iterator[str]:
    if node.id not in known:
        yield node.id
        return
    for child in node.children:
        yield from _missing_nodes(known, child)
