"""The world: what a game loads definitions into, and steps."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from gumption.core.arguments import is_real, is_whole, require, require_count
from gumption.core.errors import log
from gumption.core.events import Events
from gumption.core.explanation import Explanation
from gumption.core.hosting import IN_BROWSER
from gumption.core.registry import Callback, Lenient, Registry
from gumption.core.state import Settings, State
from gumption.documents.schemas import ReadContext
from gumption.engine import reloading
from gumption.engine.definitions.keying import keyed
from gumption.engine.definitions.loads import Load
from gumption.engine.definitions.reading import Definition, new_reading
from gumption.engine.definitions.reload_report import ReloadReport
from gumption.engine.simulation import Simulation
from gumption.navigation.base import Map
from gumption.navigation.files.loading import load_map
from gumption.timeline.history import History
from gumption.timeline.recordings.recording import Recording
from gumption.timeline.shadow import Shadow, copy_into
from gumption.timeline.sync_test import SyncTest
from gumption.world.debugging.pen import Pen
from gumption.world.entity import Entity, Globals, Group, attach_handles
from gumption.world.observation import ObservationCalls
from gumption.world.registration import RegistrationCalls
from gumption.world.snapshots import SnapshotCalls
from gumption.world.spawning import SpawnCalls
from gumption.world.stepping import StepCalls
from gumption.world.streaming import StreamingCalls
from gumption.world.view import control_of

AnyWorld = TypeVar("AnyWorld", bound="World")

MAX_THREADS = 256


class World(RegistrationCalls, StepCalls, SnapshotCalls, ObservationCalls, SpawnCalls, StreamingCalls):
    """Entities, their definitions, a tick counter and a seed. Worlds share nothing that changes.

    - `seed` is the seed of every random draw.
    - `tick_rate` is the number of ticks in a second.
    - `map` is a map, or anything that `load_map` takes. The world keeps its own copy.
    - `path_budget` is the steps of path search that a tick may take. By default there is no limit.
    - `threads` share the work of large crowds. Results do not depend on their number.
    - `dimensions` is 2 or 3. In 3D, agents move in the plane across `up`, which is `"y"` or `"z"`.
    - `globals` declares fields of the world, as a file does.
    - `on_error="log"` logs an exception from one of the game's functions instead of raising it after the tick.
    - `lenient` skips whatever names a key that the game has not registered.
    - `history` is how many ticks `rollback` and `at` can go back.
    - `sync_test=N` runs the latest N ticks again after each, and raises `DesyncError` if they go differently.
    - `line_of_sight(start, end)` replaces the map's test. With `batch_line_of_sight`, it takes arrays of points.

    A game's function may spawn and despawn during a tick. The new entity first thinks and moves on the next tick,
    and the removal happens when thinking has ended. Calls that need the whole world at rest, such as `step`,
    `advance`, `load`, `prepare`, `snapshot` and `restore`, are refused during a tick.

    A world holds at most 16,777,215 entities. A `KeyboardInterrupt` can leave a tick half run, so restore a
    snapshot to go on exactly. Warnings go to the `gumption` logger.
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        tick_rate: float = 60,
        map: Any = None,
        path_budget: int | None = None,
        threads: int = 1,
        dimensions: int = 2,
        up: Literal["y", "z"] = "y",
        globals: Mapping[str, Any] | None = None,
        on_error: Literal["raise", "log"] = "raise",
        lenient: bool | Lenient = False,
        history: int = 0,
        sync_test: int = 0,
        line_of_sight: Callable[[Any, Any], Any] | None = None,
        batch_line_of_sight: bool = False,
    ) -> None:
        require(is_whole(seed), "seed must be a whole number", seed)
        require(is_real(tick_rate) and 0 < tick_rate < math.inf, "tick_rate must be above 0", tick_rate)
        require(
            is_whole(threads) and 1 <= threads <= MAX_THREADS, f"threads must be 1 to {MAX_THREADS}", threads
        )
        require(dimensions in (2, 3), "dimensions must be 2 or 3", dimensions)
        require(up in ("y", "z"), 'up must be "y" or "z"', up)
        require(on_error in ("raise", "log"), 'on_error must be "raise" or "log"', on_error)
        require(isinstance(lenient, bool | Lenient), "lenient must be True, False or a Lenient", lenient)
        require(is_whole(sync_test) and sync_test >= 0, "sync_test must be a count of ticks", sync_test)
        threads, sync_test = int(threads), int(sync_test)
        if IN_BROWSER and threads > 1:
            log.warning(
                "Python in a browser has no threads, so this world runs on one. Its results are the same."
            )
            threads = 1
        # A float32 would bring its own rounding into `dt`.
        settings = Settings(int(tick_rate) if tick_rate % 1 == 0 else float(tick_rate), int(dimensions), up)
        state = self._state = State(settings, int(seed), Entity, Group, Globals)
        self._registry = Registry(Lenient() if lenient is True else lenient or None)
        if line_of_sight is not None or batch_line_of_sight:
            require(callable(line_of_sight), "line_of_sight must be a function of two points", line_of_sight)
            assert line_of_sight is not None
            self._registry.line_of_sight = Callback(line_of_sight, bool(batch_line_of_sight))
        self._simulation = Simulation(state, self._registry, int(threads), on_error)
        attach_handles(self._simulation)
        if map is not None:
            self._simulation.world_map.set_map(own := load_map(map).copy())
            require(own.dimensions <= dimensions, "a 3D map needs a world with dimensions of 3", dimensions)
            baked_up = getattr(own, "up", up)
            require(
                baked_up == up, f'this map was baked with up="{baked_up}", and the world needs the same', up
            )
        if path_budget is not None:
            require(is_whole(path_budget) and path_budget > 0, "path_budget must be 1 or more", path_budget)
            self._simulation.world_map.budget = float(path_budget)
        self._globals: Globals = state.globals_class(1.0, 0)
        require_count("history", history)
        self._history = History(self._simulation)
        self._history.keep(int(history))
        self._past: _Past | None = None
        self._explainer: Shadow | None = None
        self._simulation.explain_past = self._explain_past
        self._pen = Pen(self._simulation)
        if sync_test:
            self._simulation.add_listener(SyncTest(self._simulation, int(sync_test)))
        if globals is not None:
            reading = new_reading()
            add_load(self._simulation, Load.of("globals", globals).read(reading), reading)

    @property
    def seed(self) -> int:
        return self._state.seed

    @property
    def dimensions(self) -> int:
        return self._state.settings.dimensions

    @property
    def map(self) -> Map | None:
        """The world's own map. Edits to it are part of the world's state."""
        return self._simulation.world_map.map

    @property
    def globals(self) -> Globals:
        """The world's own fields, which work as an entity's do. `dict(world.globals)` copies them."""
        return self._globals

    @property
    def kinds(self) -> list[str]:
        """The names of the kinds, in the order in which they were loaded."""
        return list(self._simulation.definitions.catalog.kinds)

    def load(self, definition: Definition, *, fields: Mapping[str, Any] | None = None) -> str:
        """Load a kind or an action set, from a path or a dict, and give its name.

        `fields` declares fields of the kind, as a file does, and replaces those of the same names.
        An action set replaces the one of the same name. After a `DefinitionError` nothing has changed.
        """
        self._simulation.require_idle("load")
        reading = new_reading()
        if fields is not None:
            require(isinstance(fields, Mapping), "fields must map names to defaults or types", fields)
        with keyed(definition, self._registry) as given:
            load = Load.of("definition", given, fields).read(reading)
            add_load(self._simulation, load, reading)
        return (load.bundle.kinds or load.bundle.action_sets)[0].name

    def reload(self, definition: Definition | None = None) -> ReloadReport:
        """Load again an edited kind, action set, subtree or scenario, or with None every edited file.

        Agents carry on in whatever still exists. After a `DefinitionError` nothing has changed.

        The path of a file in `files` reloads it and the files that were loaded together with it. Any other
        path or dict replaces the kind or action set of its name, or is added. A scenario replaces the
        world's. A dict stays in force over a file's definition of the same name until that file is reloaded
        by its path.

        No machine code is compiled. The next step, or `prepare`, gets the rebuilt brains ready to run.
        """
        self._simulation.require_idle("reload")
        if definition is None:
            return reloading.reload(self._simulation, None)
        with keyed(definition, self._registry) as given:
            return reloading.reload(self._simulation, given)

    @property
    def files(self) -> list[Path]:
        """The files that the definitions were read from."""
        return reloading.files_of(self._simulation.definitions.catalog)

    def at(self, tick: int) -> World:
        """A separate world that shows a tick of the history. The next call moves it, so `fork` it to keep it."""
        require(is_whole(tick), "tick must be a whole number", tick)
        self._simulation.require_idle("at")
        if self._past is None:
            self._past = blank_copy(self, partial(_Past, self._history))
            control_of(self._past).simulation.explain_past = self._explain_past
        self._past._shadow.seek(int(tick))  # noqa: SLF001
        return self._past

    def fork(self) -> World:
        """An independent copy, with the same definitions and functions, for looking ahead."""
        self._simulation.require_idle("fork")
        other = blank_copy(self, World)
        copy_into(control_of(other).simulation, self._simulation)
        return other

    def __repr__(self) -> str:
        return f"<World at tick {self.tick}, with {len(self.entities()):,} entities>"

    def _explain_past(self, entity: float, tick: int) -> Explanation:
        """Replays in a second copy, so that the world which `at` returned stays at its tick."""
        require(is_whole(tick), "tick must be a whole number", tick)
        self._simulation.require_idle("why(tick=)")
        if self._explainer is None:
            self._explainer = Shadow(self._history, control_of(blank_copy(self, World)).simulation)
        return self._explainer.explain(entity, int(tick))


