"""OBJ, glTF and `.gummap` files."""

import base64
import json
import math
import struct
import sys

import msgspec
import numpy as np
import pytest
import xxhash
from support import shared, symlink

import gumption as gp

CORNERS = [(0, 0, 0), (10, 0, 0), (10, 0, 10), (0, 0, 10)]
VERTICES = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS)
FLOOR = VERTICES + "f 1 2 3\nf 1 3 4\n"
TWO_FLOORS = FLOOR + "v 0 3 0\nv 5 3 0\nv 5 3 10\nv 0 3 10\nf 5 6 7 8\n"


@pytest.fixture
def put(tmp_path):
    def put(name, content):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return put


def same(a, b):
    return np.array_equal(a.vertices, b.vertices) and a.polygons == b.polygons


@pytest.mark.parametrize(
    "text",
    [
        FLOOR,
        VERTICES + "f 1 2 3 4",
        VERTICES + "f -4 -3 -2 -1\nv 1 0 1",
        "f 1 2 3 4\n" + VERTICES,
        VERTICES + "vt 0 0\nvn 0 1 0\nf 1/1 2/1/1 3//1 \\\n 4/1/ # The floor\n",
        "mtllib ../absent.mtl\no Floor\ns off\n" + FLOOR.replace("\n", " 1 0.5 0\n", 4).replace(" ", "\t"),
        ("# Küche\n" + FLOOR).replace("\n", "\r\n").encode("cp1252"),
        FLOOR.encode("utf-16"),
    ],
)
def test_each_form_of_obj_gives_the_mesh_that_bake_does(put, text):
    sizes = {"radius": 0.7, "height": 1.5, "climb": 0.2, "max_slope": 30, "cell_size": 0.25}
    baked = gp.NavMesh.bake(CORNERS, [(0, 1, 2), (0, 2, 3)], **sizes)
    assert same(gp.load_map(put("floor.obj", text), **sizes), baked)


@pytest.mark.parametrize("first", range(8))
@pytest.mark.parametrize("way", [1, -1])
def test_a_concave_face_keeps_its_notch(put, first, way):
    ring = [(0, 0), (12, 0), (12, 12), (8, 12), (8, 4), (4, 4), (4, 12), (0, 12)]
    face = " ".join(str((first + way * i) % 8 + 1) for i in range(8))
    level = gp.load_map(put("u.obj", "".join(f"v {x} 0 {z}\n" for x, z in ring) + f"f {face}"))
    assert not any(level.is_walkable((6, 0, z)) for z in (5, 8, 11))
    assert level.find_path((2, 0, 10), (10, 0, 10)).length > 16


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("f 1 2 5", "there is no vertex 5: the file has 4"),
        ("f 1 2 -5", "there is no vertex -5"),
        ("f 0 1 2", "counting from 1"),
        ("f 1 2 3.5", "number of a vertex"),
        ("f 1 2", "at least 3 corners"),
        ("v 1 2", "three finite numbers"),
        ("v 1 nan 2", "three finite numbers"),
        ("v 1,5 0 2", "decimal point"),
        ("surf 0 1 0 1 1 2 3 4", "curved surfaces"),
        ("V 1 2 3", "does not begin any line"),
    ],
)
def test_a_mistake_in_obj_has_its_line(put, line, message):
    with pytest.raises(gp.DefinitionError, match=rf"(?s)bad\.obj:5:.*{message}"):
        gp.load_map(put("bad.obj", VERTICES + line))


def test_bad_levels_and_options_are_refused(put):
    for content, message in (VERTICES, "no triangles"), (b"\x64\x86\x02\x01\0\0\0", "binary"):
        with pytest.raises(gp.DefinitionError, match=message):
            gp.load_map(put("bad.obj", content))
    for options, message in (
        ({"radios": 1}, 'mean "radius"'),
        ({"up": "x"}, "up must"),
        ({"jumps": 1}, "jumps must be a mapping with any of drop, reach"),
    ):
        with pytest.raises(gp.UsageError, match=message):
            gp.load_map(put("floor.obj", FLOOR), **options)
    with pytest.raises(gp.UsageError, match="jumps needs a 3D level"):
        gp.load_map("..\n..", jumps={})


def gltf(nodes=({"mesh": 0},), corners=(0, 1, 2, 0, 2, 3), mode=4, roots=(0,), **changes):
    data = np.array(CORNERS, "<f4").tobytes() + np.array(corners, "<u2").tobytes()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": roots}],
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": mode}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {
                "bufferView": 0,
                "byteOffset": 48,
                "componentType": 5123,
                "count": len(corners),
                "type": "SCALAR",
            },
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}],
        "images": [{"uri": "absent.png"}],
    }
    return json.dumps(document | changes), data


