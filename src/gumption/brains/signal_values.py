"""The values that signals carry. They are kept apart from the tables, so an agent pays only for those that it has.

A value is a key, a tag and three numbers. Each belongs to one entity, and there to a *holder*: the ticket of a
signal that is waiting, or the negated name of one that has been handled. Keys and names are symbols.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Final

import numpy as np

from gumption.core.arguments import is_real
from gumption.core.codec import encode
from gumption.core.directory import slots_of
from gumption.core.errors import UsageError
from gumption.core.layout import all_whole
from gumption.core.state import State
from gumption.core.symbols import Symbols, symbol
from gumption.core.table import SLOTS
from gumption.core.types import BOOL, ENTITY, FLOAT, LARGEST_INT, TEXT, VEC2, VEC3, Type
from gumption.native.arrays import Bools, Floats, IntVector, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

SAVED_AS = "signal values"
MAX_VALUES = 32
WIDTH: Final = 5
NO_VALUES: Floats = np.empty((0, WIDTH))
TYPES = (FLOAT, BOOL, TEXT, ENTITY, VEC2, VEC3)  # A tag is a place here, plus 1.
NUMBER_TAG, BOOL_TAG, TEXT_TAG, ENTITY_TAG = range(1, 5)
SENDER: Final = symbol("sender")

# Two more holders. Under key 0, the first has the name of the signal that was handled last. The second lasts
# only while a chart fires, and has the name that triggered each of its listeners.
LATEST: Final = 0.0
FIRING: Final = 0.5

OWNER, HOLDER, KEY, TAG, X, _Y, _Z, NEXT = range(8)


def tag_of(type_: Type) -> int:
    """0 for a type that no signal can carry."""
    plain = FLOAT if type_.is_number else TEXT if type_.is_text else type_
    return TYPES.index(plain) + 1 if plain in TYPES else 0


def refusal(key: str, type_: Type) -> str | None:
    """Why a signal cannot have this value, if so."""
    if key == "name":
        return 'a value cannot be called "name", which is the signal\'s own'
    if key == "sender" and type_ != ENTITY:
        return f"a signal's sender is an entity, not {type_}"
    return (
        None if tag_of(type_) else f"a signal carries numbers, bools, text, vectors and entities, not {type_}"
    )


def encode_values(state: State, values: Mapping[str, Any]) -> Floats:
    """The game's values, a row for each."""
    if len(values) > MAX_VALUES:
        raise UsageError(f"a signal carries at most {MAX_VALUES} values, not {len(values)}")
    rows = np.zeros((len(values), WIDTH))
    for row, (key, value) in zip(rows, values.items(), strict=True):
        if not key.isidentifier():
            raise UsageError(f"{key!r} cannot be the name of a signal's value")
        if reason := refusal(key, type_ := _type_of(state, key, value)):
            raise UsageError(reason)
        row[: 2 + type_.width] = symbol(key), tag_of(type_), *encode(state, type_, value, f"signal.{key}")
    return rows


def _type_of(state: State, key: str, value: Any) -> Type:
    if value is None or isinstance(value, state.any_entity_class):
        return ENTITY
    if isinstance(value, bool | np.bool_):
        return BOOL
    if isinstance(value, str):
        return TEXT
    if is_real(value):
        return FLOAT
    try:
        return {2: VEC2, 3: VEC3}[len(value)]
    except (TypeError, KeyError):
        wanted = "a number, a bool, text, a vector or an entity"
        raise UsageError(f"signal.{key} takes {wanted}, not a {type(value).__name__}") from None


def are_values(rows: Any, symbols: Symbols) -> bool:
    """For an array from a file."""
    if not (isinstance(rows, np.ndarray) and rows.dtype == np.float64 and rows.shape[1:] == (WIDTH,)):
        return False
    keys, tags, firsts = rows.T[:3]
    return (
        all_whole(keys, 0, LARGEST_INT)
        and all_whole(tags, 1, len(TYPES))
        and all_whole(firsts[tags == BOOL_TAG], 0, 1)
        and all_whole(firsts[tags == ENTITY_TAG], 0, LARGEST_INT)
        and symbols.knows(firsts[tags == TEXT_TAG])
    )


def is_valid(name: str, saved: Floats, state: State) -> bool:
    return (
        name == SAVED_AS
        and saved.shape[1:] == (NEXT,)
        and are_values(saved[:, KEY:], state.symbols)
        and all_whole(saved[:, OWNER], 1, LARGEST_INT)
        and all_whole(saved[:, HOLDER], -LARGEST_INT, LARGEST_INT)
        and bool((saved[saved[:, HOLDER] == LATEST, TAG] == TEXT_TAG).all())
        and bool((slots_of(saved[:, OWNER]) < state.directory.next_slot).all())
    )


