import json

import numpy as np
import pytest
from jsonschema import Draft7Validator

import gumption as gp
from gumption.engine.definitions.schema import json_schema
from gumption.server.sources import map_from

WATER = {"name": "water", "cost": 0, "opaque": False}
TILESET = """<tileset firstgid="1" tilewidth="10" tileheight="10"><tile id="1" type="pond">
<properties><property name="ground" value="water"/></properties></tile></tileset>"""
ROW = '<layer name="Collisions" width="4" height="1"><data encoding="csv">0,2,0,1</data></layer>'


def tmx(folder, body, width=4, height=1):
    head = f'orientation="orthogonal" width="{width}" height="{height}" tilewidth="10" tileheight="10"'
    (folder / "m.tmx").write_text(f"<map {head}>{body}</map>")
    return folder / "m.tmx"


def ldtk(folder, entities=()):
    grid = {"__identifier": "Walls", "__type": "IntGrid", "__gridSize": 10, "__cWid": 4, "__cHei": 1}
    layers = [grid | {"intGridCsv": [0, 2, 0, 1], "entityInstances": list(entities)}]
    level = {"identifier": "Start", "iid": "a-1", "pxWid": 40, "pxHei": 10, "layerInstances": layers}
    other = level | {"iid": "b-1", "pxWid": 90}
    worlds = [{"identifier": "Town", "levels": [level]}, {"identifier": "Cave", "levels": [other]}]
    (folder / "m.ldtk").write_text(json.dumps({"worlds": worlds}))
    return folder / "m.ldtk"


def test_every_format_takes_terrain(tmp_path):
    np.save(tmp_path / "m.npy", [[1, -7, 1, 0]])
    (tmp_path / "m.map").write_text("type octile\nheight 1\nwidth 4\nmap\n.W.@\n")
    for level in [
        gp.load_map(".~.#\n", terrain={"~": WATER, "lava": {"cost": 9}}),
        gp.load_map([[1, 2, 1, 0]], terrain={2: WATER}),
        gp.load_map([[0, 2, 0, 1]], walls=1, terrain={2: "water", "water": WATER}),
        gp.load_map(tmp_path / "m.npy", terrain={-7: WATER}),
        gp.load_map(tmp_path / "m.map", terrain={"W": WATER}),
        gp.load_map(tmx(tmp_path, TILESET + ROW), terrain={"pond": WATER, "lava": {"name": "lava"}}),
        gp.load_map(tmx(tmp_path, TILESET + ROW), terrain={"property": "ground", "water": {"cost": 0}}),
        gp.load_map(ldtk(tmp_path), terrain={2: WATER}),
        map_from({"cells": [[1, 2, 1, 0]], "terrain": {"2": WATER}}),
    ]:
        points = [level.centre_of((column, 0)) for column in range(4)]
        assert [level.terrain_at(point) for point in points] == ["floor", "water", "floor", "wall"]
        assert level.line_of_sight(points[0], points[2])
        assert not level.find_path(points[0], points[2])
        assert level.find_path(points[0], points[2], costs={"water": 2})


def test_terrain_that_the_map_lacks_is_refused(tmp_path):
    with pytest.raises(gp.DefinitionError, match='terrain names "pnod"'):
        gp.load_map(tmx(tmp_path, TILESET + ROW), terrain={"pnod": {"cost": 0}})
    with pytest.raises(gp.DefinitionError, match="'water', which is no terrain"):
        gp.load_map(tmx(tmp_path, TILESET + ROW), terrain={"property": "ground"})


def test_only_the_parts_of_a_line_that_keep_to_edges_are_thin(tmp_path):
    line = '<object type="fence" x="10"><polyline points="0,0 0,20 0,20 15,25"/></object>'
    path = tmx(tmp_path, f"<objectgroup>{line}</objectgroup>", 4, 4)
    for options, opaque in ({"walls": "fence"}, True), ({"terrain": {"fence": {"cost": 0}}}, False):
        level = gp.load_map(path, **options)
        assert level.thin_walls == [((5, y), (15, y), opaque) for y in (5, 15)]
        assert np.argwhere(level.costs == 0).tolist() == [[2, 1], [2, 2]]
    road = gp.load_map(path, walls=[], costs={"fence": 0.5})
    assert (road.thin_walls, road.costs[0, 1]) == ([], 0.5)


