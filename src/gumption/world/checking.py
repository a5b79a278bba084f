"""Validates a file by itself, without the game that will use it."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gumption.brains.public import is_for_planners
from gumption.brains.tasks import OWN_KEYS
from gumption.core.errors import DefinitionError, Problem, UsageError, suggest
from gumption.core.registry import Requirement
from gumption.core.state import State
from gumption.documents import files
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import BAD, ReadContext
from gumption.documents.text import read_source
from gumption.engine.definitions import requirements
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.families import attributed
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.reading import Bundle, KindSchema, category, new_reading, opened, read_bundle
from gumption.navigation.files.levels import whole_file
from gumption.navigation.files.loading import FORMATS, LEVEL_FORMATS, load_map
from gumption.navigation.files.tiled_records import MAX_JSON_BYTES, read_record
from gumption.navigation.files.tiled_tilesets import Tilesets
from gumption.world.scenario import define_world
from gumption.world.view import control_of
from gumption.world.world import World

_PLACEHOLDER = "any agent"
_SUBTREE = "subtree"
_SUFFIXES = (".yaml", ".yml", ".json", ".toml", ".ron")


@dataclass
class CheckReport:
    """`needs` is what the game, or another file, must supply. These are not errors."""

    category: str | None = None
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    needs: list[Requirement] = field(default_factory=list)
    world: World | None = None


def check_file(
    path: str | os.PathLike[str], dimensions: int = 2, map_options: dict[str, Any] | None = None
) -> CheckReport:
    """`map_options` go to `load_map` if the file is a map."""
    if found := _map_category(Path(path)):
        return _check_map(
            Path(path), CheckReport(found, world=World(dimensions=dimensions)), map_options or {}
        )
    report, reading = CheckReport(), new_reading()
    try:
        with opened(path, reading) as doc:
            report.category = category(doc)
            if report.category != "scenario":
                _check_part(doc, reading, report, World(dimensions=dimensions))
        if report.category == "scenario":
            _check_scenario(path, reading, report)
    except DefinitionError as error:
        report.problems += error.problems
    report.problems = list(DefinitionError([*report.problems, *reading.problems]).problems)
    report.warnings = list(dict.fromkeys([*reading.warnings, *report.warnings]))
    return report


def convert_file(path: str | os.PathLike[str], dimensions: int = 2) -> Any:
    """The file's content in our own structure, as plain values. Files that it names stay named."""
    if found := _map_category(Path(path)):
        raise UsageError(f"{os.fspath(path)} is a {found}, not a definition, so it is loaded as it is")
    if problems := check_file(path, dimensions).problems:
        raise DefinitionError(problems)
    reading = new_reading()
    with opened(path, reading) as doc:
        structure, found = doc.plain(), category(doc)
        if found in ("kind", "action set"):
            # A name that came from the file's name must survive being saved under another.
            bundle, key = read_bundle(doc, reading), found.replace(" ", "_")
            name = (bundle.kinds or bundle.action_sets)[0].name
            structure = {key: name, **structure} | {key: name}
    return structure


def _map_category(path: Path) -> str | None:
    """Whether this is a "map" or a "tileset". A definition is neither."""
    suffix = path.suffix.lower()
    if suffix != ".json":
        return "tileset" if suffix in (".tsx", ".tsj") else "map" if suffix in FORMATS else None
    try:
        data = json.loads(read_source(path, MAX_JSON_BYTES).text)
    except (DefinitionError, ValueError, RecursionError):
        return None  # The reader of definitions says where it is broken.
    if not isinstance(data, dict) or not data.keys() & {"tilewidth", "tiledversion", "tilesets"}:
        return None
    return "map" if data.keys() & {"layers", "orientation", "tilesets"} else "tileset"


def _check_map(path: Path, report: CheckReport, options: dict[str, Any]) -> CheckReport:
    try:
        if report.category == "map":
            load_map(path, **options)
        else:
            _check_tileset(path)
    except DefinitionError as error:
        for problem in error.problems:
            if problem.code == "walls_unknown":
                report.needs.append(Requirement("option", "walls", problem.at))
                report.warnings.append(problem)
            else:
                report.problems.append(problem)
    except UsageError as error:
        if options or path.suffix.lower() not in LEVEL_FORMATS:
            report.problems.append(Problem(whole_file(path), str(error)))
            return report
        hint = "Give the map the sizes and the `up` that suit it."
        report.warnings.append(
            Problem(whole_file(path), f"it does not bake with the defaults: {error}", hint)
        )
    return report


def _check_tileset(path: Path) -> None:
    top = read_record(path)
    if top.text("type") not in ("", "tileset") or not top.has("tilewidth"):
        raise top.error("this is not a Tiled tileset", "Save it again from Tiled.")
    tilesets = Tilesets([top])
    for tile in tilesets.declared():
        tilesets.tile(top.whole("firstgid", 1) + tile.whole("id"), tile)


