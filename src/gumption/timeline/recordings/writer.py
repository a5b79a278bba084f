"""Writes a world's journal and keyframes to a file as it runs."""

from __future__ import annotations

import math
import sys
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path
from typing import Any, Self

from gumption.core.errors import ReplayError, log
from gumption.core.journal import JournalEntry, TickRecord
from gumption.core.snapshot import checksum, take_snapshot
from gumption.engine.definitions.sources import pack_sources
from gumption.engine.simulation import Simulation
from gumption.navigation.files.packed import pack_map
from gumption.timeline.recordings import file as files
from gumption.timeline.recordings.registry import pack_registry
from gumption.timeline.saves.packing import pack_snapshot

KEYFRAME_EVERY = 300


def release() -> str:
    # Not from the package's metadata, which a frozen game may lack.
    return str(sys.modules["gumption"].__version__)


class Recorder:
    """What `world.record` gives. Close it, or use it in a `with` block.

    Every tick is handed to the operating system before `step` returns, so a crash loses none.

    If the file cannot be written, that is logged and the game goes on. `close` then raises `ReplayError`.
    """

    def __init__(self, simulation: Simulation, path: Path, keyframe_every: int) -> None:
        self.path, self._writer = path, _FileWriter(simulation, path, keyframe_every)

    def close(self) -> None:
        """Stop recording. A second call does nothing."""
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Recorder to {self.path}>"


class _FileWriter:
    """The tick listener behind a `Recorder`."""

    def __init__(self, simulation: Simulation, path: Path, keyframe_every: int) -> None:
        self.path = path
        self._simulation, self._every = simulation, keyframe_every
        self._tick: int | None = None  # The one that the file has reached.
        self._keyframe_tick = 0
        self._catalog: object = None
        self._definitions = b""
        self._has_inputs = False  # Whether the latest keyframe already holds the coming tick record's inputs.
        self._failure: ReplayError | None = None
        opening = files.signature() + files.encode_chunk(files.WORLD, _settings(simulation))
        try:
            self._file = open(path, "wb")  # noqa: SIM115
        except (OSError, ValueError) as error:
            raise files.unusable("write", path, error) from None
        self._write(opening)
        simulation.add_listener(self)

    def close(self) -> None:
        if self._file.closed:
            return
        self._simulation.require_idle("close")
        try:
            if self._tick is None:
                self._start()
            self._write(files.encode_chunk(files.END, None))
        finally:
            self._simulation.remove_listener(self)
            with suppress(OSError):  # Only after a failed write is anything left to flush.
                self._file.close()
        if self._failure is not None:
            raise self._failure

    def before_tick(self, rebased: bool) -> None:
        self._has_inputs = rebased or self._tick != self._simulation.state.tick
        if self._has_inputs and self._failure is None:
            self._start()

    def after_tick(self, record: TickRecord) -> None:
        if self._failure is not None:
            return
        state, entries = self._simulation.state, list(map(_without_objects, record.entries))
        if self._has_inputs:
            entries = list(dropwhile(lambda entry: entry.depth or entry.command != "tick", entries))
        new = state.symbols.given.values()
        content = {"texts": [text.encode(errors="surrogatepass") for text in new], "entries": entries}
        self._tick = state.tick
        self._write(files.encode_chunk(files.TICK, content, state.tick, checksum(state)))
        # A set that was granted during this tick is not built yet, and the next tick will start afresh.
        if (
            state.tick - self._keyframe_tick >= self._every
            and self._simulation.definitions.catalog is self._catalog
        ):
            self._keyframe(files.KEYFRAME)

    def _start(self) -> None:
        simulation = self._simulation
        self._catalog = simulation.definitions.catalog
        content = {
            "sources": pack_sources(simulation.definitions.catalog),
            "registry": pack_registry(simulation),
        }
        if (definitions := files.encode_chunk(files.DEFINITIONS, content)) != self._definitions:
            self._definitions = definitions
            self._write(definitions)
        self._keyframe(files.START)

    def _keyframe(self, type_: bytes) -> None:
        state = self._simulation.state
        snapshot = take_snapshot(state, self._simulation.definitions.catalog.granted)
        packed = pack_snapshot(snapshot, state.symbols.lasting)
        self._write(files.encode_chunk(type_, packed, state.tick, checksum(state)))
        self._tick = self._keyframe_tick = state.tick

    def _write(self, data: bytes) -> None:
        if self._failure is not None:
            return
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            self._failure = files.unusable("write", self.path, error)
            log.error("%s. The recording ends here.", self._failure)


def _without_objects(entry: JournalEntry) -> JournalEntry:
    """Keyframes leave `object` fields out, and a tick must look the same however it is reached."""
    if entry.command == "write" and entry.arguments[-1] is not None:
        return entry._replace(arguments=(*entry.arguments[:-1], None))
    return entry


def _settings(simulation: Simulation) -> dict[str, Any]:
    settings, world_map = simulation.state.settings, simulation.world_map
    return {
        "release": release(),
        "tick_rate": settings.tick_rate,
        "dimensions": settings.dimensions,
        "up": settings.up,
        "path_budget": None if world_map.budget == math.inf else world_map.budget,
        "map": None if world_map.map is None else pack_map(world_map.map),
    }