class _Past(World):
    """What `at` gives. Its steps play what happened, and call none of the game's functions."""

    def __init__(self, history: History, **options: Any) -> None:
        super().__init__(**options)
        self._shadow = Shadow(history, self._simulation)

    def step(self, ticks: int = 1, *, only: Group | Entity | None = None) -> Events:
        require_count("ticks", ticks)
        require(only is None, "the past plays as it happened, so only must be None", only)
        return self._shadow.play(int(ticks))


def blank_copy(world: World, make: Callable[..., AnyWorld]) -> AnyWorld:
    """A world with the same settings and map, and no definitions or entities."""
    simulation = control_of(world).simulation
    options = asdict(simulation.state.settings) | {"on_error": simulation.on_error}
    blank = make(map=world.map, threads=simulation.view.threads, **options)
    control_of(blank).simulation.world_map.budget = simulation.world_map.budget
    return blank


def add_load(simulation: Simulation, load: Load, reading: ReadContext, quiet: bool = False) -> None:
    """Adopt definitions that have been read, and log their warnings unless `quiet`."""
    definitions = simulation.definitions
    definitions.adopt(definitions.catalog.after(load, simulation.state, reading.problems), reading.problems)
    for warning in () if quiet else reading.warnings:
        log.warning("%s", warning)
    simulation.report_failure(simulation.caller.take_failure())


def open_recording(path: str | os.PathLike[str]) -> Recording[World]:
    """Open what `world.record` wrote. It plays with none of the game's code or files."""
    require(isinstance(path, str | os.PathLike), "open_recording takes the path of a file", path)
    return Recording(Path(path), World)
