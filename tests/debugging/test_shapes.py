import json
import math

import pytest

import gumption as gp
from gumption.demos import scenarios

GUARD = {
    "kind": "guard",
    "body": {"speed": 1},
    "senses": {"sight": {"range": 8, "cone": 90}},
    "brain": {"move_to": "vec2(20, 0)"},
}


@pytest.fixture(scope="module")
def heist():
    world = gp.load_scenario(scenarios()["stealth"])
    while not any(guard.memories for guard in world.entities("guard")):
        world.step()
        assert world.tick < 2000
    return world


def test_a_cone_and_a_path_start_at_their_owner():
    world = gp.World()
    world.load(GUARD)
    guard = world.spawn("guard")
    world.step(30)
    cone, path = world.shapes()
    assert (cone.layer, cone.type, cone.entity, cone.points[0]) == ("cones", "polygon", guard.id, guard.pos)
    assert [math.dist(guard.pos, point) for point in cone.points[1:]] == pytest.approx(
        [8] * len(cone.points[1:])
    )
    assert math.dist(cone.points[1], cone.points[-1]) == pytest.approx(8 * math.sqrt(2))
    assert (path.layer, path.points) == ("paths", (guard.pos, (20, 0)))


def test_walls_cut_cones(heist):
    reaches = [
        math.dist(cone.points[0], p)
        for cone in heist.shapes("guard", layers="cones")
        for p in cone.points[1:]
    ]
    assert min(reaches) < max(reaches) / 2


def test_memories_are_marked_where_they_were_made(heist):
    for guard in heist.entities("guard"):
        marked = {s.points[0] for s in heist.shapes(guard, layers="memories") if s.type == "circle"}
        assert marked == {tuple(memory.pos) for memory in guard.memories}


def test_who_selects_by_owner_and_looking_changes_nothing(heist):
    before, guards = heist.checksum(), heist.entities("guard")
    everything = heist.shapes()
    assert heist.shapes(guards[1]) == [s for s in everything if s.entity == guards[1].id] != []
    assert heist.shapes("guard") == heist.shapes(guards) == [s for s in everything if s.entity in guards.ids]
    assert json.loads(json.dumps([s.as_data() for s in everything])) == [s.as_data() for s in everything]
    assert heist.checksum() == before


def test_a_view_keeps_what_reaches_into_it():
    world = gp.World()
    world.load(GUARD)
    near, _ = world.spawn("guard", pos=(0, 0)), world.spawn("guard", pos=(0, 50))
    world.draw.circle((0, 10), 12)
    world.draw.circle((0, 10), 2)
    seen = world.shapes(view=(5, -1, 6, 1))
    assert [(shape.entity, shape.radius) for shape in seen] == [(near.id, None), (None, 12)]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"layers": ["cone"]}, "cones"), ({"view": (1, 2)}, "view must be"), ({"who": "gaurd"}, "no kind")],
)
def test_a_mistake_is_named(heist, options, message):
    with pytest.raises(gp.UsageError, match=message):
        heist.shapes(**options)
