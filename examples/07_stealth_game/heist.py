"""The rules. All that changes is in the world, so saving, loading and rewinding take one call each."""

from pathlib import Path

import pygame

import gumption as gp

SNEAK, RUN = 3.0, 5.0  # Tiles a second. Guards hear anything from 4 up.
RADIUS = 0.3
THROW, CLATTER = 6.0, 5.0  # How far a pebble flies, and how far it is heard.
REWIND_TICKS = 600
MESSAGES = {
    "spotted": "You have been seen!",
    "gem_taken": "A gem!",
    "key_taken": "The key to the vault.",
    "door_opened": "The door creaks open.",
}


class Heist:
    def __init__(self, data: Path, save_file: Path) -> None:
        self.save_file = save_file
        self.message = "Take every gem, and come back. The vault needs a key."
        self.broken = False
        self.world = gp.load_scenario(data / "museum.yaml")
        self.world.action("unlock")(self.unlock)
        self.world.globals.gems_left = len(self.world.entities("gem"))
        for door in self.world.entities("door"):
            self.world.map.set_cell(door.pos, False)
        self.world.prepare()
        self.sources = self.read_sources()
        self.start = self.world.snapshot()
        self.world.keep_history(REWIND_TICKS)

    @property
    def thief(self) -> gp.Entity:
        return self.world.entities("thief")[0]  # Looked up afresh, because loading replaces the entities.

    @property
    def over(self) -> bool:
        return self.world.globals.caught or self.world.globals.escaped

    def unlock(self, door: gp.Entity) -> None:
        door.open = True
        self.world.map.set_cell(door.pos, True)

    def tick(self, heading: pygame.Vector2, running: bool) -> None:
        if self.over:
            return
        if heading:
            self.walk(heading.normalize(), RUN if running else SNEAK)
        for event in self.world.step().of("emitted"):
            self.message = MESSAGES.get(event.name, event.name)

    def walk(self, heading: pygame.Vector2, speed: float) -> None:
        thief = self.thief
        thief.aim = tuple(heading)
        dx, dy = heading * speed / self.world.tick_rate
        for stride in (dx, 0), (0, dy):  # One axis at a time, to slide along walls.
            if not self.world.map.raycast(thief.pos, thief.pos + stride, radius=RADIUS):
                thief.pos += stride

    def throw(self) -> None:
        thief = self.thief
        if self.over or not thief.pebbles:
            return
        thief.pebbles -= 1
        wall = self.world.map.raycast(thief.pos, thief.pos + thief.aim * THROW)
        landing = thief.pos + thief.aim * (max(wall.distance - 0.5, 0) if wall else THROW)
        self.world.noise(landing, CLATTER)
        self.world.draw.circle(landing, CLATTER, color="#add8e6", ticks=30)
        self.world.draw.text(landing, "clack", color="#add8e6", ticks=30)

    def rewind(self, ticks: int) -> None:
        self.world.rollback(min(ticks, len(self.world.history) - 1))
        self.message = f"Rewound to tick {self.world.tick}."

    def restart(self) -> None:
        self.world.restore(self.start)
        self.message = "A new night."

    def save(self) -> None:
        try:
            self.save_file.parent.mkdir(parents=True, exist_ok=True)
            self.world.save(self.save_file)
            self.message = f"Saved at tick {self.world.tick}."
        except (OSError, gp.SaveError) as error:
            self.message = f"Not saved: {error}"

    def load(self) -> None:
        try:
            self.message = f"Loaded tick {self.world.resume(self.save_file).tick}."
        except gp.SaveError as error:
            self.message = f"Not loaded: {error}"

    def reload(self) -> None:
        """Take up any edit to the data files. After a mistake, the earlier definitions stay in force."""
        if (sources := self.read_sources()) == self.sources:
            return  # Parsing the files to learn this would take more than a frame.
        self.sources = sources
        try:
            self.world.reload()
            self.message, self.broken = "Reloaded.", False
        except gp.DefinitionError as error:
            problem = error.problems[0]
            where = f"{Path(problem.file or '').name}:{problem.line}"
            self.message = f"{where}: {problem.message}. {problem.hint or ''}"
            self.broken = True

    def read_sources(self) -> list[bytes]:
        try:
            return [Path(file).read_bytes() for file in self.world.files]
        except OSError:  # Some editors remove a file for a moment as they save it.
            return []
