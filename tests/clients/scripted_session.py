"""The calls of session.json, written again by hand against the in-process API.

A client that replays the file must end on the same checksum. The guard travels as text, since the order of its
fields and states matters and a Lua table keeps none.
"""

import json
import tempfile
from functools import cache
from pathlib import Path

import gumption as gp

SESSION = Path(__file__).with_name("session.json")


def calls():
    return json.loads(SESSION.read_text("utf-8"))


@cache
def expected_checksum():
    world = gp.World(seed=7, tick_rate=30)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "guard.yaml")
        file.write_text(calls()[1]["params"]["definition"]["text"], "utf-8")
        world.load(file)
    world.load({"kind": "chest", "fields": {"gold": 10}})
    world.external_action("salute")

    chest = world.spawn("chest", pos=(9.5, -2.25), gold=0.1 + 0.2)
    guards = world.spawn_many("guard", 3, pos=[(0, 0), (4, 1 / 3), (30, 30)], nerve=[1e-7, 2 / 3, 1e21])
    captain = world.spawn("guard", pos=(-3, 2), title='Zoë "the wall"\\\n\t守衛 🛡', post=chest, awake=False)
    world.step(5)

    guards[0].signal("inspection")
    captain.signal("inspection")
    first, _ = world.step().of("action_started", "salute")
    world.step(3)
    assert world.finish(first.run, gp.SUCCESS)
    world.noise((6, 6), 12)
    world.step(10)

    before = world.snapshot()
    captain.nerve = 99
    guards[1].despawn()
    world.step(7)
    world.restore(before)

    guards["pos"] = [(0.1, 0.7000000000000001), (4.000000000000001, 1.25), (29, 31.5)]
    world.step(2)
    guards[2].despawn()
    world.step(20)
    return world.checksum()
