"""Editing maps and asking about them, through the service."""

import math

import msgspec
import pytest

import gumption as gp
from gumption.server.errors import RpcError
from gumption.server.limits import Limits
from gumption.server.methods import METHODS
from gumption.server.service import Service

ART = "..~..\n..~..\n..~.."
WATER = {"~": {"name": "water", "cost": 0}}
SQUARE = [[0, 0], [5, 0], [5, 3], [0, 3]]
WEST, EAST = [1.5, 1.5], [3.5, 1.5]
SCOUT = {
    "kind": "scout",
    "faction": "blue",
    "body": {"speed": 30},
    "senses": {"sight": {"range": 1}},
    "brain": {"move_to": [4.5, 1.5]},
}


def serving(level, **limits):
    """Every answer must encode, and fit its method's declared result."""
    service = Service(None, None, Limits(**limits))
    service.worlds.add("default", gp.World(map=level, history=10), False)

    def call(method, **params):
        data = msgspec.json.encode(service.call(method, params, False))
        return msgspec.json.decode(data, type=METHODS[method].result)

    return call


@pytest.fixture
def call():
    return serving(gp.Grid.from_text(ART, terrain=WATER))


@pytest.mark.parametrize("make", [gp.Grid, gp.HexGrid])
def test_terrain_and_edges_are_edited_and_rolled_back(make):
    grid = make.from_text(ART, terrain=WATER)
    call, (a, b, c) = serving(grid), (list(grid.centre_of((column, 0))) for column in range(3))
    info = call("map.info")
    assert (info["type"], info["width"], info["terrains"][-1]["name"]) == (make.__name__, 5, "water")
    call("step")
    assert call("map.line_of_sight", start=a, end=c)
    call("map.set_edge", a=a, b=b)
    assert not call("map.line_of_sight", start=a, end=c)
    assert [wall["opaque"] for wall in call("map.thin_walls")] == [True]
    call("map.edit", points=[a, c], cost=["water", 2])
    call("map.edit", area=[b, b], cost="wall")
    assert call("map.terrain_at", points=[a, b, c, [-9, 0]]) == ["water", "wall", "floor", "wall"]
    call("step")
    call("world.rollback", ticks=2)
    assert call("map.terrain_at", points=[a, b, c]) == ["floor", "floor", "water"]
    assert call("map.thin_walls") == call("map.terrain_at", points=[]) == []


def test_paths_take_links_and_prices(call):
    def path(**options):
        return call("path.find", start=WEST, goal=EAST, **options)

    assert (path()["status"], path(costs={"water": 3})["cost"]) == ("unreachable", 4)
    link = call("map.add_link", start=WEST, end=EAST, type="ferry", cost=5, capacity=1)
    assert path()["links"] == [{"leg": 0, "id": link, "type": "ferry", "start": WEST, "end": EAST}]
    assert path(costs={"ferry": 0})["status"] == "unreachable"
    call("map.shut_link", id=link)
    assert (path()["status"], call("map.links")[0]["is_open"]) == ("unreachable", False)
    call("map.open_link", id=link)
    assert path()["cost"] == 5
    call("map.remove_link", id=link)
    assert call("map.links") == []


def test_link_events_and_fog_reach_the_client(call):
    link = call("map.add_link", start=WEST, end=EAST)
    call("world.load", definition=SCOUT)
    call("entities.create", kind="scout", ids=["ann"], columns={"pos": [[0.5, 1.5]]})
    assert call("map.visible", faction="blue")[1] == [2, 2, 0, 0, 0]
    events = call("step", ticks=60, events={"types": ["link_entered", "link_left"]})["events"]
    assert [(one["type"], one["entity"], one["name"], one["data"]) for one in events] == [
        (type_, "ann", "jump", {"link": link}) for type_ in ("link_entered", "link_left")
    ]
    assert call("map.visible", faction="blue")[1] == [1, 1, 1, 2, 2]


def test_tactics_queries(call):
    assert call("map.field_of_view", point=[4.5, 0.5], radius=1) == [[3, 0], [4, 0], [4, 1]]
    near = call("map.reachable", start=WEST, max_cost=1)
    assert (near["points"][0], near["costs"]) == (WEST, [0, 1, 1, 1])
    assert [2.5, 1.5] in call("map.reachable", start=WEST, max_cost=1, costs={"water": 1})["points"]


def test_a_mesh_has_areas_within_the_limit():
    call = serving(gp.NavMesh(SQUARE, [range(4)], terrain={"mud": {"cost": 2}}), map_cells=16 * 4)
    area = call("map.add_area", outline=SQUARE[:3], terrain="mud")
    assert call("map.areas") == [{"id": area, "terrain": "mud", "outline": SQUARE[:3]}]
    assert call("map.terrain_at", points=[[4, 1], [1, 2]]) == ["mud", "floor"]
    call("map.add_link", start=WEST, end=EAST)
    with pytest.raises(RpcError, match="limit on map cells"):
        call("map.add_link", start=EAST, end=WEST)
    call("map.remove_area", id=area)
    assert call("map.terrain_at", points=[[4, 1]]) == ["floor"]


def test_platforms_are_linked_within_the_limits():
    art, jump = ".....\n.....\n##.##", {"jump_height": 1, "jump_reach": 2}
    call = serving(gp.Grid.from_text(art))
    assert call("map.link_platforms", **jump) == len(call("map.links")) > 1
    assert [link["type"] for link in call("path.find", start=WEST, goal=EAST)["links"]] == ["jump"]
    for limit in "map_cells", "search_expansions":
        call = serving(gp.Grid.from_text(art), **{limit: 20})
        with pytest.raises(RpcError, match=limit.replace("_", " ")):
            call("map.link_platforms", **jump)
        assert (call("map.links"), call("map.terrain_at", points=[[0, 0]])) == ([], ["floor"])


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("map.edit", {"points": [WEST, EAST], "cost": ["water", "lava"]}, "no terrain 'lava'"),
        ("map.set_edge", {"a": WEST, "b": EAST}, "neighbouring"),
        ("map.add_link", {"start": WEST, "end": [9, 9]}, "not on the map"),
        ("map.shut_link", {"id": 3}, "no link"),
        ("map.areas", {}, "navigation mesh"),
        ("map.terrain_at", {"points": [WEST, [1, 2, 3]]}, "point 1 must be 2"),
        ("map.terrain_at", {"points": [[math.nan, 0]]}, "point 0 must be 2"),
        ("map.link_platforms", {"jump_height": math.inf, "jump_reach": 1}, "jump_height"),
        ("map.visible", {"faction": "nobody"}, "faction"),
        ("path.find", {"start": WEST, "goal": EAST, "costs": {"watr": 1}}, "water"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(call, method, params, message):
    before = call("world.checksum")
    with pytest.raises(RpcError, match=message):
        call(method, **params)
    assert call("world.checksum") == before
