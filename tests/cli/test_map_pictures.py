"""Terrain, hexes, thin walls, links, layers and fog in pictures."""

import numpy as np
import pytest
from PIL import Image, ImageSequence

import gumption as gp
from gumption.drawing.pictures.maps import SEE_THROUGH, MapPainter
from gumption.drawing.pictures.palette import FLOOR, WALL, link_colours, terrain_colours
from gumption.drawing.pictures.renderer import Renderer, colour_of
from gumption.navigation.grid.cell_map import bounds_of
from gumption.navigation.terrain import Terrain

ART = "#~...\n..~#.\n~...~\n.#..."
WATER = {"~": {"name": "water", "cost": 0}}
BLUE, JUMP = terrain_colours([Terrain("water")])["water"], link_colours(["jump"])["jump"]
SQUARE = [(0, 0), (5, 0), (5, 4), (0, 4)]
HALL = """\
scenario: hall
tick_rate: 10
map: {text: "....................\\n....................\\n...................."}
kinds:
  - {kind: scout, faction: blue, body: {speed: 5}, senses: {sight: {range: 2}}, brain: {move_to: [10.5, 1.5]}}
  - {kind: spy, faction: red, body: {speed: 1, radius: 0.4}}
spawn:
  - {kind: scout, fields: {pos: [0.5, 1.5]}}
  - {kind: spy, fields: {pos: [18.5, 1.5]}}
  - {kind: spy, fields: {pos: [11.5, 0.5]}}
"""


def pixel(image, x, y, scale=100):
    return image.convert("RGB").getpixel((12 + x * scale, 12 + y * scale))


def count(image, colour):
    return int((np.asarray(image) == colour).all(axis=2).sum())


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize(
    "layout",
    [
        None,
        *({"orientation": way, "stagger": lane} for way in ("pointy", "flat") for lane in ("odd", "even")),
    ],
)
def test_each_point_has_the_colour_of_its_cell(layout, y_up):
    grid = (gp.HexGrid if layout else gp.Grid).from_text(
        ART, terrain=WATER, y_up=y_up, origin=(3, -2), **layout or {}
    )
    canvas, (low, high) = MapPainter(grid, 200).draw(), bounds_of(grid)
    image = canvas.image()
    for row, line in enumerate(ART.split()):
        for column, letter in enumerate(line):
            for offset in (0.3, 0.2), (-0.2, -0.3):
                x, y = grid.centre_of((column, row)) + gp.Vec2(*offset)
                seen = pixel(image, x - low.x, high.y - y if y_up else y - low.y, canvas.scale)
                assert seen == {"#": WALL, "~": BLUE, ".": FLOOR}[letter]


def test_terrains_have_distinct_colours():
    names = ["water", "deep_water", "ShallowWater", "river", "grass", "tall grass", *"abcdefghijkl"]
    colours = terrain_colours(Terrain(name) for name in names)
    assert len(set(colours.values())) == len(names) + 2
    assert all(np.argmax(colours[name]) == 2 for name in names[:4])


def test_a_picture_follows_edits_and_rollbacks():
    world = gp.World(map=gp.Grid.from_text(".....\n" * 4, terrain=WATER), history=5)
    renderer = Renderer(world, 500)
    before = renderer.render()
    world.step()
    world.map.set_cell((4.5, 0.5), "water")
    world.map.set_edge((0.5, 0.5), (1.5, 0.5))
    world.map.set_edge((0.5, 1.5), (0.5, 2.5), opaque=False)
    link = world.map.add_link((2.5, 0.5), (2.5, 3.5))
    image = renderer.render()
    places = (4.5, 0.5), (1, 0.5), (0.5, 2), (0.3, 2), (2.5, 2), (2.52, 3.41), (2.53, 0.59)
    assert [pixel(image, *at) for at in places] == [BLUE, WALL, SEE_THROUGH, FLOOR, JUMP, JUMP, FLOOR]
    assert image.size == before.size
    world.map.shut_link(link)
    assert pixel(renderer.render(), 2.5, 2) not in (JUMP, FLOOR)
    world.step()
    world.rollback(2)
    assert renderer.render() == before


def test_areas_and_links_are_drawn_on_meshes_and_graphs():
    mesh = gp.NavMesh(SQUARE, [range(4)], terrain={"water": {"cost": 0}}, areas=[("water", SQUARE[:3])])
    image = MapPainter(mesh, 500).draw().image()
    assert [pixel(image, 4, 1), pixel(image, 1, 3)] == [BLUE, FLOOR]
    for level in mesh, gp.WaypointGraph(SQUARE, [(0, 1)]):
        assert not count(MapPainter(level, 500).draw().image(), JUMP)
        level.add_link(SQUARE[3], SQUARE[1])
        assert count(MapPainter(level, 500).draw().image(), JUMP) > 200


@pytest.mark.parametrize("flyer", [0, 1])
def test_another_layer_is_drawn_above_the_ground(flyer):
    world = gp.World(map=gp.Grid.from_text(".....\n" * 4))
    for number, name in enumerate("ab"):
        world.load(
            {"kind": name, "body": {"speed": 1, "radius": 1, "layer": "air" if number == flyer else "ground"}}
        )
        world.spawn(name, pos=(2, 2))
    assert pixel(Renderer(world, 500).render(), 1.3, 2) == colour_of(flyer)


def test_fog_shades_the_ground_and_hides_others(gumption, write):
    run = "run", write("hall.yaml", HALL), "--ticks", 30
    assert gumption(*run, "--fog", "blue", "--png", "fog.png", "--gif", "fog.gif").code == 0
    with Image.open("fog.png") as image, Image.open("fog.gif") as film:
        last = [frame.convert("RGB") for frame in ImageSequence.Iterator(film)][-1]
        for picture, scale in (image, 60), (last, 40):
            explored, seen, unexplored = (pixel(picture, x, 2.5, scale) for x in (4.5, 10.5, 16.5))
            assert seen == FLOOR and sum(unexplored) + 100 < sum(explored) < sum(seen) - 100
            assert [pixel(picture, *at, scale) for at in ((11.2, 0.5), (18.2, 1.5))] == [
                colour_of(1),
                unexplored,
            ]
    assert gumption(*run, "--fog", "blue").code == 2
    assert "no kind or entity has the faction" in gumption(*run, "--fog", "bleu", "--png", "fog.png").err
