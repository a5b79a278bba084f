"""What the demos leave out and 32-bit pointers or indices could upset: the game's functions, and the other maps."""

import json

import gumption as gp

ROOM = "\n".join(["." * 12, "." * 12, "#########...", "." * 12, "." * 12])
CORNERS = [(0, 0), (12, 0), (12, 2), (9, 2), (0, 2), (9, 3), (12, 3), (12, 5), (0, 5), (0, 3)]
POLYGONS = [(0, 1, 2, 3, 4), (3, 2, 6, 5), (9, 5, 6, 7, 8)]


def with_functions():
    world, seen = gp.World(seed=2), []
    fields = {"hp": 5, "name": "Ann", "home": [1, 2], "foe": {"type": "entity"}, "hits": {"type": "int"}}
    world.load({"kind": "knight", "fields": fields, "brain": [{"check": "is_fit()"}, {"do": "strike"}]})
    world.function("is_fit")(lambda me: me.hp > 0)

    @world.action("strike")
    def strike(me):
        me.foe.hp -= 2
        me.hits += 1
        me.home = me.home + (1, 0)  # noqa: RUF005
        seen.append([me.name, me.foe.name, *me.home])

    first = world.spawn("knight")
    first.foe = world.spawn("knight", name="Bob", foe=first)
    world.step(6)
    return seen, world.checksum()


def on_map(level):
    world = gp.World(map=level, dimensions=level.dimensions, up="z")
    start, goal = ([x, y, 0][: level.dimensions] for x, y in ((1.5, 0.5), (1.5, 3.6)))
    radius = 0 if type(level) is gp.NavMesh else 0.2  # Shrinking a flat mesh needs Shapely.
    world.map.shut_link(world.map.add_link(start, goal, type="jump"))
    if isinstance(level, gp.NavMesh):
        world.map.add_box([5, 0.3, 0][: level.dimensions], [0.5] * level.dimensions)
    world.load(
        {
            "kind": "walker",
            "body": {"speed": 6, "radius": radius, "avoid": radius > 0},
            "brain": {"move_to": goal},
        }
    )
    world.spawn_many("walker", 30, pos=[start] * 30)
    world.step(90)
    return world.map.find_path(start, goal).array.tolist(), world.checksum()


def results():
    triangles = [(p[0], p[i], p[i + 1]) for p in POLYGONS for i in range(1, len(p) - 1)]
    levels = [
        gp.Grid.from_text(ROOM),
        gp.HexGrid.from_text(ROOM),
        gp.NavMesh(CORNERS, POLYGONS),
        gp.NavMesh.bake([(x, y, 0) for x, y in CORNERS], triangles, radius=0.2, height=2, up="z"),
        gp.WaypointGraph([(1, 1), (10, 1), (10, 4), (1, 4)], [(0, 1), (1, 2), (2, 3)]),
    ]
    return [with_functions(), *map(on_map, levels)]


if __name__ == "__main__":
    print(json.dumps(results()))
