import io

import pytest

import gumption as gp
from gumption import build as b

ART = ".....\n.....\n.....\n"
TERRAIN = {"mud": {"cost": 3}}
WALL = {"when": "builds", "set_terrain": "wall", "at": "spot"}


def yard(brain=WALL, level=None, **options):
    world = gp.World(map=level or gp.Grid.from_text(ART, terrain=TERRAIN), **options)
    fields = {"builds": True, "spot": [2.5, 1.5], "other": {"type": "entity"}, "saw": "nothing"}
    world.load({"kind": "mason", "fields": fields, "brain": brain})
    return world


def test_the_cell_changes_once_everyone_has_thought():
    world = yard([WALL, {"set": {"saw": "terrain(spot)"}}])
    mason = world.spawn("mason")
    world.step()
    assert mason.saw == "floor" and world.map.terrain_at(mason.spot) == "wall"
    assert not world.map.line_of_sight((0.5, 1.5), (4.5, 1.5))


def test_a_point_off_the_map_or_without_a_value_fails_for_that_agent_alone():
    world = yard([{"set_terrain": "mud", "at": "other.spot / int(other.builds)"}, {"emit": "done"}])
    masons = world.spawn_many("mason", 5)
    masons["spot"] = [(5.5, 1), (1.5, 0.5), (-1e300, 1), (1, 1), (1, 1)]
    masons[3].builds = False
    for mason in list(masons)[:4]:
        mason.other = mason
    assert [event.entity for event in world.step().of("emitted")] == [masons[1]]
    assert (world.map.costs == 3).sum() == 1 and world.map.terrain_at((1.5, 0.5)) == "mud"


@pytest.mark.parametrize("level", [gp.Grid, gp.HexGrid])
@pytest.mark.parametrize(("options", "pos"), [({}, (2.4, 1.4)), ({"dimensions": 3}, (2.4, 9, 1.4))])
def test_it_changes_the_agents_own_cell_by_default(level, options, pos):
    world = yard(b.set_terrain("mud"), level.from_text(ART, terrain=TERRAIN), **options)
    world.spawn("mason", pos=pos)
    world.step()
    assert world.map.terrain_at((2.4, 1.4)) == "mud" and (world.map.costs == 3).sum() == 1


def test_a_body_that_is_walled_in_walks_out():
    world = yard({"set_terrain": "wall", "at": "spot"})
    world.load({"kind": "cat", "body": {"speed": 3}, "brain": [{"wait": "2 ticks"}, {"move_to": [4.5, 2.5]}]})
    world.spawn("mason")
    cat = world.spawn("cat", pos=(2.5, 1.5))
    world.step(120)
    assert cat.pos == (4.5, 2.5)


def test_it_is_rolled_back_saved_recorded_and_explained(tmp_path):
    world = yard([{"wait": "2 ticks"}, WALL], sync_test=2)
    mason = world.spawn("mason")
    world.keep_history(10)
    with world.record(tmp_path / "run.gumprec"):
        world.step(5)
    assert gp.open_recording(tmp_path / "run.gumprec").verify() == world.checksum()
    assert "set_terrain wall at spot" in str(mason.why(tick=2))
    assert world.map.terrain_at(mason.spot) == "wall"
    world.save(file := io.BytesIO())
    world.rollback(5)
    mason.builds = False
    world.step(5)
    assert world.map.terrain_at(mason.spot) == "floor"
    world.resume(io.BytesIO(file.getvalue()))
    assert world.map.terrain_at((2.5, 1.5)) == "wall"


def test_mistakes_are_found_at_the_load():
    with pytest.raises(gp.DefinitionError, match=r'(?s)no terrain "mudd".*Did you mean "mud"'):
        yard({"set_terrain": "mudd"})
    with pytest.raises(gp.DefinitionError, match="needs a grid, and the world has no map"):
        gp.World().load({"kind": "mason", "brain": {"set_terrain": "wall"}})
