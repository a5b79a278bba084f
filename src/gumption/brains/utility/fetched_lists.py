"""Turns what a batch fetcher returned into cells, with loops that run in C.

It takes only the usual forms. For any other, and so for any mistake, it gives None.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, compress, repeat
from operator import attrgetter, eq, is_
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from gumption.core.codec import BOXED, encode
from gumption.core.handles import Handle, Handles
from gumption.core.state import State
from gumption.core.table import boxed
from gumption.core.types import ENTITY, FLOAT, Type
from gumption.native.arrays import Bools, Floats, Ints, Objects

# A game's own value that differs from the one that the agent is acting on.
NEW_BOX = BOXED - 1

_SEQUENCES = (list, tuple, np.ndarray)
_NUMBERS = (float, int, np.floating, np.integer)


class FetchedLists(NamedTuple):
    """For each target: which list it was in, its cells, and its value if that is the game's own."""

    places: Ints
    cells: Floats
    boxes: Objects | None = None


def flattened(state: State, type_: Type, lists: list[Any], takes_boxes: bool) -> FetchedLists | None:
    lists = list(map({NoneType: ()}.get, map(type, lists), lists))
    are_groups = type_ == ENTITY and _all_are(lists, Handles)
    if not (are_groups or _all_are(lists, _SEQUENCES)):
        return None
    if are_groups:
        if set(map(attrgetter("_state"), lists)) != {state}:
            return None
        lists = list(map(attrgetter("_ids"), lists))
    places = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    if are_groups:
        ids = np.concatenate(lists)
        return FetchedLists(places, ids[None]) if state.directory.alive(ids).all() else None
    targets = list(chain.from_iterable(lists))
    if type_ == ENTITY:
        return _entities(state, places, targets, takes_boxes)
    cells = _cells(state, type_, targets)
    return None if cells is None else FetchedLists(places, cells.reshape(-1, type_.width).T.copy())


def _entities(state: State, places: Ints, targets: list[Any], takes_boxes: bool) -> FetchedLists | None:
    """Those that are gone drop out."""
    marks = list(map(isinstance, targets, repeat(Handle)))
    handles, is_handle = list(compress(targets, marks)), np.array(marks, bool)
    own = ~is_handle & ~np.fromiter(map(is_, targets, repeat(None)), bool, len(targets))
    if set(map(attrgetter("_state"), set(map(type, handles)))) - {state} or (own.any() and not takes_boxes):
        return None
    cells, kept = np.where(own, NEW_BOX, 0.0), ~is_handle
    cells[is_handle] = ids = np.fromiter(map(attrgetter("_id"), handles), np.float64, len(handles))
    kept[is_handle] = state.directory.alive(ids)
    boxes = np.where(own, boxed(targets), np.array(None))[kept] if own.any() else None
    return FetchedLists(places[kept], cells[kept][None], boxes)


def _cells(state: State, type_: Type, targets: list[Any]) -> Floats | None:
    """Target after target."""
    if type_.is_vector:
        if not _all_are(targets, _SEQUENCES) or set(map(len, targets)) - {type_.width}:
            return None
        targets = list(chain.from_iterable(targets))
    classes = set(map(type, targets))
    if type_.is_vector or type_ == FLOAT:
        are_numbers = bool not in classes and _all_are(targets, _NUMBERS)
        return np.array(targets, np.float64) if are_numbers else None
    if len(classes) > 1 or not _all_are(targets, (str, int, np.generic)):
        return None
    known = {value: encode(state, type_, value, "this fetcher")[0] for value in dict.fromkeys(targets)}
    if type_.is_text:  # A fetcher's cells are kept while it gives the same list.
        state.symbols.keep(known.values())
    return np.fromiter(map(known.__getitem__, targets), np.float64, len(targets))


def _all_are(values: Iterable[Any], classes: type | tuple[type, ...]) -> bool:
    return all(map(issubclass, set(map(type, values)), repeat(classes)))


def are_same(first: list[Any], second: list[Any]) -> Bools:
    """Pair by pair, for the game's own values. A comparison that raises says no."""
    if not any(map(issubclass, set(map(type, first + second)), repeat(np.ndarray))):
        try:
            same = map(any, zip(map(is_, first, second), map(eq, first, second), strict=True))
            return np.fromiter(same, bool, len(first))
        except Exception:
            pass  # Find out below which pair it was.
    return np.fromiter(map(_same, first, second), bool, len(first))


def _same(a: object, b: object) -> bool:
    try:
        if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
            return a is b or np.array_equal(a, b)  # type: ignore[arg-type]
        return a is b or bool(a == b)
    except Exception:
        return False