def glb():
    text, data = gltf(buffers=[{}])
    text = text.encode() + b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def test_each_form_of_gltf_gives_the_mesh_that_obj_does(put):
    put("data/a floor.bin", gltf()[1])
    forms = [
        put("a.gltf", gltf()[0]),
        put("strip.gltf", gltf(corners=(1, 2, 0, 3), mode=5)[0]),
        put("fan.gltf", gltf(corners=(0, 1, 2, 3), mode=6)[0]),
        put("apart.gltf", gltf(buffers=[{"uri": "data/a%20floor.bin"}])[0]),
        put("a.glb", glb()),
    ]
    for path in forms:
        assert same(gp.load_map(path), gp.load_map(put("floor.obj", FLOOR))), path.name


@pytest.mark.parametrize("up", ["y", "z"])
def test_nodes_are_placed_and_empty_ones_are_markers(put, up):
    quarter = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]  # It takes x to -z.
    nodes = [
        {
            "name": "wing",
            "translation": [20, 4, 0],
            "rotation": quarter,
            "scale": [2, 1, 1],
            "children": [1, 2, 3],
        },
        {"mesh": 0},
        {"name": "post.001", "translation": [9, 0, 5], "extras": {"type": "spawn", "hp": 3}},
        {"name": "eye", "camera": 0},
        {"mesh": 0, "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1]},
        {"name": "in no scene"},
    ]
    path = put("level.gltf", gltf(nodes, roots=[0, 4])[0])
    post, mirrored = ((25, 4, -18), (-5, 1, 5)) if up == "y" else ((25, 18, 4), (-5, -5, 1))
    level = gp.load_map(path, up=up)
    (marker,) = level.markers
    assert (marker.name, marker.type, marker.properties) == ("post", "spawn", {"hp": 3})
    assert marker.pos == pytest.approx(post)
    assert level.is_walkable(post) and level.is_walkable(mirrored)
    scenario = {"dimensions": 3, "up": up, "map": {"file": str(path), "radius": 0.3}}
    scenario |= {
        "kinds": [{"kind": "guard", "body": {"speed": 1}}],
        "spawn": [{"kind": "guard", "at": "post"}],
    }
    assert tuple(gp.load_scenario(scenario).entities("guard")[0].pos) == pytest.approx(post)


@pytest.mark.parametrize(
    "uri", ["../a.bin", "%2E%2E/a.bin", "..\\a.bin", "link.bin", "file:a.bin", "ABSOLUTE"]
)
def test_gltf_reads_nothing_outside_its_folder(put, uri):
    outside = put("a.bin", gltf()[1])
    path = put("level/a.gltf", gltf(buffers=[{"uri": uri.replace("ABSOLUTE", str(outside))}])[0])
    if uri == "link.bin":
        symlink(path.with_name(uri), outside)
    with pytest.raises(gp.DefinitionError, match="outside the folder"):
        gp.load_map(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gltf(extensionsRequired=["KHR_draco_mesh_compression"])[0], "KHR_draco"),
        (gltf([{"children": [0]}])[0], "its own ancestor"),
        (gltf([{"mesh": 3}])[0], "mesh 3"),
        (gltf([{"mesh": 0, "scale": [1, 1]}])[0], r"nodes\[0\].scale"),
        (gltf(corners=(0, 1, 9))[0], "names vertex 9"),
        (gltf(mode=1)[0], "no triangles"),
        (gltf(asset={"version": "1.0"})[0], "only glTF 2"),
        (gltf()[0].replace('"count": 4', '"count": 400'), "cut short"),
        (gltf()[0].replace('"count": 4', '"count": 40000000000'), "more than 5,000,000"),
        (gltf()[0].replace('"count": 4', '"sparse": {}, "count": 4'), "sparse"),
        ('{\n"asset":', "bad.gltf:2"),
        (glb()[:-5], "cut short"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_gltf_is_refused(put, content, message):
    with pytest.raises(gp.DefinitionError, match=message):
        gp.load_map(put("bad.gltf", content))


def test_gltf_names_the_extra_that_it_needs(put, monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh.exchange.gltf", None)
    with pytest.raises(gp.DefinitionError, match="pip install trimesh"):
        gp.load_map(put("a.glb", glb()))


def test_a_saved_level_is_the_same_and_needs_no_bake(put, tmp_path, monkeypatch):
    def made():
        level = gp.load_map(put("two.obj", TWO_FLOORS), terrain={"mud": {"cost": 3}})
        level.markers = (gp.Marker("post", "", ((1, 3, 2),)),)
        level.add_link((4, 3, 5), (7, 0, 5))
        return level

    paths, level = [tmp_path / f"{name}.gummap" for name in "abc"], made()
    gp.save_map(level, paths[0])
    gp.save_map(made(), paths[1])
    monkeypatch.delattr(gp.NavMesh, "bake")
    gp.save_map(loaded := gp.load_map(paths[0]), paths[2])
    assert len({path.read_bytes() for path in paths}) == 1
    assert (loaded.markers, loaded.links, loaded.terrains) == (level.markers, level.links, level.terrains)
    assert not loaded.line_of_sight((2, 1, 5), (2, 4, 5)) and loaded.line_of_sight((8, 1, 5), (8, 4, 5))
    found, wanted = (one.find_path((1, 3, 1), (9, 0, 9)) for one in (loaded, level))
    assert found and np.array_equal(found.array, wanted.array)


def test_a_worlds_map_is_saved_with_its_edits(tmp_path):
    world = gp.World(map="...\n...")
    world.map.set_cells([(1.5, 0.5)], 0)
    gp.save_map(world.map, path := tmp_path / "yard.gummap")
    assert gp.load_map(path).terrain_at((1.5, 0.5)) == "wall"
    for arguments in (world.map, tmp_path / "yard.map"), (path, world.map), (world.map, path / path.name):
        with pytest.raises(gp.UsageError):
            gp.save_map(*arguments)


@pytest.fixture
def saved(put, tmp_path):
    gp.save_map(gp.load_map(put("two.obj", TWO_FLOORS)), path := tmp_path / "two.gummap")
    return path.read_bytes()


def test_a_damaged_file_is_refused(put, saved):
    for data, message in [
        (b"", "not a saved map"),
        (saved[:20], "cut short"),
        (saved[:-1], "cut short"),
        (saved + b"\n", "checksum"),
        (saved[:99] + bytes([saved[99] ^ 1]) + saved[100:], "checksum"),
        (saved[:8] + b"\x09" + saved[9:], "format 9"),
    ]:
        with pytest.raises(gp.DefinitionError, match=message):
            gp.load_map(put("bad.gummap", data))


def test_a_forged_file_is_refused_or_harmless(put, saved):
    random, refused = np.random.default_rng(0), 0
    packed = msgspec.msgpack.decode(saved[28:])
    bodies = [
        msgspec.msgpack.encode(packed | {key: odd}) for key in packed for odd in (None, -1, "x", [[9**9]])
    ]
    for _ in range(300):
        bodies.append(body := bytearray(saved[28:]))
        body[random.integers(len(body))] = random.integers(256)
    for body in bodies:
        data = saved[:12] + struct.pack("<QQ", len(body), xxhash.xxh3_64_intdigest(body)) + body
        try:
            level = gp.load_map(put("forged.gummap", data))
        except gp.DefinitionError as error:
            refused += "the map is damaged" in str(error)
        else:
            ends = [(1, 0, 1)[: level.dimensions], (9, 3, 9)[: level.dimensions]]
            level.find_path(*ends, partial=True)
            level.line_of_sight(*ends)
    assert refused > len(bodies) / 3


@pytest.mark.parametrize("name", ["dungeon", "nav_test"])
def test_a_real_level_is_the_same_through_gltf(put, name):
    import trimesh

    path = shared(f"corpus/navmesh/recast/{name}.obj")
    model = trimesh.load(path, force="mesh", process=False, skip_materials=True)
    levels = gp.load_map(path), gp.load_map(put("level.glb", model.export(file_type="glb")))
    middles = [levels[0].vertices[list(ring)].mean(axis=0) for ring in levels[0].polygons]
    assert len(middles) > 100 and np.mean([levels[1].is_walkable(point) for point in middles]) > 0.98


def test_a_scenario_hands_its_up_only_to_a_level_that_names_none(put):
    path = put("floor.obj", "v 0 0 2\nv 9 0 2\nv 9 9 2\nv 0 9 2\nf 1 2 3 4\n")
    scenario = {"scenario": "floor", "dimensions": 3, "up": "z"}
    assert gp.load_scenario(scenario | {"map": str(path)}).map.is_walkable((4, 4, 2))
    assert gp.load_scenario(scenario | {"map": str(path), "up": "y"}, up="z").map.up == "z"
    assert gp.load_scenario(scenario | {"map": {"text": "..\n.."}}).map.is_walkable((1, 1))
    flat = put("flat.obj", "v 0 2 0\nv 9 2 0\nv 9 2 9\nv 0 2 9\nf 1 2 3 4\n")
    with pytest.raises(gp.UsageError, match='baked with up="y"'):
        gp.load_scenario(scenario | {"map": {"file": str(flat), "up": "y"}})
