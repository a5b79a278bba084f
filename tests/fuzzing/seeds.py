"""Sound files for the fuzzer to start from. Those of ../shared/corpus join them where it is present."""

import json
import re

import numpy as np
from levels import joined
from ruamel.yaml import YAML
from support import SHARED

import gumption as gp
from gumption.demos import scenarios

VERTICES, TRIANGLES = joined(((0, -0.2, 0), (6, 0, 6)), ((0, 2.8, 0), (3, 3, 6)))
_REPEATS = re.compile("miner|mason|red_(?!flyer|infantry).*|blue_(infantry|tank|air_captain)")
TERRAIN = {"mud": {"cost": 3}}

OBJ = "o floor\nvt 0 0\nvn 0 1 0\n" + "".join(f"v {x} {y} {z}\n" for x, y, z in VERTICES)
OBJ += "".join(f"f {a}/1 {b}//1 {c}\n" for a, b, c in TRIANGLES + 1)
OBJ += "v 6 0 0\nv 9 0 0\nv 9 0 6\nv 8 0 2\nv 6 0 6\nf -5 -4 -3 \\\n -2 -1\n"

GLTF_POINTS, GLTF_CORNERS = VERTICES.astype("<f4"), TRIANGLES.astype("<u2")
GLTF = {
    "asset": {"version": "2.0"},
    "extensionsRequired": [],
    "scene": 0,
    "scenes": [{"nodes": [0, 3]}],
    "nodes": [
        {"translation": [1, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1], "children": [1, 2]},
        {"name": "floor", "mesh": 0},
        {"name": "post.001", "translation": [4, 0, 5], "extras": {"type": "spawn", "hp": 3}},
        {"mesh": 0, "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]},
    ],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": m} for m in (4, 5)]}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "count": 16, "type": "VEC3", "normalized": False},
        {"bufferView": 1, "byteOffset": 0, "componentType": 5123, "count": 72, "type": "SCALAR"},
    ],
    "bufferViews": [
        {"buffer": 0, "byteLength": 192, "byteStride": 12},
        {"buffer": 0, "byteOffset": 192, "byteLength": 144},
    ],
    "buffers": [{"byteLength": 336}],
}

ORIENTATIONS = ["orthogonal", "isometric", "staggered", "hexagonal"]
CELLS = [0, 0, 0, 2, 0, 1, 0, 2, 0, 0, 0, 0]


def tmx(orientation, axis, infinite):
    data = ",".join(map(str, CELLS))
    data = f'<chunk x="-2" y="0" width="4" height="3">{data}</chunk>' if infinite else data
    return f"""<map orientation="{orientation}" staggeraxis="{axis}" staggerindex="odd" hexsidelength="8"
        width="4" height="3" tilewidth="16" tileheight="16" infinite="{infinite}">
    <tileset firstgid="1" tilewidth="16" tileheight="16" tilecount="2"><tileoffset x="0" y="0"/>
        <tile id="0"><objectgroup><object x="1" y="1" width="14" height="14" rotation="0"/>
            <object><polyline points="0,0 16,0 16,16"/></object></objectgroup></tile>
        <tile id="1" type="mud"/></tileset>
    <layer name="Ground" width="4" height="3" offsetx="0" offsety="0"><data encoding="csv">{data}</data></layer>
    <objectgroup name="Things" offsetx="0">
        <object id="1" type="fence" x="16" y="0" rotation="0"><polyline points="0,0 0,16 16,16 30,40"/></object>
        <object id="2" type="fence" x="32" y="32"><polygon points="0,0 9,0 0,9"/></object>
        <object id="3" type="mud" x="0" y="32" width="12" height="9"><ellipse/></object>
        <object id="4" type="fence" gid="1" x="48" y="48" width="16" height="30"/>
        <object id="5" name="post" x="8" y="8"><point/><properties><property name="to" type="object" value="1"/>
            <property name="hp" type="float" value="2.5"/></properties></object>
    </objectgroup></map>"""


def tmj(orientation, axis, infinite):
    def points(*pairs):
        return [{"x": x, "y": y} for x, y in pairs]

    fence = {"id": 1, "type": "fence", "x": 16, "y": 0, "polyline": points((0, 0), (0, 16), (30, 40))}
    objects = [
        fence | {"rotation": 0},
        {"id": 2, "type": "mud", "x": 32, "y": 32, "polygon": points((0, 0), (9, 0), (0, 9))},
        {"id": 3, "type": "fence", "gid": 1, "x": 48, "y": 48, "width": 16, "height": 30},
        {"id": 4, "point": True, "properties": [{"name": "to", "type": "object", "value": 1}]},
    ]
    size, tile = {"width": 4, "height": 3}, {"tilewidth": 16, "tileheight": 16}
    data = {"chunks": [{"x": -2, "y": 0, "data": CELLS} | size]} if infinite else {"data": CELLS}
    tiles = [{"id": 0, "objectgroup": {"objects": [fence]}}, {"id": 1, "type": "mud"}]
    return (size | tile) | {
        "orientation": orientation,
        "staggeraxis": axis,
        "staggerindex": "even",
        "hexsidelength": 8,
        "infinite": bool(infinite),
        "tilesets": [{"firstgid": 1, "tiles": tiles} | tile],
        "layers": [
            {"type": "tilelayer", "name": "Ground", "offsetx": 0} | size | data,
            {"type": "group", "layers": [{"type": "objectgroup", "name": "Things", "objects": objects}]},
        ],
    }


