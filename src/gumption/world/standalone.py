"""Planning without a world."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gumption.brains.roles import PlannerSettings
from gumption.core.codec import encode
from gumption.core.errors import UnknownFieldError, UsageError, suggest
from gumption.core.handles import address_of
from gumption.core.registry import Registry
from gumption.core.types import OBJECT
from gumption.documents.doc import Doc, from_python
from gumption.documents.schemas import ReadContext
from gumption.engine import agents
from gumption.engine.definitions.keying import with_keys
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.loads import Load
from gumption.engine.definitions.reading import Definition, category, new_reading, opened, read_bundle
from gumption.engine.formats.goap_variables import original_names
from gumption.engine.formats.importers import open_definition
from gumption.planning.plan import Plan
from gumption.world.view import control_of, view_of
from gumption.world.world import World, add_load

_OPTIONS = (
    "algorithm",
    "solution",
    "beam_width",
    "max_depth",
    "max_expansions",
    "max_nodes",
    "max_steps",
    "backtrack",
)
_TEXT_OR_NAME = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\w+""")


def plan(
    source: Definition,
    *,
    state: Mapping[str, Any] | None = None,
    setup: Callable[[World], object] | None = None,
    dimensions: int = 2,
    **options: Any,
) -> Plan:
    """Plan once, from a goap-ai configuration, a classic GOAP file, or a kind whose brain has a planner.

    `source` is a path or a dict. `state` replaces starting values. `setup(world)` may register the game's
    functions and spawn other entities. The options replace the outermost planner's keys of the same names:
    `algorithm`, `solution`, `beam_width`, `max_depth`, `max_expansions`, `max_nodes`, `max_steps` and
    `backtrack`.
    """
    if state is not None and not isinstance(state, Mapping):
        raise UsageError(f"state must map names to values, not {state!r}")
    if setup is not None and not callable(setup):
        raise UsageError(f"setup must be a function that takes the world, not {setup!r}")
    planner = StandalonePlanner(source, options, dimensions)
    if setup is not None:
        setup(planner.world)
    return planner.plan(state or {})


class StandalonePlanner:
    """Plans for one agent in a world of its own. Variables have the names that their file gave them.

    After `plan`, `start` has the starting value of every variable, even of those that no action changes.
    """

    def __init__(self, source: Definition, options: Mapping[str, Any], dimensions: int) -> None:
        for name in options:
            if name not in _OPTIONS:
                raise UsageError(f'there is no option "{name}". {suggest(name, _OPTIONS, "The options are")}')
        self._files: dict[Path, Doc] = {}
        self.start: dict[str, Any] = {}
        reading = self._reading()
        self._functions = Registry(None)
        with opened(with_keys(source, self._functions), reading) as doc:
            if not reading.problems and (found := category(doc)) not in ("kind", None):
                hint = "Give a goap-ai configuration, a classic GOAP file, or a kind with a planner."
                raise UsageError(f"there is nothing to plan for in this {found}. {hint}")
            self._load(doc, reading, dimensions)
        planner = self._kind.planner()
        if given := {name: value for name, value in options.items() if value is not None}:
            # Only the built brain knows which planner is outermost, so it is changed and built again.
            _replace_settings(planner.written_settings(), given)
            reading = self._reading()
            reading.root = doc
            self._load(doc, reading, dimensions, quiet=True)
        renamed = original_names(doc)
        self._imported = renamed is not None
        self._names = renamed or {}
        kind = self._kind
        declared = kind.definition.record["fields"]
        self._declared = [field.name for field in declared if field.type != OBJECT]
        settable = self._declared if self._imported else [*kind.layout.fields]
        self._fields = {self._names.get(name, name): name for name in settable if name.isidentifier()}

    @property
    def _kind(self) -> Kind:
        """Looked up each time, since a plugin's registrations rebuild it."""
        return view_of(self.world).kind(self._name)

    def holds_text(self, name: str) -> bool:
        return self._kind.layout.fields[self._field(name)].type.is_text

    def plan(self, state: Mapping[str, Any]) -> Plan:
        simulation = control_of(self.world).simulation
        values = {self._field(name): value for name, value in state.items()}
        for field, name in self._names.items():
            if field in values:  # Tried first, so that a refusal has the name that the caller knows.
                type_ = self._kind.layout.fields[field].type
                encode(simulation.state, type_, values[field], f"{self._name}.{name}")
        agent = self.world.spawn(self._name, **values)
        self.start = self._renamed({field: agent[field] for field in self._declared})
        # Not agent.plan(), which a field called "plan" would hide.
        found = agents.plan(simulation, np.array([address_of(agent).id]))[0]
        if not self._imported:
            return found
        return replace(
            found,
            states=[self.start | self._renamed(state) for state in found.states],
            unmet=[_TEXT_OR_NAME.sub(lambda word: self._names.get(word[0], word[0]), t) for t in found.unmet],
        )

    def _field(self, name: str) -> str:
        if name not in self._fields:
            what = "variable" if self._imported else "field"
            hint = suggest(name, self._fields, "It has")
            raise UnknownFieldError(f'{self._name} has no {what} "{name}". {hint}'.rstrip())
        return self._fields[name]

    def _renamed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {self._names.get(field, field): value for field, value in values.items()}

    def _reading(self) -> ReadContext:
        def open_once(path: Path, reading: ReadContext) -> Doc:
            if path not in self._files:
                self._files[path] = open_definition(path, reading)
            return self._files[path]

        return replace(new_reading(), open=open_once)

    def _load(self, doc: Doc, reading: ReadContext, dimensions: int, quiet: bool = False) -> None:
        self.world = World(dimensions=dimensions)
        simulation = control_of(self.world).simulation
        simulation.registry.replace_with(self._functions)
        bundle = read_bundle(doc, reading)
        add_load(simulation, Load("definition", doc.plain(), bundle=bundle), reading, quiet)
        self._name = bundle.kinds[0].name


def _replace_settings(settings: PlannerSettings, options: Mapping[str, Any]) -> None:
    doc, keys, what = settings
    taken = [name for name in _OPTIONS if name in keys]
    for name, value in options.items():
        if name not in taken:
            raise UsageError(f"{name} has no meaning for {what}, which takes: {', '.join(taken)}")
        if not isinstance(value, str | int | float | np.generic):
            raise UsageError(f"{name} cannot be a {type(value).__name__}")
        reading = new_reading()
        keys[name].schema.read(written := from_python(value, f"<{name}>"), reading)
        for problem in reading.problems:
            raise UsageError(f"{name}: {problem.message}. {problem.hint}".rstrip())
        doc.value[name] = written
