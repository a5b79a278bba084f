"""Each stated limit refuses a file that is past it, without the memory that the file asks for."""

import base64
import json
import re
import tracemalloc
import zlib
from contextlib import contextmanager

import numpy as np
import pytest
from support import ROOT

import gumption as gp
from gumption.documents.reader import Reader
from gumption.documents.xml_reader import _XmlReader

MIB = 2**20
KIND = "kind: k\nfields: {x: 1}\n"


def tree(body, others=""):
    main = f'<BehaviorTree ID="t0">{body}</BehaviorTree>'
    return f'<root BTCPP_format="4" main_tree_to_execute="t0">{main}{others}</root>'


def tiled(width, height, data=bytes(4)):
    layer = {"type": "tilelayer", "name": "walls", "width": width, "height": height, "encoding": "base64"}
    layer |= {"compression": "zlib", "data": base64.b64encode(zlib.compress(data, 1)).decode()}
    return json.dumps({"tilewidth": 8, "tileheight": 8, "width": width, "height": height, "layers": [layer]})


def aliases(first, levels):
    lines = [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]" for n in range(levels)]
    return "\n".join([f"a0: &a0 {first}", *lines])


def tasks(count, body):
    lines = [f"  t{n}: {body.replace('NEXT', f'{{use: t{n + 1}}}')}" for n in range(count)]
    return "\n".join([KIND + "brain: {use: t0}\ntasks:", *lines, f"  t{count}: {{emit: done}}"])


def subtrees(count):
    twice = (
        '<BehaviorTree ID="t{0}"><Sequence><SubTree ID="t{1}"/><SubTree ID="t{1}"/></Sequence></BehaviorTree>'
    )
    last = f'<BehaviorTree ID="t{count}"><AlwaysSuccess/></BehaviorTree>'
    return tree('<SubTree ID="t1"/>', "".join(twice.format(n, n + 1) for n in range(1, count)) + last)


def states(depth):
    nested = "".join(f'<state id="s{n}">' for n in range(depth)) + "</state>" * depth
    return f'<scxml xmlns="http://www.w3.org/2005/07/scxml">{nested}</scxml>'


def ldtk(side):
    return json.dumps({"levels": [{"pxWid": side, "pxHei": side, "layerInstances": [{"__gridSize": 1}]}]})


def refusal(path):
    is_map = path.suffix in (".tmx", ".tmj", ".ldtk", ".map", ".txt", ".npy", ".mesh")
    load = gp.load_map if is_map else gp.load_scenario if path.stem == "scenario" else gp.World().load
    with pytest.raises(gp.DefinitionError) as caught:
        load(path)
    return caught.value.problems[0].message


@contextmanager
def little_memory(path):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 20 * MIB + 3 * min(path.stat().st_size, 16 * MIB)
    finally:
        tracemalloc.stop()


def refusal_in_little_memory(path):
    with little_memory(path):
        return refusal(path)


PAST = {
    "nesting.yaml": (lambda: "- " * 100_000, "200 levels"),
    "nesting.json": (lambda: "[" * 100_000, "200 levels"),
    "nesting.toml": (lambda: "a = " + "[" * 100_000, "200 levels"),
    "nesting.ron": (lambda: "Some(" * 100_000, "200 levels"),
    "nesting.xml": (lambda: "<root>" * 10_000, "200 levels"),
    "nesting.tmj": (lambda: '{"layers":[' * 100_000, "200 levels"),
    "aliases.yaml": (lambda: aliases("x", 12), "1,000,000 values"),
    "aliased-text.yaml": (lambda: aliases("x" * 8000, 5), "16,777,216 characters"),
    "entities.xml": (lambda: '<!DOCTYPE root [<!ENTITY a "aa">]><root>&a;</root>', "never expanded"),
    "integer.json": (lambda: "9" * 100_000, "too large"),
    "duration.json": (
        lambda: json.dumps({"kind": "k", "brain": {"wait": "1" * 500_000}}),
        "8,192 characters",
    ),
    "expression.yaml": (lambda: KIND + f"brain: {{check: {'x+' * 5000}x}}", "8,192 characters"),
    "sum.yaml": (lambda: KIND + f"brain: {{check: {'x+' * 4000}x}}", "120 levels"),
    "list.yaml": (lambda: "kind: k\nfields: {a: {type: list, of: int, max: 1000000000}}", "1,024"),
    "chain.yaml": (lambda: tasks(160, "NEXT"), "nested 150 deep"),
    "script.xml": (lambda: tree(f'<Script code="a := {"1+" * 5000}1"/>'), "8,192 characters"),
    "brackets.xml": (lambda: tree(f'<Script code="a := {"(" * 4000}1"/>'), "100 levels"),
    "tree.xml": (lambda: tree("<Inverter>" * 70 + "<AlwaysSuccess/>" + "</Inverter>" * 70), "deeper than 64"),
    "chart.scxml": (lambda: states(70), "64 levels"),
    "scenario.yaml": (
        lambda: "kinds: [{kind: k}]\nspawn: [" + "{kind: k, count: 9000000}, " * 2 + "]",
        "16,777,215",
    ),
    "wide.txt": (lambda: "." * 3_000_000 + "\n", "16,384 on a side"),
    "tall.txt": (lambda: ".\n" * 3_000_000, "16,384 rows"),
    "tall.map": (lambda: "\n" * 10_000_000, "16,384 rows"),
    "wide.map": (lambda: "type octile\nheight 1\nwidth 3000000\nmap\n" + "." * 3_000_000, "16,384 on a side"),
    "large.tmj": (lambda: tiled(5000, 5000), "16,777,216"),
    "wide.tmj": (lambda: tiled(1_000_000, 1), "16,384 on a side"),
    "inflating.tmj": (lambda: tiled(2, 2, data=bytes(64 * MIB)), "needs 2 x 2 tiles here, and has more"),
    "large.ldtk": (lambda: ldtk(100_000), "16,777,216"),
}


