import copy
import pickle

import numpy as np
import pytest

import gumption as gp

FIELDS = {
    "hp": 100,
    "ammo": {"type": "int", "default": 6},
    "alert": False,
    "title": "abc",
    "home": [1, 2],
    "aim": [1, 2, 3],
    "mood": {"one_of": ["calm", "angry"]},
    "foe": {"type": "entity"},
    "route": {"type": "list", "of": "vec2", "max": 2},
    "scores": {"type": "list", "of": "float", "max": 3},
    "moods": {"type": "list", "one_of": ["calm", "angry"]},
    "friends": {"type": "list", "of": "entity"},
    "sprite": {"type": "object"},
}
# The default, and two other values.
VALUES = {
    "pos": ((0, 0), (3, 4), (-1, 0.5)),
    "hp": (100, 0.25, -3),
    "ammo": (6, 2**53, -7),
    "alert": (False, True, False),
    "title": ("abc", "", "é 門 \ud800"),
    "home": ((1, 2), (2, 1), (0, 0)),
    "aim": ((1, 2, 3), (1, 2, 4), (0, 0, 0)),
    "mood": ("calm", "angry", "calm"),
    "route": ([], [(1, 2), (3, 4)], [(0, 0)]),
    "scores": ([], [0], [1, 2, 3]),
    "moods": ([], ["angry", "calm"], []),
}
WRONG = [
    *(("hp", value) for value in ("1", True, None, 10**400, 1j)),
    *(("ammo", value) for value in (1.5, 1e300, True, 2**53 + 1)),
    *(("home", value) for value in ((1, 2, 3), "ab", {1, 2}, (1, "2"), (10**400, 0), 1)),
    ("alert", 1),
    ("title", 1),
    ("mood", "angy"),
    ("foe", 1),
    ("route", [(1, 2)] * 3),
    ("scores", ["a"]),
    ("moods", ["sad"]),
]


@pytest.fixture
def world():
    world = gp.World(globals=FIELDS | {"pos": [0, 0]})
    world.load({"kind": "guard", "fields": FIELDS})
    return world


def same(found, expected):
    return (
        found.tolist() == np.array(expected).tolist() if isinstance(found, np.ndarray) else found == expected
    )


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize("holder", ["entity", "globals"])
def test_a_field_is_read_and_written_and_the_checksum_notices(world, name, holder):
    default, first, second = VALUES[name]
    one = world.spawn("guard") if holder == "entity" else world.globals
    before = world.checksum()
    assert one[name] == default
    setattr(one, name, first)
    assert one[name] == first
    assert world.checksum() != before
    one[name] = second
    assert getattr(one, name) == second
    one[name] = default
    assert world.checksum() == before


@pytest.mark.parametrize("name", VALUES)
def test_a_group_takes_one_value_for_all_or_one_for_each(world, name):
    _, first, second = VALUES[name]
    crowd = world.spawn_many("guard", 2, **{name: [first, second]})
    assert [one[name] for one in crowd] == [first, second]
    assert all(map(same, crowd[name], [first, second]))
    crowd[name] = crowd[name][::-1]
    assert [one[name] for one in crowd] == [second, first]
    crowd[name] = first
    assert [one[name] for one in crowd] == [first, first]
    assert world.spawn("guard", **{name: first})[name] == first


@pytest.mark.parametrize(("name", "value"), WRONG, ids=lambda value: repr(value)[:20])
def test_a_wrong_type_is_refused_and_nothing_is_written(world, name, value):
    crowd = world.spawn_many("guard", 2)
    good, before = VALUES[name][1] if name in VALUES else crowd[0], world.checksum()
    for write in (
        lambda: crowd[0].__setitem__(name, value),
        lambda: world.globals.__setitem__(name, value),
        lambda: crowd.__setitem__(name, [good, value]),
        lambda: world.spawn("guard", pos=(1, 1), **{name: value}),
        lambda: world.spawn_many("guard", 2, pos=(1, 1), **{name: [good, value]}),
    ):
        with pytest.raises(gp.FieldTypeError, match=name):
            write()
    assert world.checksum() == before


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("hp", np.zeros(4)),
        ("hp", np.ones(3, bool)),
        ("ammo", np.full(3, 0.5)),
        ("ammo", np.full(3, 2**60)),
        ("pos", np.ones((2, 3))),
    ],
)
def test_an_array_of_the_wrong_shape_or_type_is_refused(world, name, values):
    crowd = world.spawn_many("guard", 3)
    with pytest.raises(gp.FieldTypeError):
        crowd[name] = values


