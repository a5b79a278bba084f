"""Pictures and debug shapes of baked meshes, and obstacles in pictures."""

import numpy as np
import pytest
from levels import house

import gumption as gp
from gumption.drawing.pictures.maps import picture_of_map
from gumption.drawing.pictures.palette import OBSTACLE
from gumption.drawing.pictures.renderer import Renderer, colour_of

WALKER = {
    "kind": "walker",
    "fields": {"goal": [0, 0, 0]},
    "body": {"speed": 4, "radius": 0.3},
    "senses": {"sight": {"range": 6, "cone": 40}},
    "brain": {"move_to": "goal"},
}


def housed(up="y"):
    world = gp.World(map=house(up), dimensions=3, up=up, tick_rate=10)
    world.load(WALKER)
    return world


def has(picture, colour):
    """The legend is left out."""
    return bool((np.asarray(picture)[:-60] == colour).all(axis=2).any())


@pytest.mark.parametrize("up", ["y", "z"])
def test_what_is_on_another_floor_is_hidden(up):
    def at(x, height, z):
        return (x, height, z) if up == "y" else (x, z, height)

    world = housed(up)
    world.spawn("walker", pos=at(3, 0, 13))
    world.map.add_box(at(9, 3.5, 6), (1, 1, 1))
    world.draw.line(at(1, 3, 4), at(4, 3, 4), color=(255, 0, 0))
    down, upstairs = (Renderer(world, 600, floor=floor).render() for floor in (0, 3))
    colours = colour_of(0), OBSTACLE, (255, 0, 0)
    assert [has(down, colour) for colour in colours] == [True, False, False]
    assert [has(upstairs, colour) for colour in colours] == [False, True, True]
    assert all(has(Renderer(world, 600).render(), colour) for colour in colours)
    assert picture_of_map(world.map).width > picture_of_map(world.map, 0).width


def test_a_picture_follows_an_agent_upstairs():
    world = housed()
    world.map.add_box((9, 3.5, 6), (1, 1, 1))
    world.spawn("walker", pos=(3, 0, 13), goal=(3, 3, 13))
    renderer = Renderer(world, 600, follow="walker")
    assert not has(renderer.render(), OBSTACLE)
    world.step(200)
    assert has(renderer.render(), OBSTACLE) and has(renderer.render(), colour_of(0))
    with pytest.raises(gp.UsageError, match="walker"):
        Renderer(world, 600, follow="waker")
    with pytest.raises(gp.UsageError, match="only a baked mesh"):
        Renderer(gp.World(), 600, floor=0)


def test_an_obstacle_on_a_flat_mesh_is_drawn_until_it_is_rolled_back():
    world = gp.World(map=gp.NavMesh.from_polygons([[(0, 0), (9, 0), (9, 9), (0, 9)]]))
    renderer, before = Renderer(world, 300), world.snapshot()
    world.map.add_cylinder((4, 4), 1)
    assert has(renderer.render(), OBSTACLE)
    world.restore(before)
    assert not has(renderer.render(), OBSTACLE)


def test_cones_are_cut_by_the_walls_of_their_own_floor():
    world = housed()
    for height, reach in (0, 9), (3, 5.9):
        (cone,) = world.shapes(world.spawn("walker", pos=(3, height, 5), facing=(1, 0, 0)), layers="cones")
        assert set(cone.heights) == {height}
        assert max(x for x, _ in cone.points) == pytest.approx(reach, abs=0.01)


def test_shapes_keep_their_heights_in_saves_and_recordings(tmp_path):
    world = housed()
    world.spawn("walker", pos=(22, 0, 1.5), goal=(9, 3, 1.5))
    with world.record(tmp_path / "run.rec"):
        world.draw.line((1, 2, 3), (4, 5, 6), ticks=9)
        world.step(2)
    (path,), (line,) = world.shapes(layers="paths"), world.shapes(layers="game")
    assert (path.heights[0], path.heights[-1]) == pytest.approx((0, 3), abs=0.2)
    assert (line.points, line.heights) == (((1, 3), (4, 6)), (2, 5))
    assert gp.open_recording(tmp_path / "run.rec").world_at(2).shapes(layers="game") == [line]
    world.save(tmp_path / "one.gump")
    world.draw.clear()
    world.resume(tmp_path / "one.gump")
    assert world.shapes(layers="game") == [line]
