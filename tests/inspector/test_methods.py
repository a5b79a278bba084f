import base64
import json
import subprocess
import sys

import numpy as np
import pytest
from inspector.calling import Refused, caller, until
from serving import OWN_GROUP, STOP_SIGNAL

import gumption as gp
from gumption.cli import main
from gumption.demos import scenarios
from gumption.inspector.recording import RecordingSession
from gumption.inspector.scenario import ScenarioSession

CAT = """\
kind: cat
fields: {hunger: 0.2, mood: {one_of: [calm, cross]}, friend: {type: entity}}
brain:
  utility:
    actions:
      - name: eat
        considerations:
          - input: hunger  # A comment.
            curve: Linear
      - name: nap
        priority: 0.5
        considerations:
          - input: 1
"""


@pytest.fixture
def served():
    opened = []

    def serve(what):
        if not isinstance(what, RecordingSession):
            what = ScenarioSession(what, lambda path=what: prepared(path))
        opened.append(gp.Inspector(what, 0, False))
        what.start()
        return caller(opened[-1].url)

    def prepared(path):
        world = gp.load_scenario(path)
        world.prepare()
        return world

    yield serve
    for inspector in opened:
        inspector.close()


@pytest.fixture
def stealth(served):
    return served(scenarios()["stealth"])


@pytest.fixture
def home(tmp_path):
    (tmp_path / "cat.yaml").write_text(CAT)
    (tmp_path / "home.yaml").write_text("scenario: home\nkinds: [cat.yaml]\nspawn: [{kind: cat, count: 3}]\n")
    return tmp_path / "home.yaml"


def tune(call, label, value):
    (found,) = (one for one in call("brain", kind="cat")["tunables"] if one["label"] == label)
    return call("tune", kind="cat", id=found["id"], value=value)["edit"]


def choice(call):
    call("step")
    return call("agents")["agents"][0]["label"]


def unpacked(text, dtype):
    return np.frombuffer(base64.b64decode(text), dtype)


@pytest.mark.parametrize(("line", "title"), [("scenario: Cat flap", "Cat flap"), ("seed: 1", "home")])
def test_the_title_is_the_scenarios_name_or_else_its_files(served, home, line, title):
    home.write_text(home.read_text().replace("scenario: home", line))
    assert served(home)("scene")["title"] == title


def test_a_past_frame_shows_the_world_as_it_was(stealth):
    world = gp.load_scenario(scenarios()["stealth"])
    world.step(130)
    stealth("step", ticks=200)
    frame, guards = stealth("frame", tick=130, influence="searched"), world.entities("guard")
    cast = frame["casts"][0]
    assert unpacked(cast["ids"], "<f8").tolist() == guards.ids.tolist()
    assert unpacked(cast["pos"], "<f4").reshape(-1, 2) == pytest.approx(guards["pos"])
    assert [cast["labels"][i] for i in unpacked(cast["label"], "<u2")] == [one.states[-1] for one in guards]
    assert {"cones", "paths"} <= {shape["layer"] for shape in frame["shapes"]}
    assert (frame["influence"]["width"], frame["influence"]["height"]) == (36, 20)
    assert (unpacked(stealth("map")["cells"], "u1").reshape(20, 36) > 0).tolist() == (
        world.map.costs > 0
    ).tolist()
    with pytest.raises(Refused, match="not in the history"):
        stealth("frame", tick=201)


def test_the_selected_agent_has_shapes_even_out_of_view(stealth):
    stealth("step", ticks=5)
    guard = stealth("agents", filter="guard")["agents"][2]["id"]
    shapes = stealth("frame", view=[500, 500, 510, 510], selected=guard)["shapes"]
    assert {shape["entity"] for shape in shapes} == {guard}


def test_the_list_is_filtered_and_paged_across_kinds(stealth):
    stealth("step", ticks=5)
    everyone = stealth("agents")["agents"]
    assert stealth("agents", offset=4, limit=3) == {"total": 8, "agents": everyone[4:7]}
    assert stealth("agents", filter="GUARD patr")["total"] == 5
    assert stealth("agents", filter=f"#{everyone[1]['id']}")["agents"] == [everyone[1]]


def test_a_state_breakpoint_stops_on_entering_and_again_after_a_rewind(stealth):
    point = stealth("break", type="state", value="Chase")["id"]
    hit = stealth("step", ticks=900)["hit"]
    assert hit["id"] == point
    assert "Chase" in stealth("agent", entity=hit["entity"])["states"]
    assert "Chase" not in stealth("agent", entity=hit["entity"], tick=hit["tick"] - 1)["states"]
    spans = stealth("timeline", entity=hit["entity"])["spans"]
    assert spans[-1] == {"from": hit["tick"], "to": hit["tick"] + 1, "label": "Chase"}
    assert stealth("rewind", tick=50)["last"] == 50
    assert stealth("step", ticks=900)["hit"] == hit
    stealth("unbreak", id=point)
    assert stealth("step", ticks=300)["hit"] is None


def test_a_planner_s_action_is_a_breakpoint_and_its_plan_is_shown(stealth):
    stealth("break", type="action", value="steal_key")
    agent = stealth("agent", entity=stealth("step", ticks=50)["hit"]["entity"])
    assert agent["plan"] == ["steal_key", "open_vault", "get_away"]


def test_an_expression_fires_only_on_becoming_true(served, home):
    call = served(home)
    first, second, _ = (one["id"] for one in call("agents")["agents"])
    call("set", entity=first, field="hunger", value=0.9)
    call("break", type="expression", value="hunger > 0.5")
    assert call("step", ticks=5)["hit"] is None
    call("set", entity=second, field="hunger", value=0.9)
    assert call("step", ticks=5)["hit"] == {
        "id": 1,
        "entity": second,
        "tick": 6,
        "fired": [{"id": 1, "entities": [second]}],
    }


