"""`write FOLDER` saves and records each demo there, and `read FOLDER` plays another platform's files.

Both print the checksums that they reach, which must be the same. It needs only Gumption.
"""

import json
import sys
from pathlib import Path

import gumption as gp
from gumption.demos import scenarios

TICKS = 30


def write(scenario, stem):
    world = gp.load_scenario(scenario)
    with world.record(stem.with_suffix(".rec"), keyframe_every=TICKS // 2):
        world.step(TICKS)
    world.save(stem.with_suffix(".gump"))
    return {"recorded": world.checksum(), **played_on(world)}


def read(scenario, stem):
    world = gp.load_scenario(scenario)
    report = world.resume(stem.with_suffix(".gump"))
    assert report.exact, report
    return {"recorded": gp.open_recording(stem.with_suffix(".rec")).verify(), **played_on(world)}


def played_on(world):
    saved = world.checksum()
    world.step(TICKS)
    return {"saved": saved, "later": world.checksum()}


if __name__ == "__main__":
    action, folder = {"write": write, "read": read}[sys.argv[1]], Path(sys.argv[2])
    json.dump({demo: action(file, folder / demo) for demo, file in scenarios().items()}, sys.stdout)
