"""What happened in a tick. Nodes record a batch at a time, and objects are made only for a reader."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, get_args, overload

from gumption.core.codec import BOXED, Values, decode_each
from gumption.core.store import EntityStore
from gumption.core.table import Table
from gumption.core.types import ENTITY
from gumption.native.arrays import Floats, Rows

EventType: TypeAlias = Literal[
    "emitted",
    "spawned", "despawned",
    "action_started", "action_succeeded", "action_failed", "action_skipped", "action_cancelled",
    "action_state_changed",
    "state_entered", "state_exited", "transition_fired", "transition_blocked",
    "plan_replaced",
    "perceived", "forgot",
    "link_entered", "link_left",
    "attack_windup", "attack_active", "attack_hit", "attack_ended", "attack_cancelled",
    "write_refused",
]  # fmt: skip
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)
EventStatus: TypeAlias = Literal["new", "repeated", "withdrawn"]


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in a tick. `type` is one of these:

    - `emitted`: an `emit` node ran.
    - `spawned`, `despawned`: a node made or removed the entity. `name` is its kind, and `target` the agent that asked.
    - `action_started`, `action_succeeded`, `action_failed`, `action_skipped`, `action_cancelled`: a `do` node's action
      began or ended. `run` identifies one run of it.
    - `action_state_changed`: the tracker of an external action changed state.
    - `state_entered`, `state_exited`, `transition_fired`, `transition_blocked`: a chart moved, or could not.
    - `plan_replaced`: a task network found a better plan.
    - `link_entered`, `link_left`: a body began or ended crossing a link.
    - `write_refused`: a delayed write to a map or list field could not be made.
    - `perceived`, `forgot`: an entity entered or left a memory.
    - `attack_windup`, `attack_active`, `attack_hit`, `attack_ended`, `attack_cancelled`: an attack changed phase.

    `entity` and `target` are handles even if they have gone since. `status` is "new" unless the tick has been rolled
    back and run again.
    """

    type: str
    tick: int
    entity: Any
    name: str
    target: Any = None
    data: Mapping[str, Any] = field(default_factory=dict)
    run: int | None = None
    status: EventStatus = field(default="new", compare=False)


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

    def take(self, part: slice) -> EventBatch:
        def cut(values: Any) -> Any:
            return values.take(part) if isinstance(values, Values) else values

        return self._replace(
            rows=self.rows[part],
            ids=self.ids[part],
            targets=cut(self.targets),
            data=self.data and {key: cut(values) for key, values in self.data.items()},
            runs=None if self.runs is None else self.runs[part],
        )


BatchWithStatus: TypeAlias = tuple[EventStatus, EventBatch]


class EventRecord(Protocol):
    """Events in whatever form a node recorded them. They are sorted into batches only when read."""

    @property
    def tick(self) -> int: ...
    def batches(self) -> Iterator[EventBatch]: ...


class Events(Sequence[Event]):
    """What `step` gives: a sequence of `Event` that makes objects only when they are read.

    Each entity's events are in the order in which they happened. Withdrawn ones are only in `withdrawn`.
    """

    def __init__(
        self,
        state: EntityStore,
        recorded: Sequence[EventRecord],
        review: Callable[[], Iterable[BatchWithStatus]] | None = None,
        shown: tuple[EventStatus, ...] = ("new", "repeated"),
    ) -> None:
        self._state = state
        self._recorded = recorded
        self._review = review
        self._shown = shown
        self._period = state.symbols.period if recorded or review else None
        self._whole: Events | None = None  # What this is a part of, which keeps its texts.

    @cached_property
    def _marked(self) -> list[BatchWithStatus]:
        if self._review is not None:
            return list(self._review())
        return [("new", batch) for record in self._recorded for batch in record.batches() if len(batch.ids)]

    @cached_property
    def _batches(self) -> list[EventBatch]:
        return [batch for status, batch in self._marked if status in self._shown]

    @property
    def new(self) -> Events:
        """Those that the game has not been given before."""
        return Events(self._state, (), lambda: self._marked, ("new",))

    @property
    def withdrawn(self) -> Events:
        """Those that the game was given before a rollback, and that did not happen when their tick ran again."""
        return Events(self._state, (), lambda: self._marked, ("withdrawn",))

    def of(self, type: str | None = None, name: str | None = None) -> Events:
        """Those with this type and name. No object is made for the others."""
        kept = [(s, b) for s, b in self._marked if type in (None, b.type) and name in (None, b.name)]
        part = Events(self._state, (), lambda: kept, self._shown)
        part._whole = self
        return part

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
        return iter(self._objects if self._recorded or self._review else ())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._objects == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} events>"

    @cached_property
    def _objects(self) -> list[Event]:
        shown = (marked for marked in self._marked if marked[0] in self._shown)
        return [event for marked in shown for event in self._unpack(*marked)]

    def _unpack(self, status: EventStatus, batch: EventBatch) -> Iterator[Event]:
        count = len(batch.ids)
        entities = map(self._state.handle_classes[batch.table.name], batch.ids.tolist(), batch.rows.tolist())
        targets = decode_event_column(self._state, batch.targets, count)
        data = {
            key: decode_event_column(self._state, values, count) for key, values in (batch.data or {}).items()
        }
        runs = [None] * count if batch.runs is None else list(map(int, batch.runs.tolist()))
        for i, entity in enumerate(entities):
            details = {key: column[i] for key, column in data.items()}
            yield Event(batch.type, batch.tick, entity, batch.name, targets[i], details, runs[i], status)


def decode_event_column(state: EntityStore, values: Any, count: int) -> list[Any]:
    """A batch's `targets`, or a value of its `data`, for each of its `count` events."""
    if not isinstance(values, Values):
        return [values] * count
    decoded = decode_each(state, values)
    if values.type != ENTITY:
        return decoded
    ids = values.cells[0].tolist()
    return [item if id_ <= BOXED else state.handle(id_) for item, id_ in zip(decoded, ids, strict=True)]


def batches_of(events: Events) -> list[EventBatch]:
    """The batches whose events `events` lists. No `Event` is made."""
    return events._batches  # noqa: SLF001


def marked_batches_of(events: Events) -> tuple[EntityStore, list[BatchWithStatus]]:
    """Its world's state, and every batch with its status, withdrawn ones included."""
    return events._state, events._marked  # noqa: SLF001
