"""Plays a recording, with none of the game's code or files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from gumption.core.arguments import is_whole
from gumption.core.differences import Difference, first_difference
from gumption.core.errors import GumptionError, ReplayError, UsageError
from gumption.core.explanation import Explanation
from gumption.core.journal import JournalEntry, TickRecord
from gumption.core.snapshot import contents
from gumption.engine.definitions.sources import catalog_from
from gumption.engine.explaining import explain_tick
from gumption.engine.looking_back import Past
from gumption.engine.playback import play
from gumption.engine.simulation import Simulation
from gumption.navigation.files.packed import unpack_map
from gumption.timeline.recordings.file import TICK, Chunk, read_chunk
from gumption.timeline.recordings.index import RecordingIndex
from gumption.timeline.recordings.limits import MAX_MEMORY, MAX_SECONDS, Allowance
from gumption.timeline.recordings.registry import add_stand_ins
from gumption.timeline.recordings.writer import release
from gumption.timeline.saves.packing import unpack_snapshot
from gumption.timeline.saves.validation import require_sound

AnyWorld = TypeVar("AnyWorld")


class Divergence(NamedTuple):
    """The first tick on which two recordings differ.

    `difference` is None if this release cannot play that tick of one of the recordings.
    """

    tick: int
    difference: Difference | None


class Recording(Generic[AnyWorld]):
    """What a file held when it was opened. `release` is the version of Gumption that made it.

    Playing raises `ReplayError` where it needs more than `max_memory` bytes, or a tick more than `max_seconds`.
    """

    max_memory: float = MAX_MEMORY
    max_seconds: float = MAX_SECONDS

    def __init__(self, path: Path, make_world: Callable[..., AnyWorld]) -> None:
        self.path, self._file, self._make_world = path, path.absolute(), make_world
        self._index, self._foreign = RecordingIndex(path), False
        with self._reading("settings"):
            settings = read_chunk(self._file, self._index.world)
            self.release = str(settings["release"])
            self._options = {key: settings[key] for key in ("tick_rate", "dimensions", "up")}
            self._options["path_budget"] = settings["path_budget"] and int(settings["path_budget"])
            self._options["map"] = settings["map"] and unpack_map(settings["map"])
        self._foreign = self.release != release()
        self._world: Any = None
        self._definitions: Chunk | None = None
        self._explainer: Recording[Any] | None = None
        self._position: int | None = None  # That of the last frame played.
        self._fingerprint: tuple[object, str] = (None, "")  # Shows whether the caller has changed the world.

    @property
    def ticks(self) -> tuple[int, ...]:
        """Those that `world_at` takes, in order, with gaps where the game jumped ahead."""
        return self._index.ticks

    @property
    def keyframes(self) -> list[int]:
        """The ticks that are reached without playing."""
        return sorted({self._index.frames[position].chunk.tick for position in self._index.keyframes})

    @property
    def complete(self) -> bool:
        """Whether its recorder was closed. If not, it holds the ticks that were written whole."""
        return self._index.complete

    def checksum_at(self, tick: int) -> str:
        """The checksum that the recorded world had."""
        return self._index.frames[self._position_of(tick)].chunk.checksum

    def verify(self, on_tick: Callable[[], None] | None = None) -> str:
        """Play it all, and give the last checksum. The first tick that goes otherwise raises `ReplayError`."""
        self._forget_if_changed()
        for position, frame in enumerate(self._index.frames):
            self._run(position, check=True)
            if on_tick is not None and frame.chunk.type == TICK:
                on_tick()
        self._hand_out()
        return self.checksum_at(self.ticks[-1])

    def world_at(self, tick: int) -> AnyWorld:
        """The world when its `tick` was this. The next call may move the same world, so `fork` one to keep it.

        If another release made the recording and this one plays it otherwise, it is the keyframe before.
        """
        goal = self._position_of(tick)
        keyframe = self._index.keyframe_for(goal)
        self._forget_if_changed()
        if self._position is not None and (self._position == goal - 1 or keyframe <= self._position <= goal):
            positions = range(self._position + 1, goal + 1)
        else:
            positions = range(keyframe, max(keyframe, goal) + 1)
        try:
            for position in positions:
                self._run(
                    position, check=not self._foreign or self._index.frames[position].chunk.type == TICK
                )
        except ReplayError:
            if not self._foreign:
                raise
            self._run(keyframe, check=False)
        return self._hand_out()

    def why(self, entity: int, tick: int) -> Explanation:
        """How the entity with this id thought on a tick. The world that `world_at` gave stays where it is."""
        if not is_whole(entity):
            raise UsageError(f"why takes an entity's id, not {entity!r}")
        return Past(self.ticks, self._state_at, self._explain_tick).explain(float(entity), tick)

    def _state_at(self, tick: int) -> Simulation:
        assert self._explainer is not None
        other: Recording[Any] = self._explainer
        skim(other, tick)
        return other._simulation

    def _explain_tick(self, entity: float, tick: int) -> Explanation:
        self._position_of(tick)
        position = self._index.positions.get(tick + 1)
        if position is None or self._index.frames[position].chunk.type != TICK:
            raise UsageError(f"{self.path} reaches tick {tick}, but does not hold its run")
        other: Recording[Any] = self._explainer or copy(self)
        if self._explainer is None:
            self._explainer = other
            other._world = other._definitions = other._position = None
        other.max_memory, other.max_seconds = self.max_memory, self.max_seconds
        other.world_at(tick)
        # Reloads and restores before the tick.
        for between in range(self._index.positions[tick] + 1, position):
            other._run(between, check=False)
        return explain_tick(other._simulation, entity, partial(other._run, position, check=True))

    def first_difference(self, other: Recording[Any]) -> Divergence | None:
        """The first of the ticks that both have on which they differ."""
        if not isinstance(other, Recording):
            raise UsageError(f"first_difference takes what open_recording returned, not {other!r}")
        if not (common := [tick for tick in self.ticks if tick in other._index.positions]):
            raise ReplayError(
                f"the recordings have no tick in common: {self.path} has {self._span}, "
                f"and {other.path} has {other._span}"
            )
        for tick in common:
            if self.checksum_at(tick) != other.checksum_at(tick):
                worlds: list[Any] = [self.world_at(tick), other.world_at(tick)]
                if any(world.tick != tick for world in worlds):
                    return Divergence(tick, None)
                return Divergence(tick, first_difference(*(contents(world.snapshot()) for world in worlds)))
        return None

    def __repr__(self) -> str:
        return f"<Recording of {self._span}>"

    @property
    def _simulation(self) -> Simulation:
        return _simulation_of(self._world)

    @property
    def _span(self) -> str:
        return f"ticks {self.ticks[0]} to {self.ticks[-1]}"

    def _skim(self, tick: int) -> AnyWorld:
        goal = self._position_of(tick)
        if self._foreign or self._position != goal - 1:
            return self.world_at(tick)
        self._run(goal, check=False)
        return self._world  # type: ignore[no-any-return]

    def _replay(self, tick: int, prepare: Callable[[AnyWorld], None]) -> AnyWorld | None:
        position = self._position_of(tick)
        if tick - 1 not in self._index.positions or self._index.frames[position].chunk.type != TICK:
            return None
        self._position = None
        self.world_at(tick - 1)
        for between in range(self._index.positions[tick - 1] + 1, position):
            self._run(between, check=False)
        prepare(self._world)
        self._run(position, check=False)
        self._position = None
        return self._world  # type: ignore[no-any-return]

    def _position_of(self, tick: int) -> int:
        if not is_whole(tick):
            raise UsageError(f"a tick is a whole number, not {tick!r}")
        if tick not in self._index.positions:
            gap = ", but the game jumped over that one" if self.ticks[0] < tick < self.ticks[-1] else ""
            raise UsageError(f"there is no tick {tick} in {self.path}. It has {self._span}{gap}.")
        return self._index.positions[tick]

    def _run(self, position: int, check: bool) -> None:
        """Play a tick record on the state that the frame before left, or go to a keyframe."""
        chunk, definitions = self._index.frames[position]
        self._position, allowance = None, Allowance(self.max_memory, self.max_seconds)
        if chunk.type == TICK:
            with self._reading(f"journal of tick {chunk.tick - 1}"):
                self._play(chunk, allowance)
        else:
            if definitions is not self._definitions:
                with self._reading("definitions"):
                    self._world, self._definitions = self._build(definitions, allowance), definitions
            with self._reading(f"keyframe of tick {chunk.tick}"):
                simulation = self._simulation
                allowance = replace(allowance)  # Building the definitions is not counted.
                snapshot = unpack_snapshot(read_chunk(self._file, chunk, allowance), simulation.state)
                rows = {name: table.data.shape[1] for name, table in snapshot.tables.items()}
                allowance.require_rows(simulation.state, rows)
                simulation.restore(snapshot)
                require_sound(simulation.state)
        if check and (found := self._world.checksum()) != chunk.checksum:
            raise ReplayError(
                f"{self.path} does not play as it was recorded: at tick {chunk.tick} the checksum is {found}, "
                f"and it was {chunk.checksum}.{self._made_by}"
            )
        self._position = position

    def _play(self, chunk: Chunk, allowance: Allowance) -> None:
        content, simulation = read_chunk(self._file, chunk, allowance), self._simulation
        for text in content["texts"]:
            simulation.state.symbols.add_value(text.decode(errors="surrogatepass"))
        entries = [
            JournalEntry(depth, name, tuple(arguments)) for depth, name, arguments in content["entries"]
        ]
        simulation.state.events = []
        play(
            simulation, TickRecord(chunk.tick - 1, entries), admit=partial(allowance.admit, simulation.state)
        )

    def _build(self, definitions: Chunk, allowance: Allowance) -> Any:
        content = read_chunk(self._file, definitions, allowance)
        world: Any = self._make_world(**self._options)
        simulation = _simulation_of(world)
        simulation.explain_past = lambda entity, tick: self.why(int(entity), tick)
        simulation.batches_targets = self.release != "0.1.0"  # It made a call for each target.
        if self.release == "0.1.0":
            simulation.crowd.round_as_first_release()
            simulation.neighbourhood.throngs.are_thinned = False
        add_stand_ins(simulation, content["registry"])
        simulation.definitions.adopt(catalog_from(content["sources"], simulation))
        return world

    def _hand_out(self) -> AnyWorld:
        self._fingerprint = self._built_from(), self._world.checksum()
        return self._world  # type: ignore[no-any-return]

    def _forget_if_changed(self) -> None:
        if self._world is None:
            return
        if self._built_from() != self._fingerprint[0]:
            self._position = self._definitions = None
        elif self._world.checksum() != self._fingerprint[1]:
            self._position = None

    def _built_from(self) -> object:
        simulation = self._simulation
        return (
            tuple(simulation.definitions.kinds.values()),
            simulation.registry.version,
            simulation.state.globals.layout,
        )

    @property
    def _made_by(self) -> str:
        return f" Gumption {self.release} made it, and this is {release()}." if self._foreign else ""

    @contextmanager
    def _reading(self, part: str) -> Iterator[None]:
        """Turn any error into `ReplayError`, since a chunk with a correct hash may still be malformed."""
        try:
            yield
        except ReplayError as error:
            raise ReplayError(f"{error}.{self._made_by}" if self._foreign else str(error)) from error
        except Exception as error:
            why = error if isinstance(error, GumptionError) else f"{type(error).__name__}: {error}"
            raise ReplayError(f"{self.path}: its {part} cannot be used: {why}.{self._made_by}") from error


def _simulation_of(world: Any) -> Simulation:
    """`World` is in a higher layer, so its accessor cannot be imported here."""
    return world._simulation  # type: ignore[no-any-return]  # noqa: SLF001


def replay(recording: Recording[AnyWorld], tick: int, prepare: Callable[[AnyWorld], None]) -> AnyWorld | None:
    """Play the tick that led to this one, from a start that `prepare` has changed. None if it is not held."""
    return recording._replay(tick, prepare)  # noqa: SLF001


def skim(recording: Recording[AnyWorld], tick: int) -> AnyWorld:
    """`world_at` for a reader that changes nothing. Advancing one tick skips the checksum, the main cost."""
    return recording._skim(tick)  # noqa: SLF001
