"""An action that the game performs in its own time, and the tracker through which it reports."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.leaves.action import Do
from gumption.brains.leaves.runs import READY, SUCCEEDED, UNDER_WAY, TrackerColumns
from gumption.brains.roles import NodeRoles
from gumption.core.codec import decode_each
from gumption.core.errors import UsageError, suggest
from gumption.core.explanation import Explanation
from gumption.native.arrays import Rows

RunState: TypeAlias = Literal["queued", "ready", "running", "paused", "succeeded", "failed", "cancelled"]
_STATES: tuple[RunState, ...] = get_args(RunState)


class Times(NamedTuple):
    """When things happened to a run of an external action.

    Ticks, or None for what has not happened or was not recorded.
    """

    created: int | None
    started: int | None
    ticked: int | None
    ended: int | None


class External(Do):
    may_skip = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.state = context.column("state")
        context.linker.layout.restrict(self.state, most=len(_STATES) - 1)
        self.options = {name: context.column(name) for name in ("ticking", "timers")}
        self.times = {name: context.tick_column(name, finite=True) for name in Times._fields}
        self.runner.tracker = TrackerColumns(state=self.state, **self.options, **self.times)

    def register(self, roles: NodeRoles) -> None:
        super().register(roles)
        roles.externals.append(self)

    def stamp(self, time: str, rows: Rows) -> None:
        timed = self.table.split(self.options["timers"], 1.0, rows)[0]
        self.table.fill(self.times[time], self.context.host.state.tick + 1.0, timed)

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        if explained.facts:
            explained.verdict = f"waiting for the game ({_STATES[int(self.table.data[self.state, rows[0]])]})"
        return explained


class Tracker:
    """One run of an external action. It holds nothing itself, so it follows the world through a restore."""

    def __init__(self, locate: Any, run: int) -> None:
        self._locate = locate
        self.run = run

    @property
    def key(self) -> str:
        return self._place()[0].key

    @property
    def name(self) -> str:
        """The name of the utility action that led here, or else the key."""
        node = self._place()[0]
        return node.context.inherited["choice"].name if "choice" in node.context.inherited else node.key

    @property
    def score(self) -> float | None:
        """The utility action's latest score."""
        choice = self._place()[0].context.inherited.get("choice")
        return None if choice is None else self._read(choice.score)

    @property
    def owner(self) -> Any:
        node, rows = self._place()
        return node.context.host.state.handles(node.table, rows)[0]

    @property
    def target(self) -> Any:
        node, rows = self._place(look=True)
        target = node.arguments.evaluate(rows).target
        return None if target is None else decode_each(node.context.host.state, target)[0]

    @property
    def state(self) -> RunState:
        return _STATES[int(self._read(self._place()[0].state))]

    @property
    def times(self) -> Times:
        stamps = (int(self._read(column)) for column in self._place()[0].times.values())
        return Times(*(stamp - 1 if stamp else None for stamp in stamps))

    @property
    def ticking(self) -> bool:
        return bool(self._read(self._place()[0].options["ticking"]))

    @ticking.setter
    def ticking(self, on: bool) -> None:
        self._set_option("ticking", on)

    @property
    def timers(self) -> bool:
        return bool(self._read(self._place()[0].options["timers"]))

    @timers.setter
    def timers(self, on: bool) -> None:
        self._set_option("timers", on)

    @property
    def over(self) -> bool:
        """Whether the run has ended, in whatever way."""
        return self._locate(self.run) is None or _STATES.index(self.state) >= SUCCEEDED

    def request(self, state: RunState) -> None:
        """Move to another state. A terminal one reaches the node when its agent next thinks.

        A run that is `running` or `paused` cannot go back to `queued` or `ready`, and one that is over cannot
        change: either raises `UsageError`. `cancelled` calls the halt hook and fails the node. Each change emits
        `action_state_changed`, with `old` and `new` in its data.
        """
        if state not in _STATES:
            raise UsageError(f"a run has no state {state!r}. {suggest(state, _STATES)}")
        (node, rows), before = self._place(), self.state
        old, new = _STATES.index(before), _STATES.index(state)
        if old == new or old >= SUCCEEDED or (old > READY >= new):
            raise UsageError(f'a run of "{node.key}" cannot go from {before} to {state}')
        with node.context.host.state.journal.command("request", self.run, state):
            node.table.fill(node.state, float(new), rows)
            if new >= SUCCEEDED:
                node.stamp("ended", rows)
            elif new == UNDER_WAY and self.times.started is None:
                node.stamp("started", rows)
        change, runs = {"old": before, "new": state}, np.array([float(self.run)])
        node.context.host.state.emit("action_state_changed", node.key, node.table, rows, None, change, runs)

    def _place(self, look: bool = False) -> tuple[External, Rows]:
        if (place := self._locate(self.run, look)) is None:
            raise UsageError(f"run {self.run} is over")
        return place  # type: ignore[no-any-return]

    def _read(self, column: int) -> float:
        node, rows = self._place()
        return float(node.table.data[column, rows[0]])

    def _set_option(self, name: str, on: bool) -> None:
        node, rows = self._place()
        with node.context.host.state.journal.command("track", self.run, name, bool(on)):
            node.table.fill(node.options[name], float(bool(on)), rows)