def _check_scenario(path: str | os.PathLike[str], reading: ReadContext, report: CheckReport) -> None:
    world, _, wanted = define_world(path, reading, {}, quiet=True)
    simulation = control_of(world).simulation
    _collect(world, report, list(simulation.definitions.kinds.values()), wanted)
    # A scenario is complete, so only the game's own keys can still arrive.
    roles = simulation.registry.roles
    lacking = [need for need in report.needs if need.role not in roles]
    report.problems += (
        requirements.as_problem(need, simulation.registry, simulation.definitions.catalog) for need in lacking
    )
    report.needs = [need for need in report.needs if need.role in roles]


def _check_part(doc: Doc, reading: ReadContext, report: CheckReport, world: World) -> None:
    """Subtrees, action sets and offers are built into a placeholder kind that has whatever field they name."""
    simulation = control_of(world).simulation
    bundle = Bundle() if report.category == "subtree" else read_bundle(doc, reading)
    catalog = simulation.definitions.catalog.plus(bundle, simulation.state, reading.problems)
    catalog, wanted = _with_ancestors(catalog, simulation.state, reading)
    names = [kind.name for kind in bundle.kinds if kind.name in catalog.kinds]
    kinds = [Kind(simulation, catalog, catalog.kinds[name], alone=True) for name in names]
    brain: Any = doc if report.category == "subtree" else None
    tasks, given = {}, {}
    if brain is not None and isinstance(doc.value, dict) and doc.value.keys() & OWN_KEYS:
        # Each required parameter is given a field of the same name, which can be of any type.
        declared = doc.value["parameters"].plain() if "parameters" in doc.value else None
        required = declared.items() if isinstance(declared, dict) else ()
        given = {name: name for name, default in required if default is None and name.isidentifier()}
        tasks, brain = {_SUBTREE: doc}, {"use": _SUBTREE, "with": given}
    if bundle.action_sets or catalog.offering():
        brain = {"utility": {"sets": [stored.name for stored in bundle.action_sets], "offers_within": 1}}
        if any(is_for_planners(offer.doc) for kind in catalog.offering() for offer in kind.offers):
            brain = [brain, {"goap": {"goals": [{"name": "any", "want": True}], "offers_within": 1}}]
    if brain is not None:
        tags = [offer["for"].value for kind in catalog.offering() for offer in kind.offers if offer["for"]]
        structure = {"kind": _PLACEHOLDER, "tags": tags, "body": {"speed": 1}, "tasks": tasks, "brain": brain}
        if (placeholder := KindSchema().read(wrap(structure, doc.at), reading)) is not BAD:
            catalog = replace(catalog, kinds={**catalog.kinds, _PLACEHOLDER: placeholder})
            kinds.append(Kind(simulation, catalog, placeholder, alone=True, any_field=True))
            linker = kinds[-1].linker
            linker.requirements = [
                need for need in linker.requirements if need.at != doc.at or need.key not in given
            ]
    simulation.definitions.catalog, simulation.definitions.kinds = (
        catalog,
        {kind.name: kind for kind in kinds},
    )
    report.problems += attributed({kind.name: kind.linker.problems for kind in kinds}, catalog.kinds)
    _collect(world, report, kinds, wanted)


def _with_ancestors(
    catalog: Catalog, state: State, reading: ReadContext
) -> tuple[Catalog, list[Requirement]]:
    """A parent is looked for in the file of its name beside its heir. One that is not there is a need."""
    while catalog.waiting:
        heir = list(catalog.written.values())[-1]
        parent, at, bundle = str(heir.parent), heir.record.place("extends"), Bundle()
        can_look = at.source.path is not None and Path(parent).name == parent
        folder = (at.source.path or Path()).parent
        paths = (folder / f"{parent}{suffix}" for suffix in _SUFFIXES if can_look)
        if path := next(filter(files.is_file, paths), None):
            with opened(path, reading) as doc:
                bundle = read_bundle(doc, reading) if category(doc) == "kind" else bundle
        if [kind.name for kind in bundle.kinds] != [parent]:
            hint = "Check a scenario that has both."
            reading.warn(
                at, f'"{parent}" is not in a file of that name here, so this is checked only in part', hint
            )
            return catalog, [Requirement("kind", parent, at)]
        catalog = catalog.plus(bundle, state, reading.problems)
    reading.problems += catalog.cycles
    return catalog, []


def _collect(world: World, report: CheckReport, kinds: list[Kind], wanted: list[Requirement]) -> None:
    simulation, report.world = control_of(world).simulation, world
    first = {}
    for need in reversed([*(need for kind in kinds for need in kind.linker.requirements), *wanted]):
        first[need.role, need.key] = need
    report.needs = sorted(first.values(), key=lambda need: (need.role, need.key))
    report.warnings += (warning for kind in kinds for warning in kind.linker.warnings)
    for role, key, at in report.needs:
        near = suggest(
            key, requirements.known_names(role, simulation.registry, simulation.definitions.catalog)
        )
        if role in ("curve", "function", "field", "tag") and near.startswith("Did you mean"):
            report.warnings.append(Problem(at, f'the {role} "{key}" is left for the game to supply', near))
