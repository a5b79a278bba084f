"""Impossible and extreme values in `.gummap` files that have a right checksum."""

import struct

import msgspec
import numpy as np
import pytest
import xxhash

import gumption as gp


def link(x):
    return [1.0, 0.0, 0.0, 2.0, x, 1.0, 5.0, 5.0, *map(float, b"jump")]


def forged(path, records, level=None):
    gp.save_map(level or gp.Grid(np.ones((6, 6))), path)
    data = path.read_bytes()
    body = msgspec.msgpack.encode(msgspec.msgpack.decode(data[28:]) | {"records": records})
    path.write_bytes(data[:12] + struct.pack("<QQ", len(body), xxhash.xxh3_64_intdigest(body)) + body)
    return path


@pytest.mark.parametrize("last", [[[0, 0, [1.0]]], [[0, 0, [0.0]]], []], ids=["right", "too low", "absent"])
def test_a_new_link_replaces_none_whatever_the_last_id_is(tmp_path, last):
    level = gp.load_map(forged(tmp_path / "a.gummap", [*last, [0, 1, link(1.0)]]))
    assert level.add_link((1, 1), (3, 3)) == 2


@pytest.mark.parametrize(
    "records",
    [
        [[0, 0, [1.0]], [0, 1, link(-1e308)]],
        [[0, 0, [1.0]], [0, 1, link(1.0) + [97.0] * 3000]],
        [[0, 0, [1e18]], [0, 1, link(1.0)]],
        [[0, 0, [-1.0]]],
        [[0, 0, [1.0]], [0, 2**63 - 1, link(1.0)]],
        [[0, 0, [1.0]], [0, -1, link(1.0)]],
    ],
    ids=["far end", "long", "huge last id", "negative last id", "huge id", "negative id"],
)
def test_an_impossible_link_is_refused(tmp_path, records):
    with pytest.raises(gp.DefinitionError, match="the map is damaged"):
        gp.load_map(forged(tmp_path / "a.gummap", records))


def test_a_link_to_a_point_too_far_to_measure_is_refused():
    graph = gp.WaypointGraph([(1, 1), (2, 2)], [(0, 1)])
    with pytest.raises(gp.UsageError, match="at most 1e"):
        graph.add_link((1, 1), (1e308, 1))
    assert graph.links == []


@pytest.mark.parametrize("make", [gp.Grid, gp.HexGrid])
def test_a_link_that_is_very_far_from_its_map_is_never_taken(tmp_path, make):
    far = make(np.ones((6, 6)), origin=(0, -1e308))
    world = gp.World(map=gp.load_map(forged(tmp_path / "a.gummap", [[0, 1, link(1.0)]], far)))
    world.load({"kind": "bot", "body": {"speed": 5, "radius": 0.2}, "brain": {"move_to": [5, 5]}})
    bot = world.spawn("bot", pos=(1, 1))
    world.step(2)
    assert tuple(bot.pos) == (1, 1)


def test_a_mesh_with_an_edge_too_short_to_square_gives_paths(tmp_path):
    corners = [(0, 0), (3, 0), (6, 0), (6, 6), (5e-324, 6), (0, 6)]
    gp.save_map(gp.NavMesh(corners, [(0, 1, 4, 5), (1, 2, 3, 4)]), path := tmp_path / "a.gummap")
    assert gp.load_map(path).find_path((1, 1), (4, 5), radius=0.3).length == pytest.approx(5)
