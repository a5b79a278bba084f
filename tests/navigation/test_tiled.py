import base64
import csv
import json
import struct
import zlib

import map_batches
import numpy as np
import pytest
from support import shared

from gumption.core.errors import DefinitionError, UsageError
from gumption.navigation.files import ldtk, tiled
from gumption.navigation.files.tiled_records import read_record
from gumption.navigation.files.tiled_shapes import covered
from gumption.navigation.files.tiled_tiles import tiles_of

TILESET = """<tileset firstgid="1" tilewidth="10" tileheight="10">
<tile id="1" type="rock"><properties><property name="hard" type="bool" value="true"/></properties>
<objectgroup><object x="-0.3" y="0" width="5" height="5"/></objectgroup></tile>
<tile id="2" type="mud"><properties><property name="hard" type="bool" value="false"/>
<property name="cost" type="float" value="3"/></properties></tile>
<tile id="3"><image width="20" height="20"/><objectgroup><object width="10" height="10"/></objectgroup></tile>
</tileset>"""
PLATFORMER = "corpus/tiled/ldtk/Typical_2D_platformer_example.ldtk"


def layer(name, tiles, more="", form='encoding="csv"'):
    return f'<layer name="{name}" width="3" height="2" {more}><data {form}>{tiles}</data></layer>'


@pytest.fixture
def load(tmp_path):
    def load(body, head='width="3" height="2" tilewidth="10" tileheight="10"', **options):
        (tmp_path / "m.tmx").write_text(f'<map orientation="orthogonal" {head}>{TILESET}\n{body}</map>')
        return tiled.read(tmp_path / "m.tmx", **options)

    return load


def art(grid):
    return " ".join("".join("." if 0 < cost < np.inf else "#" for cost in row) for row in grid.costs)


def layers_in(record):
    return [each for top in record.records("layers") for each in [top, *layers_in(top)]]


def test_real_layers_have_their_known_tiles():
    with shared("corpus/tiled/layers.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        path = shared("corpus/tiled") / row["map"]
        found = next(each for each in layers_in(read_record(path)) if each.text("name") == row["layer"])
        cells, gids = tiles_of(found, row["chunked"] == "1")
        tiles = sorted(zip(cells[:, ::-1].tolist(), gids.tolist(), strict=True))
        crc = zlib.crc32(b"".join(struct.pack("<iiI", x, y, gid) for (y, x), gid in tiles))
        counts = (str(len(gids)), str(np.count_nonzero(gids >> 28)), f"{crc:08x}")
        assert counts == (row["nonempty"], row["flagged"], row["crc32"]), row
        if row["orientation"] == "orthogonal":
            grid = tiled.read(path, walls=row["layer"], cell_size=1)
            if not any(each.has("offsetx") for each in layers_in(read_record(path))):
                assert art(grid).count("#") == len(gids), row
                assert not map_batches.walkable(grid, cells + 0.5, 0.0).any(), row
        else:
            gid = int(gids[0]) & 0x0FFFFFFF
            walls = np.argwhere(tiled.read(path, walls=gid).costs == 0)[:, ::-1]
            assert walls.tolist() == cells[gids & 0x0FFFFFFF == gid].tolist(), row


@pytest.mark.parametrize(
    ("walls", "expected"),
    [("A", "### ..."), ("rock", ".#. ..."), ({"property": "hard"}, ".#. ..."), ("collision", ".#. ...")]
    + [(each, "#.# ...") for each in (["mud", 1], ("1", "3"))],
)
def test_walls_are_chosen_by_layer_class_property_or_shape(load, walls, expected):
    assert art(load(layer("A", f"1,{2 + 2**31},3,0,0,0"), walls=walls)) == expected


@pytest.mark.parametrize(
    ("flags", "expected"), [(0, "#.. ..."), (8, ".#. ..."), (4, "... #.."), (2, "#.. ..."), (14, "... .#.")]
)
def test_a_large_tiles_shape_flips_with_it(load, flags, expected):
    assert art(load(layer("A", f"0,0,0,{4 + (flags << 28)},0,0"), walls="collision")) == expected


def test_a_map_says_what_is_a_wall_by_name_or_is_asked(load):
    assert art(load(layer("Collisions", "1,0,0,0,0,0"))) == "#.. ..."
    with pytest.raises(DefinitionError) as raised:
        load(layer("Trees", "1,0,0,0,0,0"))
    assert raised.value.problems[0].code == "walls_unknown"
    assert '"Trees"' in raised.value.problems[0].hint
    with pytest.raises(UsageError, match="no option"):
        load("", walls=[], level=1)


def test_groups_pass_on_their_name_and_offset(load):
    body = '<group name="G" offsetx="10">' + layer("A", "1,0,1,0,0,0", 'offsety="10"') + "</group>"
    assert {art(load(body, walls=name)) for name in ("G", "A", "G/A")} == {"... .#."}


@pytest.mark.parametrize("costs", [{"property": "cost"}, {"mud": 3}, {3: 3}])
def test_terrain_has_costs(load, costs):
    assert load(layer("A", "1,3,0,0,0,0"), walls=[], costs=costs).costs.tolist() == [[1, 3, 1], [1, 1, 1]]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('x="10" width="10" height="20">', ".#. .#."),
        ('x="10" width="20" height="10" rotation="90">', "#.. #.."),
        ('x="10" y="20" gid="1">', "... .#."),
        ('width="20" height="20"><ellipse/>', "##. ##."),
        ('x="12"><polyline points="0,0 0,19"/>', ".#. .#."),
        ('><polygon points="0,0 20,0 0,20"/>', "##. #.."),
    ],
)
def test_objects_block_the_cells_that_they_overlap(load, shape, expected):
    assert art(load(f'<objectgroup name="walls"><object {shape}</object></objectgroup>')) == expected


