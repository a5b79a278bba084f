"""A list or map after a change to one item or entry, as terms.

`core/edits.py` makes the same changes at the commit.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gumption.core.edits import ADD, APPEND, REMOVE
from gumption.core.symbols import symbol
from gumption.core.types import ENTITY, INT, LARGEST_INT
from gumption.expressions import access, maps
from gumption.expressions import terms as t
from gumption.expressions.maps import Slot
from gumption.expressions.scope import Linker
from gumption.expressions.terms import Term
from gumption.expressions.values import Value

Cells = tuple[Term, ...]


class Edited(NamedTuple):
    """`cells` count only where all of `needs` hold, each of which is under the words for its failure.

    `old` is the item or value that `add` adds to.
    """

    cells: Cells
    needs: dict[str, Term]
    old: Cells = ()


def edited(linker: Linker, whole: Value, operation: int, key: Value, value: Cells) -> Edited:
    """`key` is a map's key or a list's index."""
    value = tuple(cell + 0.0 for cell in value)  # No -0.0, so that equal contents have equal cells.
    made = (_edited_map if whole.type.key else _edited_list)(linker, whole, operation, key, value)
    if operation == ADD and whole.type.element == INT:
        made.needs["would hold too large an int"] = t.between(
            made.old[0] + value[0], -LARGEST_INT, LARGEST_INT
        )
    return made


def _edited_map(linker: Linker, whole: Value, operation: int, key: Value, value: Cells) -> Edited:
    slots, wanted = maps.slots_of(whole), whole.type.key
    hits = maps.matches(slots, key.term)
    found = t.any_of(hits)
    if operation == REMOVE:
        return Edited(_without(whole, slots, hits), {"does not have that key": found})
    needs = {"is full": found | ~slots[-1].used}
    if wanted == ENTITY:
        needs["cannot have a missing entity as a key"] = access.exists(linker, key.term)
    elif wanted and wanted.names and not (key.type.names and set(key.type.names) <= set(wanted.names)):
        needs["cannot have that key"] = t.any_of(t.equal(key.term, symbol(name)) for name in wanted.names)
    old = maps.value_at(whole, key).cells
    entry = (key.term, *(map(Term.__add__, old, value) if operation == ADD else value))
    cells, follows_lesser, previous = [whole.term + ~found], t.TRUE, entry
    for slot in slots:
        is_lesser = slot.used & t.less(slot.cells[0], key.term)
        moved = _choose(follows_lesser, entry, _choose(found, slot.cells, previous))
        cells += _choose(is_lesser, slot.cells, moved)
        follows_lesser, previous = is_lesser, slot.cells
    return Edited(tuple(cells), needs, old)


def _edited_list(linker: Linker, whole: Value, operation: int, index: Value, value: Cells) -> Edited:
    slots, of_entities = maps.slots_of(whole), whole.type.item == ENTITY
    present = [item.ok for item in access.items_of(linker, whole).items]
    if operation == REMOVE:
        hits = [
            t.all_of([here, *map(t.equal, s.cells, value)]) for s, here in zip(slots, present, strict=True)
        ]
        return Edited(_without(whole, slots, hits), {"does not have that item": t.any_of(hits)})
    needs = {"cannot hold a missing entity": access.exists(linker, value[0])} if of_entities else {}
    count, old = whole.term, ()
    if operation == APPEND:
        if of_entities:  # One that is gone gives up its room.
            gone = [slot.used & ~here for slot, here in zip(slots, present, strict=True)]
            whole = Value(whole.type, _without(whole, slots, gone))
            slots = maps.slots_of(whole)
        needs["is full"] = ~slots[-1].used
        hits, count = [t.equal(whole.term, place) for place in range(len(slots))], whole.term + 1
    else:
        position = t.select(t.less(index.term, 0.0), index.term + t.total(present), index.term)
        hits, before = [], t.ZERO
        for here in present:
            hits.append(here & t.equal(before, position))
            before += here
        needs["has no item at that index"] = t.any_of(hits)
    if operation == ADD:
        old = access.item_at(linker, whole, index).cells  # type: ignore[assignment]
        value = tuple(map(Term.__add__, old, value))
    cells = (cell for slot, hit in zip(slots, hits, strict=True) for cell in _choose(hit, value, slot.cells))
    return Edited((count, *cells), needs, old)


def _without(whole: Value, slots: Sequence[Slot], hits: Sequence[Term]) -> Cells:
    """Without the first slot that is hit, if any is."""
    following = [*(slot.cells for slot in slots[1:]), (t.ZERO,) * whole.type.stride]
    cells: list[Term] = []
    passed = t.FALSE
    for slot, hit, after in zip(slots, hits, following, strict=True):
        passed |= hit
        cells += _choose(passed, after, slot.cells)
    return (whole.term - passed, *cells)


def _choose(condition: Term, yes: Cells, no: Cells) -> Cells:
    return tuple(t.select(condition, a, b) for a, b in zip(yes, no, strict=True))
