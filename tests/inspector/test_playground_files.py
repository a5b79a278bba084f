"""The playground's files and drafts, without a browser. tests/web has the pass through the page."""

import json

import pytest

import gumption as gp
from gumption.inspector.playground import Playground

CAMP = """\
kinds: [kinds/cook.yaml]
spawn: [{kind: cook}]
"""
COOK = """\
kind: cook
fields: {hunger: 1}
brain: {add: {hunger: 2}}
"""
FILES = {"kinds/cook.yaml": COOK, "camp.yaml": CAMP}


def call(playground, method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": f"inspect.{method}", "params": params}
    answer = json.loads(playground.answer(json.dumps(request)))
    assert "error" not in answer, answer
    return answer["result"]


def hunger_after_a_tick(playground):
    call(playground, "step")
    agent = call(playground, "agent", entity=call(playground, "agents")["agents"][0]["id"])
    return next(field["value"] for field in agent["fields"] if field["name"] == "hunger")


@pytest.fixture
def folder(tmp_path):
    return str(tmp_path / "playground")


@pytest.fixture
def edited(folder):
    """The studio has changed the 2 to 5, and not saved it."""
    playground = Playground(folder, FILES, {})
    (document,) = call(playground, "definition", kind="cook")["documents"]
    edit = {"op": "set", "path": ["brain", "add", "hunger"], "value": 5}
    call(playground, "edit", document=document, edits=[edit])
    return playground


def test_typing_that_began_before_a_save_is_joined_to_it(edited):
    token = edited.state()["token"]
    versions = {one["document"]: one["version"] for one in call(edited, "preview")["documents"]}
    call(edited, "save", token=token, versions=versions)
    edited.write("kinds/cook.yaml", COOK, COOK + "# Stew.\n")
    state = edited.state()
    assert state["files"]["kinds/cook.yaml"] == COOK.replace("2", "5") + "# Stew.\n"
    assert not state["drafts"]
    assert edited.state() is None


def test_unsaved_edits_outlast_a_restart_and_are_downloaded(edited):
    edited.write("kinds/cook.yaml", COOK, text := COOK.replace("1", "10"))
    assert edited.restart("kinds/cook.yaml")
    assert hunger_after_a_tick(edited) == 15
    assert edited.download("kinds/cook.yaml") == {"name": "cook.yaml", "text": text.replace("2", "5")}


def test_unsaved_edits_wait_while_the_stored_text_has_a_mistake(edited, folder):
    broken = COOK + "colour: red\n"
    later = Playground(folder, FILES | {"kinds/cook.yaml": broken}, edited.state()["drafts"])
    state = later.state()
    assert (state["running"], list(state["drafts"])) == (False, ["kinds/cook.yaml"])
    assert [(one["file"], one["line"]) for one in state["problems"]] == [("kinds/cook.yaml", 4)]
    later.write("kinds/cook.yaml", broken, COOK)
    assert hunger_after_a_tick(later) == 6


def test_the_text_wins_a_clash_and_the_dropped_edit_is_named(edited, folder):
    later = Playground(folder, FILES | {"kinds/cook.yaml": COOK.replace("2", "7")}, edited.state()["drafts"])
    assert "hunger: 5" in later.state()["notes"][0]
    assert hunger_after_a_tick(later) == 8


def test_a_restart_with_a_mistake_keeps_the_running_world(edited):
    assert hunger_after_a_tick(edited) == 6
    edited.write("camp.yaml", CAMP, CAMP.replace("kind: cook", "kind: cock"))
    assert not edited.restart("camp.yaml")
    assert hunger_after_a_tick(edited) == 11
    assert 'no kind "cock"' in edited.state()["problems"][0]["message"]


def test_a_scenario_that_cannot_be_read_is_still_found_among_the_files(folder):
    playground = Playground(folder, {"README.md": "A camp.", **FILES, "camp.yaml": "kinds: ["}, {})
    assert [one["file"] for one in playground.state()["problems"]] == ["camp.yaml"]
    playground.write("camp.yaml", "kinds: [", CAMP)
    assert hunger_after_a_tick(playground) == 3


def test_a_name_cannot_leave_the_folder(folder, tmp_path):
    with pytest.raises(gp.UsageError, match="outside"):
        Playground(folder, {"../camp.yaml": CAMP}, {})
    assert not (tmp_path / "camp.yaml").exists()
