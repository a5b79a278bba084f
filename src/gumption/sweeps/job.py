"""A sweep's job: all that a worker needs to carry out any of its runs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import xxhash

import gumption
from gumption.core.errors import (
    CallbackError,
    DefinitionError,
    GumptionError,
    UsageError,
    log,
    printable,
    suggest,
)
from gumption.core.registry import Registry
from gumption.documents import files
from gumption.documents.doc import Doc, from_python
from gumption.documents.schemas import ReadContext
from gumption.engine.definitions.keying import with_keys
from gumption.engine.definitions.loads import Load
from gumption.engine.definitions.reading import Definition, new_reading
from gumption.engine.formats.importers import open_definition
from gumption.sweeps.measures import Measures, default_measures
from gumption.sweeps.parameters import IN_MEMORY, ParameterPath, ParameterPaths, edited
from gumption.sweeps.plugin_modules import Module, importing, modules_beside
from gumption.world.plugins import Plugin, note_origin
from gumption.world.scenario import define_world, populate
from gumption.world.world import World

Values: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """One seed with one value of each parameter. A run that failed has an `error`, and no measures."""

    values: Values
    seed: int
    measures: dict[str, bool | int | float | None] = field(default_factory=dict)
    checksum: str | None = None
    error: str | None = None

    @property
    def key(self) -> str:
        return json.dumps([sorted(self.values.items()), self.seed])


@dataclass(frozen=True)
class Job:
    """`scenario` is a path as text, or a structure. A plugin is its path as given, its file and its code."""

    scenario: str | dict[str, Any]
    ticks: int
    measures: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, ParameterPath] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)
    plugins: tuple[tuple[str, str, bytes], ...] = ()
    modules: dict[str, Module] = field(default_factory=dict)
    release: str = field(default_factory=lambda: gumption.__version__)

    def fingerprint(self) -> str:
        """Equal for jobs whose runs may be mixed, from whichever folder they were started."""
        texts = [*self.contents.items(), *((file, code) for _, file, code in self.plugins)]
        texts += [(name, module.code) for name, module in self.modules.items()]
        digests = [(Path(name).name, xxhash.xxh3_128_hexdigest(data)) for name, data in texts]
        structure = None if isinstance(self.scenario, str) else self.scenario
        facts = [self.release, structure, self.ticks, sorted(self.measures.items()), digests]
        return xxhash.xxh3_128_hexdigest(json.dumps(facts).encode())

    def perform(self, run: Run) -> Run:
        """It reads nothing from the disk, and whatever goes wrong becomes the run's `error`."""
        if (own := gumption.__version__) != self.release:
            return replace(run, error=f"the worker has Gumption {own}, and the sweep needs {self.release}")
        plugins: list[Plugin] = []
        try:
            with files.alongside(self.contents), files.confined(None), importing(self.modules):
                plugins += [Plugin(Path(path), (file, code)) for path, file, code in self.plugins]
                world = self.world(run.values, {"seed": run.seed}, plugins)
                measures = Measures(world, self.measures).run(self.ticks)
            return replace(run, measures=measures, checksum=world.checksum())
        except (Exception, SystemExit) as error:
            if isinstance(error, CallbackError):
                note_origin(error, plugins)
            text = str(error) if isinstance(error, GumptionError) else f"{type(error).__name__}: {error}"
            text = text if isinstance(error, DefinitionError) else printable(text)
            return replace(run, error="\n  ".join([text, *getattr(error, "__notes__", ())]))

    def world(
        self,
        values: Values,
        options: Mapping[str, Any],
        plugins: Sequence[Plugin],
        opened: Callable[[str, Doc], object] = lambda file, doc: None,
        quiet: bool = True,
    ) -> World:
        edits = [(self.parameters[name], value) for name, value in values.items()]

        def with_edits(file: str, doc: Doc) -> Doc:
            for parameter, value in edits:
                if parameter.file == file:
                    doc = edited(doc, parameter.keys, value)
            opened(file, doc)
            return doc

        def open_edited(path: Path, reading: ReadContext) -> Doc:
            return with_edits(path.as_posix(), open_definition(path, reading))

        scenario = self.scenario
        if not isinstance(scenario, str):
            scenario = with_edits(IN_MEMORY, from_python(scenario)).plain()
        world, record, _ = define_world(scenario, replace(new_reading(), open=open_edited), options, quiet)
        counts = {str(parameter.keys[0]): value for parameter, value in edits if parameter.file is None}
        populate(world, record, counts, lambda _: _set_up(world, plugins))
        world.prepare()
        return world


def _set_up(world: World, plugins: Sequence[Plugin]) -> None:
    for plugin in plugins:
        plugin.setup(world)


def prepare_job(
    scenario: Definition,
    vary: Mapping[str, Sequence[Any]],
    measures: dict[str, str],
    ticks: int,
    plugin_paths: Sequence[str | os.PathLike[str]],
) -> Job:
    """Loads the scenario as it is and with each value, to find the mistakes and files before any run."""
    keyed = with_keys(scenario, functions := Registry(None))
    if any(functions.roles.values()):
        raise UsageError(
            "a sweep cannot send a scenario's functions to its workers. Register them in a plugin."
        )
    given = Load.of("scenario", keyed).given
    job = Job(given.as_posix() if isinstance(given, Path) else given, ticks)
    docs: dict[str, Doc] = {}
    with files.collecting(job.contents):
        plugins = [Plugin(Path(path)) for path in plugin_paths]
        world = job.world({}, {}, plugins, docs.__setitem__, quiet=False)
        measures = measures or default_measures(world)
        event_names = Measures(world, measures).event_names
        parameters = ParameterPaths(docs, job.scenario if isinstance(job.scenario, str) else IN_MEMORY)
        job = replace(job, measures=measures, parameters={name: parameters.of(name) for name in vary})
        _require_disjoint(job.parameters)
        for name, values in vary.items():
            for value in values:
                _check_value(job, name, value, plugins)
    copies = tuple(
        (os.fspath(path), one.file, one.code) for path, one in zip(plugin_paths, plugins, strict=True)
    )
    job = replace(job, plugins=copies, modules=modules_beside(plugins))
    written = [*job.contents.values(), *(one.code for one in plugins)]
    written += [module.code for module in job.modules.values()]
    _warn_of_unknown(event_names, b"\n".join(written).decode(errors="replace") + repr((given, vary)))
    return job


def _check_value(job: Job, name: str, value: Any, plugins: Sequence[Plugin]) -> None:
    setting = f"with {name}={json.dumps(value, ensure_ascii=False)}"
    try:
        job.world({name: value}, {}, plugins)
    except DefinitionError as error:
        raise DefinitionError(replace(p, message=f"{setting}, {p.message}") for p in error.problems) from None
    except UsageError as error:
        raise UsageError(f"{setting}, {error}") from None


def _require_disjoint(parameters: Mapping[str, ParameterPath]) -> None:
    for name, (file, keys) in parameters.items():
        for other, inner in parameters.items():
            if other != name and inner.file == file and inner.keys[: len(keys)] == keys:
                raise UsageError(f"cannot vary both {name} and {other}, since one would overwrite the other")


def _warn_of_unknown(event_names: set[str], text: str) -> None:
    for name in sorted(event_names):
        if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
            near = suggest(name, re.findall(r"\w+", text)).partition("Choose from")[0].strip()
            log.warning("%s", f'No file mentions the event "{name}", so its count may be 0. {near}'.rstrip())