@pytest.mark.parametrize("mode", ["stretch", "preserve-aspect-fit"])
def test_a_tile_that_is_drawn_at_the_grids_size_has_its_shapes_scaled(tmp_path, mode):
    shape = '<tile id="0"><objectgroup><object width="40" height="20"/></objectgroup></tile>'
    tiles = (
        f'<tileset tilewidth="40" tileheight="20" tilerendersize="grid" fillmode="{mode}">{shape}</tileset>'
    )
    layer = '<layer width="2" height="2"><data encoding="csv">0,0,1,0</data></layer>'
    assert np.argwhere(
        gp.load_map(tmx(tmp_path, tiles + layer, 2, 2), walls="collision").costs == 0
    ).tolist() == [[1, 0]]
    body = tiles + '<objectgroup><object gid="1" y="40" width="40" height="40"/></objectgroup>'
    rows = (gp.load_map(tmx(tmp_path, body, 4, 4), walls="collision").costs == 0).all(axis=1)
    assert rows.tolist() == [mode == "stretch", True, True, mode == "stretch"]


def test_a_capsule_has_round_ends_and_straight_sides(tmp_path):
    body = '<objectgroup name="walls"><object width="200" height="80"><capsule/></object></objectgroup>'
    top = gp.load_map(tmx(tmp_path, body, 20, 8)).costs[0]
    assert np.flatnonzero(top).tolist() == [0, 19]


def test_lists_are_read_alike_from_xml_and_json(tmp_path):
    items = (
        '<item type="int" value="3"/><item type="list"><item type="bool" value="true"/></item><item>a</item>'
    )
    thing = f'<object id="4"><properties><property name="loot" type="list">{items}</property></properties></object>'
    value = [
        {"type": "int", "value": 3},
        {"type": "list", "value": [{"type": "bool", "value": True}]},
        {"value": "a"},
    ]
    objects = [{"id": 4, "properties": [{"name": "loot", "type": "list", "value": value}]}]
    top = dict.fromkeys(["width", "height", "tilewidth", "tileheight"], 1)
    (tmp_path / "m.tmj").write_text(
        json.dumps(top | {"layers": [{"type": "objectgroup", "objects": objects}]})
    )
    for path in tmx(tmp_path, f"<objectgroup>{thing}</objectgroup>"), tmp_path / "m.tmj":
        (marker,) = gp.load_map(path, walls=[]).markers
        assert (marker.id, marker.properties) == (4, {"loot": [3, [True], "a"]})


def test_an_ldtk_level_is_chosen_by_world_or_iid(tmp_path):
    widths = [gp.load_map(ldtk(tmp_path), level=level).width for level in ("Start", "Cave/Start", "b-1", 1)]
    assert widths == [4, 9, 9, 9]
    with pytest.raises(gp.DefinitionError, match='"Town/Start", "Cave/Start"'):
        gp.load_map(ldtk(tmp_path), level="Cave")


SIDE_ON = {
    "text": "........\n......H#\n......H#\n##..####\n",
    "terrain": {"H": "ladder", "~": WATER},
    "platformer": {"jump_height": 1, "jump_reach": 3},
    "links": [
        {"start": [0.5, 2.5], "end": [7.5, 0.5], "type": "pipe", "cost": 99, "both_ways": True, "capacity": 1}
    ],
}
HEXES = {
    "text": "........\n..~.....\n........\n",
    "hexes": "flat",
    "stagger": "even",
    "terrain": {"~": WATER},
}


