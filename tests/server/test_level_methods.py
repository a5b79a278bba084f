"""3D levels and obstacles, through the service."""

import msgspec
import pytest

from gumption.server.errors import RpcError
from gumption.server.limits import Limits
from gumption.server.methods import METHODS
from gumption.server.service import Service

LEDGE = "v 0 0 0\nv 10 0 0\nv 10 0 10\nv 0 0 10\nv 0 3 0\nv 5 3 0\nv 5 3 10\nv 0 3 10\nf 1 2 3 4\nf 5 6 7 8\n"


def serving(level=None, **limits):
    service = Service(None, None, Limits(**limits))

    def call(method, **params):
        data = msgspec.json.encode(service.call(method, params, False))
        return msgspec.json.decode(data, type=METHODS[method].result)

    call(
        "world.create", dimensions=3, history=5, map=level or {"text": LEDGE, "format": "obj", "radius": 0.3}
    )
    return call


def test_points_are_3d():
    call, trip = serving(), {"start": [2, 3, 5], "goal": [9, 0, 5]}
    assert call("map.info")["dimensions"] == 3
    assert call("path.find", **trip)["status"] == "unreachable"
    call("map.add_link", start=[4, 3, 5], end=[7, 0, 5])
    assert call("path.find", **trip)["links"][0]["start"] == pytest.approx([4, 3, 5], abs=0.1)
    assert call("map.terrain_at", points=[[2, 3, 5], [20, 0, 5]]) == ["floor", "wall"]
    assert not call("map.line_of_sight", start=[2, 1, 5], end=[2, 4, 5])
    assert call("map.reachable", start=[8, 0, 5], max_cost=50)["points"][0] == [8, 0, 5]


def test_obstacles_are_added_moved_removed_and_rolled_back():
    call = serving()

    def detour():
        return call("path.find", start=[8, 0, 1], goal=[8, 0, 9])["length"] - 8

    call("step")
    box = call("map.add_box", centre=[8, 1, 5], size=[2, 2, 1])
    assert detour() > 0.2 and not call("map.line_of_sight", start=[8, 1, 1], end=[8, 1, 9])
    call("map.move_obstacle", id=box, centre=[2, 1, 5], angle=30)
    assert detour() < 0.01
    post = call("map.add_cylinder", centre=[8, 1, 5], radius=1, height=2, opaque=False)
    assert detour() > 0.2 and call("map.line_of_sight", start=[8, 1, 1], end=[8, 1, 9])
    call("map.remove_obstacle", id=box)
    assert [(one["id"], one["centre"]) for one in call("map.obstacles")] == [(post, [8, 1, 5])]
    call("step")
    call("world.rollback", ticks=2)
    assert call("map.obstacles") == []
    with pytest.raises(RpcError, match="no obstacle"):
        call("map.remove_obstacle", id=post)
    with pytest.raises(RpcError, match="navigation mesh has obstacles"):
        serving(["..", ".."])("map.obstacles")


def test_limits_hold():
    for limit, most in ("level_triangles", 3), ("map_cells", 1000):
        with pytest.raises(RpcError, match=limit.replace("_", " ")):
            serving(**{limit: most})
    call = serving({"text": LEDGE, "format": "obj", "cell_size": 1}, map_cells=600)
    for _ in range(2):
        call("map.add_box", centre=[8, 1, 5], size=[1, 1, 1])
    with pytest.raises(RpcError, match="map cells"):
        call("map.add_cylinder", centre=[8, 1, 5], radius=1)
