"""`--why`: explains one agent's decision, on the last tick of a run or on another."""

from __future__ import annotations

import re

from gumption.cli.arguments import wrong
from gumption.core.errors import UsageError
from gumption.core.explanation import Explanation
from gumption.world.entity import Entity
from gumption.world.view import view_of
from gumption.world.world import World

_QUESTION = re.compile(r"(?P<who>[^@]+)(?:@(?P<tick>[0-9]{1,15}))?")

_LOOK_BACK = 64  # Ticks, in which to find the think that chose the running action.


class WhyQuery:
    """History is kept only for the tick in question and a few before it, so that it adds little to the timings."""

    def __init__(self, question: str | None) -> None:
        self._who: str | None = None
        self._tick: int | None = None
        self._entity: Entity | None = None
        self._answer: Explanation | None = None
        self._keeping = False
        if question is None:
            return
        if (parts := _QUESTION.fullmatch(question)) is None:
            rule = f"expected an id or a kind, and perhaps a tick, as in 4 or guard@120, not {question!r}"
            raise wrong("--why", rule)
        self._who, self._tick = parts["who"], None if parts["tick"] is None else int(parts["tick"])

    def start(self, world: World, ticks: int | None) -> None:
        self._world = world
        if self._who is None:
            return
        if self._tick is None and ticks:
            self._tick = world.tick + ticks - 1
        first = world.tick
        if self._tick is not None and (
            self._tick < first or (ticks is not None and self._tick >= first + ticks)
        ):
            span = f"starts at tick {first}" + (f" and ends with tick {first + ticks - 1}" if ticks else "")
            raise UsageError(f"--why asks about tick {self._tick}, but the run {span}")
        if not self._who.isdecimal():
            world.entities(self._who)
        self.after_tick()

    def after_tick(self) -> None:
        world = self._world
        if self._tick is None:
            return
        if self._tick - _LOOK_BACK <= world.tick <= self._tick and not self._keeping:
            self._keeping, self._kept = True, view_of(world).history.length
            world.keep_history(max(self._kept, _LOOK_BACK + 1))
        if world.tick == self._tick:
            self._entity = self._find()
        elif world.tick == self._tick + 1 and self._entity is not None:
            self._answer = Entity.why(self._entity, self._tick)
            world.keep_history(self._kept)

    def answer(self) -> Explanation | None:
        """Explains the present state if the run ended before the tick."""
        return None if self._who is None else self._answer or Entity.why(self._find())

    def _find(self) -> Entity:
        assert self._who is not None
        if self._who.isdecimal():
            return self._world.entity(int(self._who))
        if not len(members := self._world.entities(self._who)):
            raise UsageError(f"there is no {self._who} at tick {self._world.tick}")
        return members[0]
