"""The world: what a game loads definitions into, and steps."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

import numpy as np

from gumption.brains.chart.trace import Tracer, Watch
from gumption.brains.leaves.action_locals import checked_locals
from gumption.brains.leaves.external import Tracker
from gumption.brains.tree.custom_node import CustomNode, require_node_class
from gumption.brains.utility.curves import NAMED, AnyCurve
from gumption.core import snapshot as snapshots
from gumption.core.attached import Attachment, read_attached
from gumption.core.clock import TICK_SLACK
from gumption.core.codec import encode, encode_column
from gumption.core.directory import slots_of
from gumption.core.drawing import Shape
from gumption.core.errors import DefinitionError, StaleEntityError, UsageError, log, suggest
from gumption.core.events import Events
from gumption.core.explanation import Explanation
from gumption.core.handles import bind_fields, field_of, object_column
from gumption.core.registry import Action, Callback, Lenient, Registry, Role, Tracking
from gumption.core.snapshot import Snapshot
from gumption.core.state import Settings, State
from gumption.core.status import Status
from gumption.core.types import OBJECT
from gumption.debugging.pen import Pen
from gumption.debugging.profile import Profile
from gumption.debugging.profiler import profiling
from gumption.debugging.shapes import LAYERS, collect
from gumption.documents.doc import from_python
from gumption.documents.shapes import Reading
from gumption.engine import reloading
from gumption.engine.agents import in_state, locate_run
from gumption.engine.attributes import Attribute
from gumption.engine.binding import Terms
from gumption.engine.definitions import Definition, new_reading
from gumption.engine.keying import keyed
from gumption.engine.loads import Load
from gumption.engine.playback import perform
from gumption.engine.reload_report import ReloadReport
from gumption.engine.simulation import Simulation
from gumption.entity import Entity, Globals, Group
from gumption.movement.terrain import Terrain
from gumption.navigation.base import Map
from gumption.navigation.files.loading import load_map
from gumption.senses.influence_layers import maps_in
from gumption.senses.influence_raster import InfluenceMap, rasterise
from gumption.senses.stimuli import checked_noise
from gumption.timeline import saves
from gumption.timeline.history import History
from gumption.timeline.recording import Recording
from gumption.timeline.recording_writer import KEYFRAME_EVERY, Recorder
from gumption.timeline.resuming import SaveReport, go_back
from gumption.timeline.shadow import Shadow, copy_into
from gumption.timeline.sync_test import SyncTest

Function = TypeVar("Function", bound=Callable[..., Any])
NodeClass = TypeVar("NodeClass", bound=type[CustomNode])
AnyWorld = TypeVar("AnyWorld", bound="World")

MAX_THREADS = 256


class World:
    """Entities, their definitions, a tick counter and a seed. Worlds share nothing that changes.

    `map` is a map, or anything that `load_map` takes, and the world keeps its own copy. `path_budget` is
    the steps of path search that a tick may take. `globals` declares fields of the world, as a file does.
    `on_error="log"` logs an exception from one of the game's functions instead of raising it after the tick.
    `sync_test=N` runs the latest N ticks again after each, and raises `DesyncError` if they go differently.
    `lenient` skips what names an unknown key. `history` is how many ticks `rollback` and `at` can go back.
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
    ) -> None:
        _require(_is_whole(seed), "seed must be a whole number", seed)
        _require(_is_real(tick_rate) and 0 < tick_rate < math.inf, "tick_rate must be above 0", tick_rate)
        _require(
            _is_whole(threads) and 1 <= threads <= MAX_THREADS, f"threads must be 1 to {MAX_THREADS}", threads
        )
        _require(dimensions in (2, 3), "dimensions must be 2 or 3", dimensions)
        _require(up in ("y", "z"), 'up must be "y" or "z"', up)
        _require(on_error in ("raise", "log"), 'on_error must be "raise" or "log"', on_error)
        _require(isinstance(lenient, bool | Lenient), "lenient must be True, False or a Lenient", lenient)
        _require(_is_whole(sync_test) and sync_test >= 0, "sync_test must be a count of ticks", sync_test)
        # A float32 would bring its own rounding into `dt`.
        settings = Settings(int(tick_rate) if tick_rate % 1 == 0 else float(tick_rate), int(dimensions), up)
        state = self._state = State(settings, int(seed), Entity, Group)
        self._registry = Registry(Lenient() if lenient is True else lenient or None)
        self._simulation = state.owner = Simulation(state, self._registry, int(threads), on_error)
        if map is not None:
            state.map = own = load_map(map).copy()
            _require(own.dimensions <= dimensions, "a 3D map needs a world with dimensions of 3", dimensions)
        if path_budget is not None:
            _require(_is_whole(path_budget) and path_budget > 0, "path_budget must be 1 or more", path_budget)
            self._simulation.view.service(Terrain).budget = float(path_budget)
        self._simulation.globals_class = state.bound_class(Globals, state.globals)
        bind_fields(self._simulation.globals_class)
        self._globals: Globals = self._simulation.globals_class(1.0, 0)
        _require(_is_whole(history) and history >= 0, "history must be a whole number of 0 or more", history)
        self._history = History(self._simulation)
        self._history.keep(int(history))
        self._past: _Past | None = None
        # An inspector's way to hold a step: it gives those of the ticks that may run.
        self._gate: Callable[[int], AbstractContextManager[Iterable[int]]] | None = None
        self._explainer: Shadow | None = None
        self._simulation.explain_past = self._explain_past
        self._pen = Pen(self._simulation)
        if sync_test:
            self._simulation.follow(SyncTest(self._simulation, int(sync_test)))
        if globals is not None:
            reading = new_reading()
            self._add(Load.of("globals", globals).read(reading), reading)

    @property
    def tick(self) -> int:
        """How many ticks have run, which is also the number of the next one."""
        return self._state.tick

    @property
    def tick_rate(self) -> float:
        return self._state.settings.tick_rate

    @property
    def seed(self) -> int:
        return self._state.seed

    @property
    def dimensions(self) -> int:
        return self._state.settings.dimensions

    @property
    def map(self) -> Map | None:
        """The world's own map. Edits to it are part of the world's state."""
        return self._simulation.view.service(Terrain).map

    @property
    def globals(self) -> Globals:
        return self._globals

    @property
    def kinds(self) -> list[str]:
        """The names of the kinds, in the order in which they were loaded."""
        return list(self._simulation.catalog.kinds)

    def load(self, definition: Definition, *, fields: Mapping[str, Any] | None = None) -> str:
        """Load a kind or an action set, from a path or a dict, and give its name.

        `fields` declares fields of the kind, as a file does, and replaces those of the same names.
        An action set replaces the one of the same name. After a `DefinitionError` nothing has changed.
        """
        self._simulation.require_idle("load")
        reading = new_reading()
        if fields is not None:
            _require(isinstance(fields, Mapping), "fields must map names to defaults or types", fields)
        with keyed(definition, self._registry) as given:
            load = Load.of("definition", given, fields).read(reading)
            self._add(load, reading)
        return (load.bundle.kinds or load.bundle.action_sets)[0].name

    def reload(self, definition: Definition | None = None) -> ReloadReport:
        """Take up an edited kind, action set, subtree or scenario, or with None every edited file.

        Agents carry on in whatever still exists. After a `DefinitionError` nothing has changed.
        """
        self._simulation.require_idle("reload")
        if definition is None:
            return reloading.reload(self._simulation, None)
        with keyed(definition, self._registry) as given:
            return reloading.reload(self._simulation, given)

    @property
    def files(self) -> list[Path]:
        """The files that the definitions were read from."""
        return reloading.files_of(self._simulation.catalog)

    def action(
        self, key: str, *, batch: bool = False, locals: Mapping[str, Any] | None = None
    ) -> Callable[[Callable[..., Any]], Action]:
        """Register `function(me, target, **with)` for `do`. With `batch`, it takes groups and arrays.

        `locals` declares, as fields are declared, what each run remembers in `me.locals`.
        """
        _require_key(key)
        declared = checked_locals(self._state, key, locals)

        def register(function: Callable[..., Any]) -> Action:
            action = Action(Callback(function, batch))
            action.locals = declared
            self._add_action(key, action)
            return action

        return register

    def external_action(
        self,
        key: str,
        handler: Callable[..., Any] | None = None,
        *,
        batch: bool = False,
        ticking: bool | None = None,
        timers: bool | None = None,
        locals: Mapping[str, Any] | None = None,
    ) -> Action:
        """Declare an action that the game performs by itself and ends with `finish`.

        `handler(me, target, **with)` is called when a run starts, and with `ticking` on every tick that
        finds the run ready or running. With `timers`, the run's tracker records when things happened.
        """
        _require_key(key)
        action = Action(
            None if handler is None else Callback(handler, batch), Tracking(ticking, timers), batch
        )
        action.locals = checked_locals(self._state, key, locals)
        self._add_action(key, action)
        return action

    def node(self, key: str) -> Callable[[NodeClass], NodeClass]:
        """Register a subclass of `CustomNode` for `{node: KEY}`."""
        _require_key(key)

        def register(node_class: NodeClass) -> NodeClass:
            require_node_class(self._state, node_class)
            self._registry.add("node", key, node_class)
            return node_class

        return register

    def tracker_defaults(self, *, ticking: bool = False, timers: bool = False) -> None:
        """Set the options of the external actions that do not give their own."""
        self._registry.tracking = Tracking(ticking, timers)
        self._state.journal.rebase()

    def function(self, key: str, *, batch: bool = False) -> Callable[[Function], Function]:
        """Register `function(me, *arguments)` for expressions, or `function(me, target)` as a consideration."""
        return self._registrar("function", key, batch)

    def fetcher(self, key: str, *, batch: bool = False) -> Callable[[Function], Function]:
        """Register `function(me)`, which lists the targets of a utility action."""
        return self._registrar("fetcher", key, batch)

    @overload
    def curve(self, key: str, *, batch: bool = False) -> Callable[[Function], Function]: ...
    @overload
    def curve(self, key: str, definition: str | Mapping[str, Any]) -> None: ...
    def curve(self, key: str, definition: Any = None, *, batch: bool = False) -> Any:
        """Register `function(t)` as a response curve, or name one that is written as in a file."""
        _require_key(key)
        _require(key not in NAMED, "a built-in curve cannot be replaced, so the key must be a new one", key)
        simulation, catalog = self._simulation, self._simulation.catalog
        simulation.require_idle("curve")
        curves = {name: curve for name, curve in catalog.curves.items() if name != key}
        written = {name: plain for name, plain in catalog.written_curves.items() if name != key}
        if definition is not None:
            reading, doc = new_reading(), from_python(definition, f"<curve {key}>")
            curves[key], written[key] = AnyCurve().read(doc, reading), doc.plain()
            if reading.problems:
                raise DefinitionError(reading.problems)
        simulation.adopt(replace(catalog, curves=curves, written_curves=written))
        function = None if definition is None else self._registry.curves.pop(key, None)
        if key in catalog.curves or function is not None:
            log.warning('The curve "%s" was registered again, and replaces the earlier one.', key)
        return self._registrar("curve", key, batch) if definition is None else None

    def spawn(self, kind: str, /, **fields: Any) -> Entity:
        """An entity that is spawned during a tick first thinks, and is first seen by expressions, on the next."""
        return self._spawn(kind, 1, fields, single=True)[0]

    def spawn_many(self, kind: str, count: int, /, **fields: Any) -> Group:
        """Each field takes one value for all, or a value for each."""
        _require(_is_whole(count) and count >= 0, "count must be a whole number of 0 or more", count)
        return self._spawn(kind, int(count), fields, single=False)

    def entities(self, kind: str | None = None, *, tag: str | None = None, state: str | None = None) -> Group:
        """Those that match everything that is given, in entity order."""
        simulation = self._simulation
        tables = [simulation.kind(kind).table] if kind is not None else list(self._state.tables.values())
        if tag is not None:
            if tag not in (tags := simulation.catalog.tags()):
                raise UsageError(
                    f'no kind has the tag "{tag}". {suggest(tag, tags, "The tags are")}'.rstrip()
                )
            tables = [table for table in tables if tag in table.tags]
        found = (
            [(table, table.live) for table in tables]
            if state is None
            else in_state(simulation, tables, state)
        )
        if len(found) == 1:
            return self._state.group_of(*found[0])  # type: ignore[no-any-return]
        ids = np.concatenate([np.empty(0), *(table.ids(rows) for table, rows in found)])
        return Group(self._state, ids[np.argsort(slots_of(ids), kind="stable")])

    def entity(self, id: int) -> Entity:
        """The entity with this id."""
        _require(_is_whole(id), "an id is a whole number", id)
        if not 0 < id < 2**53 or (found := self._state.entity(float(id))) is None:
            raise StaleEntityError(f"there is no entity {id}")
        return found  # type: ignore[no-any-return]

    def influence(
        self,
        name: str,
        *,
        bounds: tuple[float, float, float, float] | None = None,
        cell_size: float | None = None,
    ) -> InfluenceMap:
        """An influence map as an array. By default it covers the world's grid, or else all that is influenced."""
        return rasterise(
            self._state, maps_in(self._simulation.catalog, self.tick_rate), name, bounds, cell_size
        )

    def noise(self, pos: Any, radius: float, source: Entity | None = None) -> None:
        """Make a noise, which agents within the radius hear when they next sense. Its source does not."""
        perform(self._simulation, "noise", *checked_noise(self._state, pos, radius, source))

    def prepare(self) -> None:
        """Check the game's keys and get the kernels ready, as the first `step` would. For a loading screen."""
        self._simulation.require_idle("prepare")
        self._simulation.prepare()

    def step(self, ticks: int = 1, *, only: Group | Entity | None = None) -> Events:
        """Run some ticks, and give what has happened since the last step. With `only`, no others think or move."""
        if type(ticks) is not int or ticks < 0:
            _require(_is_whole(ticks) and ticks >= 0, "ticks must be a whole number of 0 or more", ticks)
        if self._gate is None:
            return self._run(range(ticks), only)
        with self._gate(ticks) as allowed:
            return self._run(allowed, only)

    def _run(self, ticks: Iterable[int], only: Group | Entity | None) -> Events:
        simulation, state = self._simulation, self._state
        simulation.require_idle("step")
        ids = None if only is None else self._ids_of(only)
        simulation.prepare()
        if simulation.bindings:
            simulation.bindings.copy_in()
        failure = None
        for _ in ticks:
            if state.tick + 1 == simulation.interpolation.tick:
                with simulation.interpolation.last_tick():
                    simulation.step(ids)
            else:
                simulation.step(ids)
            if (failure := simulation.caller.take_failure()) is not None:
                if simulation.on_error == "raise":
                    break
                simulation.report_failure(failure)
                failure = None
        if failure is None and simulation.bindings:  # If this raises, the events wait for the next step.
            simulation.bindings.copy_out()
        events, state.events = self._history.hand_over(state.events), []
        if failure is not None:
            failure.events = events
            raise failure
        return events

    def advance(self, seconds: float, *, max_ticks: int | None = None) -> Events:
        """Run as many whole ticks as fit, and keep the remainder for the next call.

        Ticks beyond `max_ticks`, which by default is a second's worth, are dropped and never made up for.
        """
        if max_ticks is None:
            max_ticks = math.ceil(self.tick_rate)
        _require(_is_whole(max_ticks) and max_ticks > 0, "max_ticks must be 1 or more", max_ticks)
        _require(_is_real(seconds) and 0 <= seconds < math.inf, "seconds must be 0 or more", seconds)
        if self._gate is None:  # Or else a request may be under way, which only `step` waits for.
            self._simulation.require_idle("advance")
            self._simulation.prepare()
        state = self._state
        owed, start = state.spare_seconds + float(seconds), state.tick
        if owed * self.tick_rate + TICK_SLACK >= max_ticks + 1:
            dt = 1 / self.tick_rate
            owed = (max_ticks - TICK_SLACK) * dt + (owed + TICK_SLACK * dt) % dt
        due = min(max(math.floor(owed * self.tick_rate + TICK_SLACK), 0), int(max_ticks))
        try:
            with self._simulation.interpolation.frame(due, owed - due / self.tick_rate):
                events = self.step(due)
            owed -= (due - (state.tick - start)) / self.tick_rate  # Time under a pause is not made up for.
            return events
        finally:  # The ticks that an error left unrun are still owed.
            state.spare_seconds = owed - (state.tick - start) / self.tick_rate
            self._history.note_remainder(state.tick - start)

    @property
    def alpha(self) -> float:
        """The remainder of `advance` as a share of a tick, from 0 to 1."""
        return self._simulation.interpolation.alpha

    def bind(
        self,
        who: Entity | Group,
        to: Any,
        *,
        read: Mapping[str, Attribute] | None = None,
        write: Mapping[str, Attribute] | None = None,
        scale: float | Mapping[str, float] = 1,
        interpolate: bool = False,
        on_gone: Callable[[Any], object] | None = None,
    ) -> None:
        """Tie an entity to one of the game's objects, or a group to as many, in place of any earlier one.

        `read` maps fields to the attributes that they take before each step, and `write` to those that they
        are copied to after it. `scale` is the game's units in one of the world's, for `pos` and `velocity`,
        or by field. `interpolate` smooths `pos` and `facing`. `on_gone(object)` follows the entity's end.
        """
        ids, owners = self._ids_of(who), [to]
        if not isinstance(who, Entity):
            _require(isinstance(to, Iterable), "a group is bound to a list of objects", to)
            owners = list(to)
            _require(len(owners) == len(ids), f"the group needs {len(ids)} objects", len(owners))
        terms = Terms(read or {}, write or {}, scale, interpolate, on_gone)
        self._simulation.bindings.bind(ids, owners, terms)

    def unbind(self, who: Entity | Group) -> None:
        """Stop copying, without calling `on_gone`. The entities may be gone already."""
        ours = isinstance(who, Entity | Group) and who._state is self._state
        _require(ours, "expected a group or an entity of this world", who)
        self._simulation.bindings.unbind([who._id] if isinstance(who, Entity) else who._ids.tolist())

    def tracker(self, run: int) -> Tracker | None:
        """The tracker of a run of an external action, or None once its node has seen it end."""
        _require(_is_whole(run), "a run is the number in an event's `run`", run)
        locate = partial(locate_run, self._simulation)
        return Tracker(locate, int(run)) if locate(int(run)) else None

    def finish(self, run: int, status: Status | bool = Status.SUCCESS) -> bool:
        """End a run of an external action. One that is already over is left alone, and gives False."""
        _require(status in (Status.SUCCESS, Status.FAILURE), "a run finishes with SUCCESS or FAILURE", status)
        if (tracker := self.tracker(run)) is None or tracker.over:
            return False
        tracker.request("succeeded" if status else "failed")
        return True

    def trace(self, who: Entity | Group | str, capacity: int = 32, blocked: bool = True) -> None:
        """Keep the latest chart entries of an entity, a group or a kind, and report blocked transitions."""
        _require(
            _is_whole(capacity) and capacity >= 0, "capacity must be a whole number of 0 or more", capacity
        )
        self._watch(who, Watch(int(capacity), bool(blocked)))

    def untrace(self, who: Entity | Group | str) -> None:
        self._watch(who, None)

    def _watch(self, who: Entity | Group | str, watch: Watch | None) -> None:
        tracer = self._simulation.view.service(Tracer)
        if isinstance(who, str):
            tracer.watch(self._simulation.kind(who).table, [0.0], watch)
            return
        for kind, rows in self._simulation.living(self._ids_of(who)):
            tracer.watch(kind.table, kind.table.ids(rows).tolist(), watch)

    @property
    def draw(self) -> Pen:
        """Draws the game's own debug shapes: `circle`, `line`, `path`, `polygon` and `text`."""
        return self._pen

    def shapes(
        self,
        who: Entity | Group | str | None = None,
        *,
        layers: str | Iterable[str] = LAYERS,
        view: tuple[float, float, float, float] | None = None,
    ) -> list[Shape]:
        """The debug shapes of an entity, a group, a kind or everyone. `view` leaves out those far from a box."""
        ids = None if who is None else self._ids_of(self.entities(who) if isinstance(who, str) else who)
        return collect(self._simulation, ids, layers, view)

    def profile(self) -> AbstractContextManager[Profile]:
        """`with world.profile() as profile:` times the ticks in the block by phase, kind and node."""
        return profiling(self._simulation)

    def attach_state(self, name: str, get: Callable[[], Any], set: Callable[[Any], object]) -> None:
        """Have snapshots keep a copy of `get()`, and hand it to `set` when the world goes back to them."""
        self._simulation.require_idle("attach_state")
        _require(isinstance(name, str) and bool(name), "the name must be text", name)
        _require(name not in self._state.attached, "the name must be one that is not attached yet", name)
        _require(callable(get) and callable(set), "get and set must be functions", (get, set))
        read_attached(attachment := {name: Attachment(get, set)})
        self._state.attached |= attachment
        self._state.journal.rebase()

    def snapshot(self) -> Snapshot:
        self._simulation.require_idle("snapshot")
        catalog = self._simulation.catalog
        return replace(snapshots.take_snapshot(self._state, catalog.granted), _catalog=catalog)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot. No hook is called, except to halt what a reload has removed since."""
        self._simulation.require_idle("restore")
        snapshots.require_fit(self._state, snapshot)
        ours = snapshot._symbols is self._state.symbols
        go_back(self._simulation, snapshot, snapshot._catalog if ours else None)
        self._simulation.bindings.drop_gone()
        self._history.restart()

    @property
    def history(self) -> range:
        """The ticks that `rollback` and `at` can reach, the present one included."""
        return self._history.ticks

    @property
    def replaying(self) -> bool:
        """Whether the tick that is running, or runs next, has run before and was rolled back."""
        return self._history.replaying

    def keep_history(self, ticks: int) -> None:
        """Keep this many ticks from now on, or none if it is 0."""
        _require(_is_whole(ticks) and ticks >= 0, "ticks must be a whole number of 0 or more", ticks)
        self._simulation.require_idle("keep_history")
        self._history.keep(int(ticks))
        if not self._history.ticks:
            self._history.restart()

    def rollback(self, ticks: int) -> None:
        """Undo some ticks and the inputs given before each, so that the game can give others and step again."""
        _require(_is_whole(ticks) and ticks >= 0, "ticks must be a whole number of 0 or more", ticks)
        self._simulation.require_idle("rollback")
        self._history.roll_back(int(ticks))
        self._simulation.bindings.drop_gone()

    def at(self, tick: int) -> World:
        """A separate world that shows a tick of the history. The next call moves it, so `fork` it to keep it."""
        _require(_is_whole(tick), "tick must be a whole number", tick)
        self._simulation.require_idle("at")
        if self._past is None:
            self._past = self._blank(_Past)
            self._past._shadow = Shadow(self._history, self._past._simulation)
            self._past._simulation.explain_past = self._explain_past
        self._past._shadow.seek(int(tick))
        return self._past

    def fork(self) -> World:
        """An independent copy, with the same definitions and functions, for looking ahead."""
        self._simulation.require_idle("fork")
        other = self._blank(World)
        copy_into(other._simulation, self._simulation)
        return other

    def record(self, path: str | os.PathLike[str], *, keyframe_every: int = KEYFRAME_EVERY) -> Recorder:
        """Write every tick from the next on to a file, for `open_recording`, until the recorder is closed."""
        self._simulation.require_idle("record")
        _require(isinstance(path, str | os.PathLike), "record takes the path of a file", path)
        _require(
            _is_whole(keyframe_every) and keyframe_every > 0,
            "keyframe_every must be 1 or more",
            keyframe_every,
        )
        return Recorder(self._simulation, Path(path), int(keyframe_every))

    def save(self, file: saves.File) -> SaveReport:
        """Write the state to a path, whole or not at all, or to a binary file object."""
        self._simulation.require_idle("save")
        return saves.save(self._simulation, self.snapshot(), file)

    def resume(self, file: saves.File) -> SaveReport:
        """Carry on from a save, under this world's definitions. After a `SaveError` nothing has changed."""
        self._simulation.require_idle("resume")
        report = saves.resume(self._simulation, file)
        self._simulation.bindings.drop_gone()
        self._history.restart()
        return report

    def checksum(self) -> str:
        """Sixteen hex digits that are equal wherever the same definitions, seed and inputs have run."""
        return snapshots.checksum(self._state)

    def __repr__(self) -> str:
        return f"<World at tick {self.tick}, with {len(self.entities()):,} entities>"

    def _add(self, load: Load, reading: Reading, quiet: bool = False) -> None:
        simulation = self._simulation
        simulation.adopt(simulation.catalog.after(load, self._state, reading.problems), reading.problems)
        for warning in () if quiet else reading.warnings:
            log.warning("%s", warning)
        simulation.report_failure(simulation.caller.take_failure())

    def _explain_past(self, entity: float, tick: int) -> Explanation:
        """It has a shadow of its own, so that the world which `at` gave stays where it is."""
        _require(_is_whole(tick), "tick must be a whole number", tick)
        self._simulation.require_idle("why(tick=)")
        if self._explainer is None:
            self._explainer = Shadow(self._history, self._blank(World)._simulation)
        return self._explainer.explain(entity, int(tick))

    def _blank(self, world_class: type[AnyWorld]) -> AnyWorld:
        simulation, settings = self._simulation, self._state.settings
        options: dict[str, Any] = asdict(settings) | {"on_error": simulation.on_error}
        blank = world_class(map=self.map, threads=simulation.view.pool.threads, **options)
        blank._simulation.view.service(Terrain).budget = simulation.view.service(Terrain).budget
        return blank

    def _add_action(self, key: str, action: Action) -> None:
        action.hooks_changed = lambda: self._state.journal.rebase()
        self._registry.add("action", key, action)

    def _registrar(self, role: Role, key: str, batch: bool) -> Callable[[Function], Function]:
        _require_key(key)

        def register(function: Function) -> Function:
            self._registry.add(role, key, Callback(function, batch))
            return function

        return register

    def _spawn(self, kind: str, count: int, fields: Mapping[str, Any], single: bool) -> Group:
        state, table = self._state, self._simulation.kind(kind).table
        columns = []
        for name, value in fields.items():
            cells, what = field_of(table, name), f"{kind}.{name}"
            if cells.type == OBJECT:
                columns.append((cells, object_column([value] if single else value, count)))
            elif single:
                columns.append((cells, np.array(encode(state, cells.type, value, what)).reshape(-1, 1)))
            else:
                columns.append((cells, encode_column(state, cells.type, value, count, what)))
        rows = perform(self._simulation, "spawn", kind, count)
        for cells, values in columns:
            if cells.type == OBJECT:
                table.objects[cells.name][rows] = values
            else:
                table.data[cells.columns, rows] = values
            table.note_write(cells.name, rows)
        return state.group_of(table, rows)  # type: ignore[no-any-return]

    def _ids_of(self, chosen: Any) -> Any:
        if isinstance(chosen, Group):
            _require(chosen._state is self._state, "the group must be of this world", chosen)
            return chosen._checked_ids()
        members = chosen if isinstance(chosen, list | tuple) else [chosen]
        _require(all(isinstance(one, Entity) for one in members), "expected a group or an entity", chosen)
        return np.array([self._state.id_of(one) for one in members], np.float64)


class _Past(World):
    """What `at` gives. Its steps play what happened, and call none of the game's functions."""

    _shadow: Shadow

    def step(self, ticks: int = 1, *, only: Group | Entity | None = None) -> Events:
        _require(_is_whole(ticks) and ticks >= 0, "ticks must be a whole number of 0 or more", ticks)
        _require(only is None, "the past plays as it happened, so only must be None", only)
        return self._shadow.play(int(ticks))


def open_recording(path: str | os.PathLike[str]) -> Recording[World]:
    """Open what `world.record` wrote. It plays with none of the game's code or files."""
    _require(isinstance(path, str | os.PathLike), "open_recording takes the path of a file", path)
    return Recording(Path(path), World)


def _is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def _is_real(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _require(holds: bool, rule: str, value: object) -> None:
    if not holds:
        raise UsageError(f"{rule}, not {value!r}")


def _require_key(key: object) -> None:
    _require(isinstance(key, str) and bool(key), 'the key must be text, as in @world.action("shoot")', key)
