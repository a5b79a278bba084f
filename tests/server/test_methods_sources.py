"""Definitions, maps, files and the description of the methods."""

import json
import re

import pytest
from support import symlink

from gumption.server.errors import RpcError
from gumption.server.methods import METHODS
from gumption.server.service import Service

CHART = '<scxml xmlns="http://www.w3.org/2005/07/scxml" initial="Shut"><state id="Shut"/></scxml>'
COOK = """
kind: cook
fields: {fed: false, food: false}
brain:
  goap:
    goals: [{name: eat, want: fed}]
    actions:
      - {name: fetch, effects: {food: true}}
      - {name: dine, when: food, effects: {fed: true}}
"""


@pytest.fixture
def folder(tmp_path):
    (inside := tmp_path / "inside").mkdir()
    for place in tmp_path, inside:
        (place / "ant.yaml").write_text("fields: {hp: 1}\n")
        (place / "rest.yaml").write_text("wait: 1s\n")
        (place / "room.txt").write_text("..\n..\n")
    return inside


def started(folder=None, **options):
    service = Service(folder)
    service.call("world.create", options)
    return lambda method, **params: service.call(method, params)


def test_text_is_read_as_a_file_in_the_folder_is(folder):
    call = started(folder)
    assert call("world.load", definition={"text": "brain: {use: rest.yaml}", "name": "cat"})["name"] == "cat"
    assert call("world.load", definition={"text": CHART, "format": "scxml", "name": "door"})["name"] == "door"
    with pytest.raises(RpcError) as caught:
        call("world.load", definition={"text": "kind: dog\nbrian: {wait: 1s}"})
    (problem,) = caught.value.data["problems"]
    assert (problem["line"], problem["column"]) == (2, 1)
    assert "brain" in problem["hint"]


def test_a_reload_takes_up_files_and_text(folder):
    call = started(folder)
    call("world.load", definition="ant.yaml")
    call("world.load", definition={"text": "kind: bee\nfields: {hp: 1}"})
    assert not call("world.reload")["changed"]
    (folder / "ant.yaml").write_text("fields: {hp: 1, load: 0}\n")
    assert call("world.reload")["added"] == ["ant.load"]
    assert call("world.reload", definition={"text": "kind: bee\nfields: {}"})["removed"] == ["bee.hp"]
    assert not call("world.reload")["changed"]


@pytest.mark.parametrize("way", ["parent", "absolute", "link", "no folder"])
def test_no_file_outside_the_folder_is_read_or_written(folder, way, monkeypatch):
    outside = folder.parent
    if way == "link":
        symlink(folder / "link", outside)
    monkeypatch.chdir(outside)
    prefix = {"parent": "../", "absolute": f"{outside}/", "link": "link/", "no folder": ""}[way]
    call = started(None if way == "no folder" else folder)
    (outside / "slot.gump").write_bytes(call("world.save")["data"])
    before = sorted(outside.iterdir())
    for method, params in [
        ("world.load", {"definition": f"{prefix}ant.yaml"}),
        ("world.reload", {"definition": f"{prefix}ant.yaml"}),
        ("world.load", {"definition": {"kind": "cat", "brain": {"use": f"{prefix}rest.yaml"}}}),
        ("world.load", {"definition": {"text": f"kind: cat\nbrain: {{use: {prefix}rest.yaml}}"}}),
        ("world.create", {"world": "b", "map": f"{prefix}room.txt"}),
        ("world.create", {"world": "b", "scenario": {"kinds": [f"{prefix}ant.yaml"]}}),
        ("world.create", {"world": "b", "scenario": {"kinds": [], "map": f"{prefix}room.txt"}}),
        ("plan", {"definition": f"{prefix}ant.yaml"}),
        ("world.save", {"file": f"{prefix}new.gump"}),
        ("world.resume", {"file": f"{prefix}slot.gump"}),
    ]:
        with pytest.raises(RpcError, match=r"outside|cannot be read here|no folder"):
            call(method, **params)
    assert sorted(outside.iterdir()) == before


def test_a_save_replaces_only_a_save(folder):
    call = started(folder)
    for _ in range(2):
        call("step")
        call("world.save", file="slot.gump")
    call("step")
    assert call("world.resume", file="slot.gump")["tick"] == 2
    with pytest.raises(RpcError, match="not a save"):
        call("world.save", file="ant.yaml")
    assert (folder / "ant.yaml").read_text() == "fields: {hp: 1}\n"


@pytest.mark.parametrize(
    "given",
    [
        "room.txt",
        {"file": "room.txt"},
        {"text": "..\n.."},
        {"text": "type octile\nheight 2\nwidth 2\nmap\n..\n..\n", "format": "map", "origin": [0, 0]},
        [[1, 1], [1, 1]],
        {"cells": [[1, 1], [1, 1]], "cell_size": 1},
    ],
    ids=str,
)
def test_a_map_in_any_form_gives_paths_and_can_be_edited(folder, given):
    call = started(folder, map=given)
    ends = {"start": [0.5, 0.5], "goal": [1.5, 0.5]}
    found = call("path.find", **ends)
    assert found.pop("steps") > 0
    assert found == {"status": "found", "points": [*ends.values()], "length": 1, "cost": 1, "links": []}
    call("map.edit", points=[[1.5, 0.5]], cost=False)
    assert call("path.find", **ends)["status"] == "unreachable"
    call("map.edit", area=[[0, 0], [1, 1]], cost=2)
    assert call("path.find", **ends)["cost"] == 2


def test_plans_with_and_without_a_world():
    call = started()
    assert call("plan", definition={"text": COOK}, state={"food": True})["steps"] == ["dine"]
    call("world.load", definition={"text": COOK})
    call("entity.create", id=1, kind="cook")
    assert call("entity.plan", id=1)["steps"] == ["fetch", "dine"]


def test_a_misspelt_name_gets_a_suggestion():
    call = started()
    with pytest.raises(RpcError, match='Did you mean "ticks"'):
        call("step", tick=1)
    with pytest.raises(RpcError, match='Did you mean "frame"'):
        call("frames")


def test_discovery_describes_every_method_with_no_loose_reference():
    document = Service().call("rpc.discover")
    assert [one["name"] for one in document["methods"]] == list(METHODS)
    assert all(one["summary"] for one in document["methods"])
    named = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(document)))
    assert named == document["components"]["schemas"].keys()
