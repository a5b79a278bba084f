"""One tick, in one kernel: `each_tick`, sensing, thinking, the commit and movement, for every kind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, Protocol

from gumption.brains.failure_watch import FailureWatch, watch_failures
from gumption.brains.schedule.routine import Action, RowsFunction
from gumption.core.commit import Commit
from gumption.core.table import Table
from gumption.engine.definitions.kind import Kind
from gumption.expressions.view import View, begin_phase
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

Phase = Literal["intake", "sense", "think", "commit", "move"]
Procedure = Annotated[Callable[[], object], "void()"]


class TickObserver(Protocol):
    """Has the tick planned with its own steps in it, as a profile or an explanation needs."""

    def around_tick(self, only: Floats | None, run: Callable[[], None]) -> None: ...

    def step_for(self, phase: Phase, kind: Kind | None, step: Callable[..., Any]) -> Callable[..., Any]:
        """What the tick runs in the place of one of its steps."""


class KindTick(Struct):
    """`rows` are those that were alive when the tick began, and `acting` those of them that think and move."""

    table: Table | None  # None if the kind has nothing to do in a tick, and so needs no rows.
    revision: int  # The table's, when the rows were taken.
    rows: Rows
    acting: Rows
    update: RowsFunction | None
    update_looks: bool  # Whether `update` reads other entities.
    sensors: Sequence[Action]
    think: RowsFunction | None


class TickPlan(Struct):
    view: View
    kinds: Sequence[KindTick]
    take_rows: Procedure
    count_claims: Procedure | None
    reads_claims: bool  # Whether the phases before thinking need them counted too.
    failure_watches: Sequence[FailureWatch]
    commit: Commit
    apply_commit: Procedure
    after_changes: Procedure  # Bodies may have been spawned or removed.
    move: Procedure | None


@kernel(inline=True)
def _rows_are_old(plan: TickPlan) -> bool:
    old = False
    for number in range(len(plan.kinds)):
        kind = plan.kinds[number]
        if kind.table is not None:
            old |= kind.table.revision != kind.revision
    return old


@kernel("i8(TickPlan)")
def run_tick(plan: TickPlan) -> int:
    """Gives how many words of the event log are in use, which the caller must collect."""
    view, kinds, state = plan.view, plan.kinds, plan.view.state
    if _rows_are_old(plan):
        plan.take_rows()
    state.ticking = True
    updates = looks = senses = False
    for number in range(len(kinds)):
        kind = kinds[number]
        if len(kind.rows):
            updates |= kind.update is not None
            looks |= kind.update_looks
            senses |= len(kind.sensors) > 0
    if updates:
        begin_phase(view, looks)
        if looks and plan.reads_claims and plan.count_claims is not None:
            plan.count_claims()
        for number in range(len(kinds)):
            kind = kinds[number]
            if len(kind.rows) and kind.update is not None:
                kind.update(kind.rows)
    if senses:
        begin_phase(view, True)
        if plan.reads_claims and plan.count_claims is not None:
            plan.count_claims()
        for number in range(len(kinds)):
            kind = kinds[number]
            for sensor in range(len(kind.sensors) if len(kind.rows) else 0):
                kind.sensors[sensor].run(kind.rows)
    begin_phase(view, True)
    if plan.count_claims is not None:
        plan.count_claims()
    for number in range(len(kinds)):
        kind = kinds[number]
        if len(kind.acting) and kind.think is not None:
            kind.think(kind.acting)
    for number in range(len(plan.failure_watches)):
        watch_failures(plan.failure_watches[number], state.tick)
    plan.apply_commit()
    if _rows_are_old(plan):
        plan.after_changes()
    if plan.move is not None:
        plan.move()
        if plan.commit.has_changes:  # The speed of a body that avoids may call the game.
            plan.apply_commit()
            plan.after_changes()
    state.tick, state.ticking = state.tick + 1, False
    used, state.event_log.used = state.event_log.used, 0
    return used
