"""Editing, undoing and saving, through the inspector's methods."""

import json
import tomllib

import pytest
from inspector.calling import Refused, caller, until

import gumption as gp
from gumption.demos import scenarios
from gumption.inspector.scenario import ScenarioSession

CAT = """\
kind: cat
fields: {naps: 0, meals: 0}  # Counters.
globals: {rain: 0}
brain:
  # First things first.
  - add: {naps: 1}
  - wait: 400ms
"""
NAPS = ["brain", 0, "add", "naps"]


class Page:
    def __init__(self, inspector):
        self.call, self.token = caller(inspector.url), inspector.url.partition("#save=")[2]

    def edit(self, *edits, kind="cat"):
        document = self.call("definition", kind=kind)["places"][kind]["document"]
        return self.call("edit", document=document, edits=edits)

    def set(self, path, value):
        return self.edit({"op": "set", "path": path, "value": value})

    def preview(self):
        return self.call("preview", token=self.token)["documents"]

    def save(self, shown=None, token=None):
        versions = {one["document"]: one["version"] for one in shown or self.preview()}
        return self.call("save", token=self.token if token is None else token, versions=versions)


@pytest.fixture
def attach(tmp_path):
    opened = []

    def attach(text=CAT, name="cat.yaml", save=True):
        (file := tmp_path / name).write_bytes(text.encode())
        world = gp.World(tick_rate=10)
        world.spawn(world.load(file))
        opened.append(gp.inspect(world, browser=False, save=save))
        return Page(opened[-1]), world, file

    yield attach
    for inspector in opened:
        inspector.close()


@pytest.fixture
def scenario():
    opened = []

    def scenario(path):
        session = ScenarioSession(path, lambda: gp.load_scenario(path))
        opened.append(gp.Inspector(session, 0, False))
        session.start()
        return Page(opened[-1])

    yield scenario
    for inspector in opened:
        inspector.close()


def naps_in_a_round(world):
    before = world.entity(1).naps
    while world.entity(1).naps == before:
        world.step()
    return world.entity(1).naps - before


def test_edits_are_live_and_undone_as_one_step(attach):
    page, world, file = attach()
    meal = {"op": "insert", "path": ["brain", 0], "value": {"add": {"meals": 1}}}
    page.edit({"op": "set", "path": NAPS, "value": 5}, meal)
    assert (naps_in_a_round(world), world.entity(1).meals) == (5, 1)
    assert page.call("undo")["editing"]["unsaved"] == []
    assert (naps_in_a_round(world), world.entity(1).meals) == (1, 1)
    assert page.call("redo")["editing"]["unsaved"] == ["cat.yaml"]
    assert naps_in_a_round(world) == 5
    assert file.read_text() == CAT


def test_a_mistake_refuses_the_whole_step_and_says_where(attach):
    page, world, _ = attach()
    with pytest.raises(Refused) as refusal:
        page.edit(
            {"op": "set", "path": NAPS, "value": 5},
            {"op": "set", "path": ["brain", 1, "when"], "value": "nap > 1"},
        )
    assert [(one["line"], "naps" in one["hint"]) for one in refusal.value.data["problems"]] == [(8, True)]
    with pytest.raises(Refused, match=r"nothing at brain\[7\]"):
        page.edit({"op": "remove", "path": ["brain", 7]})
    assert (page.preview(), naps_in_a_round(world)) == ([], 1)


def test_saving_changes_only_the_edited_bytes_and_can_be_undone(attach):
    page, world, file = attach(original := "\ufeff" + CAT.replace("\n", "\r\n"))
    page.set(NAPS, 5)
    assert "+  - add: {naps: 5}" in page.preview()[0]["diff"]
    assert page.save()["editing"]["unsaved"] == []
    assert file.read_bytes() == original.replace("naps: 1", "naps: 5").encode()
    assert not world.reload()
    page.call("undo")
    page.save()
    assert file.read_bytes() == original.encode()


def test_saving_needs_the_token_the_diff_that_was_shown_and_an_unchanged_file(attach):
    page, _, file = attach()
    page.set(NAPS, 5)
    shown = page.preview()
    with pytest.raises(Refused, match="no token"):
        page.save(token="")
    with pytest.raises(Refused, match="loaded no document"):
        page.save([{"document": str(file.with_name("other.yaml")), "version": ""}])
    page.set(NAPS, 6)
    with pytest.raises(Refused, match="no longer those"):
        page.save(shown)
    file.write_text(CAT + "# Mine.\n")
    with pytest.raises(Refused, match="has changed"):
        page.save()
    assert file.read_text() == CAT + "# Mine.\n"


