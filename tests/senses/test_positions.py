import math
import re

import numpy as np
import pytest
from support import ROOT

from gumption import DefinitionError, Grid, NavMesh, WaypointGraph, World

RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/senses.md").read_text("utf-8"), re.S)
EASTMOST = [{"input": "point.x", "min": -20, "max": 40}]


def seeker(**keys):
    query = [{"find_position": "spot", **keys}, {"set": {"found": True}}]
    return {"kind": "seeker", "fields": {"spot": [-1, -1], "found": False}, "brain": query}


def candidates(pos=(0, 0), **keys):
    world, seen = World(), []
    world.function("note")(lambda me, point: seen.append(tuple(point)) or 1.0)
    world.load(seeker(considerations=[{"function": "note"}], **keys))
    world.spawn("seeker", pos=pos)
    world.step()
    return seen


@pytest.mark.parametrize("pattern", ["rings", "grid", "random"])
@pytest.mark.parametrize("points", [1, 5, 24, 100])
def test_candidates_are_distinct_and_within_the_radii(pattern, points):
    assert len(set(candidates(pattern=pattern, points=points))) == points
    found = candidates(pattern=pattern, points=points, around=[10, 20], min_radius=3, radius=5)
    assert found
    assert all(3 - 1e-9 <= math.dist(point, (10, 20)) <= 5 + 1e-9 for point in found)


@pytest.mark.parametrize("as_mesh", [False, True])
def test_the_choice_is_the_best_candidate_that_a_search_can_reach(as_mesh):
    random = np.random.default_rng(3)
    grid = Grid(random.random((20, 20)) > 0.4)
    map_ = NavMesh.from_grid(grid) if as_mesh else grid
    world = World(map=map_)
    world.load(seeker(radius=5, when_point="point.y > pos.y - 2", considerations=EASTMOST))
    starts = [pos for pos in random.uniform(0, 20, (80, 2)).tolist() if map_.is_walkable(pos)]
    agents = [world.spawn("seeker", pos=pos) for pos in starts]
    world.step()
    offsets, cut_off = candidates(radius=5), 0
    for agent, (x, y) in zip(agents, starts, strict=True):
        open_ = [p for dx, dy in offsets if map_.is_walkable(p := (x + dx, y + dy)) and dy > -2]
        allowed = [point for point in open_ if map_.find_path((x, y), point)]
        cut_off += max(open_, default=None) not in allowed
        assert agent.found == bool(allowed)
        assert tuple(agent.spot) == pytest.approx(max(allowed, key=lambda p: p[0], default=(-1, -1)))
    assert 5 < cut_off < len(agents)


def test_a_one_way_link_is_not_taken_backwards():
    world = World(map=WaypointGraph([(-4, 0), (0, 0), (4, 0)], [], one_way=[(1, 0), (2, 1)]))
    world.load(seeker(radius=4, points=2, considerations=EASTMOST))
    agent = world.spawn("seeker")
    world.step()
    assert tuple(agent.spot) == pytest.approx((-4, 0))


def test_a_missing_centre_fails_and_writes_nothing():
    world = World()
    world.load(seeker(around="foe"), fields={"foe": {"type": "entity"}})
    agent = world.spawn("seeker")
    world.step()
    assert (agent.found, tuple(agent.spot)) == (False, (-1, -1))
    assert "last found none" in str(agent.why())


def test_candidates_are_level_with_the_centre():
    world = World(dimensions=3)
    world.load(seeker(radius=2, points=4, considerations=[{"input": "point.z"}]), fields={"spot": [0, 0, 0]})
    agent = world.spawn("seeker", pos=(0, 7, 0))
    world.step()
    assert tuple(agent.spot) == pytest.approx((0, 7, 2))


def test_a_crowd_larger_than_a_batch_gets_an_answer_each():
    world, places = World(), np.arange(40.0).reshape(20, 2) / 2
    world.load(seeker(points=4096, considerations=EASTMOST))
    agents = world.spawn_many("seeker", 20, pos=places)
    world.step()
    assert agents["spot"] == pytest.approx(places + np.array([8, 0]))


def test_the_explanation_counts_rejections_and_changes_nothing():
    world = World()
    world.load(
        seeker(points=4, radius=2, when_point="point.x < 1", considerations=[{"input": "point.y", "max": 4}])
    )
    agent = world.spawn("seeker")
    world.step()
    before, told = world.checksum(), str(agent.why())
    assert "when_point point.x < 1: rejects 1" in told
    assert "point.y by Linear (input = 2, score = 0.5)" in told
    assert world.checksum() == before


def test_a_lenient_world_rejects_points_that_need_an_unknown_function():
    world = World(lenient=True)
    world.load(seeker(considerations=[{"function": "absent"}]))
    agent = world.spawn("seeker")
    world.step()
    assert not agent.found


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"find_position": "found"}, "takes bool"),
        ({"find_position": "sopt"}, 'no field "sopt"'),
        ({"min_radius": 9}, "at least 9 and at most 8"),
        ({"points": 0}, "from 1 to"),
    ],
)
def test_mistakes_are_reported(keys, message):
    with pytest.raises(DefinitionError, match=message):
        World().load(seeker(**keys))


@pytest.fixture
def yard(tmp_path):
    cells = np.ones((20, 20))
    cells[8:12, 13] = 0
    world = World(map=Grid(cells))
    for number, text in enumerate(RECIPES):
        (path := tmp_path / f"{number}.yaml").write_text(text, "utf-8")
        world.load(path)
    world.load({"kind": "foe", "body": {"speed": 1}})
    return world


def test_the_recipe_for_cover_hides_the_agent(yard):
    foe = yard.spawn("foe", pos=(6, 10))
    agent = yard.spawn("coward", pos=(11, 13), foe=foe)
    assert yard.map.line_of_sight(foe.pos, agent.pos)
    yard.step(180)
    assert not yard.map.line_of_sight(foe.pos, agent.pos)


def test_the_recipe_for_a_flank_goes_to_the_nearer_side(yard):
    agent = yard.spawn("flanker", pos=(12, 13), foe=yard.spawn("foe", pos=(6, 10), facing=(1, 0)))
    yard.step(180)
    assert agent.pos.x == pytest.approx(6, abs=0.1)
    assert 13 <= agent.pos.y <= 14.01


def test_the_recipe_for_searching_visits_new_places_and_replays(yard):
    agent, spots = yard.spawn("searcher", pos=(10, 10), clue=(10, 10)), []
    for _ in range(40):
        yard.step(10)
        spots.append(tuple(agent.spot))
    spots = list(dict.fromkeys(spots))
    assert len(spots) >= 3
    assert min(math.dist(a, b) for i, a in enumerate(spots) for b in spots[:i]) > 2
    saved = yard.snapshot()
    yard.step(200)
    expected = yard.checksum()
    yard.restore(saved)
    yard.step(200)
    assert yard.checksum() == expected
