"""The wheel for Pyodide, in Chromium."""

import json
import runpy
import subprocess
import sys

import manual
import pytest
from browser_python import BrowserPython
from support import ROOT

from gumption.demos import scenarios

GOLDEN = ROOT / "tests/golden"
EXCHANGE = ROOT / "tests/platforms/exchange.py"
ROLLBACK = ROOT / "examples/09_rollback"
TOUR = ROOT / "tests/web/tour.py"


@pytest.fixture(scope="module")
def python(page, site):
    return BrowserPython(page, site)


def test_the_golden_checksums(python):
    python.put(GOLDEN / "checksums.py")
    python.run("import checksums")
    assert python.value("checksums.every_checksum()") == json.loads((GOLDEN / "checksums.json").read_text())


def test_saves_and_recordings_pass_both_ways(python, tmp_path):
    native = runpy.run_path(EXCHANGE)
    python.put(EXCHANGE)
    python.run("import exchange")
    for demo, scenario in scenarios().items():
        stem, arguments = tmp_path / demo, f"exchange.scenarios()[{demo!r}], pathlib.Path({demo!r})"
        files = stem.with_suffix(".rec"), stem.with_suffix(".gump")
        written = native["write"](scenario, stem)
        python.put(*files)
        assert python.value(f"exchange.read({arguments})") == written
        assert python.value(f"exchange.write({arguments})") == written
        for file in files:
            python.get(file)
        assert native["read"](scenario, stem) == written


def test_a_browser_plays_rollback_against_a_native_peer(python, monkeypatch):
    monkeypatch.syspath_prepend(ROLLBACK)
    example, ticks = runpy.run_path(ROLLBACK / "main.py"), 120
    inputs = [example["thumb"](seat, ticks) for seat in (0, 1)]
    native, links = example["Peer"](0), [example["Link"](seat, 6, 0.1) for seat in (0, 1)]
    python.put(*(ROLLBACK / name for name in ("main.py", "link.py", "arena.yaml")))
    python.run(f"from main import Peer; peer, sticks = Peer(1), {inputs[1]}")
    for frame in range(2 * ticks):
        native.receive(links[0].receive(frame))
        native.play(inputs[0])
        links[1].send(frame, native.packet())
        packet = python.value(
            f"[peer.receive({links[1].receive(frame)}), peer.play(sticks), peer.packet()][2]"
        )
        links[0].send(frame, (packet[0], list(map(tuple, packet[1])), packet[2]))
    assert native.rollbacks
    assert python.value("peer.rollbacks")
    truth = example["on_one_machine"](inputs).checksum()
    assert python.value("peer.world.checksum()") == native.world.checksum() == truth


def test_the_games_functions_and_every_type_of_map_give_the_native_results(python):
    python.put(TOUR)
    python.run("import tour")
    assert python.value("tour.results()") == json.loads(subprocess.check_output([sys.executable, TOUR]))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("gp.inspect(gp.World())", "gp.inspect needs threads and sockets"),
        ("gp.sweep('any.yaml', ticks=1, seeds=1)", "a sweep needs processes"),
        ("from gumption.server.listener import Server", "the server needs h11 and websockets.*sockets"),
        ("import gumption.cli", "the command line needs Typer"),
        (
            "gp.NavMesh.from_polygons([[(0, 0), (1, 0), (0, 1)]])",
            "making a mesh from outlines.* needs Shapely",
        ),
        ("gp.World().draw.circle((0, 0), 1, color='teal')", "the colour 'teal' needs Pillow"),
    ],
)
def test_what_a_browser_lacks_is_named(python, code, message):
    with pytest.raises(Exception, match=rf"gumption\.core\.\w+\.\w+Error: .*{message}"):
        python.run(code)


@pytest.mark.parametrize(
    "deep", ["(" * 400 + "1" + ")" * 400, "1+" * 3000 + "1", "-" * 3000 + "1", "me" + ".me" * 2000], ids=len
)
def test_an_expression_that_would_overflow_the_browsers_stack_is_refused(python, deep):
    load = "gp.World().load(dict(kind='deep', fields=dict(x=0), each_tick=dict(x={!r})))".format
    with pytest.raises(Exception, match="nests too deep for a browser"):
        python.run(load(deep))
    python.run(load("(" * 30 + "x+" * 50 + "1" + ")" * 30))


def test_a_world_that_asks_for_threads_is_told_that_it_has_one(python):
    python.run(
        "import io, logging\n"
        "logging.getLogger('gumption').addHandler(logging.StreamHandler(told := io.StringIO()))\n"
        "found = __import__('gumption.demos').demos.scenarios()['crowd']\n"
        "worlds = [gp.load_scenario(found, threads=threads) for threads in (1, 4)]\n"
        "for world in worlds: world.step(5)"
    )
    assert python.value("told.getvalue()").count("has no threads") == 1
    assert python.value("len({world.checksum() for world in worlds})") == 1


def test_the_manuals_sample_drives_a_world(page, site):
    found = manual.samples((ROOT / "docs/browser.md").read_text("utf-8"))
    (sample,) = (one.text for one in found if one.language == "js")
    with page.context.new_page() as own:
        own.route(
            f"{site}/sample",
            lambda route: route.fulfill(
                body=f'<script type="module">{sample}</script>', content_type="text/html"
            ),
        )
        with own.expect_console_message(lambda message: message.text.startswith("1.0"), timeout=120_000):
            own.goto(f"{site}/sample")


def test_the_example_page_drives_a_world(chromium, site):
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(f"{site}/example/")
        page.get_by_text("The dog follows the pointer.").wait_for(timeout=120_000)
        page.locator("canvas").hover(position={"x": 700, "y": 60})
        page.wait_for_function(
            "String(document.querySelector('canvas').getContext('2d').getImageData(700, 60, 1, 1).data) === '0,0,0,255'"
        )