@pytest.mark.parametrize(
    ("type_", "value", "complaint"),
    [
        ("action", "eet", 'Did you mean "eat"'),
        ("state", "Chase", "no state"),
        ("expression", "hungr > 1", 'Did you mean "hunger"'),
        ("expression", "hunger >", "not an expression"),
        ("expression", "in_state(Chase)", "no state"),
    ],
)
def test_a_bad_breakpoint_is_refused(served, home, type_, value, complaint):
    call = served(home)
    with pytest.raises(Refused, match=complaint):
        call("break", type=type_, value=value)
    assert call("status")["breakpoints"] == []


def test_fields_are_checked_as_they_are_set(served, home):
    call = served(home)
    first, second, _ = (one["id"] for one in call("agents")["agents"])
    call("set", entity=first, field="friend", value=second)
    with pytest.raises(Refused, match="mood"):
        call("set", entity=first, field="mood", value="happy")
    fields = {one["name"]: one["value"] for one in call("agent", entity=first)["fields"]}
    assert (fields["friend"], fields["mood"]) == (second, "calm")
    assert call("agent", entity=999)["alive"] is False


def test_a_tuned_curve_changes_the_decision_and_not_the_file(served, home):
    call = served(home)
    assert choice(call) == "nap"
    tune(call, "eat · hunger · curve", {"type": "Linear", "m": 0.5})
    tune(call, "eat · hunger · curve", "AntiLinear")
    assert choice(call) == "eat"
    (edit,) = call("status")["edits"]
    assert (edit["line"], edit["before"].strip(), edit["after"].strip()) == (
        9,
        "curve: Linear",
        "curve: AntiLinear",
    )
    assert (home.parent / "cat.yaml").read_text() == CAT
    assert call("agents", tick=1)["agents"][0]["label"] == "nap"
    tune(call, "eat · hunger · curve", "Linear")
    assert call("status")["edits"] == []


def test_a_curve_that_was_left_out_can_be_tuned(served, home):
    call = served(home)
    tune(call, "nap · curve", "ConstZero")
    assert choice(call) == "eat"


@pytest.mark.parametrize(
    ("label", "value"),
    [
        ("eat · hunger · curve", "Linaer"),
        ("eat · hunger · input", "hunger\nkind: dog"),
        ("nap · priority", "high"),
    ],
)
def test_a_bad_value_changes_nothing(served, home, label, value):
    call = served(home)
    before = call("status")
    with pytest.raises(Refused):
        tune(call, label, value)
    assert call("status") == before


def test_a_scenario_with_a_mistake_is_served_and_loads_once_mended(served, home):
    (home.parent / "cat.yaml").write_text(CAT.replace("input: hunger", "input: hunge"))
    call = served(home)
    (problem,) = call("status")["problems"]
    assert problem["line"] == 8
    assert "^^^^^" in problem["excerpt"]
    assert call("scene")["kinds"] == call("frame")["casts"] == []
    with pytest.raises(Refused, match="mended"):
        call("play")
    (home.parent / "cat.yaml").write_text(CAT)
    until(lambda: not call("status")["problems"])
    call("play", speed=10)
    until(lambda: call("status")["tick"] > 3)


def test_the_diagram_names_its_states_and_the_curves_are_sampled(stealth):
    def walk(boxes):
        for box in boxes:
            yield box
            yield from walk(box["boxes"])

    brain = stealth("brain", kind="guard")
    boxes = list(walk(brain["diagram"]["boxes"]))
    kind = stealth("scene")["kinds"][0]
    assert {box["state"] for box in boxes if "state" in box} == set(kind["states"])
    assert {box["action"] for box in boxes if "action" in box} == set(kind["actions"])
    assert brain["curves"]["Square"][::16] == [0, 0.25, 1]


def test_a_recording_plays_breaks_and_explains_as_the_scenario_did(served, stealth, tmp_path):
    world = gp.load_scenario(scenarios()["stealth"])
    with world.record(tmp_path / "heist.gumprec"):
        world.step(200)
    call = served(RecordingSession(tmp_path / "heist.gumprec"))
    for one in call, stealth:
        one("break", type="state", value="Chase")
    hit = stealth("step", ticks=200)["hit"]
    assert call("step", ticks=200)["hit"] == hit
    assert call("agent", entity=hit["entity"]) == stealth("agent", entity=hit["entity"])
    with pytest.raises(Refused, match="cannot be changed"):
        call("set", entity=hit["entity"], field="hp", value=1)
    call("unbreak", id=1)
    assert call("step", ticks=500)["tick"] == 200


@pytest.mark.parametrize("method", ["shutdown", "world.create", "server.info"])
def test_the_server_s_other_methods_are_absent(served, home, method):
    with pytest.raises(Refused, match="there is no method"):
        served(home)(method)


def test_the_command_prints_its_address_and_stops_in_good_order(home):
    command = [
        sys.executable,
        "-m",
        "gumption",
        "inspect",
        home,
        "--no-browser",
        "--json",
        "--count",
        "cat=7",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, creationflags=OWN_GROUP) as process:
        try:
            assert caller(json.loads(process.stdout.readline())["url"])("agents")["total"] == 7
        finally:
            process.send_signal(STOP_SIGNAL)
    assert process.returncode == 0


def test_the_command_suggests_a_demo(capsys):
    assert main(["inspect", "stelth", "--no-browser"]) == 1
    assert 'Did you mean "stealth"' in capsys.readouterr().err
