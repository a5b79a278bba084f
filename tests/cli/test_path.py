import json
import subprocess
import sys

import pytest
from PIL import Image
from support import ROOT, shared

import gumption as gp
from gumption.drawing.pictures import maps

HEADER = "type octile\nheight 3\nwidth 5\nmap\n"
TRIP = ("--from", "0,0", "--to", "2,0")


@pytest.fixture
def yard(write):
    return write("yard.map", HEADER + ".@.@.\n.@.@.\n...@.\n")


def scenario(write, *rows):
    return write("yard.scen", "version 1\n" + "".join(f"0 yard.map 5 3 {row}\n" for row in rows))


def test_it_prints_the_path(gumption, yard):
    code, out, _ = gumption("path", yard, *TRIP)
    assert (code, out.splitlines()[:3]) == (0, ["found: length 6, cost 6, 7 points", "  0,0", "  0,1"])
    smoothed = gumption("path", yard, *TRIP, "--smooth", "--json").json
    assert smoothed["ok"] and len(smoothed["points"]) < 7 and smoothed["points"][-1] == [2, 0]


def test_walls_can_be_chosen(gumption, yard):
    assert gumption("path", yard, *TRIP, "--walls", "T", "--walls", "W", "--json").json["length"] == 2


@pytest.mark.parametrize(
    ("options", "status", "reason"),
    [
        (["--to", "4,0"], "unreachable", "No way leads"),
        (["--to", "4,0", "--partial"], "partial", "No way leads"),
        (["--to", "1,0"], "unreachable", "goal is in a wall"),
        (["--to", "-1e300,7"], "unreachable", "off the map"),
        (["--to", "2,0", "--radius", "2"], "unreachable", "too near a wall"),
    ],
)
def test_it_says_why_there_is_no_path(gumption, yard, options, status, reason):
    outcome = gumption("path", yard, "--from", "0,0", *options, "--png", "out.png", "--json")
    assert (outcome.code, outcome.json["status"]) == (1, status)
    assert reason in outcome.json["reason"]


@pytest.mark.parametrize(
    "options",
    [
        TRIP[:2],
        *((*TRIP[:3], goal) for goal in ("nan,0", "1,inf", "1", "1,2,3", "a,b")),
        (*TRIP, "--radius", "nan"),
        *((*TRIP, "--cost", cost) for cost in ("water", "=1", "water=dear")),
        *((*TRIP, "--terrain", terrain) for terrain in ("~", "~=", "water,0", "~=water,deep", "~=water,1,2")),
        (*TRIP, "--png", "yard.map"),
        (*TRIP, "--scen", "yard.scen"),
    ],
)
def test_malformed_options_are_wrong_usage(gumption, yard, options):
    assert gumption("path", yard, *options).code == 2


def test_the_picture_shows_walls_and_the_path_in_their_places(gumption, yard):
    assert gumption("path", yard, *TRIP, "--png", "out.png").code == 0
    with Image.open("out.png") as image:
        cells = [(0, 0), (2, 0), (1, 2), (1, 0), (4, 1)]
        seen = [image.getpixel((12 + (x + 0.5) * 1024 / 5, 12 + (y + 0.5) * 1024 / 5)) for x, y in cells]
    assert seen == [maps.START, maps.GOAL, maps.ROUTE, maps.WALL, maps.FLOOR]
    assert "cannot write" in gumption("path", yard, *TRIP, "--png", "absent/out.png").err


def test_y_up_puts_the_origin_at_the_bottom_of_the_picture():
    canvas = maps.MapPainter(gp.load_map("#.\n..", y_up=True), size=100).draw()
    canvas.points([(0.5, 0.5)], maps.START)
    assert [canvas.image().getpixel((37, y)) for y in (37, 87)] == [maps.WALL, maps.START]


def test_meshes_and_graphs_are_drawn():
    corners = [(0, 0), (4, 0), (0, 4)]
    mesh = maps.MapPainter(gp.NavMesh(corners, [[0, 1, 2]]), size=100).draw().image()
    assert [mesh.getpixel((at, at)) for at in (30, 90)] == [maps.FLOOR, maps.WALL]
    graph = maps.MapPainter(gp.WaypointGraph(corners, [(0, 1)], one_way=[(1, 2)]), size=100).draw().image()
    assert [graph.getpixel(at) == maps.WALL for at in ((62, 12), (62, 62), (12, 62))] == [False, False, True]


def test_terrain_is_named_and_priced(gumption, write):
    trip = "path", write("moat.txt", ".~.\n.~.\n"), "--terrain", "~=water,0", "--from", ".5,.5"
    assert "goal is in water" in gumption(*trip, "--to", "1.5,.5").out
    assert gumption(*trip, "--to", "2.5,.5").code == 1
    assert gumption(*trip, "--to", "2.5,.5", "--cost", "water=3", "--json").json["cost"] == 4
    assert "Did you mean" in gumption(*trip, "--to", "2.5,.5", "--cost", "watr=3").err


