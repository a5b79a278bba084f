"""Makes a world from a scenario."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from gumption.brains.linker import BrainLinker
from gumption.core.arguments import is_whole
from gumption.core.errors import DefinitionError, Problem, UsageError, mistake, suggest
from gumption.core.registry import Registry, Requirement
from gumption.core.table import SLOTS
from gumption.core.types import INT
from gumption.documents import files
from gumption.documents.schemas import ReadContext, Record
from gumption.engine.definitions import requirements
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.keying import with_keys
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.loads import Load, setup_of
from gumption.engine.definitions.maps import with_up_in_map
from gumption.engine.definitions.reading import SCENARIO, Bundle, Definition, category, new_reading, opened
from gumption.engine.simulation import Simulation
from gumption.expressions import terms as t
from gumption.expressions.assignments import Writes, compile_writes
from gumption.expressions.program import Program
from gumption.expressions.scope import Linker, Scope
from gumption.expressions.values import ExpressionError, scalar
from gumption.world.marker_fields import MarkerFields
from gumption.world.view import control_of
from gumption.world.world import World, add_load


def load_scenario(
    scenario: Definition,
    *,
    counts: Mapping[str, int] | None = None,
    setup: Callable[[World], object] | None = None,
    **options: Any,
) -> World:
    """A new world with the scenario's definitions and entities.

    `counts={"villager": 500}` sets a kind's total, which is shared among its spawns in the file's proportions.
    `setup(world)` is called before the spawning, to register the game's functions. Other keywords are `World`'s,
    and win over the file's values.
    """
    world, record, _ = define_world(scenario, new_reading(), options)
    populate(world, record, counts or {}, lambda _: None if setup is None else setup(world))
    return world


def populate(
    world: World, record: Record, counts: Mapping[str, int], before: Callable[[int], object]
) -> None:
    """Run a scenario's spawns. `before` is first told how many entities they will make."""
    simulation = control_of(world).simulation
    numbers = _counts(simulation, record["spawn"], counts)
    before(sum(numbers))
    marker_fields = MarkerFields(simulation, record["spawn"])
    for entry, node_id, count in zip(record["spawn"], _node_ids(record["spawn"]), numbers, strict=True):
        _spawn(simulation, entry, node_id, count, marker_fields)
    marker_fields.finish()


def define_world(
    scenario: Definition, reading: ReadContext, options: Mapping[str, Any], quiet: bool = False
) -> tuple[World, Record, list[Requirement]]:
    """The world before anything is spawned, the scenario, and what its spawns need from the game."""
    load = Load.of("scenario", with_keys(scenario, functions := Registry(None)))
    with files.capturing() as contents, opened(load.built or load.given, reading) as doc:
        if (found := category(doc)) != "scenario":
            hint = "A scenario has `kinds`, which may name this file, and `spawn`." if found else ""
            raise mistake(doc.at, f"this {found or 'file'} is not a scenario", hint)
        record = SCENARIO.read(with_up_in_map(doc, options.get("up")), reading)
    if record.has("map") and record["map"] is None and "map" not in options:
        raise DefinitionError(reading.problems)
    keys = ("seed", "tick_rate", "dimensions", "up", "map", "path_budget")
    world = World(**{key: record[key] for key in keys} | dict(options))
    simulation, bundle, wanted = control_of(world).simulation, Bundle.of(record["kinds"], record), []
    functions.lenient = simulation.registry.lenient
    functions.line_of_sight = simulation.registry.line_of_sight
    simulation.registry.replace_with(functions)
    catalog = simulation.definitions.catalog.plus(bundle, simulation.state, [])
    drafts: dict[str, Kind] = {}  # Built only so that the spawns' mistakes are reported with all the others.
    reading.problems += [*catalog.waiting.values(), *catalog.cycles] if not reading.problems else []
    all_read, total = not reading.problems, 0
    marker_fields = MarkerFields(simulation, record["spawn"])
    for entry, node_id in zip(record["spawn"], _node_ids(record["spawn"]), strict=True):
        name = entry["kind"]
        try:
            _places(simulation, entry)
        except ExpressionError as error:
            reading.report(entry["at"].at, error.message, error.hint)
        if total < SLOTS <= (total := total + entry["count"]):
            reading.report(entry.place("count"), f"a world holds at most {SLOTS - 1:,} entities")
        if name.value not in catalog.kinds:
            if all_read:  # Or else the kind may be one that could not be read.
                reading.report(
                    name.at, f'there is no kind "{name.value}"', suggest(name.value, catalog.kinds)
                )
            continue
        if name.value not in drafts:
            drafts[name.value] = Kind(simulation, catalog, catalog.kinds[name.value])
        linker, _ = _writes(simulation, catalog, drafts[name.value], entry, node_id)
        reading.problems += linker.problems + marker_fields.problems(drafts[name.value], entry)
        wanted += linker.requirements
    add_load(simulation, replace(load, contents=contents, bundle=bundle, setup=setup_of(doc)), reading, quiet)
    return world, record, wanted


