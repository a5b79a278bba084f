"""An action that one of the game's Python functions performs."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.leaves.action_locals import LocalColumns
from gumption.brains.leaves.arguments import Arguments
from gumption.brains.leaves.runs import RunEvents, Runner, halt_action, tick_action
from gumption.brains.node import Node
from gumption.brains.roles import NodeRoles
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.core.call_site import Binding, CallSite, ResultFormat
from gumption.core.caller import Caller, GameCall
from gumption.core.explanation import Explanation
from gumption.core.handle_cache import Form
from gumption.core.registry import Action, Callback, Requirement
from gumption.core.status import FAILURE, RUNNING, SUCCESS, Status
from gumption.native.arrays import Rows

_STATUSES: dict[object, float] = {None: SUCCESS, **{status: float(status) for status in Status}}
_EXPECTED = "an action returns SUCCESS, FAILURE, RUNNING, SKIPPED, True, False or None"


class Do(Node):
    may_skip = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.key: str = context.spec.value.value
        self.run = context.column("run")
        context.linker.layout.restrict(self.run)
        self.runner = _Runner(context, self.key, self.run)
        self.arguments = self.runner.arguments
        context.linker.requirements.append(Requirement("action", self.key, context.spec.value.at))

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.do(partial(tick_action, self._complete_runner()), rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.do(partial(halt_action, self._complete_runner()), rows)

    def register(self, roles: NodeRoles) -> None:
        roles.actions.append(self)

    def _complete_runner(self) -> Runner:
        if not self.runner.is_complete:
            self.runner.complete()
        return self.runner

    @property
    def label(self) -> str:
        return f"do {self.key}"

    @property
    def identity(self) -> Hashable:
        return super().identity, self.key

    def explain_now(self, rows: Rows) -> Explanation:
        run = int(self.table.data[self.run, rows[0]])
        return self.explanation("running", {"run": run}) if run else self.explanation()


class _Runner(Runner):
    """Connects the kernels to the action that is registered under the key."""

    def __init__(self, context: NodeContext, key: str, run: int) -> None:
        self._registry, self._key = context.host.registry, key
        super().__init__(context.host.caller, self._registry, context.scope.origin(context.spec.value.at))
        self.table, self.run, self.tracker = context.table, run, None
        self.locals = LocalColumns(context, key, run)
        self.arguments = Arguments(context)
        self.is_complete = False

    def complete(self) -> None:
        """Make the parts that only a node which is lowered needs."""
        what = f'action "{self._key}"'
        self.start = self._site(f"the start hook of {what}", _IGNORED, lambda action: action.start)
        self.halt = self._site(f"the halt hook of {what}", _IGNORED, lambda action: action.halt)
        if self.tracker is None:
            self.perform = self._site(what, _STATUS, lambda action: action.callback)
        else:
            self.perform = self._site(
                f'the handler of "{self._key}"', _IGNORED, lambda action: action.callback
            )
        self.record_events_in(RunEvents(self._key, self.arguments.layout))
        self.arguments.program.assemble()
        self.is_complete = True

    def read(self) -> None:
        action, default = self._registry.actions.get(self._key), self._registry.tracking
        self.registered = action is not None
        if action is not None and (own := action.tracking) is not None:
            self.ticking = bool(default.ticking if own.ticking is None else own.ticking)
            self.timers = bool(default.timers if own.timers is None else own.timers)

    def _site(self, what: str, result: ResultFormat, pick: Callable[[Action], Callback | None]) -> CallSite:
        types, aimed, keys = self.arguments.layout

        def find() -> Binding | None:
            if (action := self._registry.actions.get(self._key)) is None:
                return None
            action.revisions.add(self.revision)
            if (callback := pick(action)) is None:
                return None
            keeps_default = not aimed and callback.second is not None and not callback.needs_target
            takes_target = callback.takes_target and callback.second not in keys and not keeps_default
            keywords = {key: number for number, key in enumerate(keys, aimed)}
            return Binding(callback, [0 if aimed else None] if takes_target else [], keywords)

        values, box_cells = self.arguments.values, self.arguments.box_cells.tolist()
        return CallSite(
            self.caller, self._registry, self.origin, what, types, result, find, values, box_cells
        )


def _ask(one: Callable[[Any], Any], many: Callable[[Any, int], Any], caller: Caller, call: GameCall) -> Any:
    if call.callback.batch:
        return caller.batch(call, lambda results: many(results, len(call.rows)), FAILURE)
    return caller.each(call, one, FAILURE)


def _running(*_: object) -> float:
    return RUNNING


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
    try:
        return list(map(_STATUSES.__getitem__, results))
    except (KeyError, TypeError):
        return list(map(_status, results))  # For its message.


_STATUS = ResultFormat(Form.STATUS, _status, partial(_ask, _status, batch_statuses))
_IGNORED = ResultFormat(Form.RUNNING, _running, partial(_ask, _running, _running))
