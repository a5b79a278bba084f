"""Conditions that stop the world: an agent enters a state, starts an action or makes an expression true."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import count
from typing import Any

import numpy as np

from gumption.brains.roles import ActionColumn
from gumption.core.errors import DefinitionError, UsageError, suggest
from gumption.core.events import Events, batches_of
from gumption.core.handles import address_of
from gumption.engine.definitions.kind import Kind
from gumption.expressions.program import Program
from gumption.inspector import activity, conditions
from gumption.native.arrays import Floats, Rows
from gumption.world.view import view_of
from gumption.world.world import World

Hit = dict[str, Any]
# Plays the tick that led to a given one in a spare world, which a function changes first. None if it cannot.
Replay = Callable[[int, Callable[[World], None]], World | None]

_EVENTS = {"state": "state_entered", "action": "action_started"}
_NAMES = {"state": activity.state_names, "action": activity.action_names}


@dataclass
class Breakpoint:
    """`matched` has, for each test, the ids that passed it when last checked.

    `former` are the values that it had before a renaming, which the past still uses.
    """

    id: int
    type: str
    value: str
    kind: str | None
    entity: int | None
    problem: str | None = None
    former: tuple[str, ...] = ()
    matched: dict[tuple[str, int], Floats] = field(default_factory=dict)
    programs: dict[str, tuple[Kind, Program | None]] = field(default_factory=dict)

    def as_data(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("id", "type", "value", "kind", "entity", "problem")}

    def kinds(self, world: World) -> list[Kind]:
        return [kind for kind in view_of(world).kinds.values() if self.kind in (None, kind.name)]

    def require_fit(self, world: World) -> None:
        if self.type == "expression":
            conditions.compiled_for_any(world, self.kinds(world), self.value, "breakpoint")
        elif self.value not in (names := {n for kind in self.kinds(world) for n in _NAMES[self.type](kind)}):
            hint = suggest(self.value, names, "They are")
            raise UsageError(f'there is no {self.type} "{self.value}". {hint}'.rstrip())

    def fired(self, world: World, events: Events | None = None, replay: Replay | None = None) -> list[int]:
        """The entities that triggered it in the tick that has just run."""
        before, self.matched = self.matched, dict(self._passing(world))
        found = []
        for (name, column), ids in self.matched.items():
            ids = ids[~np.isin(ids, before.get((name, column), ()))]
            if self.type == "action" and len(ids):  # One that was already running has only ended.
                choices = {choice.column: choice for choice, _ in _choices(view_of(world).kind(name))}
                if (running := choices[column].running) is not None:
                    ids = ids[~np.isin(ids, before.get((name, running), ()))]
            found.append(ids)
        if self.type in _EVENTS and events is not None:
            found += [
                batch.ids
                for batch in batches_of(events.of(_EVENTS[self.type]))
                if batch.name in (self.value, *self.former)
                and batch.tick == world.tick - 1
                and self.kind in (None, batch.table.name)
            ]
        if self.type == "action" and replay is not None:
            found += self._chosen_again(world, before, replay)
        ids = np.unique(np.concatenate([np.empty(0), *found]))
        return [int(id_) for id_ in (ids if self.entity is None else ids[ids == self.entity])]

    def _chosen_again(
        self, world: World, before: dict[tuple[str, int], Floats], replay: Replay
    ) -> list[Floats]:
        """An action that is chosen again and ends at once leaves the state as it was.

        So the tick is played again with the latest choices cleared, to see who makes one.
        """
        unsure = []
        for kind in self.kinds(world):
            for test, (choice, _) in enumerate(_choices(kind)):
                if choice.running is not None and (key := (kind.name, choice.column)) in self.matched:
                    ids = np.intersect1d(before.get(key, np.empty(0)), self.matched[key])
                    ids = ids[~np.isin(ids, before.get((kind.name, choice.running), ()))]
                    if len(ids) and (self.entity is None or self.entity in ids):
                        unsure.append((kind.name, test, ids))

        def clear(spare: World) -> None:
            for name, test, _ in unsure:
                kind = view_of(spare).kind(name)
                choice, rows = _choices(kind)[test]
                kind.table.data[choice.column, rows] = 0

        if not unsure or (played := replay(world.tick, clear)) is None:
            return []
        chosen, kinds = dict(self._passing(played)), view_of(played).kinds
        return [
            np.intersect1d(ids, chosen.get((name, _choices(kinds[name])[test][0].column), ()))
            for name, test, ids in unsure
        ]

    def _passing(self, world: World) -> Iterator[tuple[tuple[str, int], Floats]]:
        for kind in self.kinds(world):
            if not len(rows := kind.table.live):
                continue
            if self.type == "action":
                for choice, among in _choices(kind):
                    numbers = [
                        n for n, name in enumerate(choice.names, 1) if name in (self.value, *self.former)
                    ]
                    chosen = np.isin(kind.table.data[choice.column, among], numbers)
                    yield (kind.name, choice.column), kind.table.ids(among[chosen])
            elif self.type == "expression" and (program := self._program(world, kind)) is not None:
                yield (kind.name, 0), kind.table.ids(rows[conditions.holds(world, kind, program)])

    def _program(self, world: World, kind: Kind) -> Program | None:
        """None for a kind for which the expression does not compile."""
        if kind.name not in self.programs or self.programs[kind.name][0] is not kind:
            self.programs[kind.name] = kind, None
            for text in (self.value, *self.former):
                try:
                    self.programs[kind.name] = kind, conditions.compiled(world, kind, text, "breakpoint")
                    break
                except DefinitionError:
                    continue
        return self.programs[kind.name][1]


class Breakpoints:
    def __init__(self) -> None:
        self.all: dict[int, Breakpoint] = {}
        self._ids = count(1)
        self._names: dict[tuple[str, str], list[str]] = {}  # By type and kind.

    def add(self, world: World, type_: str, value: str, kind: str | None, entity: int | None) -> int:
        if kind is not None:
            view_of(world).kind(kind)
        if entity is not None:
            kind = address_of(world.entity(entity)).table.name
        point = Breakpoint(0, type_, value, kind, entity)
        point.require_fit(world)
        point.fired(world)
        point.id = next(self._ids)
        self.all[point.id] = point
        return point.id

    def remove(self, id_: int) -> None:
        if self.all.pop(id_, None) is None:
            raise UsageError(f"there is no breakpoint {id_}")

    def copy(self) -> Breakpoints:
        """For checking other ticks, without disturbing what these remember of the present."""
        other = Breakpoints()
        other.all = {id_: replace(point, matched={}, programs={}) for id_, point in self.all.items()}
        return other

    def check(self, world: World, events: Events | None = None, replay: Replay | None = None) -> Hit | None:
        """`id` and `entity` are the first of those in `fired`."""
        tested = (
            {"id": point.id, "entities": point.fired(world, events, replay)} for point in self.all.values()
        )
        fired: list[Hit] = [one for one in tested if one["entities"]]
        if not fired:
            return None
        return {"id": fired[0]["id"], "entity": fired[0]["entities"][0], "tick": world.tick, "fired": fired}

    def follow(self, world: World) -> None:
        """After the definitions have changed: take up new names, and mark what can no longer fire."""
        kinds, before = view_of(world).kinds.values(), self._names
        self._names = {(type_, kind.name): names(kind) for type_, names in _NAMES.items() for kind in kinds}
        for point in self.all.values():
            point.problem = _problem(point, world)
            for (type_, kind), names in self._names.items():
                if point.kind not in (None, kind) or type_ != point.type.replace("expression", "state"):
                    continue
                for old, new in _renamings(before.get((type_, kind), []), names) if point.problem else ():
                    if (value := _renamed(point, old, new)) != point.value:
                        point.former, point.value, point.programs = (point.value, *point.former), value, {}
                        point.problem = _problem(point, world)
            if point.type == "action":  # Its columns may have moved.
                point.fired(world)


def _choices(kind: Kind) -> list[tuple[ActionColumn, Rows]]:
    """The columns that hold a running or a latest action, each with the agents for which it does."""
    rows, data = kind.table.live, kind.table.data
    ended = [(step.choice, rows[data[step.cursor, rows] == step.place]) for step in kind.roles.finished_steps]
    return [*((choice, rows) for choice in activity.action_columns(kind)), *ended]


def _problem(point: Breakpoint, world: World) -> str | None:
    try:
        point.require_fit(world)
    except DefinitionError as error:
        return error.problems[0].message
    except UsageError as error:
        return str(error)
    return None


def _renamings(before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
    """A name counts as renamed if a new one stands in its place."""
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if change == "replace" and end - start == new_end - new_start:
            pairs = zip(before[start:end], after[new_start:new_end], strict=True)
            yield from ((old, new) for old, new in pairs if old not in after and new not in before)


def _renamed(point: Breakpoint, old: str, new: str) -> str:
    if point.type != "expression":
        return new if point.value == old else point.value
    call = f"in_state({new if new.isidentifier() else repr(new)})"
    return re.sub(rf"""in_state\(\s*["']?{re.escape(old)}["']?\s*\)""", lambda _: call, point.value)
