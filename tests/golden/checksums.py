"""Prints the checksums that every platform must reach. It needs only Gumption, so any interpreter can run it.

After a change that is meant to alter behaviour: python tests/golden/checksums.py > tests/golden/checksums.json
"""

import hashlib
import json
import sys

import gumption as gp
from gumption.demos import scenarios
from gumption.navigation.baking.bake import Settings, bake, checked_geometry

SMALL_ARMIES = {"blue_infantry": 48, "red_infantry": 48, "blue_cavalry": 12, "red_cavalry": 12}
# Ticks and counts. Each demo is also run with a cast that is large enough to be shared among threads.
RUNS = {
    "stealth": [(1500, {}), (40, {"guard": 1000})],
    "crowd": [(600, {}), (20, {"from_west": 1500, "from_east": 1500})],
    "skirmish": [(20, {}), (500, SMALL_ARMIES)],
    "colony": [(1000, {})],
    "village": [(150, {})],
}


def checksums(demo, threads=1):
    found = {}
    for ticks, counts in RUNS[demo]:
        world = gp.load_scenario(scenarios()[demo], counts=counts, threads=threads)
        cast = "".join(f" with {count} of {kind}" for kind, count in counts.items())
        for _ in range(2):
            world.step(ticks // 2)
            found[f"tick {world.tick}{cast}"] = world.checksum()
    return found


def baked_level():
    """Rough ground with a slanting bridge over it."""
    vertices = [
        (1.7 * x, 1.9 * y, (x * x * 7 + y * 13 + x * y) % 11 / 9) for y in range(16) for x in range(16)
    ]
    squares = [(k, k + 1, k + 17, k + 16) for k in range(240) if k % 16 < 15]
    vertices += [(2.1, 3.3, 0.2), (23.3, 17.9, 7.7), (21.2, 21.1, 7.7), (0.3, 6.4, 0.2)]
    triangles = [t for a, b, c, d in [*squares, (256, 257, 258, 259)] for t in ((a, b, c), (a, c, d))]
    mesh = bake(*checked_geometry(vertices, triangles), Settings(0.4, 1.8, 0.4, 33.0))
    return hashlib.sha256(repr([part.tolist() for part in mesh]).encode()).hexdigest()[:16]


def every_checksum():
    return {demo: checksums(demo) for demo in scenarios()} | {"baked level": baked_level()}


if __name__ == "__main__":
    json.dump(every_checksum(), sys.stdout, indent=2)
    print()
