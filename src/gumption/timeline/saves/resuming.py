"""Carries a saved state over to the definitions that a world has now.

Only the node that started something knows how to end it. So the kinds are built as they were at the save,
take the state, and halt the nodes that have no replacement, before the present kinds come back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from gumption.brains.node import Node
from gumption.core.attached import write_attached
from gumption.core.errors import UsageError, printable
from gumption.core.layout import ID, Layout
from gumption.core.migration import migrate
from gumption.core.snapshot import StateCopy, restore_snapshot, take_snapshot
from gumption.core.table import TableCopy
from gumption.documents.frames import DamageError
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Rows
from gumption.timeline.saves.validation import require_sound


@dataclass(frozen=True)
class SaveReport:
    """What a save or a resume did. After a save, only `tick`, `entities` and `left_out` say anything.

    `halted` counts agents by node id, and `removed` entities by kind. `defaulted` names the fields that are
    new or no longer fit, `dropped` what was saved and has no place now, and `left_out` what no save holds.
    """

    tick: int
    entities: int
    left_out: list[str] = field(default_factory=list)
    halted: dict[str, int] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)
    defaulted: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)

    @property
    def exact(self) -> bool:
        """Whether nothing was lost or changed."""
        return not self.notes

    @property
    def notes(self) -> list[str]:
        """A line for each thing that was lost or changed."""
        return [
            *(f"halted {node} for {n:,} agent{'s' * (n != 1)}" for node, n in self.halted.items()),
            *(f"removed {count:,} of the kind {kind}, which is gone" for kind, count in self.removed.items()),
            *(f"defaulted {name}" for name in self.defaulted),
            *(f"dropped {name}" for name in self.dropped),
            *(f"left out {name}, which a save cannot hold" for name in self.left_out),
        ]

    def as_data(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        noun = "entity" if self.entities == 1 else "entities"
        return "\n  ".join([f"tick {self.tick:,}, {self.entities:,} {noun}", *map(printable, self.notes)])


def report_of(simulation: Simulation, left_out: list[str]) -> SaveReport:
    state = simulation.state
    return SaveReport(state.tick, sum(len(table.live) for table in state.tables.values()), left_out)


def go_back(simulation: Simulation, snapshot: StateCopy, then: Catalog | None) -> None:
    """Restore a snapshot that was taken under the definitions `then`, and keep the present ones."""
    if then is not None and _was_edited(then, simulation.definitions.catalog):
        carry_on(simulation, snapshot, then, [])
    else:
        simulation.restore(snapshot)


def _was_edited(then: Catalog, now: Catalog) -> bool:
    """If so, what ran in a node that is gone must be ended by that node, or a body would walk on for ever."""
    kinds = (now.kinds.get(name) is not kind for name, kind in then.kinds.items())
    sets = (now.action_sets.get(name) is not stored for name, stored in then.action_sets.items())
    return any(kinds) or any(sets)


def carry_on(
    simulation: Simulation, snapshot: StateCopy, former: Catalog | None, left_out: list[str]
) -> SaveReport:
    """`former` is the save's definitions, or None if they are the world's. After an error nothing has changed."""
    state, catalog, kinds = (
        simulation.state,
        simulation.definitions.catalog,
        dict(simulation.definitions.kinds),
    )
    living = {name: n for name, table in snapshot.tables.items() if (n := int((table.data[ID] > 0).sum()))}
    if undefined := sorted(living.keys() - (former or catalog).kinds.keys()):
        raise DamageError(f'it has no definition of "{undefined[0]}"')
    if living and living.keys().isdisjoint(kinds):
        raise UsageError(f"this world has none of its kinds ({', '.join(living)}); load them first")

    present = _granting(catalog, snapshot.granted)
    replacements = {**kinds, **simulation.definitions.build(present)}
    former = former and _granting(former, snapshot.granted)
    saved_kinds = replacements
    if former is not None:  # `build` leaves out the kinds that are the same now.
        saved_kinds = {name: kinds[name] for name in kinds if name in former.kinds}
        saved_kinds |= simulation.definitions.build(former)
    for name in living:
        _require_labels(snapshot.tables[name].layout, saved_kinds[name])
    lost_sets = [] if former is None else sorted(former.action_sets.keys() - present.action_sets.keys())

    before, halted = take_snapshot(state, catalog.granted), dict[str, int]()
    try:
        _switch(simulation, former or present, saved_kinds)
        simulation.restore(replace(snapshot, granted={}))
        require_sound(state)
        if former is not None:
            halted = _retire(simulation, replacements, lost_sets)
            present = _granting(
                present, simulation.definitions.catalog.granted
            )  # A halt hook may have granted a set.
            _switch(simulation, present, replacements)
            simulation.definitions.adopt(present)
            require_sound(state)
        halted |= _halt_without_targets(simulation)
    except BaseException:
        _switch(simulation, catalog, kinds)
        restore_snapshot(state, replace(before, attached={}))
        with suppress(UsageError):  # The game's `set` may be what has just failed.
            write_attached(state.attached, before.attached)
        raise

    defaulted: list[str] = []
    dropped = [f'action set "{name}"' for name in lost_sets]
    dropped += (f'attached state "{name}"' for name in snapshot.attached if name not in state.attached)
    layouts = {"globals": (snapshot.globals, present.globals)}
    layouts |= {
        name: (snapshot.tables[name], replacements[name].layout) for name in living if name in replacements
    }
    for name, (saved, layout) in layouts.items():
        defaulted += (field_name(name, field) for field in _defaulted(saved, layout))
        dropped += (field_name(name, field) for field in saved.layout.fields if field not in layout.fields)
    removed = {name: count for name, count in living.items() if name not in replacements}
    report = report_of(simulation, left_out)
    return replace(report, halted=halted, removed=removed, defaulted=defaulted, dropped=dropped)


def _granting(catalog: Catalog, given: Mapping[str, frozenset[str]]) -> Catalog:
    """With columns for the action sets that the saved agents were given."""
    granted = dict(catalog.granted)
    for kind in given.keys() & catalog.kinds.keys():
        granted[kind] = granted.get(kind, frozenset()) | (given[kind] & catalog.action_sets.keys())
    return replace(catalog, granted=granted)


def _switch(simulation: Simulation, catalog: Catalog, kinds: Mapping[str, Kind]) -> None:
    """Nothing is halted. The table of a kind that goes stays behind, since its rows hold slots for good."""
    for name, kind in simulation.definitions.kinds.items():
        if name not in kinds:
            kind.table.tags = frozenset()
    for kind in kinds.values():
        kind.linker.warnings.clear()  # They were given when the definition was loaded.
    simulation.definitions.kinds = {}
    simulation.definitions.install(catalog, kinds)


def _retire(
    simulation: Simulation, replacements: Mapping[str, Kind], lost_sets: Sequence[str]
) -> dict[str, int]:
    halted: dict[str, int] = {}
    with simulation.running():
        simulation.view.begin()
        for kind in simulation.definitions.kinds.values():
            if kind.root is None or not len(rows := kind.table.live):
                continue
            kept = [index for index, column in enumerate(kind.layout.columns) if not column.scratch]
            cells = np.array(kept)[:, None], rows
            last = kind.table.data[cells].view(np.int64)
            for node, end in _endings(kind, replacements.get(kind.name)):
                end(rows)
                now = kind.table.data[cells].view(np.int64)
                if count := int((now != last).any(axis=0).sum()):
                    halted[node.id] = count
                last = now
            for chooser in kind.choosers:
                for name in lost_sets if chooser.sets is not None else ():
                    chooser.change_sets(rows, name, granted=False)
    for name, kind in simulation.definitions.kinds.items():
        if name not in replacements:
            simulation.state.remove(kind.table, kind.table.live)
    return halted


def _halt_without_targets(simulation: Simulation) -> dict[str, int]:
    """An action cannot carry on without a target that the save could not hold."""
    halted = {}
    for chooser in (node for kind in simulation.definitions.kinds.values() for node in kind.choosers):
        rows, targets = chooser.boxed_targets()
        if len(rows := rows[np.array([target is None for target in targets], bool)]):
            halted[chooser.id] = len(rows)
            with simulation.running():
                simulation.view.begin()
                chooser.halt(rows)
    return halted


def field_name(kind: str, field: str) -> str:
    """The fields that a node keeps are named after it, and its id starts with the kind."""
    return field[1:] if field.startswith("@") else f"{kind}.{field}"


def _endings(kind: Kind, replacement: Kind | None) -> Iterator[tuple[Node, Callable[[Rows], None]]]:
    for node, successor in kind.replacements_in(replacement):
        if successor is None:
            yield node, node.halt
        elif node.needs_hand_over(successor):
            yield node, partial(node.hand_over, successor)


def _require_labels(saved: Layout, kind: Kind) -> None:
    """Kernels index by these columns, and only one with labels has been checked."""
    for column in kind.layout.columns:
        index = None if column.labels is None or column.scratch else saved.index.get(column.name)
        if index is not None and saved.columns[index].labels is None:
            raise DamageError(f'the column "{column.name}" has no labels')


def _defaulted(saved: TableCopy, layout: Layout) -> Iterator[str]:
    live = saved.data[ID] > 0
    for name, cells in layout.fields.items():
        old = saved.layout.fields.get(name)
        if old is not None and old.type == cells.type:
            continue
        if old is None or any(
            column.name not in saved.layout.index for column in layout.columns[cells.columns][:2]
        ):
            yield name
            continue
        shared = min(old.type.width, cells.type.width)
        then, now = saved.data[old.columns], migrate(saved, layout).data[cells.columns]
        if not np.array_equal(then[:shared, live], now[:shared, live], equal_nan=True):
            yield name
