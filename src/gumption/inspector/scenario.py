"""A session that runs a scenario, and reloads its files when they are saved."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from gumption.core.errors import DefinitionError, GumptionError, Location, Problem, Source
from gumption.documents import files
from gumption.engine.reloading import Stamps, stamps_of
from gumption.inspector.live import LiveSession
from gumption.inspector.map_data import factions
from gumption.inspector.session import RealTimeSession
from gumption.navigation.grid.cell_map import CellMap
from gumption.world.world import World

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 2.0
# On a larger grid, what a faction explores is kept only once its fog has been shown.
_MOST_CELLS_FOLLOWED = 256 * 256


class ScenarioSession(LiveSession, RealTimeSession):
    """Until `load` succeeds, the world is an empty one."""

    source = "scenario"

    def __init__(self, path: Path, load: Callable[[], World], history: int | None = None) -> None:
        super().__init__(path.stem)
        self._path, self._load, self._history = path, load, history
        self.loaded = False
        self._load_failed = False
        self._map_stamps: Stamps = {}  # Of the files that only a new world reads.
        self._start_is_doubtful = False
        self.adopt(World(), 0)
        self._seen = self._loaded_stamps = stamps_of([path])
        self._polled = self._tried = time.monotonic()
        self._load_or_reload()

    @property
    def can(self) -> dict[str, bool]:
        return dict.fromkeys(("play", "tune", "rewind"), self.loaded)

    def reload(self) -> None:
        """Read the files now. It is for a session that has no thread to watch them."""
        self._try(self._load_or_reload)

    def refuse(self, problems: Sequence[Problem]) -> None:
        """Show mistakes in the files until they next load. The world runs on."""
        self.problems, self._load_failed = problems, True

    def rewind(self, tick: int) -> None:
        self.view.history.at(tick)  # Raises if the tick is not in the history.
        self.pause()
        self.hit = None
        self.world.rollback(self.tick - tick)
        self.breakpoints.check(self.world)

    @property
    def _tick_rate(self) -> float:
        return self.world.tick_rate

    def _advance(self) -> None:
        if not self.loaded:
            self.pause()
            return
        events = self.world.step()
        self.stop_at(self.check_breakpoints(events))
        if not self._load_failed:
            self.problems = ()
        self.fit_history()

    def _poll(self) -> None:
        if (now := time.monotonic()) - self._polled < _POLL_SECONDS:
            return
        with_problems = (problem.at.source.path for problem in self.problems)
        watched = stamps_of([self._path, *self.world.files, *self._map_stamps, *filter(None, with_problems)])
        earlier, self._seen, self._polled = self._seen, watched, now
        if earlier != watched:  # An editor may be only halfway through saving.
            return
        # A mistake may be fixed in a file that has never been loaded.
        if watched != self._loaded_stamps or (self._load_failed and now - self._tried >= _RETRY_SECONDS):
            self._loaded_stamps = watched
            self._load_or_reload()

    def _load_or_reload(self) -> None:
        try:
            if self.loaded:
                self._reload()
            else:
                read: dict[str, bytes] = {}
                with files.collecting(read):
                    self.adopt(_following_fog(self._load()), self._history)
                paths = (files.identity(Path(name)) for name in read)
                self._map_stamps = stamps_of(path for path in paths if path not in self.world.files)
                self.loaded = True
        except DefinitionError as error:
            self.refuse(error.problems)
        except GumptionError as error:
            self.refuse([Problem(Location(Source(str(self._path))), str(error))])
        else:
            self.problems, self._load_failed = () if self._load_failed else self.problems, False
        self._tried = time.monotonic()

    def _reload(self) -> None:
        assert self.editor is not None
        changed = bool(self.world.reload().ignored)
        if (stamps := stamps_of(self._map_stamps)) != self._map_stamps:
            self._map_stamps = stamps
            self.editor.map_has_changed = changed = True
        if changed or self._start_is_doubtful:
            self._start_is_doubtful = True
            self._load()  # Only a new world finds the mistakes in the map and the spawns.
            self._start_is_doubtful = False


def _following_fog(world: World) -> World:
    """So that the page can show what had been explored at any tick."""
    if isinstance(grid := world.map, CellMap) and grid.width * grid.height <= _MOST_CELLS_FOLLOWED:
        for faction in factions(world):
            world.visible(faction)
    return world
