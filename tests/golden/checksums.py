"""Prints the checksums that every platform must reach. It needs only Gumption, so any interpreter can run it.

After a change that is meant to alter behaviour: python tests/golden/checksums.py > tests/golden/checksums.json
"""

import json
import sys

import gumption as gp
from gumption.demos import scenarios

SMALL_ARMIES = {"blue_infantry": 48, "red_infantry": 48, "blue_cavalry": 12, "red_cavalry": 12}
# Ticks and counts. Each demo is also run with a cast that is large enough to be shared among threads.
RUNS = {
    "stealth": [(1500, {}), (40, {"guard": 1000})],
    "crowd": [(600, {}), (20, {"from_west": 1500, "from_east": 1500})],
    "skirmish": [(20, {}), (500, SMALL_ARMIES)],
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


if __name__ == "__main__":
    json.dump({demo: checksums(demo) for demo in scenarios()}, sys.stdout, indent=2)
    print()
