"""A kind's senses: list what can be noticed, find contacts, test them against walls, and remember."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gumption.core.clock import ticks_in
from gumption.core.codec import Values, decode_each
from gumption.core.errors import Problem
from gumption.core.events import EventType
from gumption.core.explanation import Explanation
from gumption.core.handles import address_of
from gumption.core.layout import Column
from gumption.core.types import ENTITY, LARGEST_INT, TEXT
from gumption.documents.schemas import Record
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Duration
from gumption.native.arrays import Floats, Rows
from gumption.native.pool import joined_each
from gumption.senses import slots as s
from gumption.senses import stimuli
from gumption.senses.bands import Bands
from gumption.senses.contact_kernels import find_contacts, gather_noticeable
from gumption.senses.memory_kernels import update_memories
from gumption.senses.sensor import Sensor
from gumption.senses.stimuli import AUDIBLE, MESSAGE_WIDTH, RECIPIENT, TARGET_WIDTH
from gumption.senses.tuning import FIELDS, TUNING, WRITTEN
from gumption.senses.world_map import WorldMap

DEFAULT_SLOTS = 4

_FORGET_SECONDS = 3.0
_NANOSECONDS_AN_AGENT = 70
_NO_MESSAGES, _NO_WALLS = np.empty((0, MESSAGE_WIDTH)), np.empty(0)


@dataclass(frozen=True, slots=True)
class Memory:
    """What an agent knows of an entity: where it last perceived it, how many seconds ago, and by which sense."""

    entity: Any
    pos: Any
    age: float
    awareness: float
    visible: bool
    attitude: str
    sense: str


class Perception(Sensor):
    """`slots` has the first column of each memory slot."""

    def __init__(self, scope: Scope, record: Record, world_map: WorldMap) -> None:
        linker = scope.linker
        layout, view = linker.layout, linker.view
        self._view, self._state, self._table = view, view.state, linker.table
        settings = view.state.settings
        self._map, self._axes = world_map.queries, np.array(world_map.axes, np.int64)
        self.attitudes = np.array(
            [
                (view.state.symbols.add(faction), s.ATTITUDES.index(attitude))
                for faction, attitude in record["attitudes"].items()
            ],
            np.float64,
        ).reshape(-1, 2)

        tuning = self._read_tuning(record)
        self.slots = [len(layout.columns) + i * s.SLOT_WIDTH for i in range(int(tuning["slots"]))]
        for number in range(len(self.slots)):
            for part in s.SLOT_PARTS:
                layout.add(Column(f"@senses.{number}.{part}"))
        for offset, most in (s.WHO, LARGEST_INT), (s.HOW, s.SQUAD), (s.ATTITUDE, s.HOSTILE):
            layout.restrict(*(slot + offset for slot in self.slots), most=most)
        tuning |= {name: layout.fields[name].column if name in layout.fields else -1 for name in FIELDS}
        tuning |= {
            "memory": self.slots[0],
            "noise_tick": layout.add(Column("@senses.noise_tick", -math.inf)),
            "seen_id": view.alive_row,
            "seen_pos": view.row("pos", settings.point),
            "seen_faction": view.row("faction", TEXT),
            "seen_velocity": view.row("velocity", settings.point) if tuning["running_speed"] >= 0 else -1,
        }
        self._tunings = np.array([tuple(tuning[name] for name in TUNING.names or ())], TUNING)
        self._hears = record["hearing"] is not None
        self._delay = max(self._ticks(record["share"], "delay", 0), 1)
        self._reach = _padded(max(tuning["sight"], tuning["hearing"] * max(tuning["running_factor"], 1.0)))

        for name in ("threat", "squad"):
            if layout.fields[name].type.item is not None:
                linker.problems.append(Problem(record.at, f'with senses, "{name}" is one entity, not a list'))
        linker.engine_written.update(range(self.slots[0], self.slots[-1] + s.SLOT_WIDTH))
        for cells in (layout.fields[name] for name in WRITTEN):
            linker.engine_written.update(range(cells.column, cells.columns.stop))

        self._reserve(0, 0)
        self._bands, self._noise_bands = Bands(settings.ground), Bands(settings.ground)
        self._pool = world_map.pool
        self._buffers = [self._contact_buffers(64) for _ in range(self._pool.threads)]

    def _ticks(self, record: Record | None, key: str, default: int) -> int:
        time: Duration | None = None if record is None else record[key]
        return default if time is None else time.fixed_ticks(self._state.settings.tick_rate)

    def _read_tuning(self, record: Record) -> dict[str, float]:
        """A sense that it lacks has a negative range."""
        settings = self._state.settings
        sight, hearing, memory, share = (record[key] for key in ("sight", "hearing", "memory", "share"))
        every, fade = max(self._ticks(record, "every", 1), 1), self._ticks(sight, "fade", -1)
        forget = self._ticks(memory, "forget", ticks_in(_FORGET_SECONDS, settings.tick_rate))
        half = (sight or hearing)["range"] / 2 if sight or hearing else 0.0
        return {
            "dimensions": settings.dimensions,
            "across": settings.ground[0],
            "down": settings.ground[1],
            "tick_rate": settings.tick_rate,
            "every": min(every, 2**53),
            "notices": sum(1 << s.ATTITUDES.index(name) for name in set(record["notices"])),
            "sight": sight["range"] if sight else -1.0,
            "cone": sight["cone"] if sight else 360.0,
            "rise": every / max(self._ticks(sight, "build", 0), 1),
            "fall": 0.0 if fade < 0 else every / max(fade, 1),
            "hearing": hearing["range"] if hearing else -1.0,
            "running_speed": hearing["running_speed"]
            if hearing and hearing["running_speed"] is not None
            else -1.0,
            "running_factor": hearing["running_factor"] if hearing else 1.0,
            "through_walls": 1.0 - hearing["muffling"] if hearing else 1.0,
            "slots": memory["slots"] if memory else DEFAULT_SLOTS,
            "forget": max(forget, 1),
            "share_range": share["range"] if share else -1.0,
            "engage_within": {"passive": 0.0, "defensive": half, "aggressive": math.inf}[
                record["aggression"]
            ],
        }

    def _reserve(self, entities: int, agents: int) -> None:
        self._entities, self._agents = entities, agents
        self._targets, self._provokers = np.zeros((entities, TARGET_WIDTH)), np.zeros(entities)
        self._changes = np.empty((2 * agents * len(self.slots), 3))
        self._sightings = np.empty((agents * len(self.slots), MESSAGE_WIDTH))

    def _contact_buffers(self, count: int) -> tuple[Floats, Floats, Floats]:
        """For one thread's contacts, and the two ends of the line to each."""
        axes = len(self._axes)
        return np.empty((count, s.CONTACT_WIDTH)), np.empty((count, axes)), np.empty((count, axes))

    def sense(self, rows: Rows) -> None:
        state, seen = self._state, self._view.data
        if seen.shape[1] > self._entities or len(rows) > self._agents:
            self._reserve(seen.shape[1] * 3 // 2, len(rows) * 3 // 2)
        data, kind, slots = self._table.data, (self._tunings, self.attitudes), len(self.slots)
        entities = gather_noticeable(data, rows, *kind, seen, self._provokers, self._targets)
        targets, noise_reach = self._bands.sorted(self._targets[:entities], self._reach), 1.0
        hurts = reports = _NO_MESSAGES
        if state.extras:
            stimuli.expire(state)
            hurts, reports = self._messages(stimuli.HURTS), self._messages(stimuli.REPORTS)
            if self._hears and (noises := stimuli.due(state, stimuli.NOISES)) is not None:
                noise_reach = _padded(noises[:, AUDIBLE].max())
                targets = np.concatenate([targets, self._noise_bands.sorted(noises.copy(), noise_reach)])

        search = (*kind, state.tick, targets, entities, self._reach, noise_reach, self._axes)

        def work(thread: int, start: int, stop: int) -> tuple[Floats, Floats]:
            part = rows[start:stop]
            found: Any = (targets, entities, *self._contacts(thread, data, part, *search), hurts, reports)
            changes, sightings = self._changes[2 * start * slots :], self._sightings[start * slots :]
            room: Any = np.empty(slots), changes, sightings
            changed, shared = update_memories(data, part, *kind, state.tick, seen, *found, *room)
            return changes[:changed], sightings[:shared]

        changes, sightings = joined_each(self._pool.share(work, len(rows), _NANOSECONDS_AN_AGENT))
        if len(sightings):
            stimuli.post(state, stimuli.REPORTS, state.tick + self._delay, sightings)
        if len(changes):
            self._emit_events(changes)

    def _contacts(self, thread: int, *search: Any) -> tuple[Floats, Floats]:
        """What the agents would perceive without walls, and the map's raycast to each contact."""
        while (count := find_contacts(*(search + self._buffers[thread]))) > len(self._buffers[thread][0]):
            self._buffers[thread] = self._contact_buffers(2 * count)
        contacts, starts, ends = self._buffers[thread]
        if not count or self._map is None:
            return contacts[:count], _NO_WALLS
        return contacts[:count], self._map.cast(starts[:count], ends[:count], 0.0)

    def _messages(self, topic: str) -> Floats:
        messages = stimuli.due(self._state, topic)
        return (
            _NO_MESSAGES
            if messages is None
            else messages.take(messages[:, RECIPIENT].argsort(kind="stable"), axis=0)
        )

    def _emit_events(self, changes: Floats) -> None:
        for how in np.unique(changes[:, 2]).tolist():
            rows, ids, _ = changes[changes[:, 2] == how].T.copy()
            type_: EventType = "perceived" if how else "forgot"
            targets = Values(ENTITY, ids.reshape(1, -1))
            self._state.emit(type_, s.SENSE_NAMES[int(how)], self._table, rows.astype(np.uint32), targets)

    def memories(self, row: int) -> list[Memory]:
        state, point = self._state, self._state.settings.point
        latest = state.tick - (not state.ticking)  # The tick that last sensed, as the fields have it.
        found = []
        for slot in self.slots:
            cells = self._table.data[slot : slot + s.SLOT_WIDTH, row].tolist()
            if (entity := state.entity(cells[s.WHO])) is not None:
                place = np.array(cells[s.AT : s.AT + point.width]).reshape(-1, 1)
                memory = Memory(
                    entity,
                    pos=decode_each(state, Values(point, place))[0],
                    age=(latest - cells[s.WHEN]) / state.settings.tick_rate,
                    awareness=cells[s.AWARENESS],
                    visible=cells[s.SENSED] == s.SIGHT,
                    attitude=s.ATTITUDES[int(cells[s.ATTITUDE])],
                    sense=s.SENSE_NAMES[int(cells[s.HOW])],
                )
                found.append(memory)
        return sorted(found, key=lambda memory: (-memory.awareness, memory.age))

    def explain(self, rows: Rows) -> Explanation:
        row, fields = int(rows[0]), self._table.layout.fields
        threat, engaged, noise_age = (
            self._table.cells[fields[name].column, row] for name in ("threat", "engaged", "noise_age")
        )
        verdict = "engaged" if engaged else "knows of a threat" if threat else "knows of no threat"
        whole = Explanation("senses", verdict, {"noise_age": noise_age} if noise_age < math.inf else {})
        whole.role = "senses"
        for memory in self.memories(row):
            facts = {"pos": tuple(memory.pos), "age": memory.age, "awareness": memory.awareness}
            how = "in sight" if memory.visible else f"known by {memory.sense}"
            address = address_of(memory.entity)
            label = f"{address.table.name} {int(address.id)}"
            whole.children.append(Explanation(label, f"{memory.attitude}, {how}", facts, role="memory"))
        return whole


def _padded(reach: float) -> float:
    """A finite reach above 0 that covers whatever rounding lets through the exact tests."""
    return min(max(float(reach), 1e-6), 1e300) * (1.0 + 1e-6)
