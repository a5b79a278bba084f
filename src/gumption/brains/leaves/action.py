"""An action that one of the game's Python functions performs."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.leaves import runs
from gumption.brains.leaves.action_locals import LocalColumns
from gumption.brains.leaves.arguments import Arguments, ArgumentValues
from gumption.brains.node import Node
from gumption.brains.roles import NodeRoles
from gumption.core.caller import GameCall
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.registry import Action, Callback, Requirement
from gumption.core.status import FAILURE, RUNNING, SUCCESS, Status
from gumption.native.arrays import Floats, Rows

_STATUSES: dict[object, float] = {None: SUCCESS, **{status: float(status) for status in Status}}
_EXPECTED = "an action returns SUCCESS, FAILURE, RUNNING, SKIPPED, True, False or None"


class Do(Node):
    may_skip = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.key: str = context.spec.value.value
        self.run = context.column("run")
        context.linker.layout.restrict(self.run)
        self.locals = LocalColumns(context, self.key, self.run)
        self.arguments = Arguments(context)
        self._host = context.host
        self._origin = context.scope.origin(context.spec.value.at)
        self._what = f'action "{self.key}"'
        context.linker.requirements.append(Requirement("action", self.key, context.spec.value.at))

    def tick_in_python(self, rows: Rows) -> None:
        given = self.arguments.evaluate(rows)
        if given.ok is not None:
            self._give_up(rows[~given.ok])
            rows, given = rows[given.ok], given.take(given.ok)
            if not len(rows):
                return
        run_data = np.empty((4, len(rows)))
        started = runs.open_runs(self.table.data, self.run, rows, run_data)
        if started and self.locals.cells:
            self.locals.reset(rows[run_data[runs.FRESH] != 0])
        action = self._host.registry.actions.get(self.key)
        if action is None:
            run_data[runs.RESULT] = FAILURE
        elif started and action.start is not None:
            self._start_and_perform(action, action.start, rows, given, run_data)
        else:
            run_data[runs.RESULT] = self.perform(action, rows, given, run_data)
        if runs.close_runs(self.table.data, self.run, rows, run_data) or started:
            self._record(rows, run_data, given)

    def register(self, roles: NodeRoles) -> None:
        roles.actions.append(self)

    def perform(self, action: Action, rows: Rows, given: ArgumentValues, run_data: Floats) -> Any:
        """The agents' results."""
        assert action.callback is not None
        return self.call(
            action.callback, self._what, rows, given, batch_statuses if action.callback.batch else _status
        )

    def halt_in_python(self, rows: Rows) -> None:
        if not len(rows := self.table.split(self.run, 0.0, rows)[1]):
            return
        given, run_data = self.arguments.evaluate(rows), np.zeros((4, len(rows)))
        run_data[runs.ENTITY], run_data[runs.RUN], run_data[runs.RESULT] = (
            self.table.ids(rows),
            self.table.data[self.run, rows],
            self.outcome(rows),
        )
        self.table.fill(self.run, 0.0, rows)
        if (action := self._host.registry.actions.get(self.key)) is not None:
            self.clean_up(action, rows, given, run_data[runs.RESULT])
        self._record(rows, run_data, given)

    def clean_up(self, action: Action, rows: Rows, given: ArgumentValues, results: Floats) -> None:
        """Call the halt hook for the runs whose result is that they were cancelled."""
        if action.halt is not None and (cancelled := results == runs.CANCELLED).any():
            self.call(action.halt, f"the halt hook of {self._what}", rows[cancelled], given.take(cancelled))

    def outcome(self, rows: Rows) -> Any:
        """How the runs end if they are halted now."""
        return runs.CANCELLED

    def call(
        self,
        callback: Callback,
        what: str,
        rows: Rows,
        given: ArgumentValues,
        convert: Callable[..., Any] = lambda *_: RUNNING,
    ) -> Any:
        caller = self._host.caller
        aimed = callback.takes_target and callback.second not in given.keywords
        if given.target is None and callback.second is not None and not callback.needs_target:
            aimed = False  # The parameter's own default stands.
        passed = GameCall(self._origin, what, callback, rows, [given.target] if aimed else [], given.keywords)
        outer = caller.locals, self.locals.called
        caller.locals, self.locals.called = self.locals, rows
        try:
            if callback.batch:
                return caller.batch(passed, lambda results: convert(results, len(rows)), FAILURE)
            return caller.each(passed, convert, FAILURE)
        finally:
            caller.locals, self.locals.called = outer

    def _give_up(self, rows: Rows) -> None:
        """The arguments have no value. That fails the node, unless the game has already made a success of it."""
        won = (self.table.data[self.run, rows] != 0) & (self.outcome(rows) == SUCCESS)
        self.halt(rows)
        self.table.data[STATUS, rows] = won

    def _start_and_perform(
        self, action: Action, hook: Callback, rows: Rows, given: ArgumentValues, run_data: Floats
    ) -> None:
        fresh = run_data[runs.FRESH] != 0
        run_data[runs.RESULT] = RUNNING
        run_data[runs.RESULT, fresh] = self.call(
            hook, f"the start hook of {self._what}", rows[fresh], given.take(fresh)
        )
        if (well := run_data[runs.RESULT] == RUNNING).any():
            run_data[runs.RESULT, well] = self.perform(
                action, rows[well], given.take(well), run_data[:, well]
            )

    def _record(self, rows: Rows, run_data: Floats, given: ArgumentValues) -> None:
        state = self._host.state
        state.events.append(runs.RunEvents(state.tick, self.key, self.table, rows, run_data, given))

    @property
    def label(self) -> str:
        return f"do {self.key}"

    @property
    def identity(self) -> Hashable:
        return super().identity, self.key

    def explain_now(self, rows: Rows) -> Explanation:
        run = int(self.table.data[self.run, rows[0]])
        return self.explanation("running", {"run": run}) if run else self.explanation()


def _status(result: object) -> float:
    try:
        return _STATUSES[result]
    except (KeyError, TypeError):
        raise TypeError(f"{_EXPECTED}, not {result!r}") from None


def batch_statuses(results: Any, count: int) -> Any:
    if isinstance(results, np.ndarray) and not results.ndim:
        results = results.item()
    if not isinstance(results, list | tuple | np.ndarray):
        return _status(results)
    if len(results) != count:
        raise TypeError(
            f"a batch action returns one result, or one for each of its {count} agents, not {len(results)}"
        )
    numbers = isinstance(results, np.ndarray) and results.ndim == 1 and results.dtype.kind in "biu"
    if numbers and results.min() >= 0 and results.max() < len(Status):  # type: ignore[union-attr]
        return results
    return [_status(result) for result in results]