def test_text_is_read_as_hexes(gumption, write):
    trip = "path", write("field.txt", "..\n..\n"), "--from", ".5,.6", "--to", "2,1.4", "--no-smooth"
    found = gumption(*trip, "--hexes", "pointy", "--png", "out.png", "--json").json
    assert len(found["points"]) == 3 and found["length"] == pytest.approx(2, abs=0.1)


def test_links_are_reported(gumption, write):
    trip = (
        "path",
        write("gap.txt", ".....\n.....\n##.##\n"),
        "--platformer",
        "1,2",
        "--from",
        ".5,1.5",
        "--to",
        "4.5,1.5",
    )
    (link,) = gumption(*trip, "--json").json["links"]
    assert (link["type"], link["start"], link["end"]) == ("jump", [1.5, 1.5], [3.5, 1.5])
    assert f"  3.5,1.5  by jump (link {link['id']})" in gumption(*trip).out.splitlines()
    assert gumption(*trip, "--cost", "jump=0").code == 1


def test_importing_does_not_load_pillow():
    code = "import sys, gumption, gumption.cli.path; sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_scenario_skips_rows_that_are_not_on_land(gumption, write, yard):
    code, out, _ = gumption("path", yard, "--scen", scenario(write, "0 0 2 0 6", "1 0 1 1 1"))
    assert (code, "1 of 1 path had" in out, "Skipped 1 row" in out) == (0, True, True)
    assert gumption("path", yard, "--scen", scenario(write, "1 0 1 1 1")).code == 1


def test_a_scenario_fails_on_a_wrong_length_or_a_missing_path(gumption, write, yard):
    file = scenario(write, "0 0 2 0 6", "0 0 2 0 6.01", "0 0 4 0 0")
    outcome = gumption("path", yard, "--scen", file, "--json")
    assert outcome.code == 1
    assert [(one["line"], one["length"]) for one in outcome.json["mismatches"]] == [(3, 6), (4, None)]
    assert "yard.scen:3: 0,0 to 2,0 is 6, not 6.01" in gumption("path", yard, "--scen", file).out


def test_a_scenario_for_another_map_is_refused(gumption, write, yard):
    outcome = gumption("path", yard, "--scen", write("b.scen", "version 1\n0 b.map 9 9 0 0 0 1 1"))
    assert (outcome.code, "b.scen:2:1: this row is for a map of 9 by 9" in outcome.err) == (1, True)


def test_a_mesh_scenario_has_its_published_lengths(gumption):
    folder = shared("corpus/navmesh/v2")
    outcome = gumption("path", folder / "arena.mesh", "--scen", folder / "arena.euclidean.tsv", "--json")
    assert outcome.json == {"ok": True, "checked": 160, "skipped": 0, "mismatches": []}


def test_check_reads_maps(gumption, write, yard):
    assert gumption("check", yard)[:2] == (0, "yard.map: ok (map)\n")
    code, out, _ = gumption("check", write("cut.map", HEADER + ".....\n..."))
    assert (code, out.startswith("cut.map:6:4: this row has a width of 3")) == (1, True)


def test_check_tells_tiled_json_from_definitions(gumption, write):
    size = {"width": 2, "height": 1, "tilewidth": 8, "tileheight": 8}
    tiles = {"name": "all", "tilewidth": 8, "tileheight": 8, "tilecount": 1, "columns": 1}
    layers = [{"type": "tilelayer", "name": name, "data": [1, 0], **size} for name in ("ferns", "moss")]
    level = {"orientation": "orthogonal", "layers": layers, "tilesets": [{"firstgid": 1, **tiles}], **size}
    contents = {"level.json": level, "tiles.json": tiles, "kind.json": {"kind": "guard"}}
    outcome = gumption("check", *(write(name, json.dumps(data)) for name, data in contents.items()), "--json")
    files = outcome.json["files"]
    assert (outcome.code, [file["category"] for file in files]) == (0, ["map", "tileset", "kind"])
    assert [need["key"] for need in files[0]["needs"]] == ["walls"]
    assert "ferns" in files[0]["warnings"][0]["hint"]


@pytest.mark.parametrize(("command", "message"), [("convert", "not a definition"), ("graph", "no brain")])
def test_commands_for_definitions_refuse_a_map(gumption, yard, command, message):
    code, _, err = gumption(command, yard)
    assert (code, message in err) == (1, True)


def test_a_map_that_does_not_name_its_walls_points_to_the_option(gumption):
    trip = "path", ROOT / "tests/docs/props/command-line/cave.tmx", "--from", "40,56", "--to", "600,312"
    assert "--walls NAME" in gumption(*trip).err
    assert gumption(*trip, "--walls", "Rocks").code == 0