def _places(simulation: Simulation, entry: Record) -> list[tuple[float, ...]]:
    world_map = simulation.world_map
    return (
        [world_map.place(marker.pos) for marker in world_map.markers(entry["at"].value)]
        if entry["at"]
        else []
    )


def _node_ids(entries: Sequence[Record]) -> list[str]:
    """The node ids that seed each spawn's draws, which do not depend on the spawns of other kinds."""
    seen: Counter[str] = Counter()
    node_ids = []
    for entry in entries:
        kind = entry["kind"].value
        node_ids.append(f"{kind}.spawn#{seen[kind]}")
        seen[kind] += 1
    return node_ids


def _counts(simulation: Simulation, entries: Sequence[Record], wanted: Mapping[str, int]) -> list[int]:
    """A kind's new total is shared among its spawns in the scenario's proportions."""
    counts = [entry["count"] * max(len(_places(simulation, entry)), 1) for entry in entries]
    for kind, total in wanted.items():
        simulation.definitions.kind(kind)
        if not is_whole(total) or total < 0:
            raise UsageError(f"the count of {kind} must be a whole number of 0 or more, not {total!r}")
        if not (own := [i for i, entry in enumerate(entries) if entry["kind"].value == kind]):
            raise UsageError(f"the scenario spawns no {kind}, so there is no count to change")
        shares = [0, *accumulate(counts[i] if any(counts[j] for j in own) else 1 for i in own)]
        for i, (before, after) in zip(own, pairwise(shares), strict=True):
            counts[i] = int(total) * after // shares[-1] - int(total) * before // shares[-1]
    return counts


def _writes(
    simulation: Simulation, catalog: Catalog, kind: Kind, entry: Record, node_id: str
) -> tuple[Linker, Writes]:
    linker = BrainLinker(simulation, catalog, kind.table, kind.layout)
    names = {} if "index" in kind.layout.fields else {"index": scalar(INT, t.argument(0))}
    writes = compile_writes(Scope(linker, node_id, names, once=True), entry["fields"])
    if writes.remote:
        linker.problems.append(
            Problem(entry.place("fields"), "a spawn writes only the new entity's own fields")
        )
    return linker, writes


def _spawn(
    simulation: Simulation, entry: Record, node_id: str, count: int, marker_fields: MarkerFields
) -> None:
    kind = simulation.definitions.kinds[entry["kind"].value]
    linker, writes = _writes(simulation, simulation.definitions.catalog, kind, entry, node_id)
    if missing := requirements.unmet(linker.requirements, simulation.registry):
        raise DefinitionError(
            requirements.as_problem(need, simulation.registry, simulation.definitions.catalog)
            for need in missing
        )
    rows = simulation.state.spawn(kind.table, count)
    simulation.state.journal.rebase()
    if places := _places(simulation, entry):
        kind.table.data[kind.layout.fields["pos"].columns, rows] = np.array(places)[
            np.arange(count) % len(places)
        ].T
    marker_fields.fill(kind, entry, rows)
    if entry["fields"] and count:
        program = Program(simulation.view, kind.table, [writes.ok], writes.own)
        ok = simulation.query(lambda: program.run(rows, np.arange(count, dtype=np.float64).reshape(1, -1))[0])
        if not ok.all():
            message = f"these fields have no value for {kind.name} number {int(np.argmin(ok))}"
            raise mistake(
                entry.place("fields"), message, "Does one read through a missing entity, or divide by 0?"
            )
