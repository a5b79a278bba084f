"""What happened in a tick. Nodes record a batch at a time, and objects are made only for a reader."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, overload

from gumption.core.arrays import Floats, Rows
from gumption.core.codec import BOXED, Values, decode_each
from gumption.core.table import Table
from gumption.core.types import ENTITY

if TYPE_CHECKING:
    from gumption.core.state import State


@dataclass(frozen=True, slots=True)
class Event:
    """`entity` and `target` are handles even if they have gone since. `run` identifies one run of an action."""

    type: str
    tick: int
    entity: Any
    name: str
    target: Any = None
    data: Mapping[str, Any] = field(default_factory=dict)
    run: int | None = None


class EventBatch(NamedTuple):
    """The same event for several entities. A value in `data` is `Values`, or else is the same for all."""

    type: str
    tick: int
    name: str
    table: Table
    rows: Rows
    ids: Floats
    targets: Values | None = None
    data: Mapping[str, Any] | None = None
    runs: Floats | None = None

    def batches(self) -> Iterator[EventBatch]:
        yield self


class Recorded(Protocol):
    """A node may record what it has at hand, and leave sorting it into batches until somebody reads."""

    @property
    def table(self) -> Table: ...
    def batches(self) -> Iterator[EventBatch]: ...
    def _replace(self, *, table: Table) -> Recorded: ...


class Events(Sequence[Event]):
    """Each entity's events are in the order in which they happened."""

    def __init__(self, state: State, recorded: Sequence[Recorded]) -> None:
        self._state = state
        self._recorded = recorded

    @cached_property
    def _batches(self) -> list[EventBatch]:
        return [batch for record in self._recorded for batch in record.batches() if len(batch.ids)]

    def of(self, type: str | None = None, name: str | None = None) -> Events:
        """Those with this type and name. No object is made for the others."""
        kept = [b for b in self._batches if type in (None, b.type) and name in (None, b.name)]
        return Events(self._state, kept)

    def counts(self) -> Counter[tuple[str, str]]:
        """How many there are of each (type, name)."""
        counts: Counter[tuple[str, str]] = Counter()
        for batch in self._batches:
            counts[batch.type, batch.name] += len(batch.ids)
        return counts

    def __len__(self) -> int:
        return sum(len(batch.ids) for batch in self._batches)

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        return self._objects[index]

    def __iter__(self) -> Iterator[Event]:
        return iter(self._objects if self._recorded else ())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._objects == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} events>"

    @cached_property
    def _objects(self) -> list[Event]:
        return [event for batch in self._batches for event in self._unpack(batch)]

    def _unpack(self, batch: EventBatch) -> Iterator[Event]:
        count = len(batch.ids)
        entities = map(self._state.handle_classes[batch.table.name], batch.ids.tolist(), batch.rows.tolist())
        targets = self._column(batch.targets, count)
        data = {key: self._column(values, count) for key, values in (batch.data or {}).items()}
        runs = [None] * count if batch.runs is None else list(map(int, batch.runs.tolist()))
        for i, entity in enumerate(entities):
            details = {key: column[i] for key, column in data.items()}
            yield Event(batch.type, batch.tick, entity, batch.name, targets[i], details, runs[i])

    def _column(self, values: Any, count: int) -> list[Any]:
        if not isinstance(values, Values):
            return [values] * count
        decoded = decode_each(self._state, values)
        if values.type != ENTITY:
            return decoded
        ids = values.cells[0].tolist()
        return [
            item if id_ <= BOXED else self._state.handle(id_) for item, id_ in zip(decoded, ids, strict=True)
        ]
