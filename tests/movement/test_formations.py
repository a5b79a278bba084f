import math

import numpy as np
import pytest
from support import shared

import gumption as gp

SHAPES = ["block", "line", "column", "wedge", "circle", "keep"]
RADII = {"foot": 0.4, "horse": 0.7, "tank": 1.2}


def army(spots, map_=None, mixed=True, **options):
    world = gp.World(map=map_, tick_rate=10, **options)
    for kind, radius in RADII.items():
        fields = {"goal": [0] * len(spots[0]), "formation": 3.0}
        body = {"speed": f"formation / {radius}", "radius": radius}
        world.load({"kind": kind, "fields": fields, "body": body, "brain": {"move_to": "goal"}})
    for i, spot in enumerate(spots):
        world.spawn("foot" if i % 6 < 4 or not mixed else list(RADII)[i % 6 - 3], pos=spot)
    group = world.entities()
    return world, group, np.array([RADII[one.kind] for one in group])


def grid(is_wall):
    return gp.Grid.from_text("\n".join("".join(".#"[is_wall(x, y)] for x in range(60)) for y in range(40)))


def scatter(count, seed=0):
    return np.random.default_rng(seed).uniform((3, 10), (20, 30), (count, 2))


def least_gap(places, radii):
    gaps = np.linalg.norm(places[:, None] - places, axis=2) - radii[:, None] - radii
    return gaps[np.triu_indices(len(places), 1)].min(initial=math.inf)


def assert_usable(map_, group, radii, places):
    assert least_gap(places, radii) > -1e-5
    for start, place, radius in zip(group["pos"], places, radii, strict=True):
        assert map_.is_walkable(place, radius=radius)
        assert map_.find_path(start, place, radius=radius)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_places_keep_their_spacing_and_asking_changes_nothing(shape, count):
    world, group, radii = army(scatter(count))
    before = world.checksum()
    places = group.formation((95, 45), shape, spacing=0.5)
    assert least_gap(places, radii) > 0.499
    assert np.array_equal(places, group.formation((95, 45), shape, spacing=0.5))
    assert world.checksum() == before
    assert group[:0].formation((1, 1), shape).shape == (0, 2)


@pytest.mark.parametrize(
    ("shape", "ranks"), [("block", [6] * 6), ("line", [36]), ("wedge", [*range(8, 0, -1)])]
)
def test_ranks_are_full_and_the_front_stays_the_front(shape, ranks):
    _, group, _ = army(scatter(36), mixed=False)
    places = group.formation((95, 20), shape, facing=(1, 0))
    assert np.unique(places[:, 0].round(6), return_counts=True)[1].tolist() == ranks
    starts = group["pos"]
    assert ((starts[:, None] - starts) * (places[:, None] - places)).sum(axis=2).min() > -1e-9


@pytest.mark.parametrize("shape", SHAPES)
def test_a_formation_beside_a_wall_stays_on_the_near_side(shape):
    map_ = grid(lambda x, y: x == 45 and y > 3)
    _, group, radii = army(scatter(30), map_)
    places = group.formation((45.2, 30), shape)
    assert_usable(map_, group, radii, places)
    # A line is long enough to pass the end of the wall, where its far side is no detour.
    for place in places[places[:, 0] > 45]:
        assert shape == "line"
        assert map_.find_path((44.5, 30), place).length < 1.25 * math.dist((44.5, 30), place)


def test_a_full_room_spills_through_its_door_and_a_shut_one_is_too_small():
    def wall(x, y):
        return max(abs(x - 45), abs(y - 20)) == 4

    map_ = grid(lambda x, y: wall(x, y) and (x, y) != (41, 20))
    _, group, radii = army(scatter(90), map_)
    assert_usable(map_, group, radii, group.formation((45.5, 20.5)))
    _, group, _ = army([(45, 20)] * 90, grid(wall), mixed=False)
    with pytest.raises(gp.UsageError, match=r"too little room .* of the 90 members"):
        group.formation((45, 20))


@pytest.mark.parametrize("name", ["den520d", "arena", "AR0011SR"])
def test_places_are_usable_on_game_maps(name):
    map_ = gp.load_map(shared(f"corpus/movingai/{name}.map"))
    lines = shared(f"corpus/movingai/{name}.map.scen").read_text("utf-8").splitlines()[1:]
    for shape, line in zip(SHAPES, np.random.default_rng(1).choice(lines, 6), strict=True):
        x, y, *to = map(float, line.split()[4:8])
        _, group, radii = army([map_.nearest_point((x + i % 3, y), radius=1.2) for i in range(24)], map_)
        assert_usable(map_, group, radii, group.formation(to, shape))


@pytest.mark.parametrize("shape", SHAPES)
def test_places_are_usable_on_meshes_and_graphs(shape):
    mesh = gp.NavMesh.from_grid(grid(lambda x, y: x == 45 and y > 3))
    _, group, radii = army(scatter(30), mesh)
    assert_usable(mesh, group, radii, group.formation((45.2, 30), shape))
    graph = gp.WaypointGraph([(0, 0, 0), (20, 0, 20), (23, 0, 20)], [(0, 1)])
    _, group, radii = army([(0, 0, 0)] * 12, graph, dimensions=3)
    assert_usable(graph, group, radii, group.formation((24, 0, 20), shape))


@pytest.mark.parametrize(
    "given", [{"to": (1,)}, {"to": (math.nan, 0)}, {"shape": "blok"}, {"facing": (0, 0)}, {"spacing": -1}]
)
def test_a_bad_argument_is_named(given):
    with pytest.raises(gp.UsageError, match=next(iter(given))):
        army(scatter(3))[1].formation(**{"to": (1, 1), **given})


def test_the_slowest_speed_follows_a_field_named_formation_and_ignores_the_bodiless():
    world, group, _ = army(scatter(6))
    world.load({"kind": "flag"})
    flag = world.spawn("flag")
    assert world.entities().slowest_speed() == 3 / 1.2
    group[0].formation = 0.2
    assert (group["formation"][0], group.slowest_speed()) == (0.2, 0.5)
    assert world.entities("flag").slowest_speed() == math.inf
    assert world.entities().formation(flag).shape == (7, 2)


def test_a_follower_reports_its_move_status():
    world = gp.World(map=grid(lambda x, y: x == 45), tick_rate=10)
    world.load({"kind": "flag"})
    brain = {"select": [{"when": "on", "formation": "boss", "slot": 0}, {"wait": "9s"}], "reactive": True}
    fields = {"boss": {"type": "entity"}, "on": True}
    world.load({"kind": "bot", "fields": fields, "body": {"speed": 10}, "brain": brain})
    boss = world.spawn("flag", pos=(20, 20))
    near, far = (world.spawn("bot", pos=(x, 20), boss=boss) for x in (5, 50))
    seen = []
    for ticks in (1, 3, 30):
        world.step(ticks)
        seen.append((near.move_status, far.move_status))
    assert seen == [("searching", "searching"), ("found", "unreachable"), ("found", "unreachable")]
    near.on = far.on = False
    world.step()
    assert (near.move_status, far.move_status) == ("idle", "idle")