def test_a_triangle_covers_exactly_the_cells_that_no_line_parts_from_it():
    for corners in np.random.default_rng(1).uniform(-2, 8, (40, 3, 2)):
        axes = np.array([(1, 0), (0, 1), *((corners - np.roll(corners, 1, 0))[:, ::-1] * (1, -1))]).T
        expected = set()
        for x, y in np.ndindex(6, 6):
            a, b = corners @ axes, np.array([(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]) @ axes
            if ((a.max(0) > b.min(0)) & (b.max(0) > a.min(0))).all():
                expected.add((x, y))
        assert set(map(tuple, covered(corners, True, (0, 0, 6, 6)).tolist())) == expected


def test_markers_and_walls_share_the_games_units(load):
    route = '<object name="beat" x="5" y="5"><polyline points="0,0 20,10"/></object>'
    body = layer("walls", "1,0,0,0,0,0") + f'<objectgroup name="O">{route}</objectgroup>'
    assert load(body).markers[0].points == ((5, 5), (25, 15))
    grid = load(body, cell_size=2, origin=(100, 0), y_up=True)
    assert grid.markers[0].points == ((101, 3), (105, 1))
    assert [grid.is_walkable(point) for point in grid.markers[0].points] == [False, True]


def test_an_infinite_map_keeps_its_coordinates(load):
    body = layer("walls", '<chunk x="-2" y="-1" width="2" height="1">1,0</chunk>') + layer("Empty", "")
    head = 'infinite="1" width="3" height="2" tilewidth="10" tileheight="10"'
    for y, y_up in ((-5, False), (25, True)):
        grid = load(body, head, y_up=y_up)
        assert (grid.is_walkable((-15, y)), grid.is_walkable((-5, y))) == (False, True)


def test_templates_fill_in_their_objects():
    grid = tiled.read(shared("corpus/tiled/tiled/sticker-knight/map/sandbox.tmx"), walls="ground")
    hero = next(marker for marker in grid.markers if marker.type == "hero")
    assert (hero.name, hero.properties["width"], hero.properties["height"]) == ("hero", 128, 160)


def packed(data, cut=None):
    text = base64.b64encode(zlib.compress(data)[:cut]).decode()
    return layer("walls", text, form='encoding="base64" compression="zlib"')


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (layer("walls", "1,0"), "needs 3 x 2 tiles here, and has 2"),
        (layer("walls", "1,0,0,0,0,-1"), "whole numbers"),
        (packed(bytes(10**6)), "and has more"),
        (packed(bytes(24), -2), "cut short"),
        (layer("walls", "!", form='encoding="base64"'), "damaged"),
        ('<layer name="walls" width="99999" height="99999"/>', "the limit is"),
        ('<tileset firstgid="9" source="gone.tsx"/>', "there is no file"),
        ('<objectgroup><object x="nan"/></objectgroup>', '"x" must be a number'),
    ],
    ids=range(8),
)
def test_a_damaged_map_is_refused_at_its_line(load, body, message):
    with pytest.raises(DefinitionError, match=message) as raised:
        load(body)
    assert raised.value.problems[0].line == 8


def test_a_mistake_in_json_has_its_line(tmp_path):
    (tmp_path / "m.tmj").write_text('{"layers": [],\n"tilewidth": "wide"}')
    with pytest.raises(DefinitionError, match=r"m\.tmj:2:14"):
        tiled.read(tmp_path / "m.tmj")


def test_non_square_tiles_need_a_cell_size(load):
    body, head = layer("walls", "0,1,0,0,0,0"), 'width="3" height="2" tilewidth="10" tileheight="5"'
    assert not load(body, head, cell_size=1).is_walkable((1.5, 0.5))
    with pytest.raises(DefinitionError, match="non-square"):
        load(body, head)


def test_ldtk_int_grids_give_walls_and_costs():
    path = shared(PLATFORMER)
    for index, level in enumerate(json.loads(path.read_text())["levels"]):
        values = np.array(level["layerInstances"][2]["intGridCsv"])
        assert (ldtk.read(path, level=index).costs.ravel() == (values == 0)).all()
        for options in ({"walls": ["dirt", 3]}, {}):
            grid = ldtk.read(path, level=level["identifier"], costs={"ladder": 2}, **options)
            assert (grid.costs.ravel() == np.array([1, 0, 2, 0])[values]).all()
    with pytest.raises(DefinitionError, match='"Top", "Bottom"'):
        ldtk.read(path, level="Middle")


def test_ldtk_entities_are_markers_with_routes():
    grid = ldtk.read(shared(PLATFORMER))
    player, mob = (next(each for each in grid.markers if each.type == kind) for kind in ("Player", "Mob"))
    assert (player.pos, player.properties["items"]) == ((184, 196), ["Knife", "Boots"])
    assert grid.is_walkable(player.pos)
    assert mob.points == ((328, 150), (520, 152))


def test_an_ldtk_level_may_have_its_own_file_and_layers_of_two_sizes(tmp_path):
    def int_grid(name, size, values):
        shape = {"__gridSize": size, "__cWid": 32 // size, "__cHei": 16 // size}
        return {"__identifier": name, "__type": "IntGrid", "intGridCsv": values, **shape}

    layers = [int_grid("Walls", 16, [0, 1]), int_grid("Solid", 8, [1, 0, 0, 0, 0, 0, 0, 0])]
    (tmp_path / "a.ldtkl").write_text(json.dumps({"pxWid": 32, "pxHei": 16, "layerInstances": layers}))
    (tmp_path / "p.ldtk").write_text(json.dumps({"worlds": [{"levels": [{"externalRelPath": "a.ldtkl"}]}]}))
    assert art(ldtk.read(tmp_path / "p.ldtk")) == "#.## ..##"
