"""A kind's senses: their columns and tuning, and what an agent remembers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gumption.core.clock import ticks_in
from gumption.core.codec import Values, decode_each
from gumption.core.errors import Problem
from gumption.core.event_log import PlainEvent
from gumption.core.explanation import Explanation
from gumption.core.handles import address_of
from gumption.core.layout import Column
from gumption.core.types import ENTITY, LARGEST_INT, TEXT
from gumption.documents.schemas import Record
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Duration
from gumption.native.arrays import Rows
from gumption.senses import slots as s
from gumption.senses.acuity import Acuity
from gumption.senses.game_sight import GameSight
from gumption.senses.perceiving import Perceiver, perceive
from gumption.senses.surroundings import Surroundings
from gumption.senses.tuning import FIELDS, WRITTEN, Tuning, padded_reach
from gumption.senses.world_map import WorldMap

DEFAULT_SLOTS = 4

_FORGET_SECONDS = 3.0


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


class Perception(Perceiver):
    """`slots` has the first column of each memory slot."""

    def __init__(self, scope: Scope, record: Record, world_map: WorldMap, surroundings: Surroundings) -> None:
        linker = scope.linker
        layout, view = linker.layout, linker.view
        self._state, self.table = view.state, linker.table
        settings = view.state.settings
        self.world_map, self.surroundings = world_map, surroundings
        self.attitudes = np.array(
            [
                (view.state.symbols.add(faction), s.ATTITUDES.index(attitude))
                for faction, attitude in record["attitudes"].items()
            ],
            np.float64,
        ).reshape(-1, 2)

        tuning = self._read_tuning(record)
        self.slots = [len(layout.columns) + i * s.SLOT_WIDTH for i in range(tuning["slots"])]
        for number in range(len(self.slots)):
            for offset, part in enumerate(s.SLOT_PARTS):
                layout.add(Column(f"@senses.{number}.{part}", hashed=offset < s.SIDE))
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
        self.tuning = Tuning(**tuning, attitudes=self.attitudes, pairs=surroundings.attitudes.pairs)
        has_own_eyes = world_map.headroom and record["eye_height"] is not None
        self.tuning.eye_rise = record["eye_height"] - world_map.eye_height if has_own_eyes else 0.0

        for name in ("threat", "squad"):
            if layout.fields[name].type.item is not None:
                linker.problems.append(Problem(record.at, f'with senses, "{name}" is one entity, not a list'))
        linker.engine_written.update(range(self.slots[0], self.slots[-1] + s.SLOT_WIDTH))
        for cells in (layout.fields[name] for name in WRITTEN):
            linker.engine_written.update(range(cells.column, cells.columns.stop))

        formats = [
            PlainEvent("perceived" if how else "forgot", name, ENTITY)
            for how, name in enumerate(s.SENSE_NAMES)
        ]
        self.events = np.array([view.state.event_log.number_of(self.table, one) for one in formats], np.int64)
        self.ask_game = None
        if linker.registry.line_of_sight is not None:
            sight = GameSight(linker.caller, linker.registry, scope.origin(record.at), world_map)
            self.ask_game = partial(sight.of_contacts, self.tuning)
        self.sense = partial(perceive, self)

    def compile(self, scope: Scope, record: Record) -> None:
        """A step of its own, since the expressions may ask about this very memory."""
        self.acuity = acuity = Acuity(scope, record)
        my, self.update = self.tuning, acuity.update
        my.own = acuity.first
        my.sight, my.cone, my.hearing, my.engage_within = (term.constant or 0.0 for term in acuity.terms)
        my.reach = padded_reach(max(my.sight, my.hearing * max(my.running_factor, 1.0)))
        if my.own >= 0:
            my.hearing = 1.0
        self.targets = self.surroundings.targets_for(my)

    def _ticks(self, record: Record | None, key: str, default: int) -> int:
        time: Duration | None = None if record is None else record[key]
        return default if time is None else time.fixed_ticks(self._state.settings.tick_rate)

    def _read_tuning(self, record: Record) -> dict[str, Any]:
        settings = self._state.settings
        sight, hearing, memory, share = (record[key] for key in ("sight", "hearing", "memory", "share"))
        every, fade = max(self._ticks(record, "every", 1), 1), self._ticks(sight, "fade", -1)
        forget = self._ticks(memory, "forget", ticks_in(_FORGET_SECONDS, settings.tick_rate))
        return {
            "dimensions": settings.dimensions,
            "across": settings.ground[0],
            "down": settings.ground[1],
            "tick_rate": settings.tick_rate,
            "every": min(every, 2**53),
            "notices": sum(1 << s.ATTITUDES.index(name) for name in set(record["notices"])),
            "rise": every / max(self._ticks(sight, "build", 0), 1),
            "fall": 0.0 if fade < 0 else every / max(fade, 1),
            "running_speed": hearing["running_speed"]
            if hearing and hearing["running_speed"] is not None
            else -1.0,
            "running_factor": hearing["running_factor"] if hearing else 1.0,
            "through_walls": 1.0 - hearing["muffling"] if hearing else 1.0,
            "hears": hearing is not None,
            "slots": int(memory["slots"]) if memory else DEFAULT_SLOTS,
            "forget": max(forget, 1),
            "share_range": share["range"] if share else -1.0,
            "share_delay": max(self._ticks(share, "delay", 0), 1),
            "threat_margin": record["threat_margin"],
        }

    def prepare(self) -> None:
        if self.update is not None:
            self.update.assemble()
        for buffer in (self.targets.rows, self.targets.order):
            buffer.reserve(self._state.directory.next_slot)

    def memories(self, row: int) -> list[Memory]:
        state, point = self._state, self._state.settings.point
        latest = state.tick - (not state.ticking)  # The tick that last sensed, as the fields have it.
        found = []
        for slot in self.slots:
            cells = self.table.data[slot : slot + s.SLOT_WIDTH, row].tolist()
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
        row, fields = int(rows[0]), self.table.layout.fields
        threat, engaged, noise_age = (
            self.table.cells[fields[name].column, row] for name in ("threat", "engaged", "noise_age")
        )
        verdict = "engaged" if engaged else "knows of a threat" if threat else "knows of no threat"
        whole = Explanation("senses", verdict, {"noise_age": noise_age} if noise_age < math.inf else {})
        whole.role = "senses"
        whole.facts.update(self.acuity.facts(rows))
        for memory in self.memories(row):
            facts = {"pos": tuple(memory.pos), "age": memory.age, "awareness": memory.awareness}
            how = "in sight" if memory.visible else f"known by {memory.sense}"
            address = address_of(memory.entity)
            label = f"{address.table.name} {int(address.id)}"
            whole.children.append(Explanation(label, f"{memory.attitude}, {how}", facts, role="memory"))
        return whole
