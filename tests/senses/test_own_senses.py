import numpy as np
import pytest
from senses.perception_rig import level

import gumption as gp

OPEN = "\n".join(["." * 30] * 12 + ["....####" + "." * 22] + ["." * 30] * 17)
FIELDS = {"far": 0, "wide": 360, "ear": 0, "mood": {"one_of": ["passive", "defensive", "aggressive"]}}
OWN = {
    "sight": {"range": "far", "cone": "wide"},
    "hearing": {"range": "ear", "running_speed": 0},
    "aggression": "mood",
    "memory": {"slots": 32},
}


def test_each_agent_senses_as_a_kind_with_its_values_would():
    random = np.random.default_rng(1)
    thieves, world = random.uniform(0, 30, (30, 2)), level(OPEN, fields=FIELDS, **OWN)
    world.spawn_many("thief", 30, pos=thieves)
    cases = [
        (12, 90, 0, "passive"),
        (3, 360, 6, "aggressive"),
        (20, 30, 2, "defensive"),
        (0, 0, 0, "aggressive"),
    ]
    guards = [world.spawn("guard", pos=(9.5, 15.5), **dict(zip(FIELDS, case, strict=True))) for case in cases]
    world.step()

    def known(guard):
        return sorted((tuple(one.pos), one.sense) for one in guard.memories), guard.engaged

    for guard, (far, wide, ear, mood) in zip(guards, cases, strict=True):
        fixed = {"sight": {"range": far, "cone": wide}, "hearing": {"range": ear, "running_speed": 0}}
        plain = level(OPEN, **OWN | fixed | {"aggression": mood})
        plain.spawn_many("thief", 30, pos=thieves)
        twin = plain.spawn("guard", pos=(9.5, 15.5))
        plain.step()
        assert known(guard) == known(twin) and bool(guard.memories) == bool(far)


def test_fog_cones_and_why_use_each_agents_value():
    world = level(OPEN, fields=FIELDS, **OWN)
    near = world.spawn("guard", pos=(5.5, 10.5), far=3.3)
    world.spawn("guard", pos=(20.5, 20.5), far=7, wide=60)

    def expected():
        return world.map.field_of_view((5.5, 10.5), near.far) | world.map.field_of_view((20.5, 20.5), 7)

    assert np.array_equal(world.visible("guards") == 2, expected())
    cones = [np.array(shape.points) for shape in world.shapes(layers="cones")]
    assert np.allclose([cones[0][:, 0].max(), cones[1][:, 0].max()], [8.8, 27.5], atol=0.01)
    assert cones[0][:, 0].min() < 2.3 and cones[1][:, 0].min() == 20.5
    assert "sight_range" in str(near.why()) and "3.3" in str(near.why())
    near.far = 9
    world.step()
    explored, near.far = expected(), 1
    assert np.array_equal(world.visible("guards"), explored.astype(int) + expected())


def test_night_falls_by_a_global():
    world = gp.World()
    senses = {"attitudes": {"b": "hostile"}, "sight": {"range": "2 if globals.night else 10"}}
    world.load({"kind": "a", "globals": {"night": True}, "senses": senses})
    world.load({"kind": "b", "faction": "b"})
    watcher, other = world.spawn("a"), world.spawn("b", pos=(5, 0))
    world.step()
    assert watcher.threat is None
    world.globals.night = False
    world.step()
    assert watcher.threat == other


@pytest.mark.parametrize(
    ("senses", "message"),
    [
        ({"aggression": "agressive"}, 'Did you mean "aggressive"'),
        ({"sight": {"range": "pos"}}, "a sight range needs a number"),
        ({"sight": {"range": "luck()"}}, "cannot call one of the game's functions"),
    ],
)
def test_mistakes(senses, message):
    with pytest.raises(gp.DefinitionError, match=message):
        level(**senses)


@pytest.mark.parametrize(("margin", "flips"), [(0, 19), (0.5, 0)])
def test_a_margin_holds_the_threat(margin, flips):
    world = level(sight={"range": 20}, threat_margin=margin)
    guard, _, other = world.spawn("guard"), world.spawn("thief", pos=(5, 0)), world.spawn("thief")
    threats = []
    for tick in range(20):
        other.pos = (0, 4.8 if tick % 2 else 5.2)
        world.step()
        threats.append(guard.threat)
    assert sum(threats[i] != threats[i + 1] for i in range(19)) == flips
    other.pos = (0, 5.2)
    world.step()
    other.pos = (0, 4.4)
    world.step()
    assert guard.threat == other