@pytest.mark.parametrize("written", [SIDE_ON, HEXES])
def test_a_scenarios_map_takes_the_options_and_replays(tmp_path, written):
    kind = {"kind": "imp", "body": {"speed": 4, "radius": 0.3}, "brain": {"move_to": [5.5, 2.5]}}
    scenario = {"map": written, "kinds": [kind], "spawn": [{"kind": "imp", "fields": {"pos": [0.5, 2.5]}}]}
    validator = Draft7Validator(json_schema())
    assert validator.is_valid(scenario)
    assert not validator.is_valid(scenario | {"map": written | {"terrain": {"~": {"cots": 1}}}})
    world = gp.load_scenario(scenario)
    if written is HEXES:
        assert (world.map.orientation, world.map.stagger) == ("flat", "even")
    else:
        assert {link.type for link in world.map.links} >= {"jump", "ladder"}
        assert world.map.links[-1][3:7] == ("pipe", 99, True, 1)
    assert map_from(written).links == world.map.links
    with world.record(tmp_path / "a.rec"):
        world.step(150)
    assert world.entities("imp")[0].pos == pytest.approx((5.5, 2.5), abs=0.4)
    assert gp.open_recording(tmp_path / "a.rec").verify() == world.checksum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hexes": True}, 'hexes must be "pointy" or "flat"'),
        ({"stagger": "odd"}, "stagger is for hexes"),
        ({"hexes": "flat", "neighbours": 4}, "a hex has 6 neighbours"),
        ({"hexes": "flat", "platformer": SIDE_ON["platformer"]}, "needs a grid of square cells"),
        ({"platformer": {"jump_height": 1}}, "platformer needs jump_reach"),
        ({"links": {"start": (0, 0)}}, "links must be a list"),
        ({"links": [{"start": (0, 0), "ends": (1, 1)}]}, r'links\[0\] has no option "ends"'),
        ({"links": [{"start": (0, 0), "end": (9, 9)}]}, r"links\[0\]: the end of the link"),
        ({"terrain": {"~~": WATER}}, "one character"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(gp.UsageError, match=message):
        gp.load_map("..\n..\n", **options)


GUARD = {
    "kind": "guard",
    "fields": {
        "hp": 10,
        "mood": {"one_of": ["calm", "cross"]},
        "home": {"type": "vec2"},
        "route": {"type": "list", "of": "vec2", "max": 4},
        "boss": {"type": "entity"},
        "friends": {"type": "list", "of": "entity", "max": 4},
    },
}


def post(id_, type_, **properties):
    kinds = {"health": "int", "mood": "string"}
    items = "".join(
        f'<property name="{k}" type="{kinds.get(k, "object")}" value="{v}"/>' for k, v in properties.items()
    )
    return (
        f'<object id="{id_}" type="{type_}" x="{id_}" y="5"><properties>{items}</properties><point/></object>'
    )


def garrison(folder, posts, properties, **more):
    route = '<object id="7" x="5" y="5"><polyline points="0,0 20,0"/></object>'
    path = tmx(folder, f"<objectgroup>{posts}{post(9, 'chief')}{route}</objectgroup>")
    spawn = [
        {"kind": "guard", "at": "post", "properties": properties, **more},
        {"kind": "guard", "at": "chief"},
    ]
    return gp.load_scenario({"map": {"file": str(path), "walls": []}, "kinds": [GUARD], "spawn": spawn})


def test_a_spawn_fills_fields_from_its_markers(tmp_path):
    posts = post(1, "post", health=30, mood="cross", route=7, boss=9) + post(2, "post", route=0, boss=1)
    names = {
        "hp": "health",
        "mood": "mood",
        "route": "route",
        "home": "route",
        "boss": "boss",
        "friends": "boss",
    }
    world = garrison(tmp_path, posts, names, count=2, fields={"hp": "hp + 1"})
    first, second, third, _, chief = world.entities("guard")
    for one in first, third:
        assert (one.hp, one.mood, one.route, one.home, one.boss) == (
            31,
            "cross",
            [(5, 5), (25, 5)],
            (5, 5),
            chief,
        )
    assert (second.hp, second.mood, second.route, second.boss) == (11, "calm", [], first)
    assert list(first.friends) == [chief]
    with world.record(tmp_path / "a.rec"):
        world.step(2)
    assert gp.open_recording(tmp_path / "a.rec").world_at(2).entities("guard")[0].boss.id == chief.id


@pytest.mark.parametrize(
    ("own", "properties", "message"),
    [
        ({"route": 7}, ["rout"], 'there is no field "rout"'),
        ({"route": 7}, ["hp"], 'no marker "post" has the property "hp"'),
        ({"route": 8}, ["route"], "the map has no marker with the id 8"),
        ({"boss": 7}, ["boss"], "nothing is spawned at the marker 7"),
        ({"mood": "sad"}, ["mood"], 'the property "mood" of the marker 1 does not fit'),
    ],
)
def test_a_property_that_cannot_fill_its_field_is_refused(tmp_path, own, properties, message):
    with pytest.raises(gp.DefinitionError, match=message):
        garrison(tmp_path, post(1, "post", **own), properties)


def test_a_spawn_follows_ldtks_references_and_points(tmp_path):
    def entity(iid, *fields):
        own = [{"__identifier": name, "__type": type_, "__value": value} for name, type_, value in fields]
        box = {"width": 10, "height": 10, "px": [0, 0], "__pivot": [0, 0]}
        return {"__identifier": "Guard", "iid": iid, "fieldInstances": own} | box

    a, b = ({"entityIid": iid, "levelIid": "a-1"} for iid in "ab")
    points = ("route", "Array<Point>", [{"cx": 1, "cy": 0}, {"cx": 2, "cy": 0}])
    entities = [
        entity("a", ("boss", "EntityRef", b), ("friends", "Array<EntityRef>", [b, None, a]), points),
        entity("b", ("boss", "EntityRef", None), ("home", "Point", {"cx": 2, "cy": 0})),
    ]
    spawn = {"kind": "guard", "at": "Guard", "properties": ["boss", "friends", "route", "home"]}
    world = gp.load_scenario({"map": str(ldtk(tmp_path, entities)), "kinds": [GUARD], "spawn": [spawn]})
    first, second = world.entities("guard")
    assert [(marker.id, marker.properties["boss"]) for marker in world.map.markers] == [
        ("a", "b"),
        ("b", None),
    ]
    assert (first.boss, set(first.friends), first.route) == (second, {first, second}, [(15, 5), (25, 5)])
    assert (second.boss, second.home) == (None, (25, 5))
