"""Runs a world's ticks, and whatever else runs its nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gumption.brains.host import Host
from gumption.brains.schedule.routine import Action, run_routine
from gumption.core.commit import apply_commit
from gumption.core.errors import CallbackError, UsageError, log
from gumption.core.explanation import Explanation
from gumption.core.journal import Journal, JournalWriter, TickListener
from gumption.core.registry import Registry
from gumption.core.rows import without
from gumption.core.snapshot import StateCopy, require_fit, restore_snapshot
from gumption.core.state import State
from gumption.engine.binding import Bindings
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.loaded import LoadedDefinitions
from gumption.engine.fog import Fog
from gumption.engine.interpolation import Interpolation
from gumption.engine.tick import KindTick, Phase, TickObserver, TickPlan, run_tick
from gumption.expressions.program import execute
from gumption.movement.crowd import Crowd
from gumption.native.arrays import NO_ROWS, Floats, Rows


class Simulation(Host):
    def __init__(self, state: State, registry: Registry, threads: int, on_error: str) -> None:
        super().__init__(state, registry, threads)
        self.on_error = on_error
        self.crowd = Crowd(self.view, self.world_map)
        self.fog = Fog(state, self.world_map)
        self.definitions = LoadedDefinitions(self)
        self.testing_sync = False
        self.interpolation = Interpolation(state)
        self.bindings = Bindings(state, self.interpolation)
        self.explain_past: Callable[[float, int], Explanation] | None = None  # Takes an entity and a tick.
        self._removed: list[tuple[Kind, Rows]] = []  # In the present commit.
        self.observer: TickObserver | None = None
        self._plan = TickPlan(view=self.view, commit=self.commit, after_changes=self._after_changes)
        self._plan.take_rows, self.life_cycle.halt_and_remove = self._take_rows, self._remove_from
        self._planned_for: Mapping[str, Kind] | None = None
        self._asked = False
        self._only: dict[str, Rows] | None = None
        self.listeners: list[TickListener] = []

    def require_idle(self, what: str) -> None:
        if self.busy:
            raise UsageError(f"{what} cannot be called during a tick; call it between two steps")

    def restore(self, snapshot: StateCopy) -> None:
        require_fit(self.state, snapshot)
        if snapshot.symbols is not self.state.symbols:
            # Another world's rows need the columns that only its grants and the registrations bring in.
            catalog, granted = self.definitions.catalog, dict(self.definitions.catalog.granted)
            for kind in snapshot.granted.keys() & catalog.kinds.keys():
                granted[kind] = granted.get(kind, frozenset()) | snapshot.granted[kind]
            missing = sorted(
                {name for names in granted.values() for name in names} - catalog.action_sets.keys()
            )
            if missing and self.registry.lenient is None:
                raise UsageError(
                    f"the snapshot has action sets that this world has not loaded: {', '.join(missing)}"
                )
            self.definitions.adopt(replace(catalog, granted=granted))
        restore_snapshot(self.state, snapshot)
        self.state.journal.rebase()
        self.chart_log.rewind()

    def add_listener(self, listener: TickListener) -> None:
        """Call a listener on every tick from the next on. The journal is kept only while there is one."""
        if not self.listeners:
            self.state.keep_journal(JournalWriter(self._map_edits))
        self.listeners.append(listener)
        self.state.journal.rebase()

    def remove_listener(self, listener: TickListener) -> None:
        self.listeners.remove(listener)
        if not self.listeners:
            self.state.keep_journal(None)

    def _map_edits(self) -> Floats | None:
        return None if self.state.map is None else self.state.map.edits()

    def step(self, only: Floats | None = None) -> None:
        """One tick that the game has asked for, which listeners and interpolation follow."""
        blends = self.state.tick + 1 == self.interpolation.tick
        if blends:
            self.interpolation.sample_before()
        self._tick_for_listeners(only)
        if blends:
            self.interpolation.sample_after()

    def free_texts(self) -> None:
        """After a tick to which nothing listens."""
        if type(self.state.journal) is Journal:  # A record that is played may need any text.
            self.state.free_texts()
        self.state.symbols.given.clear()

    def _tick_for_listeners(self, only: Floats | None) -> None:
        if not self.listeners or not isinstance(writer := self.state.journal, JournalWriter):
            self.tick(only)
            self.free_texts()
            return
        rebased, listeners = writer.begin_record(), tuple(self.listeners)
        for listener in listeners:
            listener.before_tick(rebased)
        with writer.command("tick", only):
            self.tick(only)
        record = writer.end_record(self.state.tick - 1)
        self.state.free_texts()  # Before the listeners, so that a record and its snapshot share a period.
        with ExitStack() as calls:  # If one raises, the others must still be called.
            calls.callback(self.state.symbols.given.clear)
            for listener in reversed(listeners):
                calls.callback(listener.after_tick, record)

    def prepare(self) -> None:
        """Do all that the next tick would do only once."""
        self.definitions.prepare()
        self.plan_for(None)
        for kind in self.definitions.kinds.values():
            kind.brain.schedule.finish()
        self.caller.prepare()
        if self.view.population != self.state.population:
            self.view.plan()
        self.state.directory.refresh()
        self.neighbourhood.prepare()
        for kind in self.definitions.kinds.values():
            for sensor in kind.sensors:
                sensor.prepare()

    def observe(self, observer: TickObserver | None) -> None:
        self.observer, self._planned_for = observer, None

    def tick(self, ids: Floats | None = None, observed: bool = False) -> None:
        """With `ids`, no others think or move. It is a small world's whole cost in Python, so it makes few calls."""
        if self.observer is not None and not observed:
            self.observer.around_tick(ids, partial(self.tick, ids, True))
            return
        state = self.state
        if ids is not None or self._asked or self._planned_for is not self.definitions.kinds:
            self.plan_for(ids)
        if state.draws:
            state.draws.clear()
        self.busy = True
        try:
            if words := run_tick(self._plan):
                state.collected_events.append(state.event_log.copy(state.tick - 1, words))
        except BaseException:
            try:
                self.abandon()
            finally:
                state.ticking = False
                self._removed.clear()  # Last, since `abandon` makes the despawns that were queued.
            raise
        finally:
            self.busy = False
        if state.draws:
            state.draws.clear()
        if self.fog.explored:
            self.fog.update(self.definitions.kinds)

    def plan_for(self, ids: Floats | None) -> TickPlan:
        kinds, plan, asked = self.definitions.kinds, self._plan, ids is not None
        if self._planned_for is not kinds or self._asked != asked:
            plan.kinds = [self._kind_tick(kind, asked) for kind in kinds.values()]
            claims = self.definitions.claims
            plan.count_claims = self.claims.counter(claims) if claims or self.claims_are_read else None
            plan.reads_claims = self.claims_are_read
            plan.failure_watches = [one for kind in kinds.values() for one in kind.roles.failure_watches]
            plan.apply_commit = self._step("commit", None, partial(apply_commit, self.commit))
            bodies = [kind.body for kind in kinds.values() if kind.body is not None]
            self._move, plan.move = self.crowd.mover(bodies), None
            self._planned_for, self._asked = kinds, asked
        self._only = None if ids is None else {kind.name: rows for kind, rows in self.living(ids)}
        self._take_rows()
        return plan

    def _take_rows(self) -> None:
        """Before a tick, so that an entity which is spawned during it first thinks on the next."""
        only, taken = self._only, []
        for one in self._plan.kinds:
            if (table := one.table) is None:
                continue
            if one.rows is not (rows := table.live):
                one.rows = rows
            if one.acting is not (acting := rows if only is None else only.get(table.name, NO_ROWS)):
                one.acting = acting
            taken.append((one, table.revision))
        self._plan_moves()
        for one, revision in taken:  # Last, so that an interrupt leaves it all to be done again.
            one.revision = revision

    def _kind_tick(self, kind: Kind, asked: bool) -> KindTick:
        made = KindTick(update_looks=kind.each_tick is not None and kind.looks_early)
        made.sensors = [Action(run=self._step("sense", kind, sensor.sense)) for sensor in kind.sensors]
        if kind.each_tick is not None:
            kind.each_tick.assemble()
            made.update = self._step("intake", kind, partial(execute, kind.each_tick))
        if kind.root is not None or self.observer is not None:
            made.think = self._step("think", kind, partial(run_routine, kind.think(asked)))
        is_idle = not (kind.sensors or kind.each_tick or kind.root or kind.body or self.observer)
        made.table, made.revision = None if is_idle else kind.table, -1
        made.rows = made.acting = NO_ROWS
        return made

    def _step(self, phase: Phase, kind: Kind | None, step: Callable[..., Any]) -> Callable[..., Any]:
        return step if self.observer is None else self.observer.step_for(phase, kind, step)

    def _plan_moves(self) -> None:
        """Give each body its rows. Nothing is made anew, since a game may spawn on every tick."""
        plan, only, anybody = self._plan, self._only, False
        removed, self._removed = self._removed, []
        for kind, one in zip(self.definitions.kinds.values(), plan.kinds, strict=True):
            if (body := kind.body) is None:
                continue
            moving, resting, table = one.acting, NO_ROWS, kind.table
            # A halt hook may have spawned into a freed row, and the newcomer must wait for the next tick.
            if removed and (gone := [rows for owner, rows in removed if owner is kind]):
                moving = without(moving, np.concatenate(gone), table.size)
            if only is not None and body.radius:
                resting = without(table.live, only.get(table.name, NO_ROWS), table.size)
            if body.moving is not moving:
                body.moving = moving
            if body.resting is not resting:
                body.resting = resting
            anybody = anybody or len(moving) > 0
        if anybody != (plan.move is not None):
            plan.move = self._step("move", None, self._move) if anybody else None

    def _after_changes(self) -> None:
        if self._removed or self._only is not None:
            self._plan_moves()

    def refresh_view(self) -> None:
        """Copy the fields that agents read from other entities, and count the claims."""
        self.view.begin()
        if self.definitions.claims or self.claims_are_read:
            self.claims.counter(self.definitions.claims)()

    def query(self, question: Callable[[], Any], look: bool = True) -> Any:
        """Run nodes or programs for the game, between ticks or from one of its functions."""
        if self.busy:
            return question()
        with self.running():
            if look:
                self.refresh_view()
            answer = question()
        self.report_failure(self.caller.take_failure())
        return answer

    def change(self, change: Callable[[], None], look: bool = True) -> None:
        """Make a change that may halt nodes: now, or at the commit if a tick is under way."""
        if self.busy:
            self.commit.later(change)
        else:
            self.query(change, look)

    def report_failure(self, failure: CallbackError | None) -> None:
        if failure is not None:
            if self.on_error == "raise":
                raise failure
            log.error("%s", failure, exc_info=failure.__cause__)

    def living(self, ids: Floats) -> Iterator[tuple[Kind, Rows]]:
        """Those of the entities that exist, each once, by kind and in entity order."""
        for table, rows, positions in sorted(
            self.state.directory.parts(ids), key=lambda part: part.table.name
        ):
            if len(rows := np.unique(rows[table.ids(rows) == ids[positions]])):
                yield self.definitions.kinds[table.name], rows

    def despawn(self, ids: Floats) -> None:
        def remove() -> None:
            for kind, rows in self.living(ids):
                self._remove(kind, rows)

        self.change(remove, look=any(kind.root and kind.root.may_run for kind, _ in self.living(ids)))

    def _remove_from(self, number: int, rows: Rows) -> None:
        self._remove(self.definitions.kinds[self.state.directory.tables[number].name], rows)

    def _remove(self, kind: Kind, rows: Rows) -> None:
        if kind.root is not None and kind.root.may_run:
            kind.root.halt(rows)
        self.state.remove(kind.table, rows)
        if kind.body is not None and self.state.ticking:
            self._removed.append((kind, rows))
