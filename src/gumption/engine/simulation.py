"""A world's machinery: its built kinds, how they are replaced, and the phases of a tick."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from gumption.brains.chart.log import ChartLog
from gumption.brains.claims import Claims
from gumption.brains.host import Host
from gumption.brains.utility.curves import NAMED, Curve
from gumption.core import rows as row_kernels
from gumption.core.errors import CallbackError, DefinitionError, Problem, UsageError, log, suggest
from gumption.core.explanation import Explanation
from gumption.core.handles import bind_fields
from gumption.core.journal import JournalWriter, TickListener
from gumption.core.migration import migrate
from gumption.core.registry import Callback, Registry, Requirement
from gumption.core.snapshot import Snapshot, require_fit, restore_snapshot
from gumption.core.state import State
from gumption.engine.binding import Bindings
from gumption.engine.definitions import requirements as needs
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.kind import Kind
from gumption.engine.interpolation import Interpolation
from gumption.expressions.machine import run_program
from gumption.expressions.view import publish
from gumption.movement.body import Body
from gumption.movement.crowd import Crowd
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import prepare
from gumption.senses.neighbourhood import kind_tag
from gumption.senses.world_map import WorldMap


class Simulation(Host):
    """`busy` is true while nodes may be running, which is when the game's functions may be on the stack."""

    def __init__(self, state: State, registry: Registry, threads: int, on_error: str) -> None:
        super().__init__(state, registry, threads)
        self.on_error = on_error
        self.catalog = Catalog(state.settings.point, state.globals.layout)
        # By name, which is the order of thinking: it must not depend on loading.
        self.kinds: dict[str, Kind] = {}
        self.busy = self.ticking = self.testing_sync = self.profiled = False
        self.shows_past = False
        self.interpolation = Interpolation(state)
        self.bindings = Bindings(state, self.interpolation)
        self.globals_class: Any = None
        self.explain_past: Callable[[float, int], Explanation] | None = None  # Takes an entity and a tick.
        self._claims: list[tuple[Any, int]] = []
        self._removed: list[tuple[Kind, Rows]] = []  # In the present commit.
        self._ready: object = None
        self.has_prepared = False
        self._followers: list[TickListener] = []
        self._logged: set[Requirement] = set()

    def kind(self, name: str) -> Kind:
        if name not in self.kinds:
            hint = suggest(name, self.kinds, "The kinds are") or "Load its definition first."
            raise UsageError(f'there is no kind "{name}". {hint}')
        return self.kinds[name]

    def require_idle(self, what: str) -> None:
        if self.busy:
            raise UsageError(f"{what} cannot be called during a tick; call it between two steps")

    def adopt(
        self,
        catalog: Catalog,
        problems: Iterable[Problem] = (),
        vet: Callable[[Mapping[str, Kind]], None] | None = None,
    ) -> None:
        """Switch to other definitions. If they have any mistake, or `vet` raises, nothing changes."""
        built = self._build(catalog, problems)
        if vet is not None:
            vet(built)
        if replaced := [name for name in built if name in self.kinds and self.kinds[name].table.size]:
            with self._running():
                self.view.begin()
                for name in replaced:
                    self.kinds[name].retire(built[name])
        # A halt hook may have granted a set meanwhile.
        granted = {
            kind: names | catalog.granted.get(kind, names) for kind, names in self.catalog.granted.items()
        }
        self._install(replace(catalog, granted={**catalog.granted, **granted}), built)

    def widen(self, catalog: Catalog) -> None:
        """Adopt definitions that only add actions. During a tick they are checked now, and built before the next."""
        if self.busy:
            self._build(catalog)
            self.catalog, self._ready = catalog, None
        else:
            self.adopt(catalog)

    def restore(self, snapshot: Snapshot) -> None:
        require_fit(self.state, snapshot)
        if snapshot._symbols is not self.state.symbols:
            # Another world's rows need the columns that only its grants and the registrations bring in.
            catalog, granted = self.catalog, dict(self.catalog.granted)
            for kind in snapshot._granted.keys() & catalog.kinds.keys():
                granted[kind] = granted.get(kind, frozenset()) | snapshot._granted[kind]
            missing = sorted(
                {name for names in granted.values() for name in names} - catalog.action_sets.keys()
            )
            if missing and self.registry.lenient is None:
                raise UsageError(
                    f"the snapshot has action sets that this world has not loaded: {', '.join(missing)}"
                )
            self.adopt(replace(catalog, granted=granted))
        restore_snapshot(self.state, snapshot)
        self.state.journal.rebase()
        self.view.service(ChartLog).rewind()

    def _build(self, catalog: Catalog, problems: Iterable[Problem] = ()) -> dict[str, Kind]:
        built = {
            name: Kind(self, catalog, definition)
            for name, definition in catalog.kinds.items()
            if (old := self.kinds.get(name)) is None
            or old.definition is not definition
            or old.linker.is_outdated(catalog)
        }
        if mistakes := [*problems, *(problem for kind in built.values() for problem in kind.linker.problems)]:
            raise DefinitionError(mistakes)
        return built

    def _install(self, catalog: Catalog, built: Mapping[str, Kind]) -> None:
        state = self.state
        state.journal.rebase()
        if catalog.globals is not state.globals.layout:
            state.globals.replace(migrate(state.globals.copy(), catalog.globals))
            bind_fields(self.globals_class)
        for kind in built.values():
            kind.table.tags = kind.definition.tags | {kind_tag(kind.name)}
            state.install(kind.table, kind.layout)
            for warning in dict.fromkeys(kind.linker.warnings):
                log.warning("%s", warning)
        self.catalog = catalog
        self.kinds = dict(sorted({**self.kinds, **built}.items()))
        self.view.service(WorldMap).travellers = [name for name, kind in self.kinds.items() if kind.body]
        self.mailboxes = {name: kind.mailbox for name, kind in self.kinds.items() if kind.mailbox}
        choosers = [node for kind in self.kinds.values() for node in kind.choosers]
        self._claims = [(node.table, node.claim) for node in choosers if node.claim is not None]
        self._ready = None

    def prepare(self, actions: bool = True) -> None:
        """Check the game's keys and load every kernel that the definitions use."""
        if self._ready in ((self.registry.version, True), (self.registry.version, actions)):
            return
        self.adopt(self.catalog)
        self._ask_for_curves()
        missing = [need for need in self.unmet_needs() if actions or need.role != "action"]
        if refused := [need for need in missing if not needs.is_forgiven(need, self.registry)]:
            raise DefinitionError(needs.as_problem(need, self.registry, self.catalog) for need in refused)
        for need in missing:
            if need not in self._logged:
                self._logged.add(need)
                report = log.warning if need.role in ("curve", "action set") else log.error
                report("%s\n  What uses it is skipped.", needs.as_problem(need, self.registry, self.catalog))
        self.load_kernels()
        for kind in self.kinds.values():
            if kind.body is not None and (map_ := self.view.service(WorldMap).map) is not None:
                map_.prepare(kind.body.radius)
                if kind.body.avoid:
                    self.view.service(Crowd).walls()
        self._ready = (self.registry.version, actions)
        self.has_prepared |= actions

    def load_kernels(self) -> None:
        used = (kernel for kind in self.kinds.values() for kernel in kind.linker.kernels)
        prepare([run_program, publish, *row_kernels.KERNELS, *used])

    def unmet_needs(self) -> list[Requirement]:
        return needs.unmet(
            (need for kind in self.kinds.values() for need in kind.linker.needs), self.registry
        )

    def _ask_for_curves(self) -> None:
        lenient = self.registry.lenient
        if lenient is None or not callable(lenient.curve) or self.shows_past:
            return
        curves = dict(self.catalog.curves)
        for key, need in {need.key: need for need in self.unmet_needs() if need.role == "curve"}.items():
            if lenient.warn:
                log.warning('%s: the curve "%s" is unknown, so the fallback is asked for one', need.at, key)
            if callable(found := lenient.curve(key)):
                self.registry.add("curve", key, Callback(found))
            elif found in NAMED:
                curves[key] = Curve("key", need.at, found)
            elif found is not None:
                raise UsageError(
                    f'the fallback gave {found!r} for the curve "{key}". {suggest(found, NAMED)}'
                )
        self.adopt(replace(self.catalog, curves=curves))

    def follow(self, follower: TickListener) -> None:
        """Tell a follower of every tick from the next on. The journal is kept only while there is one."""
        if not self._followers:
            self.state.keep_journal(JournalWriter(self.state))
            bind_fields(self.globals_class)
        self._followers.append(follower)
        self.state.journal.rebase()

    def unfollow(self, follower: TickListener) -> None:
        self._followers.remove(follower)
        if not self._followers:
            self.state.keep_journal(None)
            bind_fields(self.globals_class)

    def step(self, only: Floats | None = None) -> None:
        """One tick that the game has asked for."""
        if self._ready != (self.registry.version, True):
            self.prepare()
        if not isinstance(writer := self.state.journal, JournalWriter):
            self.tick(only)
            return
        rebased, followers = writer.open_page(), tuple(self._followers)
        for follower in followers:
            follower._before_tick(rebased)
        with writer.verb("tick", only):
            self.tick(only)
        page = writer.close_page()
        with ExitStack() as telling:  # If one raises, the others must still hear of the tick.
            for follower in reversed(followers):
                telling.callback(follower._after_tick, page)

    def tick(self, ids: Floats | None = None) -> None:
        """With `ids`, no others think or move."""
        state, view = self.state, self.view
        only = None if ids is None else {kind.name: rows for kind, rows in self.living(ids)}
        # Taken now, so that an entity which is spawned during the tick first thinks on the next.
        casts, intake, sensing, moves = [], [], [], False
        for kind in self.kinds.values():
            if len(rows := kind.table.live):
                casts.append((kind, rows))
                if kind.each_tick is not None:
                    intake.append((kind, rows))
                for sensor in kind.sensors:
                    sensing.append((sensor, rows))
                moves |= kind.body is not None
        state.draws.clear()
        self.busy = self.ticking = True
        try:
            if intake:
                view.begin(entities=any(kind.looks_early for kind, _ in intake))
                for kind, rows in intake:
                    kind.each_tick.run(rows)  # type: ignore[union-attr]
            if sensing:
                view.begin()
                for sensor, rows in sensing:
                    sensor.sense(rows)
            if only is not None:
                casts = [(kind, only[kind.name]) for kind, _ in casts if kind.name in only]
            self.refresh_view()
            for kind, rows in casts:
                kind.think(rows, state.tick, only is not None)
            self.commit.apply()
            if self._removed:
                casts = self._survivors(casts)
            if moves and (moving := [(kind.body, rows) for kind, rows in casts if kind.body is not None]):
                view.service(Crowd).move(moving, () if only is None else self._resting(only))
        except BaseException:
            self._abandon()
            raise
        finally:
            self.busy = self.ticking = False
        state.tick += 1
        state.draws.clear()

    def _resting(self, only: Mapping[str, Rows]) -> list[tuple[Body, Rows]]:
        """The bodies that a tick of only some agents leaves out, if anybody would avoid them."""
        bodies = [(kind.body, kind.table) for kind in self.kinds.values() if kind.body and kind.body.radius]
        if not any(body.avoid for body, _ in bodies):
            return []
        return [(body, table.live[~np.isin(table.live, only.get(table.name, ()))]) for body, table in bodies]

    def _survivors(self, casts: list[tuple[Kind, Rows]]) -> list[tuple[Kind, Rows]]:
        """A halt hook may have spawned into a freed row, and the newcomer must wait for the next tick."""
        removed, self._removed = self._removed, []
        survivors = []
        for kind, rows in casts:
            if gone := [lost for owner, lost in removed if owner is kind]:
                rows = rows[~np.isin(rows, np.concatenate(gone))]
            if len(rows):
                survivors.append((kind, rows))
        return survivors

    def _abandon(self) -> None:
        """After an interrupt, leave nothing outside the state, where it would outlast a restore."""
        self.commit.apply()
        self._removed.clear()
        self.caller.take_failure()
        self.caller.node_key = 0

    def refresh_view(self) -> None:
        """Copy the fields that agents read from other entities, and count the claims."""
        self.view.begin()
        if self._claims:
            self.view.service(Claims).count(self._claims)

    @contextmanager
    def _running(self) -> Iterator[None]:
        self.busy = True
        try:
            yield
            self.commit.apply()
        except BaseException:
            self._abandon()
            raise
        finally:
            self._removed.clear()
            self.busy = False

    def query(self, question: Callable[[], Any], look: bool = True) -> Any:
        """Run nodes or programs for the game, between ticks or from one of its functions."""
        if self.busy:
            return question()
        with self._running():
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
                yield self.kinds[table.name], rows

    def despawn(self, ids: Floats) -> None:
        def remove() -> None:
            for kind, rows in self.living(ids):
                if kind.root is not None and kind.root.may_run:
                    kind.root.halt(rows)
                self.state.remove(kind.table, rows)
                if kind.body is not None:
                    self._removed.append((kind, rows))

        self.change(remove, look=any(kind.root and kind.root.may_run for kind, _ in self.living(ids)))
