"""A world of every technique, in which entities, texts, walls and definitions keep changing; in processor time."""

import io
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

import gumption as gp
from benchmarks.endurance import resident
from benchmarks.harness import at_most, duration

PARTS = 10
ROUND = 500  # The ticks after which the game has done all that it does.
SIDE = 40
CAST = {"tree": 40, "woodcutter": 30, "cook": 20, "guard": 40, "raider": 40, "bird": 60}


class Game:
    def __init__(self) -> None:
        definitions = YAML(typ="safe").load(Path(__file__).with_name("definitions") / "soak.yaml")
        self.kinds = {kind["kind"]: kind for kind in definitions["kinds"]}
        self.world = world = gp.load_scenario(definitions, map=np.ones((SIDE, SIDE), bool))
        self.random, self.lines, self.events = np.random.default_rng(1), 0, 0
        world.action("stir")(self.stir)
        world.keep_history(8)
        self.fill_cast()

    def line(self) -> str:
        self.lines += 1
        return f"line number {self.lines}"

    def stir(self, cook: Any) -> bool:
        cook.dish = self.line()
        return True

    def fill_cast(self) -> None:
        for kind, count in CAST.items():
            if missing := count - len(self.world.entities(kind)):
                places = {} if kind == "cook" else {"pos": self.random.uniform(1, SIDE / 2 - 1, (missing, 2))}
                self.world.spawn_many(kind, missing, **places)

    def frame(self, number: int) -> None:
        world, random = self.world, self.random
        guard = world.entities("guard")[int(random.integers(CAST["guard"]))]
        guard.heard, guard.notes = self.line(), {self.line(): number}
        guard.signal("word", line=self.line())
        world.noise(tuple(random.uniform(1, SIDE - 1, 2)), 5)
        if number % 5 == 0:
            members = world.entities(list(CAST)[number // 5 % len(CAST)])
            members[int(random.integers(len(members)))].despawn()
            self.fill_cast()
        if number % 25 == 0:
            world.map.set_area((SIDE / 2, 5), (SIDE / 2 + 1, 25), number // 25 % 2)
            world.set_attitude("watch", "raiders", "neutral" if number % 250 == 0 else "hostile")
        if number % ROUND == 100:
            world.spawn_many("spark", 5000)
        if number % ROUND == 200:
            world.reload(self.kinds["cook"] | {"each_tick": {"meals": f"min(meals, {10 + number})"}})
        if number % ROUND == 300:
            world.resume(io.BytesIO(self.save()))
        self.events += len(list(world.step()))
        if number % 50 == 49:
            world.entities("raider")[0].why(world.tick - 2)
            world.rollback(3)
            self.fill_cast()
            world.step(3)

    def save(self) -> bytes:
        self.world.save(file := io.BytesIO())
        return file.getvalue()


def measure(rounds: int) -> tuple[Game, dict[str, list[float]]]:
    """Each figure at the end of each part."""
    game, frames = Game(), rounds * ROUND
    figures: dict[str, list[float]] = {"frame": [], "save": [], "snapshot": [], "memory": []}
    for part in range(PARTS):
        start = time.process_time()
        for number in range(part * frames, (part + 1) * frames):
            game.frame(number)
        figures["frame"].append((time.process_time() - start) / frames)
        figures["save"].append(len(game.save()) / 1e3)
        figures["snapshot"].append(game.world.snapshot().nbytes / 1e3)
        figures["memory"].append(resident())
    return game, figures


def run(rounds: int = 6) -> Iterator[str]:
    """The first fifth is for settling."""
    game, figures = measure(rounds)
    yield f"{f'{game.world.tick:,} ticks':<40} {game.events:,} events and {game.lines:,} texts"
    for name, limit, unit in (
        ("frame", 20, ""),
        ("save", 10, "kB"),
        ("snapshot", 10, "kB"),
        ("memory", 2, "MB"),
    ):
        early, late = statistics.median(figures[name][2:5]), statistics.median(figures[name][-3:])
        detail = (
            f"{early:.1f} {unit} to {late:.1f} {unit}" if unit else f"{duration(early)} to {duration(late)}"
        )
        yield at_most(f"{name}, growth", 100 * (late / early - 1), limit, "%", detail)