def test_a_game_must_allow_saving(attach):
    page, _, file = attach(save=False)
    page.set(NAPS, 5)
    with pytest.raises(Refused, match="save=True"):
        page.save()
    assert file.read_text() == CAT


def test_a_reload_keeps_unsaved_edits_unless_the_file_changes_the_same_value(attach):
    page, world, file = attach()
    page.set(NAPS, 5)
    assert not world.reload()
    file.write_text(changed := CAT.replace("400ms", "200ms"))
    assert world.reload()
    assert naps_in_a_round(world) == 5
    assert page.preview()[0]["copy"]["text"] == changed.replace("naps: 1", "naps: 5")
    page.call("undo")
    assert page.preview() == []
    page.call("redo")
    file.write_text(changed.replace("naps: 1", "naps: 7"))
    world.reload()
    assert naps_in_a_round(world) == 7
    assert "naps: 5" in page.call("status")["editing"]["notes"][0]


def test_a_number_keeps_the_unit_of_its_box_and_a_box_takes_any_unit(attach):
    page, _, _ = attach(CAT.replace("- add: {naps: 1}", "- wait: 2"))
    plain, timed = (one["id"] for one in page.call("brain", kind="cat")["tunables"])
    for id_, typed, written in (timed, 800, "800ms"), (timed, "2s", "2s"), (plain, "3 ticks", "3 ticks"):
        assert page.call("tune", kind="cat", id=id_, value=typed)["edit"]["after"] == f"  - wait: {written}"


def test_toml_is_saved_in_place_or_else_offered_as_a_converted_copy(attach):
    text = 'kind = "cat"\nfields = {naps = 0}\n\n[[brain]]\nadd = {naps = 1}  # One.\n\n[[brain]]\nwait = 1\n'
    page, world, file = attach(text, "cat.toml")
    page.set(NAPS, 5)
    page.save()
    assert file.read_text() == text.replace("naps = 1", "naps = 5")
    page.edit({"op": "insert", "path": ["brain", 0], "value": {"add": {"naps": 2}}})
    assert naps_in_a_round(world) == 7
    assert page.preview()[0]["copy"]["name"] == "cat.yaml"
    with pytest.raises(Refused, match="converted"):
        page.save()
    assert len(tomllib.loads(file.read_text())["brain"]) == 2
    assert page.call("undo")["editing"]["unsaved"] == []


def test_an_imported_file_is_edited_live_and_its_copy_loads(attach, tmp_path):
    chart = '<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0"><state id="Sit"/></scxml>'
    page, world, file = attach(chart, "cat.scxml")
    definition = page.call("definition", kind="cat")
    place = next(one for id_, one in definition["places"].items() if "chart" in id_)
    page.set([*place["path"], "chart", "states", "Sit", "run"], {"emit": "purr"})
    assert "purr" in repr(list(world.step(2)))
    assert not world.reload()
    (copy,) = (one["copy"] for one in page.preview())
    (tmp_path / copy["name"]).write_text(copy["text"])
    (other := gp.World()).spawn(other.load(tmp_path / copy["name"]))
    assert "purr" in repr(list(other.step(2)))
    assert file.read_text() == chart
    assert page.call("undo")["editing"]["unsaved"] == []


def test_every_node_of_a_demo_has_a_place_and_a_demo_is_only_copied(scenario):
    page = scenario(scenarios()["stealth"])
    definition, brain = page.call("definition", kind="guard"), page.call("brain", kind="guard")
    assert {one["node"] for one in brain["tunables"]} <= definition["places"].keys()
    number = next(one for one in brain["tunables"] if one["type"] == "number")
    page.call("tune", kind="guard", id=number["id"], value=number["value"] + 1)
    assert "demos" in page.preview()[0]["refusal"]
    assert "wait" in json.dumps(page.call("declarations")["nodes"]["wait"]["schema"]["required"])


