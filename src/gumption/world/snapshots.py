"""A world's calls that keep its state and go back to it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gumption.core import snapshot as snapshots
from gumption.core.arguments import is_whole, require, require_count
from gumption.core.attached import Attachment, read_attached
from gumption.core.snapshot import Snapshot
from gumption.timeline.recordings.writer import KEYFRAME_EVERY, Recorder
from gumption.timeline.saves import files as saves
from gumption.timeline.saves.container import File
from gumption.timeline.saves.resuming import SaveReport, go_back
from gumption.world.base import WorldBase


class SnapshotCalls(WorldBase):
    def attach_state(self, name: str, get: Callable[[], Any], set: Callable[[Any], object]) -> None:
        """Have snapshots keep a copy of `get()`, and hand it to `set` when the world goes back to them.

        `set` is called just before the world goes back, and must not change the world. If it raises, nothing
        goes back. Entities and groups in the state stay handles on this world. A snapshot from before it was
        attached leaves it alone.

        The game may change the state between steps: the sync test gives each repeated tick the state that it
        first had. That calls `set` on every tick, so reach the state afresh and keep no other reference into
        it.
        """
        self._simulation.require_idle("attach_state")
        require(isinstance(name, str) and bool(name), "the name must be text", name)
        require(name not in self._state.attached, "the name must be one that is not attached yet", name)
        require(callable(get) and callable(set), "get and set must be functions", (get, set))
        read_attached(attachment := {name: Attachment(get, set)})
        self._state.attached |= attachment
        self._state.journal.rebase()

    def snapshot(self) -> Snapshot:
        """A `Snapshot` of the world's state, for `restore`."""
        self._simulation.require_idle("snapshot")
        catalog = self._simulation.definitions.catalog
        return Snapshot(replace(snapshots.take_snapshot(self._state, catalog.granted), catalog=catalog))

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot. No hook is called, except to halt what a reload has removed since.

        Another world takes the snapshot if it has the same `tick_rate`, `dimensions` and `up`, and has loaded
        the kinds and the granted action sets. Register the game's functions there first. Fields are matched
        by name and type, and the rest take their defaults.
        """
        self._simulation.require_idle("restore")
        snapshots.require_fit(self._state, copy := snapshots.contents(snapshot))
        ours = copy.symbols is self._state.symbols
        go_back(self._simulation, copy, copy.catalog if ours else None)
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
        require_count("ticks", ticks)
        self._simulation.require_idle("keep_history")
        self._history.keep(int(ticks))
        if not self._history.ticks:
            self._history.restart()

    def rollback(self, ticks: int) -> None:
        """Undo some ticks and the inputs given before each, so that the game can give others and step again.

        `rollback(0)` undoes only the inputs since the last step. Going too far raises `UsageError` and
        changes nothing. Definitions are not state, so a rollback across a reload keeps the new ones, and
        halts what ran in a removed node.

        When a tick runs again, two events are the same if their tick, type, name, entity, target and data
        are. An event is withdrawn once, by the step that runs its tick again. One run more or less renumbers
        an entity's later runs. An external action whose `run` has changed is withdrawn and announced anew, so
        the game always holds an id that `finish` accepts. Other actions count as repeated, and carry their
        new `run`.
        """
        require_count("ticks", ticks)
        self._simulation.require_idle("rollback")
        self._history.roll_back(int(ticks))
        self._simulation.bindings.drop_gone()

    def record(self, path: str | os.PathLike[str], *, keyframe_every: int = KEYFRAME_EVERY) -> Recorder:
        """Write every tick from the next on to a file, for `open_recording`, until the recorder is closed.

        Frequent keyframes make seeking quicker and the file larger. One is also written after a load, a
        reload, a registration, a restore or a rollback.
        """
        self._simulation.require_idle("record")
        require(isinstance(path, str | os.PathLike), "record takes the path of a file", path)
        require(
            is_whole(keyframe_every) and keyframe_every > 0,
            "keyframe_every must be 1 or more",
            keyframe_every,
        )
        return Recorder(self._simulation, Path(path), int(keyframe_every))

    def save(self, file: File) -> SaveReport:
        """Write the state to a path, whole or not at all, or to a binary file object.

        A path is written as a temporary file beside the target, flushed to the disk and renamed, so a killed
        process leaves at worst a hidden `.tmp` file. On Windows the rename is retried for up to a second
        while another program, such as a virus scanner, holds the file. A failure raises `SaveError`.
        """
        self._simulation.require_idle("save")
        return saves.save(self._simulation, snapshots.contents(self.snapshot()), file)

    def resume(self, file: File) -> SaveReport:
        """Carry on from a save, under this world's definitions. After a `SaveError` nothing has changed.

        If a halt hook raises, the resume is completed and then raises `CallbackError`.
        """
        self._simulation.require_idle("resume")
        report = saves.resume(self._simulation, file)
        self._simulation.bindings.drop_gone()
        self._history.restart()
        return report

    def checksum(self) -> str:
        """Sixteen hex digits that are equal wherever the same definitions, seed and inputs have run.

        It covers the tick, the seed, the globals, and each living entity's fields and running nodes. Every
        NaN counts as the same value.
        """
        return snapshots.checksum(self._state)