class SignalValues(Struct):
    """Each slot has a linked list of entries, and so have those that are free. Entry 0 is never used."""

    entries: Matrix
    firsts: IntVector
    used: WritableInt
    first_free: WritableInt
    grow: Annotated[Callable[[int], None], "void(i8)"]

    def __init__(self, state: State, tidy: Callable[[], None]) -> None:
        """`tidy` frees every entry that nothing can read any more."""
        self._state, self._tidy, self.grow = state, tidy, self._grow
        self.entries, self.firsts, self.used = np.zeros((16, NEXT + 1)), np.zeros(0, np.int64), 1
        state.extra_stores.append(self)

    def save(self) -> dict[str, Floats]:
        if self.used == 1:
            return {}
        self._tidy()
        entries = self.entries[: self.used, :NEXT]
        kept = entries[(entries[:, OWNER] > 0) & (entries[:, HOLDER] != FIRING)]
        return {SAVED_AS: kept[np.lexsort(kept.T[KEY::-1])]} if len(kept) else {}

    def load(self, extras: dict[str, Floats]) -> None:
        if self.used > 1:
            self.firsts[:], self.used, self.first_free = 0, 1, 0
        if SAVED_AS in extras and is_valid(SAVED_AS, extras[SAVED_AS], self._state):
            _put_all(self, np.array(extras.pop(SAVED_AS), np.float64, order="C"))

    def _grow(self, slot: int) -> None:
        if slot >= len(self.firsts):
            self.firsts = np.pad(self.firsts, (0, 2 * slot + 1 - len(self.firsts)))
        if self.used == len(self.entries):
            self.entries = np.concatenate([self.entries, np.zeros_like(self.entries)])


@kernel(inline=True)
def first_of(store: SignalValues, entity: float) -> int:
    slot = int(entity) & (SLOTS - 1)
    return store.firsts[slot] if slot < len(store.firsts) else 0


@kernel("i8(SignalValues, f8, f8, f8)")
def find(store: SignalValues, entity: float, holder: float, key: float) -> int:
    """An entry, or 0."""
    entries, place = store.entries, first_of(store, entity)
    while place:
        if (
            entries[place, HOLDER] == holder
            and entries[place, KEY] == key
            and entries[place, OWNER] == entity
        ):
            break
        place = int(entries[place, NEXT])
    return place


@kernel("f8[::1](SignalValues, f8, f8, f8)")
def _entry(store: SignalValues, entity: float, holder: float, key: float) -> Floats:
    """It is made if there is none."""
    place, slot = find(store, entity, holder, key), int(entity) & (SLOTS - 1)
    if place == 0:
        if slot >= len(store.firsts) or store.used == len(store.entries):
            store.grow(slot)
        place = store.first_free
        if place:
            store.first_free = int(store.entries[place, NEXT])
        else:
            place = store.used
            store.used = place + 1
        entry = store.entries[place]
        entry[OWNER], entry[HOLDER], entry[KEY], entry[NEXT] = entity, holder, key, store.firsts[slot]
        store.firsts[slot] = place
    return store.entries[place]  # type: ignore[no-any-return]


@kernel("void(SignalValues, f8, f8, f8[::1])")
def put(store: SignalValues, entity: float, holder: float, value: Floats) -> None:
    entry = _entry(store, entity, holder, value[0])
    for part in range(1, WIDTH):
        entry[KEY + part] = value[part]


@kernel("void(SignalValues, f8, f8, f8, i8, f8)")
def put_one(store: SignalValues, entity: float, holder: float, key: float, tag: int, cell: float) -> None:
    entry = _entry(store, entity, holder, key)
    entry[TAG], entry[X], entry[_Y], entry[_Z] = tag, cell, 0.0, 0.0


@kernel("void(SignalValues, f8[:, ::1])")
def _put_all(store: SignalValues, saved: Floats) -> None:
    for i in range(len(saved)):
        put(store, saved[i, OWNER], saved[i, HOLDER], saved[i][KEY:])


@kernel("void(SignalValues, i8, f8, b1[::1], f8)")
def free_entries(store: SignalValues, slot: int, entity: float, in_use: Bools, name: float) -> None:
    """Free those of any other entity, of tickets that are not in use, and of the handled signal with this name."""
    entries, before = store.entries, 0
    place = store.firsts[slot] if slot < len(store.firsts) else 0
    while place:
        holder, after = entries[place, HOLDER], int(entries[place, NEXT])
        is_over = holder >= 1 and not (holder < len(in_use) and in_use[int(holder)])
        if is_over or entries[place, OWNER] != entity or (name != 0 and holder == -name):
            if before:
                entries[before, NEXT] = after
            else:
                store.firsts[slot] = after
            entries[place, OWNER], entries[place, NEXT] = 0.0, store.first_free
            store.first_free = place
        else:
            before = place
        place = after
