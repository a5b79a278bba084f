"""Warn of entries that a tree reads and never creates, where BehaviorTree.CPP throws unless the game sets them."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from itertools import islice

from gumption.core.errors import Location
from gumption.engine.formats.btcpp.blackboard import BlackboardEntry, EntryTable

_MOST_EXAMINED = 50


def warn_of_missing_entries(table: EntryTable) -> None:
    """A game often supplies what a port reads, so that is reported only if it is nearly another entry's name."""
    known = {entry.wanted_name for entry in table.all if _exists(entry)}
    for entry, at, in_script in islice(_missing(table), _MOST_EXAMINED):
        near = difflib.get_close_matches(entry.wanted_name, known - {entry.wanted_name}, 1, 0.8)
        if near or in_script:
            hint = f'Did you mean "{near[0]}"? ' if near else ""
            hint += f'If the game sets it, declare "{entry.name}" in world.load(path, fields={{...}}).'
            table.context.warn(at, f'nothing in the tree creates the entry "{entry.wanted_name}"', hint)


def _exists(entry: BlackboardEntry) -> bool:
    return entry.created or entry.declared or entry.initial is not None


def _missing(table: EntryTable) -> Iterator[tuple[BlackboardEntry, Location, bool]]:
    seen = {entry for entry in table.all if _exists(entry)}
    for bound in table.scripts:
        for key, entry in bound.entries.items():
            if entry not in seen:
                seen.add(entry)
                yield entry, bound.script.place_of(key), True
    yield from ((entry, entry.read_at, False) for entry in table.all if entry.read_at and entry not in seen)
