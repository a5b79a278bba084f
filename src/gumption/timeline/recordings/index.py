"""The chunks of a file to play, in order. Ticks that were run again replace their first runs."""

from __future__ import annotations

from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from gumption.core.errors import ReplayError
from gumption.timeline.recordings import file


class IndexedTick(NamedTuple):
    """A tick record or a keyframe, with the definitions that hold for it."""

    chunk: file.Chunk
    definitions: file.Chunk


class RecordingIndex:
    """`frames` are in the order of play. `positions` gives for each tick the frame that first arrives at it."""

    def __init__(self, path: Path) -> None:
        chunks = file.list_chunks(path)
        self.frames: list[IndexedTick] = []
        definitions = None
        for chunk in chunks:
            if chunk.type == file.DEFINITIONS:
                definitions = chunk
            elif chunk.type in (file.START, file.KEYFRAME, file.TICK):
                if definitions is None or not self._follows(chunk):
                    raise ReplayError(f"{path} is damaged: a part is missing before byte {chunk.offset:,}")
                while (
                    chunk.type == file.START
                    and self.frames
                    and self._is_replaced(self.frames[-1].chunk, chunk)
                ):
                    self.frames.pop()
                self.frames.append(IndexedTick(chunk, definitions))
        if not self.frames or chunks[0].type != file.WORLD:
            raise ReplayError(f"{path} was cut off before its first tick")
        self.world, self.complete = chunks[0], chunks[-1].type == file.END
        self.positions: dict[int, int] = {}
        for position, frame in enumerate(self.frames):
            self.positions.setdefault(frame.chunk.tick, position)
        self.keyframes = [
            position for position, frame in enumerate(self.frames) if frame.chunk.type != file.TICK
        ]
        self.ticks = tuple(self.positions)

    def keyframe_for(self, position: int) -> int:
        """The position of the latest keyframe from which this one can be reached."""
        after = self.frames[position + 1 : position + 2]
        if after and after[0].chunk.type == file.KEYFRAME:  # It holds what this tick record leaves.
            return position + 1
        return self.keyframes[bisect_right(self.keyframes, position) - 1]

    def _follows(self, chunk: file.Chunk) -> bool:
        if chunk.type == file.START:
            return True
        return bool(self.frames) and chunk.tick == self.frames[-1].chunk.tick + (chunk.type == file.TICK)

    @staticmethod
    def _is_replaced(old: file.Chunk, start: file.Chunk) -> bool:
        return old.tick > start.tick or (old.tick == start.tick and old.type == file.START)