def test_an_unknown_field_gets_a_suggestion(world):
    guard = world.spawn("guard")
    for use in (
        lambda: guard.amo,
        lambda: setattr(guard, "amo", 1),
        lambda: world.entities()["amo"],
        lambda: world.spawn("guard", amo=1),
    ):
        with pytest.raises(gp.UnknownFieldError, match='Did you mean "ammo"'):
            use()
    assert len(world.entities()) == 1


def test_references_to_a_removed_entity_read_as_none_even_when_its_slot_is_taken(world):
    a, b, c = crowd = world.spawn_many("guard", 3)
    before = world.checksum()
    crowd["foe"] = [b, c, None]
    assert world.checksum() != before
    a.friends = crowd[1:]
    assert (a.foe, list(crowd["foe"]), list(a.friends)) == (b, [b, c, None], [b, c])
    b.despawn()
    world.spawn("guard")
    assert (a.foe, list(a.friends)) == (None, [c])


def test_an_entity_of_another_world_is_refused(world):
    other = gp.World()
    other.load({"kind": "guard"})
    with pytest.raises(gp.UsageError, match="another world"):
        world.spawn("guard", foe=other.spawn("guard"))


def test_an_object_is_kept_by_reference_and_left_out_of_the_checksum(world):
    sprite, crowd = [1, 2], world.spawn_many("guard", 2)
    before = world.checksum()
    crowd[0].sprite = sprite
    saved = world.snapshot()
    crowd["sprite"] = ["a", "b"]
    assert (list(crowd["sprite"]), world.checksum()) == (["a", "b"], before)
    world.restore(saved)
    assert crowd[0].sprite is sprite
    assert world.spawn("guard", sprite=sprite).sprite is sprite


def test_entities_do_not_share_an_objects_default():
    world = gp.World()
    world.load({"kind": "bag", "fields": {"items": {"type": "object", "default": {"keys": []}}}})
    a, b = world.spawn_many("bag", 2)
    a.items["keys"].append("red")
    assert b.items == world.spawn("bag").items == {"keys": []}


def test_a_column_is_a_copy(world):
    hps = np.array([1.0, 2.0])
    crowd = world.spawn_many("guard", 2, hp=hps)
    hps[0] = crowd["hp"][1] = 9
    assert crowd["hp"].tolist() == [1, 2]


def test_an_empty_selection_gives_columns_of_the_usual_shape(world):
    crowd = world.spawn_many("guard", 2)
    nobody = crowd[crowd["hp"] < 0]
    assert (nobody["pos"].shape, nobody["alert"].dtype) == ((0, 2), bool)
    assert isinstance(nobody["foe"], gp.Group)


def test_add_counts_every_mention_and_an_int_stops_at_its_limit(world):
    crowd = world.spawn_many("guard", 2)
    crowd[[0, 0, 1]].add("hp", [-1, -2, -4])
    crowd[[0, 0]].add("ammo", 2**53)
    assert (crowd["hp"].tolist(), crowd["ammo"].tolist()) == ([97, 96], [2**53, 6])
    with pytest.raises(gp.FieldTypeError):
        crowd.add("title", "x")


def test_a_group_of_several_kinds_needs_the_field_in_all(world):
    world.load({"kind": "rock", "fields": {"hp": 5, "ammo": "none"}})
    members = [world.spawn(kind) for kind in ("guard", "rock", "guard")]
    everyone = world.entities()
    everyone["hp"] = [1, 2, 3]
    assert [one.hp for one in members] == [1, 2, 3]
    with pytest.raises(gp.UnknownFieldError):
        everyone["alert"] = True
    assert not members[0].alert
    with pytest.raises(gp.UsageError, match="different types"):
        everyone["ammo"]


def test_a_field_hides_a_method_of_the_same_name():
    world = gp.World()
    world.load({"kind": "odd", "fields": {"id": 7, "alive": False, "despawn": "x"}})
    odd = world.spawn("odd")
    assert (odd.id, odd.alive, odd.despawn) == (7, False, "x")
    world.entities().despawn()
    assert not len(world.entities())


def test_vectors_do_arithmetic(world):
    pos = world.spawn("guard", pos=(3, 4)).pos
    assert (pos.x, pos.y, pos.length, 2 * pos - (1, 1), -pos / 2) == (3, 4, 5, (5, 7), (-1.5, -2))
    assert pickle.loads(pickle.dumps(pos)) == copy.deepcopy(pos) == gp.Vec2(3, 4)


def test_every_nan_has_one_checksum(world):
    guard = world.spawn("guard", hp=np.nan)
    before = world.checksum()
    guard.hp = np.array([0xFFF8000000000001], np.uint64).view(float)[0]
    assert world.checksum() == before
