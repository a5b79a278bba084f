"""The definitions that a world has now, the kinds built from them, and how they are replaced."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from gumption.brains.claims import Holdings
from gumption.brains.host import Host
from gumption.brains.public import NAMED, Curve
from gumption.core.collector import collector_paused
from gumption.core.errors import DefinitionError, Problem, UsageError, log, suggest
from gumption.core.migration import migrate
from gumption.core.registry import Callback, Requirement
from gumption.engine.definitions import offers, requirements
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.families import attributed
from gumption.engine.definitions.kind import Kind
from gumption.senses.neighbourhood import kind_tag


class LoadedDefinitions:
    def __init__(self, host: Host) -> None:
        self._host = host
        state = host.state
        self.catalog = Catalog(state.settings.point, state.globals.layout)
        self._unfinished: dict[str, Kind] = {}  # The kinds, while some of them lack offers that are loaded.
        self.kinds = {}
        self.claims: list[Holdings] = []  # Of the kinds that can hold any.
        self.shows_past = self.has_prepared = False
        # The registry's version when `prepare` last passed, and when it last did so without actions.
        self.prepared_at = self._checked_at = -1
        self._logged: set[Requirement] = set()

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """By name, which is the order of thinking: it must not depend on loading.

        Kinds that have only gained offers are built here, once for any number of loads.
        """
        self.kinds, self._unfinished = self._unfinished, {}
        with suppress(DefinitionError):  # From a function that was registered since. `prepare` raises it.
            self.adopt(self.catalog)
        return self.kinds

    def kind(self, name: str) -> Kind:
        if name not in self.kinds:
            if name in self.catalog.waiting:
                raise DefinitionError([self.catalog.waiting[name]])
            hint = suggest(name, self.kinds, "The kinds are") or "Load its definition first."
            raise UsageError(f'there is no kind "{name}". {hint}')
        return self.kinds[name]

    def adopt(
        self,
        catalog: Catalog,
        problems: Iterable[Problem] = (),
        validate: Callable[[Mapping[str, Kind]], None] | None = None,
    ) -> None:
        """Switch to other definitions. If they have any mistake, or `validate` raises, nothing changes."""
        is_finished = "kinds" in vars(self)
        if not is_finished:
            self.kinds = self._unfinished
        try:
            is_load = validate is None and catalog.sources[:-1] == self.catalog.sources
            waiting = offers.trials(self._host, self.kinds, self.catalog, catalog) if is_load else {}
            built = self.build(catalog, problems, waiting.keys())
            if validate is not None:
                validate(built)
            self._switch(catalog, built)
            for name, trial in waiting.items():
                offers.postpone(self.kinds[name], trial)
            is_finished = not waiting
        finally:
            self._unfinished = {} if is_finished else vars(self).pop("kinds")

    def _switch(self, catalog: Catalog, built: Mapping[str, Kind]) -> None:
        if replaced := [name for name in built if name in self.kinds and self.kinds[name].table.size]:
            with self._host.running():
                self._host.view.begin()
                for name in replaced:
                    self.kinds[name].retire(built[name])
        # A halt hook may have granted a set meanwhile.
        granted = {
            kind: names | catalog.granted.get(kind, names) for kind, names in self.catalog.granted.items()
        }
        self.install(replace(catalog, granted={**catalog.granted, **granted}), built)

    def widen(self, catalog: Catalog) -> None:
        """Adopt definitions that only add actions. During a tick they are checked now, and built before the next."""
        if self._host.busy:
            self.build(catalog)
            self.catalog, self.prepared_at, self._checked_at = catalog, -1, -1
        else:
            self.adopt(catalog)

    @collector_paused()
    def build(
        self, catalog: Catalog, problems: Iterable[Problem] = (), skipped: Container[str] = ()
    ) -> dict[str, Kind]:
        built = {
            name: Kind(self._host, catalog, definition)
            for name, definition in catalog.kinds.items()
            if (old := self.kinds.get(name)) is None
            or old.definition is not definition
            or (name not in skipped and old.linker.is_outdated(catalog))
        }
        found = attributed({name: kind.linker.problems for name, kind in built.items()}, catalog.kinds)
        if mistakes := [*problems, *catalog.cycles, *found]:
            raise DefinitionError(mistakes)
        return built

    def install(self, catalog: Catalog, built: Mapping[str, Kind]) -> None:
        state = self._host.state
        state.journal.rebase()
        if catalog.globals is not state.globals.layout:
            state.globals.replace(migrate(state.globals.copy(), catalog.globals))
            state.bind_globals()
        for kind in built.values():
            kind.table.tags = kind.definition.tags | {kind_tag(kind.name)}
            state.install(kind.table, kind.layout)
            for warning in dict.fromkeys(kind.linker.warnings):
                log.warning("%s", warning)
        self._host.surroundings.attitudes.state(catalog.attitudes.values())
        self.catalog = catalog
        self.kinds = dict(sorted({**self.kinds, **built}.items()))
        self._host.world_map.tables_with_bodies = [kind.table for kind in self.kinds.values() if kind.body]
        self._host.outbox.connect([kind.mailbox for kind in self.kinds.values() if kind.mailbox])
        self._host.life_cycle.connect({kind.table: kind.is_plain for kind in self.kinds.values()})
        self._host.charts = {name: kind.charts for name, kind in self.kinds.items() if kind.charts}
        self.claims = [kind.linker.holdings for kind in self.kinds.values() if kind.linker.holdings.listed]
        self.prepared_at = self._checked_at = -1

    def prepare(self, actions: bool = True) -> None:
        """Check the game's keys, and prepare the map for each size of body."""
        if self._host.registry.version == (self.prepared_at if actions else self._checked_at):
            return
        self.adopt(self.catalog, self.catalog.waiting.values())
        self._ask_for_curves()
        missing = [item for item in self.unmet_requirements() if actions or item.role != "action"]
        if refused := [
            item for item in missing if not requirements.may_stay_unmet(item, self._host.registry)
        ]:
            raise DefinitionError(
                requirements.as_problem(item, self._host.registry, self.catalog) for item in refused
            )
        for item in missing:
            if item not in self._logged:
                self._logged.add(item)
                report = log.warning if item.role in ("curve", "action set") else log.error
                report(
                    "%s\n  What uses it is skipped.",
                    requirements.as_problem(item, self._host.registry, self.catalog),
                )
        bodies = [kind.body for kind in self.kinds.values() if kind.body is not None]
        self._host.world_map.prepare((body.world_map, body.radius, body.avoids) for body in bodies)
        self._checked_at = self._host.registry.version
        self.prepared_at = self._checked_at if actions else -1
        self.has_prepared |= actions

    def unmet_requirements(self) -> list[Requirement]:
        return requirements.unmet(
            (item for kind in self.kinds.values() for item in kind.linker.requirements), self._host.registry
        )

    def _ask_for_curves(self) -> None:
        lenient = self._host.registry.lenient
        if lenient is None or not callable(lenient.curve) or self.shows_past:
            return
        curves = dict(self.catalog.curves)
        for key, item in {
            item.key: item for item in self.unmet_requirements() if item.role == "curve"
        }.items():
            if lenient.warn:
                log.warning('%s: the curve "%s" is unknown, so the fallback is asked for one', item.at, key)
            if callable(found := lenient.curve(key)):
                self._host.registry.add("curve", key, Callback(found))
            elif found in NAMED:
                curves[key] = Curve("key", item.at, found)
            elif found is not None:
                raise UsageError(
                    f'the fallback gave {found!r} for the curve "{key}". {suggest(found, NAMED)}'
                )
        self.adopt(replace(self.catalog, curves=curves))