def _ldtk_layer(name, type_, size, **rest):
    offset = {"__pxTotalOffsetX": 0, "__pxTotalOffsetY": 0}
    return {"__identifier": name, "__type": type_, "__gridSize": size} | offset | rest


_FIELDS = {
    "Point": {"cx": 1, "cy": 2},
    "Array<Point>": [{"cx": 0, "cy": 0}],
    "EntityRef": {"entityIid": "a"},
    "Array<EntityRef>": [{"entityIid": "a"}],
    "String": "Ulf",
}
_ENTITY = {"__identifier": "post", "iid": "a", "px": [8, 8], "__pivot": [0.5, 1], "width": 8, "height": 8} | {
    "fieldInstances": [
        {"__identifier": key, "__type": key, "__value": value} for key, value in _FIELDS.items()
    ]
}
_LAYERS = [
    _ldtk_layer("Things", "Entities", 16, entityInstances=[_ENTITY, _ENTITY | {"__identifier": "fence"}]),
    _ldtk_layer("Art", "Tiles", 32, __tilesetDefUid=1, gridTiles=[{"px": [32, 0], "t": 1}]),
    _ldtk_layer("Ground", "IntGrid", 16, __cWid=4, __cHei=3, intGridCsv=CELLS),
]
LDTK = {
    "defs": {
        "entities": [{"identifier": "fence"}],
        "layers": [{"identifier": "Ground", "intGridValues": [{"identifier": "mud", "value": 2}]}],
        "tilesets": [{"uid": 1, "enumTags": [{"enumValueId": "fence", "tileIds": [1]}]}],
    },
    "levels": [{"identifier": "Cave", "iid": "b", "pxWid": 64, "pxHei": 48, "layerInstances": _LAYERS}],
}

SCXML = """<scxml initial="p" binding="late"><datamodel><data id="n" expr="1"/><data id="s" expr="'a'"/>
    <data id="u"/></datamodel>
<parallel id="p"><onentry><send event="late" delay="0.2s" namelist="n"/>
    <send id="t" event="go" delay="300ms"/><raise event="go"/></onentry>
    <state id="x"><datamodel><data id="m" expr="Math.max(n, 0x10) % 3"/></datamodel>
        <initial><transition target="a"><log expr="s"/></transition></initial>
        <history id="h" type="deep"><transition target="a"/></history>
        <state id="a"><transition event="go" cond="In('y') &amp;&amp; n &lt; 5" target="f">
            <if cond="s === 'a'"><assign location="n" expr="n ? n * 2 : Math.pow(-2, 3)"/>
            <elseif cond="!u"/><cancel sendid="t"/><else/><assign location="s" expr="s || 'b'"/></if>
        </transition></state>
        <final id="f"><donedata><param name="word" expr="n + 1"/></donedata></final></state>
    <state id="y"><transition event="done.state.x"><assign location="u" expr="_event.data.word"/></transition>
    </state><transition event="late" cond="_event.data.n == 1" target="h"/></parallel></scxml>"""

BTCPP = """<root BTCPP_format="4" main_tree_to_execute="Main"><BehaviorTree ID="Main"><Sequence>
    <Script code="n := 3; x := 2.5e-1; s := 'a' .. n; p := true; @g := 0x1F &amp; ~n | 2 ^ 1"/>
    <ScriptCondition code="n > 2 > 1 &amp;&amp; (s == 'a3' || !p)"/>
    <Precondition if="n += 1; x != 0" else="SKIPPED"><Script code="x /= p ? n : -1; s += '!'"/></Precondition>
    <LoopInt queue="1;2" value="{i}"><AlwaysSuccess _skipIf="i == 2" _post="n *= i"/></LoopInt>
    <SetBlackboard output_key="n" value="4"/>
    <Switch2 variable="{n}" case_1="1" case_2="4"><AlwaysFailure/><AlwaysSuccess/><AlwaysFailure/></Switch2>
    <SubTree ID="Part" k="{n}" _autoremap="true"/><UnsetBlackboard key="x"/>
    <Timeout msec="200"><Sleep msec="{n}" _while="n &lt; 9" _onHalted="n = 0"/></Timeout>
</Sequence></BehaviorTree><BehaviorTree ID="Part">
    <Repeat num_cycles="{k}"><Script code="k -= 1" _failureIf="k &lt; 0" _onSuccess="@g += 1"/></Repeat>
</BehaviorTree></root>"""


