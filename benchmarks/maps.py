"""Edits to a large grid and to meshes, fields of view beside tcod's, and the fog of war."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import gumption as gp
from benchmarks.harness import SHARED, Disagreement, at_most, faster, seconds


def door(what: str, cells: np.ndarray, edit: Callable[[gp.Grid, bool], object], **body: object) -> str:
    """A wall parts the map in two. The time is for opening or shutting its one door, and the tick after that."""
    middle = len(cells) // 2
    cells[:, middle], cells[middle - 2 : middle + 3, middle - 3 : middle + 4] = False, True
    cells[middle - 2 : middle + 3, middle], cells[middle, middle], cells[:9, :9] = False, True, True
    world = gp.World(map=gp.Grid(cells))
    world.load({"kind": "walker", "body": {"speed": 0.1, **body}, "brain": {"move_to": [7.5, 7.5]}})
    world.spawn("walker", pos=(2.5, 2.5))
    times = [seconds(lambda k=k: (edit(world.map, k % 2 == 1), world.step())) for k in range(44)]
    return at_most(f"a door on 2048x2048, {what}", statistics.median(times[4:]) * 1e3, 2, " ms")


def doors() -> Iterator[str]:
    def cell(grid: gp.Grid, is_open: bool) -> None:
        grid.set_cell((1024.5, 1024.5), is_open)

    def edge(grid: gp.Grid, is_open: bool) -> None:
        grid.set_edge((1023.5, 1024.5), (1024.5, 1024.5), not is_open)

    empty = partial(np.ones, (2048, 2048), bool)
    yield door("open ground", empty(), cell)
    yield door("a tenth walls", np.random.default_rng(1).random((2048, 2048)) > 0.1, cell)
    yield door("a large body that avoids", empty(), cell, radius=0.8, avoid=True)
    yield door("a thin wall", empty(), edge)


def crate(what: str, level: gp.NavMesh, count: int, **body: object) -> str:
    """The time is for moving one of `count` crates, and the tick after that, in which a body searches again."""
    world, random = gp.World(map=level, dimensions=level.dimensions), np.random.default_rng(4)
    middles = np.array([level.vertices[list(polygon)].mean(axis=0) for polygon in level.polygons])
    places = max((level.reachable(start, 1e9).points for start in middles[:: len(middles) // 4]), key=len)
    size = np.full(level.dimensions, 1.0)
    for place in random.choice(places[20:], count):
        moved = world.map.add_box(place, size)
    world.load({"kind": "walker", "body": {"speed": 0.01, **body}, "brain": {"move_to": places[12].tolist()}})
    walker = world.spawn("walker", pos=places[0])

    def push(k: int) -> None:
        world.map.move_obstacle(moved, place + size * k / 100)
        world.step()
        world.map.find_path(walker.pos, places[12])

    times = [seconds(partial(push, k)) for k in range(64)]
    what = f"one of {count} crates on {what} ({len(level.polygons):,} polygons)"
    return at_most(what, statistics.median(times[4:]) * 1e3, 2, " ms")


def crates() -> Iterator[str]:
    if (corpus := SHARED / "corpus" / "navmesh").exists():
        baked = gp.load_map(corpus / "recast" / "dungeon.obj", radius=0.6, height=2, climb=0.9, cell_size=0.3)
        for name, level in (
            ("dungeon", baked),
            ("scene_mp_2p_01", gp.load_map(corpus / "v3" / "scene_mp_2p_01.mesh")),
        ):
            for count in 1, 100:
                yield crate(name, level, count)
            yield crate(f"{name}, with a body that avoids", level, 10, radius=0.6, avoid=True)


def fields_of_view() -> Iterator[str]:
    import tcod

    for side, walls, radius in (80, 0.1, 8), (256, 0.02, 20), (256, 0.1, 20), (256, 0.002, 400):
        random = np.random.default_rng(2)
        cells = random.random((side, side)) > walls
        grid, times = gp.Grid(cells), ([], [])
        theirs = partial(tcod.map.compute_fov, cells, algorithm=tcod.constants.FOV_SYMMETRIC_SHADOWCAST)
        for row, column in random.permutation(np.argwhere(cells))[:300].tolist():
            calls = (
                partial(grid.field_of_view, (column + 0.5, row + 0.5), radius),
                partial(theirs, (row, column), radius),
            )
            for call, taken in zip(calls, times, strict=True):
                taken.append(seconds(call))
            # Its circle leaves out the rim, and it lights other walls. A line that runs exactly between two cells is
            # a tie, which it decides in another way.
            ours, expected = (call() for call in calls)
            down, across = np.abs(np.indices(cells.shape).T - (row, column)).T
            is_tie = np.maximum(down, across) // np.gcd(down, across).clip(1) % 2 == 0
            if ((ours != expected) & (np.hypot(down, across) < radius) & cells & ~is_tie).any():
                raise Disagreement(f"the fields of view from row {row}, column {column}")
        what = f"{side}x{side}, {walls:.1%} walls, radius {radius}"
        yield faster(what, statistics.median(times[0]), "tcod", statistics.median(times[1]), 1)


def fog() -> Iterator[str]:
    """All the units are put in new cells before each call. The time is for the array."""
    for walls, sight in (0.02, 8), (0.1, 8), (0.02, 12), (0.1, 16):
        random = np.random.default_rng(3)
        cells = random.random((256, 256)) > walls
        world, floor, times = gp.World(map=gp.Grid(cells)), np.argwhere(cells)[:, ::-1] + 0.5, []
        world.load({"kind": "unit", "faction": "blue", "senses": {"sight": {"range": sight}}})
        units = world.spawn_many("unit", 1000)
        for _ in range(60):
            units["pos"] = random.choice(floor, 1000)
            times.append(seconds(partial(world.visible, "blue")))
        yield at_most(
            f"fog for 1,000 units, {walls:.0%} walls, sight {sight}", statistics.median(times) * 1e3, 2, " ms"
        )


def run() -> Iterator[str]:
    yield from doors()
    yield from crates()
    yield from fog()
    yield from fields_of_view()
