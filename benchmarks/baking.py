"""Baking Recast's sample levels and finding paths on them, beside Recast and Detour with RecastDemo's settings."""

import ctypes
import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import gumption as gp
from benchmarks.harness import SHARED, Disagreement, Skipped, agree, at_most, duration, seconds
from benchmarks.recast import driver
from gumption.navigation.base import queries_of
from gumption.navigation.routes import routes
from gumption.navigation.statuses import NO_LIMIT

CORPUS = SHARED / "corpus" / "navmesh" / "recast"
BODY = {"radius": 0.6, "height": 2.0, "climb": 0.9, "max_slope": 45.0}
CELL_HEIGHT = 0.2  # Recast's. Ours is always a small part of the body's height.
PAIRS = 3000


def read_level(name: str) -> tuple[np.ndarray, np.ndarray]:
    lines = [line.split() for line in (CORPUS / name).read_text().splitlines()]
    faces = [[int(word.split("/")[0]) - 1 for word in line[1:]] for line in lines if line[:1] == ["f"]]
    triangles = [(face[0], face[k - 1], face[k]) for face in faces for k in range(2, len(face))]
    return np.array([line[1:4] for line in lines if line[:1] == ["v"]], np.float32), np.array(
        triangles, np.int32
    )


def detour_lengths(starts: np.ndarray, goals: np.ndarray) -> np.ndarray:
    starts, goals, lengths = starts.astype(np.float32), goals.astype(np.float32), np.empty(len(starts))
    driver("baking_recast").find_paths(len(starts), starts.ctypes, goals.ctypes, lengths.ctypes)
    return lengths


def our_lengths(mesh: gp.NavMesh, starts: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Over the ground, since Detour's paths do not follow the floor's height between their corners."""
    paths = map(mesh.find_path, starts, goals)
    return np.array([np.hypot(*np.diff(p.array[:, ::2], axis=0).T).sum() if p else math.inf for p in paths])


def compared(
    work: str, ours: Callable[[], object], theirs: Callable[[], object], limit: float, count: int = 1
) -> str:
    """The sides take turns, and the best time of each counts."""
    our_time, their_time = np.min([(seconds(ours), seconds(theirs)) for _ in range(7)], axis=0) / count
    return at_most(
        work, our_time / their_time, limit, detail=f"{duration(our_time)} against {duration(their_time)}"
    )


def measure(name: str, cell: float) -> Iterator[str]:
    vertices, triangles = read_level(name)
    peer, settings = driver("baking_recast"), [*map(ctypes.c_float, (*BODY.values(), cell, CELL_HEIGHT))]

    def ours() -> gp.NavMesh:
        mesh = gp.NavMesh.bake(vertices, triangles, **BODY, cell_size=cell)
        mesh.prepare()
        return mesh

    def theirs() -> None:
        if not peer.bake(vertices.ctypes, len(vertices), triangles.ctypes, len(triangles), *settings):
            raise RuntimeError(f"Recast cannot bake {name}")

    yield compared(f"{name}, cells of {cell}: baking", ours, theirs, 1.5)
    mesh, points = ours(), np.empty((2 * PAIRS, 3), np.float32)
    peer.scatter(len(points), points.ctypes)
    nearest = np.array([mesh.nearest_point(point) for point in points.tolist()])
    is_shared = (np.abs(nearest - points) < (1e-3, BODY["height"] / 2, 1e-3)).all(axis=1)
    starts, goals = (
        np.ascontiguousarray(half) for half in np.split(nearest[is_shared][: is_shared.sum() & ~1], 2)
    )
    our, their = our_lengths(mesh, starts, goals), detour_lengths(starts, goals)
    we_join, they_join = np.isfinite(our), np.isfinite(their)
    both = we_join & they_join
    yield (
        f"  {is_shared.mean():.1%} of Recast's floor is ours too. Of {len(starts)} pairs on it, both join {both.sum()},"
        f" only we {(we_join & ~both).sum()} and only Detour {(they_join & ~both).sum()}"
    )
    ratio = our[both].sum() / their[both].sum()
    yield at_most("  the mean length of a path", ratio, 1, detail=f"{ratio - 1:+.2%}")

    starts, goals, queries = starts[both], goals[both], queries_of(mesh, 1)
    pairs = list(zip(map(tuple, starts.tolist()), map(tuple, goals.tolist()), strict=True))
    inner = [
        np.ascontiguousarray(ends[:, [0, 2, 1]]) for ends in (starts, goals)
    ]  # Kernels have the height last.
    batch = partial(routes, queries, *inner, 0.0, True, False, NO_LIMIT, math.inf)
    agree(
        batch()[3].tolist(),
        [mesh.find_path(*pair).steps for pair in pairs],
        "the steps of a batch's searches",
    )
    for work, find in (
        ("a path in a batch", batch),
        ("a path by find_path", lambda: [mesh.find_path(start, goal) for start, goal in pairs]),
    ):
        yield compared(f"  {work}", find, lambda: detour_lengths(starts, goals), 2, len(pairs))

    if name == "nav_test.obj":
        lines = [line.split() for line in (CORPUS / "nav_mesh_test.txt").read_text().splitlines()]
        ends = np.array([line[1:7] for line in lines if line[:1] == ["pf"]], float).reshape(-1, 3)
        ends = np.array([mesh.nearest_point(point) for point in ends])
        our, their = our_lengths(mesh, ends[::2], ends[1::2]), detour_lengths(ends[::2], ends[1::2])
        if (np.isfinite(our) != np.isfinite(their)).any():
            raise Disagreement(f"which pairs of nav_mesh_test.txt are joined, with cells of {cell}")
        yield f"  both join the same {np.isfinite(our).sum()} of the {len(our)} pairs in nav_mesh_test.txt"


def run() -> Iterator[str]:
    if not CORPUS.exists():
        raise Skipped("Recast's sample levels are absent")
    for name in ("dungeon.obj", "nav_test.obj"):
        for cell in (0.3, 0.15):
            yield from measure(name, cell)
