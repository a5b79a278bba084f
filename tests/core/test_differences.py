import math

import pytest

import gumption as gp
from gumption.core.differences import first_difference
from gumption.core.snapshot import contents

FIELDS = {"hp": 0, "mood": "calm", "route": {"type": "list", "of": "vec2"}, "foe": {"type": "entity"}}


def camp(fields=FIELDS, seed=0):
    world = gp.World(seed=seed, globals={"alarm": False})
    world.load({"kind": "guard", "fields": fields})
    world.spawn_many("guard", 3)
    return world


def compare(one, other):
    found = first_difference(contents(one.snapshot()), contents(other.snapshot()))
    assert (found is None) == (one.checksum() == other.checksum())
    return found and (found.kind, found.column, found.entity, found.first, found.second)


@pytest.mark.parametrize(
    ("field", "old", "new"),
    [("hp", 0, -0.0), ("mood", "calm", "sad"), ("pos", (0, 0), (0, 2)), ("route", [], [(1, 2)])],
)
def test_a_field_is_named_with_its_first_entity_and_whole_values(field, old, new):
    other = camp()
    for guard in other.entities()[1:]:
        guard[field] = new
    assert compare(camp(), other) == ("guard", field, 2, old, new)


def test_what_belongs_to_no_entity():
    alarmed, later, noisy = camp(), camp(), camp()
    alarmed.globals.alarm = True
    later.step()
    noisy.noise((0, 0), 3)
    assert compare(camp(), alarmed) == ("globals", "alarm", None, False, True)
    assert compare(camp(), later) == (None, "@tick", None, 0, 1)
    assert compare(camp(), camp(seed=2)) == (None, "@seed", None, 0, 2)
    assert compare(camp(), noisy) is not None


def test_an_entity_that_only_one_has():
    fewer = camp()
    fewer.entity(2).despawn()
    assert compare(camp(), fewer) == ("guard", "@id", 2, "2, alive", "2, gone")


def test_what_the_checksum_leaves_out_is_no_difference():
    one, other = camp(), camp({"unused": 0} | FIELDS)
    one.entity(1).hp, other.entity(1).hp, other.entity(2).hp = math.nan, -math.nan, 7
    for world in (one, other):
        world.entity(2).despawn()
    assert compare(one, other) is None
