import json

import pytest

import gumption as gp


def test_definitions_and_calls_take_whole_numbers_with_a_point():
    world = gp.World(seed=1.0, threads=1.0, history=4.0)
    fields = {"n": {"type": "int", "default": 2.0}, "l": {"type": "list", "of": "int", "max": 4.0}}
    world.load({"format": 1.0, "kind": "a", "fields": fields, "brain": {"add": {"n": 3.0}}})
    first, second = world.spawn_many("a", 2.0, l=[[1.0], [2.0]])
    second.n = 10.0
    world.step(2.0)
    world.rollback(1.0)
    assert repr((first.n, second.n, list(second.l), world.tick)) == "(5, 13, [2], 1)"


@pytest.mark.parametrize("value", [2.5, float("inf"), float("nan"), 1e300, True])
def test_other_numbers_are_not_whole(value):
    world = gp.World()
    agent = world.spawn(world.load({"kind": "a", "fields": {"n": {"type": "int"}}}))
    with pytest.raises(gp.UsageError):
        agent.n = value
    with pytest.raises(gp.UsageError):
        world.step(value)
    with pytest.raises(gp.DefinitionError):
        world.load({"kind": "b", "fields": {"l": {"type": "list", "of": "int", "max": value}}})


def test_a_tiled_map_whose_numbers_all_have_a_point(tmp_path):
    layer = {
        "type": "tilelayer",
        "name": "walls",
        "width": 3.0,
        "height": 2.0,
        "data": [0.0, 1.0, 0.0] * 2,
    }
    sizes = {"width": 3.0, "height": 2.0, "tilewidth": 8.0, "tileheight": 8.0}
    tiles = {"firstgid": 1.0, "name": "t", "tilecount": 1.0, "tilewidth": 8.0, "tileheight": 8.0}
    level = {"type": "map", "orientation": "orthogonal", "layers": [layer], "tilesets": [tiles], **sizes}
    (path := tmp_path / "level.tmj").write_text(json.dumps(level))
    grid = gp.load_map(path, walls="walls")
    assert [bool(grid.find_path((4, 4), goal, budget=99.0)) for goal in [(4, 12), (20, 4)]] == [
        True,
        False,
    ]
