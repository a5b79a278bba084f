"""Changes the definitions under a running world."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from gumption.core.errors import DefinitionError, Location, Problem, Source, log, mistake
from gumption.core.layout import Layout
from gumption.core.table import Table
from gumption.documents import files
from gumption.documents.doc import Doc
from gumption.documents.merging import text_of
from gumption.documents.read import parse_document
from gumption.documents.text import MAX_BYTES
from gumption.engine.definitions import reload_report, requirements
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.drafts import STRUCTURE, Draft
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.loads import SETUP_KEYS, Load
from gumption.engine.definitions.reading import Definition, category, new_reading, opened
from gumption.engine.definitions.sources import assemble
from gumption.engine.simulation import Simulation

Stamps = dict[Path, tuple[int, int, int] | None]


def files_of(catalog: Catalog) -> list[Path]:
    return list(dict.fromkeys(files.identity(path) for load in catalog.sources for path in load.paths))


def stamps_of(paths: Iterable[Path]) -> Stamps:
    """What changes when a file is saved, or None for one that is missing."""
    stamps: Stamps = dict.fromkeys(paths)
    for path in stamps:
        with suppress(OSError, ValueError):
            status = path.stat()
            stamps[path] = status.st_mtime_ns, status.st_size, status.st_ino
    return stamps


def reload(simulation: Simulation, definition: Definition | Doc | None) -> reload_report.ReloadReport:
    reader = _Reader()
    try:
        return _reload(simulation, definition, reader)
    except DefinitionError:
        if not reader.has_merged:
            raise
    # The files may be right as they are, and wrong only together with the unsaved edits.
    return _reload(simulation, definition, _Reader(merges=False))


def _reload(
    simulation: Simulation, definition: Definition | Doc | None, reader: _Reader
) -> reload_report.ReloadReport:
    old = simulation.definitions.catalog
    if definition is None:
        loads = [reader.again(load) if load.paths else load for load in old.sources]
    else:
        loads = _revised(old.sources, definition, reader)
    return _adopt(simulation, loads, reader)


def redraft(simulation: Simulation, edited: Load, name: str, draft: Draft) -> reload_report.ReloadReport:
    """Run on a draft of one of a load's documents. Every other file stays as it was loaded."""
    reader, loads = _Reader(), []
    sources = simulation.definitions.catalog.sources
    known = {key: data for load in sources for key, data in load.contents.items()}
    is_edited = text_of(draft.data) != draft.unedited and draft.data != draft.on_disk
    for load in sources:
        names = [name] if load is edited else []
        if name != STRUCTURE and edited.folder is not None:
            file = files.identity(edited.folder / name)
            paths = zip(load.contents, load.paths, strict=False)
            names += [key for key, path in paths if files.identity(path) == file]
        if not names:
            loads.append(load)
            continue
        drafts = {key: one for key, one in load.drafts.items() if key not in names}
        drafts |= dict.fromkeys(names if is_edited else (), draft)
        contents = {**load.contents, **dict.fromkeys(filter(None, names), draft.data)}
        new = replace(load, drafts=drafts, contents=contents, lost_edits=())
        if name == STRUCTURE:
            given = parse_document(Source("<definition>", text_of(draft.data)), "yaml").plain()
            new = replace(new, given=given, built=None)
        with files.alongside(known | contents):
            loads.append(reader.read(new))
    return _adopt(simulation, loads, reader)