def corpus(pattern):
    return [path.read_text("utf-8") for path in sorted(SHARED.glob(f"corpus/{pattern}"))]


def edit(level, x):
    if isinstance(level, gp.Grid | gp.HexGrid):
        level.set_cell((x, 4.5), 2)
        level.set_edge(level.centre_of((int(x), 0)), level.centre_of((int(x) + 1, 0)))
    elif isinstance(level, gp.NavMesh):
        corners = [(x, 0, 4), (x + 1, 0, 4), (x, 0, 5), (x, 0, 2.5), (1, 1, 1), (5, 0, x)]
        *outline, centre, size, other = [corner[:: 1 if level.dimensions == 3 else 2] for corner in corners]
        level.add_area(outline, "mud")
        level.add_box(centre, size, 30)
        level.add_cylinder(other, 0.4)


def maps():
    costs = np.ones((6, 6))
    costs[2, 1:4] = 0
    grid = gp.Grid.from_text("......\n.##m..\n" * 3, terrain={"m": {"name": "mud", "cost": 3}})
    hexes = gp.HexGrid(costs)
    corners = [(0, 0), (3, 0), (6, 0), (6, 6), (3, 6), (0, 6)]
    mesh = gp.NavMesh(corners, [(0, 1, 4, 5), (1, 2, 3, 4)], terrain=TERRAIN)
    baked = gp.NavMesh.bake(VERTICES, TRIANGLES, terrain=TERRAIN)
    graph = gp.WaypointGraph([(1, 1), (5, 1), (5, 5)], [(0, 1), (1, 2)])
    for level in (made := [grid, hexes, mesh, baked, graph]):
        start, end = ((1, 3, 1), (5, 0, 5)) if level is baked else ((1, 1), (5, 5))
        level.add_link(start, end, cost=2)
        level.markers = (gp.Marker("post", "spawn", (start,), properties={"hp": 3}),)
        edit(level, 1.5)
    return made


def demo(name):
    """The demo with at most two entities of each spawn, and without the kinds that only repeat another."""
    scenario = json.loads(json.dumps(YAML(typ="safe").load(scenarios()[name])))
    scenario["spawn"] = [spawn | {"count": min(spawn.get("count", 1), 2)} for spawn in scenario["spawn"]]
    for key in "kinds", "spawn":
        scenario[key] = [item for item in scenario[key] if not _REPEATS.fullmatch(item["kind"])]
    return scenario


def busy_colony():
    """Its agents hold reservations, routes, memories and maps of opinions, and its map has been edited."""
    scenario = demo("colony")
    scenario["spawn"].append({"kind": "raider", "fields": {"pos": [64, 50]}})
    world = gp.load_scenario(scenario)
    world.step(60)
    world.map.add_link((50, 50), (55, 55))
    world.map.set_cell((60, 40), "water")
    edit(world.map, 1.5)
    world.noise((64, 64), 30)
    world.entities("colonist")[0].opinion = {world.entities("colonist")[1]: 1.0}
    return world


def record(level, path):
    ends = [[1, 3, 1], [5, 0, 5]] if level.dimensions == 3 else [[1, 1], [5, 5]]
    world = gp.World(map=level, dimensions=level.dimensions)
    world.external_action("work")
    fields = {"n": 0, "bag": {"type": "map", "keys": "entity", "of": "float", "max": 2}}
    brain = {"parallel": [{"move_to": ends[1]}, {"do": "work"}]}
    world.load(
        {
            "kind": "bot",
            "fields": fields,
            "body": {"speed": 2},
            "brain": brain,
            "senses": {"hearing": {"range": 9}},
        }
    )
    bot = world.spawn("bot", pos=ends[0])
    world.step()
    world.save_agent(bot, agent := path.with_suffix(".agent"))
    with world.record(path, keyframe_every=3):
        world.step()
        twin = world.restore_agent(agent, {bot.id: bot})
        bot.n, bot.bag = 2, {twin: 1.0}
        bot.signal("hello", loud=1)
        edit(world.map, 3.5)
        world.map.shut_link(world.map.add_link(*ends))
        world.step(3)
        world.noise(ends[0], 5, source=twin)
        twin.hurt_by(bot)
        world.step(only=bot)
        world.spawn("bot", pos=ends[1]).despawn()
        world.step()