@pytest.mark.parametrize("name", PAST)
def test_a_file_past_a_limit_is_refused_in_little_memory(tmp_path, name):
    content, cause = PAST[name]
    (tmp_path / name).write_text(content())
    assert cause in refusal_in_little_memory(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "mebibytes"),
    {
        "a.yaml": 16,
        "a.xml": 16,
        "a.tmx": 16,
        "a.tmj": 64,
        "a.ldtk": 64,
        "a.mesh": 128,
        "a.map": 256,
        "a.npy": 513,
    }.items(),
)
def test_a_file_that_is_too_large_is_not_read(tmp_path, name, mebibytes):
    with (tmp_path / name).open("wb") as file:
        file.truncate(mebibytes * MIB + 1)
    assert f"the limit is {mebibytes * MIB:,}" in refusal_in_little_memory(tmp_path / name)


def test_an_array_is_measured_before_it_becomes_costs(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((1, 8_000_000), bool))
    assert "16,384 on a side" in refusal_in_little_memory(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("name", "text"),
    {
        "a.yaml": "[*]",
        "a.json": "[*]",
        "a.ron": "[*]",
        "a.toml": "a = [*]",
        "a.xml": "<root>#</root>",
    }.items(),
)
def test_reading_stops_at_the_limit_on_values(tmp_path, monkeypatch, name, text):
    for reader in Reader, _XmlReader:
        monkeypatch.setattr(reader, "max_values", 1000)  # Reaching the real one takes seconds.
    (tmp_path / name).write_text(text.replace("*", "0,\n" * 120_000).replace("#", "<a/>" * 60_000))
    assert "more than 1,000 values" in refusal_in_little_memory(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"), [("a.yaml", tasks(40, "[NEXT, NEXT]")), ("a.xml", subtrees(25))], ids=["use", "SubTree"]
)
def test_subtrees_that_double_stop_at_the_limit_on_nodes(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert "20,000 nodes" in refusal(tmp_path / name)


def test_files_that_double_stop_at_the_limit_on_includes(tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.json").write_text(json.dumps([{"use": f"{number + 1}.json"}] * 2))
    (tmp_path / "30.json").write_text('{"emit": "done"}')
    (tmp_path / "a.yaml").write_text(KIND + "brain: {use: 0.json}")
    assert "2,000 times" in refusal(tmp_path / "a.yaml")


@pytest.mark.parametrize(("nesting", "cause"), [(0, "deeper than 50 files"), (150, "nests too deeply")])
def test_a_chain_of_files_has_a_depth(tmp_path, nesting, cause):
    for number in range(60):
        (tmp_path / f"{number}.json").write_text(
            "[" * nesting + f'{{"use": "{number + 1}.json"}}' + "]" * nesting
        )
    (tmp_path / "a.yaml").write_text(KIND + "brain: {use: 0.json}")
    assert cause in refusal(tmp_path / "a.yaml")


def test_includes_of_trees_have_a_depth(tmp_path):
    for number in range(60):
        (tmp_path / f"{number}.xml").write_text(f'<root><include path="{number + 1}.xml"/></root>')
    assert "deeper than 50" in refusal(tmp_path / "0.xml")


def test_a_mistake_in_a_map_with_more_tiles_than_values_is_still_named(tmp_path, monkeypatch):
    monkeypatch.setattr(Reader, "max_values", 10)
    (tmp_path / "a.tmj").write_text(tiled(1, 1).replace("zlib", "rar"))
    with pytest.raises(gp.DefinitionError, match=r'at layers\.0\.compression: the compression "rar"'):
        gp.load_map(tmp_path / "a.tmj")


def test_overlapping_collision_shapes_take_no_more_memory_than_one(tmp_path):
    shapes = '<object width="1" height="1"/>' * 100
    tileset = f'<tileset firstgid="1" tilewidth="2" tileheight="1"><tile id="0"><objectgroup>{shapes}'
    objects = '<objectgroup><object gid="1" y="200" width="200" height="200"/></objectgroup>'
    top = '<map orientation="orthogonal" width="200" height="200" tilewidth="1" tileheight="1">'
    (tmp_path / "a.tmx").write_text(f"{top}{tileset}</objectgroup></tile></tileset>{objects}</map>")
    with little_memory(tmp_path / "a.tmx"):
        costs = gp.load_map(tmp_path / "a.tmx", walls="collision").costs
    assert (costs[:, :100].max(), costs[:, 100:].min()) == (0, 1)


def test_the_manual_states_the_figures_that_the_messages_give():
    page = (ROOT / "docs" / "limits.md").read_text()
    figures = {figure for _, cause in PAST.values() for figure in re.findall(r"\d[\d,]+", cause)}
    figures |= {f"{reader.max_values:,}" for reader in (Reader, _XmlReader)}
    assert figures <= set(re.findall(r"\d[\d,]*\d", page))
