"""Worlds of ten ticks a second, in which guards without brains perceive thieves that the test moves."""

import gumption as gp

FAR = (900.5, 900.5)
ROOM = """
..........
....#.....
....#.....
....#.....
..........
"""


def guard_kind(name="guard", brain=None, fields=None, **senses):
    kind = {
        "kind": name,
        "faction": "guards",
        "fields": fields or {},
        "body": {"speed": 5},
        "senses": {"attitudes": {"thieves": "hostile"}, **senses},
    }
    return kind | ({"brain": brain} if brain else {})


def level(art=None, brain=None, fields=None, options=None, **senses):
    world = gp.World(seed=1, tick_rate=10, map=art and gp.Grid.from_text(art), **options or {})
    world.load({"kind": "thief", "faction": "thieves", "body": {"speed": 9}})
    world.load({"kind": "team", "fields": {"alarm": False}})
    world.load(guard_kind("guard", brain, fields, **senses))
    return world


def pair(world, guard_at=(0.5, 0.5), thief_at=(3.5, 0.5), facing=(1, 0)):
    return world.spawn("guard", pos=guard_at, facing=facing), world.spawn("thief", pos=thief_at)


def history(world, entity, field, ticks):
    values = []
    for _ in range(ticks):
        world.step()
        values.append(entity[field])
    return values