def _adopt(simulation: Simulation, loads: list[Load], reader: _Reader) -> reload_report.ReloadReport:
    old = simulation.definitions.catalog
    if reader.problems:
        raise DefinitionError(reader.problems)
    if tuple(loads) == old.sources:
        return reload_report.ReloadReport()
    made = assemble(loads, simulation.state, reader.problems)
    catalog = replace(made, curves=old.curves, written_curves=old.written_curves, granted=old.granted)
    hint = "A running world keeps its kinds. Put it back, or start a new world."
    if lost := [kind for name, kind in old.kinds.items() if name not in catalog.written]:
        raise DefinitionError(
            Problem(Location(kind.at.source), f'the kind "{kind.name}" is no longer defined', hint)
            for kind in lost
        )
    if orphans := [problem for name, problem in catalog.waiting.items() if name not in old.waiting]:
        raise DefinitionError([*reader.problems, *orphans])
    kinds, runs = simulation.definitions.kinds, _runs(simulation)
    simulation.definitions.adopt(
        catalog, reader.problems, lambda built: _require_keys(simulation, catalog, built)
    )
    retuned = _retune(simulation.state.globals, old.globals)
    for warning in reader.warnings:
        log.warning("%s", warning)
    simulation.report_failure(simulation.caller.take_failure())
    rebuilt = [name for name, kind in simulation.definitions.kinds.items() if kind is not kinds.get(name)]
    layouts = [
        (name, kinds[name].layout, simulation.definitions.kinds[name].layout)
        for name in rebuilt
        if name in kinds
    ]
    layouts.append(("globals", old.globals, catalog.globals))
    return reload_report.ReloadReport(
        files=_edited_files(old.sources, loads),
        kinds=tuple(rebuilt),
        added=(
            *reload_report.missing_from(kinds, simulation.definitions.kinds),
            *reload_report.missing_fields("globals", old.globals, made.globals),
        ),
        removed=(
            *reload_report.missing_from(simulation.definitions.kinds, kinds),
            *reload_report.missing_fields("globals", made.globals, old.globals),
        ),
        reset=(*(name for pair in layouts for name in reload_report.retyped_fields(*pair)), *retuned),
        halted=tuple((entity, key) for entity, key, _ in sorted(runs - _runs(simulation))),
        ignored=edited_setup(old.sources, loads),
        changed=True,
    )


class _Reader:
    def __init__(self, merges: bool = True) -> None:
        self._merges, self.has_merged = merges, False
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []

    def read(self, load: Load) -> Load:
        reading = new_reading()
        try:
            load = load.read(reading)
        except DefinitionError as error:
            reading.problems += error.problems
        self.problems += reading.problems
        self.warnings += reading.warnings
        return load

    def again(self, load: Load) -> Load:
        """The very same load if its files are as they were, so that its kinds are not built again."""
        on_disk = {name: draft.on_disk for name, draft in load.drafts.items() if name != STRUCTURE}
        if not on_disk or load.folder is None:
            return load if load.is_current() else self.read(replace(load, lost_edits=()))
        if replace(load, contents={**load.contents, **on_disk}).is_current():
            return load
        drafts, messages = dict(load.drafts), []
        for name in on_disk:
            with files.starting_at(load.folder), files.capturing(), suppress(DefinitionError):
                data = files.read_bytes(Path(name), Location(Source(name)), MAX_BYTES)
                draft, lost = drafts[name].following(data)
                if draft is not None and data != on_disk[name]:
                    self.has_merged = True
                    if not self._merges:
                        draft, lost = None, drafts[name].edited_lines()
                if draft is None:
                    del drafts[name]
                else:
                    drafts[name] = draft
                if lost:
                    message = f"unsaved edits gave way to a change on the disk: {'; '.join(lost)}"
                    self.warnings.append(Problem(Location(Source(name)), message))
                    messages.append(f"In {Path(name).name}, {message}")
        with files.alongside({name: draft.data for name, draft in drafts.items() if name != STRUCTURE}):
            return self.read(replace(load, drafts=drafts, lost_edits=tuple(messages)))


def _revised(loads: Sequence[Load], definition: Definition | Doc, reader: _Reader) -> list[Load]:
    new = replace(Load.of("definition", definition), replaces=True)
    if isinstance(new.given, Path):
        file = files.identity(new.given)
        if users := [load for load in loads if file in map(files.identity, load.paths)]:
            fresh = {load: reader.again(load) for load in users}
            return _prevailing([fresh.get(load, load) for load in loads], list(fresh.values()), file)
    with opened(new.given, new_reading()) as doc:
        found = category(doc)
    if found == "subtree":
        at = Location(Source(doc.at.source.name, path=doc.at.source.path))
        raise mistake(at, "no loaded definition uses this subtree", "Reload the kind that should name it.")
    if found == "scenario":
        new = reader.read(replace(new, role="scenario"))
        former = next((load for load in loads if load.role == "scenario"), None)
        return _prevailing(_in_place_of(former, new, loads), [new], None)
    # The fields that came with the first load are needed to read it, and its name to find those.
    subject = _Reader().read(new).subject
    former = next((load for load in reversed(loads) if subject and load.subject == subject), None)
    new = reader.read(replace(new, fields=former and former.fields))
    if found == "action set":  # The last of its name is the one in force.
        return [*(load for load in loads if load is not former), new]
    return _in_place_of(former, new, loads)


