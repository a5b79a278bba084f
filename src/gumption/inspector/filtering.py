"""The filter of the agent list: words, or an expression."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from gumption.core.errors import DefinitionError
from gumption.engine.definitions.kind import Kind
from gumption.inspector import activity, conditions
from gumption.native.arrays import Bools
from gumption.world.view import view_of
from gumption.world.world import World

_EXPRESSION = re.compile(r"[<>=(]|\w\.[^\W\d]|(^|\s)(and|or|not|in)\s")


def listed(world: World, text: str, offset: int, limit: int) -> dict[str, Any]:
    """Those that think come first."""
    total, agents, kept = 0, [], matching(world, text)
    for kind in sorted(map(view_of(world).kind, world.kinds), key=lambda kind: kind.root is None):
        found = kind.table.live[kept[kind.name]]
        rows = found[max(offset - total, 0) : max(offset + limit - total, 0)]
        names, places = activity.labels(kind, rows)
        for id_, place in zip(kind.table.ids(rows), places, strict=True):
            agents.append({"id": int(id_), "kind": kind.name, "label": names[place]})
        total += len(found)
    return {"total": total, "agents": agents}


def matching(world: World, text: str) -> dict[str, Bools]:
    """By kind, which of the living entities match. A text is an expression only if its words match nobody."""
    kinds = list(map(view_of(world).kind, world.kinds))
    found = {kind.name: _with_words(kind, text) for kind in kinds}
    is_expression = _EXPRESSION.search(text) is not None
    if not text.strip() or any(kept.any() for kept in found.values()):
        return found
    if not is_expression and not any(text.strip() in kind.layout.fields for kind in kinds):
        return found
    try:
        programs = conditions.compiled_for_any(world, kinds, text, "filter")
    except DefinitionError:
        if is_expression:
            raise
        return found
    fitting = (kind for kind in kinds if kind.name in programs and len(kind.table.live))
    return found | {kind.name: conditions.holds(world, kind, programs[kind.name]) for kind in fitting}


def _with_words(kind: Kind, text: str) -> Bools:
    """Each word must be the id, or part of the kind, the label, an active state or a choice."""
    rows = kind.table.live
    kept = np.ones(len(rows), bool)
    if not (words := [word for word in text.casefold().split() if word not in kind.name.casefold()]):
        return kept
    labels, places = activity.labels(kind, rows)
    for word in words:
        matches = np.array([word in label.casefold() for label in labels])[places]
        if (number := word.removeprefix("#")).isdecimal():
            matches |= kind.table.ids(rows) == float(number)
        for chart in kind.charts.members if kind.charts else ():
            for name in (name for name in chart.state_names if word in name.casefold()):
                matches |= chart.in_state(name, rows)
        for choice in activity.action_columns(kind):
            numbers = [number for number, name in enumerate(choice.names, 1) if word in name.casefold()]
            matches |= np.isin(kind.table.data[choice.column, rows], numbers)
        kept &= matches
    return kept