def test_changes_and_mistakes_under_spawn_and_map_are_announced(scenario, tmp_path):
    (tmp_path / "cat.yaml").write_text(CAT)
    (room := tmp_path / "room.txt").write_text("...\n...\n")
    (home := tmp_path / "home.yaml").write_text(
        text := "map: room.txt\nkinds: [cat.yaml]\nspawn: [{kind: cat}]\n"
    )
    page = scenario(home)
    page.set(NAPS, 5)
    home.write_text(text.replace("kind: cat", "kind: cta"))
    assert "cta" in until(lambda: page.call("status")["problems"])[0]["message"]
    home.write_text(text.replace("kind: cat", "kind: cat, count: 2"))
    until(lambda: not page.call("status")["problems"])
    room.write_text("....\n....\n")
    until(lambda: "map, spawn take effect" in page.call("status")["editing"]["notes"][0])
    assert page.call("status")["editing"]["unsaved"] == ["cat.yaml"]


def compared(page, **params):
    while not (answer := page.call("compare", **params))["done"]:
        params = {"tick": answer["first"]}
    return answer["parting"]


def test_a_replay_finds_where_the_runs_part_and_leaves_the_world_alone(attach):
    page, world, _ = attach(CAT.replace("- add: {naps: 1}", "- {add: {naps: 1}, when: globals.rain < 5}"))
    world.step(12)
    world.globals.rain = 3
    world.step(12)
    page.set(["brain", 0, "when"], "globals.rain < 4")
    assert compared(page) is None
    page.set(["brain", 0, "when"], "globals.rain < 2")
    checksum, parting = world.checksum(), compared(page)
    tick = next(tick for tick in range(13, 24) if world.at(tick).entity(1).naps > world.at(12).entity(1).naps)
    naps = world.at(tick).entity(1).naps
    assert (parting["tick"], parting["entity"], parting["kind"]) == (tick, 1, "cat")
    assert parting["differences"] == [{"what": "naps", "before": naps, "after": naps - 1}]
    assert world.checksum() == checksum


def test_a_replay_never_calls_the_game(attach):
    chart = (
        "{states: {Sit: {transitions: [{to: Eat, when: tick > 50}], run: {do: sit}}, Eat: {run: {do: eat}}}}"
    )
    page, world, _ = attach(f"kind: cat\nbrain: {{chart: {chart}}}\n")
    calls = []
    for name in "sit", "eat":
        world.action(name)(lambda agent: calls.append(1) or gp.RUNNING)
    world.step(10)
    page.set(["brain", "chart", "states", "Sit", "transitions", 0, "when"], "tick > 4")
    parting = compared(page)
    assert (parting["tick"], parting["differences"]) == (
        6,
        [{"what": "state", "before": "Sit", "after": "Eat"}],
    )
    assert "calls the game now" in parting["call"]
    assert len(calls) == 10


def test_globals_are_shown_at_any_tick_and_set_now(attach):
    page, world, _ = attach()
    world.step(2)
    page.call("set_global", field="rain", value=4)
    assert [page.call("globals", **at)["fields"][0]["value"] for at in ({"tick": 1}, {})] == [0, 4]
    with pytest.raises(Refused, match="rain"):
        page.call("set_global", field="rian", value=1)
    assert world.globals.rain == 4


def test_a_curve_is_sampled_without_a_tick(attach):
    page, world, _ = attach()
    world.curve("cubed", {"type": "Polynomial", "k": 3})
    assert page.call("curve", curve={"inverse": "cubed"})["samples"][::16] == [1, 0.875, 0]
    assert page.call("curve", curve="the_games")["samples"] is None


def test_a_replay_calls_no_halt_hook(attach):
    page, world, _ = attach("kind: cat\nbrain: [{do: sit}]\n")
    halts = []
    world.action("sit")(lambda agent: gp.RUNNING).on_halt(lambda agent: halts.append(1))
    world.step(10)
    page.set(["brain", 0], {"wait": 1})
    assert compared(page, tick=5)["tick"] == 6
    assert len(halts) == 1


def test_an_imported_json_file_is_never_written_over(attach):
    goap = {
        "state": {"fed": False},
        "goal": {"fed": True},
        "actions": {"eat": {"cost": 1, "effects": {"fed": True}}},
    }
    page, world, file = attach(text := json.dumps(goap), "cat.json")
    page.set(["fields", "naps"], 3)
    assert world.entity(1).naps == 3
    with pytest.raises(Refused, match="converted"):
        page.save()
    assert file.read_text() == text