def _in_place_of(former: Load | None, new: Load, loads: Sequence[Load]) -> list[Load]:
    return [*loads, new] if former is None else [new if load is former else load for load in loads]


def _prevailing(loads: list[Load], named: list[Load], file: Path | None) -> list[Load]:
    """Without the loads that had taken the place of what the file defines."""

    def is_in_file(at: Location, load: Load) -> bool:
        if file is None or load.folder is None:
            return True
        written = at.source.path
        return written is not None and files.identity(load.folder / written) == file

    subjects = {("kind", one.name) for load in named for one in load.bundle.kinds if is_in_file(one.at, load)}
    subjects |= {
        ("action set", one.name)
        for load in named
        for one in load.bundle.action_sets
        if is_in_file(one.at, load)
    }
    return [
        load
        for load in loads
        if load in named or load.subject not in subjects or (load.bundle.kinds and not load.replaces)
    ]


def _require_keys(simulation: Simulation, catalog: Catalog, built: Mapping[str, Kind]) -> None:
    """Once a world runs, a misspelt key must be refused now, or else it would stop the next step."""
    if not simulation.definitions.has_prepared:
        return
    registry, before = simulation.registry, {item[:2] for item in simulation.definitions.unmet_requirements()}
    wanted = requirements.unmet(
        (item for kind in built.values() for item in kind.linker.requirements), registry
    )
    if refused := [
        item for item in wanted if item[:2] not in before and not requirements.may_stay_unmet(item, registry)
    ]:
        raise DefinitionError(requirements.as_problem(item, registry, catalog) for item in refused)


def _retune(table: Table, old: Layout) -> list[str]:
    """A global that still has its old default takes the new one."""
    retuned, new = [], table.layout
    for name, cells in new.fields.items():
        if (former := old.fields.get(name)) is None or former.type != cells.type:
            continue
        was, now = old.defaults[former.columns, 0], new.defaults[cells.columns, 0]
        if not np.array_equal(was, now) and np.array_equal(table.data[cells.columns, 0], was):
            table.data[cells.columns, 0] = now
            table.note_write(name, 0)
            retuned.append(f"globals.{name}")
    return retuned


def _runs(simulation: Simulation) -> set[tuple[int, str, float]]:
    """The entity, key and run id of each of the game's actions that is under way."""
    found = set()
    for kind in simulation.definitions.kinds.values():
        table = kind.table
        for node in kind.roles.actions:
            rows = table.live[table.data[node.run, table.live] != 0]
            pairs = zip(table.ids(rows).tolist(), table.data[node.run, rows].tolist(), strict=True)
            found |= {(int(entity), node.key, run) for entity, run in pairs}
    return found


def _edited_files(old: Sequence[Load], new: Sequence[Load]) -> tuple[Path, ...]:
    def contents(loads: Sequence[Load]) -> dict[tuple[Path, bytes], None]:
        on_disk = [load for load in loads if load.paths]
        pairs = (pair for load in on_disk for pair in zip(load.paths, load.contents.values(), strict=True))
        return dict.fromkeys((files.identity(path), data) for path, data in pairs)

    before = contents(old)
    return tuple(path for path, data in contents(new) if (path, data) not in before)


def edited_setup(old: Sequence[Load], new: Sequence[Load]) -> tuple[str, ...]:
    before, after = (next((load.setup for load in loads if load.setup), {}) for loads in (old, new))
    return tuple(key for key in SETUP_KEYS if before.get(key) != after.get(key))
