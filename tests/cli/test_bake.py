import pytest
from PIL import Image

import gumption as gp

LEDGE = "v 0 0 0\nv 10 0 0\nv 10 0 10\nv 0 0 10\nv 0 3 0\nv 5 3 0\nv 5 3 10\nv 0 3 10\nf 1 2 3 4\nf 5 6 7 8\n"
TRIP = ("--from", "2,3,5", "--to", "9,0,5")


@pytest.fixture
def ledge(write):
    return write("ledge.obj", LEDGE)


def test_it_writes_what_python_would(gumption, ledge, tmp_path):
    output, again, picture = (tmp_path / name for name in ("out.gummap", "again.gummap", "out.png"))
    sizes = "--radius", "1", "--height", "2.5", "--cell-size", "0.25", "--terrain", "mud,3"
    report = gumption("bake", ledge, "-o", output, *sizes, "--png", picture, "--json").json
    level = gp.load_map(ledge, radius=1, height=2.5, cell_size=0.25, terrain={"mud": {"cost": 3}})
    gp.save_map(level, again)
    assert output.read_bytes() == again.read_bytes() and report["polygons"] == len(level.polygons)
    with Image.open(picture) as image:
        assert len(image.getcolors(2**24)) > 2


def test_path_and_check_take_levels(gumption, ledge, tmp_path):
    assert gumption("bake", ledge, "--jumps", "4,2").code == 0
    baked = tmp_path / "ledge.gummap"
    assert gumption("path", ledge, *TRIP, "--json").json["status"] == "unreachable"
    found = gumption("path", baked, *TRIP, "--png", tmp_path / "path.png", "--json").json
    assert (
        found["ok"] and len(found["links"]) == 1 and found["points"][-1] == pytest.approx([9, 0, 5], abs=0.1)
    )
    code, _, err = gumption("path", baked, "--from", "2,5", "--to", "9,0,5")
    assert code == 2 and "X,Y,Z" in err
    assert gumption("check", ledge, baked).code == 0
    baked.write_bytes(baked.read_bytes()[:-1])
    code, out, _ = gumption("check", baked)
    assert code == 1 and "cut short" in out


def test_check_warns_of_a_level_that_needs_options(gumption, write):
    level = write("z.obj", "v 0 0 0\nv 9 0 0\nv 9 9 0\nf 1 2 3\n")
    code, out, _ = gumption("check", level)
    assert code == 0 and "does not bake with the defaults" in out
    assert gumption("bake", level, "--up", "z").code == 0


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["-o", "ledge.obj"], 2, ".gummap"),
        (["--png", "absent/a.png"], 1, "no folder"),
        (["--jumps", "4"], 2, "two finite numbers"),
        (["--terrain", "mud,deep"], 2, "NAME,COST"),
        (["--radius", "-1"], 2, "radius"),
        (["--cell-size", "0.0001"], 1, "would do"),
    ],
)
def test_bad_options_write_nothing(gumption, ledge, tmp_path, options, code, message):
    outcome = gumption("bake", ledge, *options)
    assert outcome.code == code and message in outcome.err
    assert not list(tmp_path.glob("*.gummap"))


def test_path_and_check_read_a_level_as_bake_does(gumption, ledge, write):
    assert gumption("path", ledge, *TRIP, "--jumps", "4,2", "--json").json["status"] == "found"
    upright = write("z.obj", "v 0 0 0\nv 9 0 0\nv 9 9 0\nf 1 2 3\n")
    assert gumption("path", upright, "--from", "4,1,0", "--to", "8,6,0", "--up", "z").code == 0
    assert gumption("check", upright, "--up", "z").out == "z.obj: ok (map)\n"
    strip = write("strip.obj", "v 0 0 0\nv 9 0 0\nv 9 0 0.7\nv 0 0 0.7\nf 1 2 3 4\n")
    along = "path", strip, "--from", "1,0,0.35", "--to", "8,0,0.35"
    assert (gumption(*along).code, gumption(*along, "--radius", "0.1").code) == (1, 0)


def test_check_reports_an_option_that_a_map_does_not_take_and_goes_on(gumption, ledge, write):
    outcome = gumption("check", ledge, write("yard.txt", ".X\n..\n"), "--walls", "X", "--json")
    level, yard = outcome.json["files"]
    assert (outcome.code, level["ok"], yard["ok"]) == (1, False, True)
    assert 'no option "walls"' in level["problems"][0]["message"]


@pytest.mark.parametrize("command", [["bake"], ["path", *TRIP]], ids=["bake", "path"])
def test_one_floor_can_be_drawn(gumption, ledge, command):
    pictures = []
    for floor in [], ["--floor", 0], ["--floor", 3]:
        gumption(*command, ledge, "--png", "out.png", *floor)
        with Image.open("out.png") as image:
            pictures.append((image.width / image.height, image.tobytes()))
    both, lower, upper = pictures
    assert both[0] > 1.5 * lower[0] and lower[1] != upper[1]
    assert gumption(*command, ledge, "--floor", 0).code == 2
