"""Conditions that stop the world: an agent enters a state, starts an action or makes an expression true."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from gumption.core.errors import DefinitionError, UsageError, suggest
from gumption.core.events import Events, batches_of
from gumption.core.handles import address_of
from gumption.engine.definitions.kind import Kind
from gumption.expressions.compiler import condition
from gumption.expressions.program import Program
from gumption.inspector import activity
from gumption.native.arrays import Floats
from gumption.world.view import view_of
from gumption.world.world import World

_EVENTS = {"state": "state_entered", "action": "action_started"}


@dataclass
class Breakpoint:
    """`matched` has, for each test, the ids that passed it when last checked."""

    id: int
    type: str
    value: str
    kind: str | None
    entity: int | None
    matched: dict[tuple[str, int], Floats] = field(default_factory=dict)
    programs: dict[str, tuple[Kind, Program | None]] = field(default_factory=dict)

    def as_data(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("id", "type", "value", "kind", "entity")}

    def kinds(self, world: World) -> list[Kind]:
        return [kind for kind in view_of(world).kinds.values() if self.kind in (None, kind.name)]

    def fired(self, world: World, events: Events | None = None) -> int | None:
        """The first entity that triggered it in the tick that has just run."""
        before, self.matched = self.matched, dict(self._passing(world))
        found = [ids[~np.isin(ids, before.get(test, ()))] for test, ids in self.matched.items()]
        if self.type in _EVENTS and events is not None:
            found += [
                batch.ids
                for batch in batches_of(events.of(_EVENTS[self.type], self.value))
                if batch.tick == world.tick - 1 and self.kind in (None, batch.table.name)
            ]
        ids = np.concatenate([np.empty(0), *found])
        ids = ids if self.entity is None else ids[ids == self.entity]
        return int(ids.min()) if len(ids) else None

    def _passing(self, world: World) -> Iterator[tuple[tuple[str, int], Floats]]:
        for kind in self.kinds(world):
            if not len(rows := kind.table.live):
                continue
            if self.type == "action":
                for test, (column, names) in enumerate(activity.action_columns(kind)):
                    numbers = [number for number, name in enumerate(names, 1) if name == self.value]
                    chosen = np.isin(kind.table.data[column, rows], numbers)
                    yield (kind.name, test), kind.table.ids(rows[chosen])
            elif self.type == "expression" and (program := self._program(world, kind)) is not None:
                holds = view_of(world).query(lambda: program.run(rows)[0] != 0)
                yield (kind.name, 0), kind.table.ids(rows[holds])

    def _program(self, world: World, kind: Kind) -> Program | None:
        """None for a kind for which the expression does not compile."""
        if kind.name not in self.programs or self.programs[kind.name][0] is not kind:
            try:
                self.programs[kind.name] = kind, _compiled(world, kind, self.value)
            except DefinitionError:
                self.programs[kind.name] = kind, None
        return self.programs[kind.name][1]


class Breakpoints:
    def __init__(self) -> None:
        self.all: dict[int, Breakpoint] = {}
        self._ids = count(1)

    def add(self, world: World, type_: str, value: str, kind: str | None, entity: int | None) -> int:
        if kind is not None:
            view_of(world).kind(kind)
        if entity is not None:
            kind = address_of(world.entity(entity)).table.name
        point = Breakpoint(0, type_, value, kind, entity)
        if type_ == "expression":
            _require_fit(world, point.kinds(world), value)
        else:
            names_in = activity.state_names if type_ == "state" else activity.action_names
            if value not in (names := {name for one in point.kinds(world) for name in names_in(one)}):
                raise UsageError(
                    f'there is no {type_} "{value}". {suggest(value, names, "They are")}'.rstrip()
                )
        point.fired(world)
        point.id = next(self._ids)
        self.all[point.id] = point
        return point.id

    def remove(self, id_: int) -> None:
        if self.all.pop(id_, None) is None:
            raise UsageError(f"there is no breakpoint {id_}")

    def check(self, world: World, events: Events | None = None) -> dict[str, int] | None:
        fired = [(point.id, point.fired(world, events)) for point in self.all.values()]
        hits = ({"id": id_, "entity": who, "tick": world.tick} for id_, who in fired if who is not None)
        return next(hits, None)


def _require_fit(world: World, kinds: list[Kind], text: str) -> None:
    """The expression must compile for at least one of the kinds."""
    errors = []
    for kind in sorted(kinds, key=lambda kind: kind.root is None):
        try:
            _compiled(world, kind, text)
            return
        except DefinitionError as error:
            errors.append(error)
    raise errors[0] if errors else UsageError("the world has no kinds")


def _compiled(world: World, kind: Kind, text: str) -> Program:
    return view_of(world).compile(kind, text, "breakpoint", lambda *given: [condition(*given)])
