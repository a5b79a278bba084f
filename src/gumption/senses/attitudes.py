"""How factions regard each other: as definitions state it, and as it has been set in play."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from gumption.core.errors import Location, UsageError, suggest
from gumption.core.layout import all_whole
from gumption.core.state import State
from gumption.core.symbols import symbol
from gumption.documents.doc import Doc
from gumption.documents.schemas import (
    BAD,
    Choice,
    JsonSchema,
    Located,
    MapOf,
    ReadContext,
    Schema,
    key_location,
)
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import first_row_from
from gumption.native.structs import Struct
from gumption.senses.buffer import Buffer, in_use
from gumption.senses.slots import ATTITUDES, FRIENDLY, HOSTILE, NEUTRAL

# A pair: the faction that is regarded, the one that regards it, and how. Tables of them are sorted.
TOWARDS, OF, REGARD = range(3)

_EXTRA = "senses:attitudes"


class StatedAttitude(NamedTuple):
    of: str
    towards: str
    attitude: str
    at: Location


class StatedAttitudes(Schema):
    _pairs = MapOf(MapOf(Located(Choice(*reversed(ATTITUDES)))))

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        for name, item in doc.value.items() if isinstance(doc.value, dict) else ():
            if not isinstance(item.value, dict):
                hint = "Write it like {red: {blue: hostile}}. A kind's own attitudes go under `senses`."
                return reading.expected(item, "a mapping from factions to attitudes", hint)
            if not name or "" in item.value:
                return reading.report(key_location(item), "a faction's name cannot be empty")
        if (pairs := self._pairs.read(doc, reading)) is BAD:
            return BAD
        return tuple(
            StatedAttitude(of, towards, one.value, one.at)
            for of, others in pairs.items()
            for towards, one in others.items()
        )

    def json_schema(self) -> JsonSchema:
        return self._pairs.json_schema()


class Attitudes(Struct):
    """`changed` is the pairs that were set in play, which are state. `pairs` is those and the stated ones."""

    changed: Buffer
    pairs: Buffer

    def __init__(self, state: State) -> None:
        self.changed, self.pairs, self._symbols = Buffer(3), Buffer(3), state.symbols
        self._stated: dict[tuple[float, float], float] = {}
        self._changed: dict[tuple[float, float], float] = {}
        state.extra_stores.append(self)

    def state(self, stated: Iterable[StatedAttitude]) -> None:
        """Each holds both ways, unless the other way is stated too."""
        add = self._symbols.add
        given = {(add(one.towards), add(one.of)): float(ATTITUDES.index(one.attitude)) for one in stated}
        self._stated = {(of, towards): regard for (towards, of), regard in given.items()} | given
        self._publish()

    def change(self, pairs: Iterable[Iterable[float]]) -> None:
        self._changed |= {(towards, of): regard for towards, of, regard in pairs}
        self._publish()

    def set(self, of: str, towards: str, attitude: str, mutual: bool) -> None:
        a, b, regard = self._symbols.add(of), self._symbols.add(towards), float(ATTITUDES.index(attitude))
        self.change([(b, a, regard), (a, b, regard)][: 1 + mutual])

    def get(self, of: str, towards: str) -> str:
        factions = np.array([[symbol(of)], [symbol(towards)]])
        return ATTITUDES[int(attitudes_between(self, np.zeros(1, np.uint32), factions)[0, 0])]

    def save(self) -> dict[str, Floats]:
        return {_EXTRA: self.changed.read().copy()} if self._changed else {}

    def load(self, extras: dict[str, Floats]) -> None:
        pairs = extras.pop(_EXTRA).tolist() if _EXTRA in extras and is_valid(_EXTRA, extras[_EXTRA]) else []
        if pairs or self._changed:
            self._changed = {}
            self.change(pairs)

    def _publish(self) -> None:
        for buffer, pairs in (self.changed, self._changed), (self.pairs, self._stated | self._changed):
            buffer.write(np.array(sorted((*key, regard) for key, regard in pairs.items())).reshape(-1, 3))


def is_valid(name: str, pairs: Floats) -> bool:
    """Whether `Attitudes.save` could have given these."""
    if name != _EXTRA or not len(pairs) or pairs.shape[1] != 3:
        return False
    return all_whole(pairs[:, :REGARD], 1, np.inf) and all_whole(pairs[:, REGARD], 0, HOSTILE)


def require_factions(*names: object) -> None:
    for name in names:
        if not isinstance(name, str) or not name:
            raise UsageError(f"a faction is a name, not {name!r}")


def require_attitude(name: object) -> None:
    if not isinstance(name, str) or name not in ATTITUDES:
        raise UsageError(f"{name!r} is not an attitude. {suggest(str(name), ATTITUDES, 'Give one of')}")


@kernel(inline=True)
def first_pair(pairs: Floats, towards: float, of: float) -> int:
    """The place of this pair, or else of the next."""
    return first_row_from(pairs, 0, len(pairs), TOWARDS, OF, towards, of)


@kernel(inline=True)
def listed_attitude(pairs: Floats, towards: float, of: float) -> int:
    """-1 if the pair is not listed."""
    i = first_pair(pairs, towards, of)
    if i < len(pairs) and pairs[i, TOWARDS] == towards and pairs[i, OF] == of:
        return int(pairs[i, REGARD])
    return -1


@kernel(inline=True)
def faction_attitude(pairs: Floats, towards: float, of: float) -> int:
    listed = listed_attitude(pairs, towards, of)
    if listed >= 0:
        return listed
    return FRIENDLY if towards == of and towards != 0.0 else NEUTRAL


@kernel("f8[:, ::1](Attitudes, u4[::1], f8[:, ::1])")
def attitudes_between(attitudes: Attitudes, rows: Rows, factions: Floats) -> Floats:
    """Given those that regard, and then those that are regarded."""
    pairs = in_use(attitudes.pairs)
    results: Floats = memory.empty((1, len(rows)), np.float64)
    for i in range(len(rows)):
        results[0, i] = faction_attitude(pairs, factions[1, i], factions[0, i])
    return results
