"""The long history, the lanes, the filter and the breakpoints, through the inspector's methods."""

import base64
import json
from contextlib import contextmanager

import pytest
from inspector.calling import Refused, caller

import gumption as gp
from gumption.cli import main
from gumption.inspector import retention
from gumption.inspector.recording import RecordingSession

CATS = """\
kinds:
  - {kind: ant, fields: {legs: 6}, brain: {wait: 1s}}
  - kind: cat
    fields: {hunger: 0, meals: 0}
    brain:
      chart:
        states:
          Awake:
            states:
              Prowl:
                run: {add: {hunger: 1}}
                transitions: [{to: Dine, when: hunger >= 7}]
              Dine:
                enter: {emit: purr}
                run:
                  - utility: {actions: [{name: bite, run: {add: {meals: 1, hunger: -2}}}]}
                  - wait: 200ms
                transitions: [{to: Prowl, when: hunger <= 0}]
spawn:
  - {kind: ant}
  - {kind: cat, count: 2}
  - {kind: cat, fields: {hunger: 3}}
tick_rate: 10
scenario: cats
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "cats.yaml").write_text(CATS, encoding="utf-8")
    return tmp_path / "cats.yaml"


@contextmanager
def attached(path, **options):
    world = gp.load_scenario(path)
    with gp.inspect(world, browser=False, **options) as inspector:
        yield world, caller(inspector.url)


def ids_of(world):
    return [cat.id for cat in world.entities("cat")]


def test_keyframes_give_the_same_past_as_a_snapshot_of_every_tick(path, monkeypatch):
    def live(world, call):
        first, sums = ids_of(world)[0], {}
        world.entity(first).hunger = 1
        for tick in range(1, 151):
            world.step()
            sums[tick] = world.checksum()
            if tick == 33:
                late = world.spawn("cat", hunger=5).id
            elif tick == 58:
                world.entity(late).despawn()
            elif tick == 71:
                path.write_text(CATS.replace(">= 7", ">= 9"), encoding="utf-8")
                world.reload()
                path.write_text(CATS, encoding="utf-8")
            elif tick % 9 == 0:
                world.entity(first).hunger += 2
        for tick in (149, 31, 30, 32, 73, 72, 71, 100, 59, 34, 1):
            assert world.at(tick).checksum() == sums[tick]
        seen = [call("timeline", entity=id_) for id_ in (first, late)], call("agent", entity=first, tick=47)
        world.rollback(45)
        assert world.checksum() == sums[105]
        world.step(30)
        return seen, world.at(120).checksum(), call("timeline", entity=first)["spans"]

    with attached(path, history=200) as (world, call):
        expected, size = live(world, call), world.snapshot().nbytes
    assert [mark["type"] for mark in expected[0][0][1]["marks"]][:1] == ["emitted"]
    monkeypatch.setattr(retention, "_BYTES", 20 * size)
    with attached(path, history=200) as (world, call):
        assert live(world, call) == expected
        assert sum(world._history.stored(tick).thinned for tick in world.history) > 100
    assert not world.history


def test_a_thinned_history_forgets_its_oldest_ticks_and_says_so(path, monkeypatch):
    monkeypatch.setattr(retention, "_BYTES", 5000)
    with attached(path, history=50) as (world, call):
        world.step(300)
        first = call("status")["first"]
        assert 150 < first <= 250
        assert call("frame", tick=first + 1)["tick"] == first + 1
        with pytest.raises(Refused, match=f"It holds ticks {first} to 300"):
            call("frame", tick=first - 1)


def test_the_filter_takes_expressions_parent_states_and_choices(path):
    with attached(path) as (world, call):
        world.step(7)
        cats = ids_of(world)

        def found(text, **more):
            return [agent["id"] for agent in call("agents", filter=text, **more)["agents"]]

        assert found("awake") == cats
        assert found("cat bite") == found("meals > 0") == cats[2:]
        assert found("hunger == 3", tick=0) == cats[2:]
        casts = {
            cast["kind"]: base64.b64decode(cast["matches"]) for cast in call("frame", filter="bite")["casts"]
        }
        assert casts == {"ant": b"\0", "cat": b"\0\0\1"}
        with pytest.raises(Refused, match="hunger"):
            found("hungr > 1")


@pytest.mark.parametrize("text", ["hunger > 1 and meels > 1", "meels > 1 and hunger > 1"])
def test_a_typo_is_blamed_on_the_typo(path, text):
    with attached(path) as (_, call), pytest.raises(Refused, match='Did you mean "meals"'):
        call("break", type="expression", value=text)


@pytest.mark.parametrize("point", [("state", "Dine"), ("action", "bite"), ("expression", "hunger > 5")])
def test_the_past_stops_where_the_present_did_and_all_agents_are_named(path, point):
    with attached(path) as (world, call):
        call("break", type=point[0], value=point[1])
        hits = []
        while world.tick < 20:
            world.step(20 - world.tick)
            hits += filter(None, [call("status")["hit"]])
            call("play")
        assert ids_of(world)[:2] in [hit["fired"][0]["entities"][:2] for hit in hits]
        again, tick = [], 0
        while tick < 20:
            answer = call("scan", start=tick, end=20)
            tick = answer["reached"]
            again += filter(None, [answer["hit"]])
        assert again == hits


PLANNED = "goap: {goals: [{name: fed, want: hunger <= 0}], replan: each_step, actions: [%s]}"


@pytest.mark.parametrize("planned", [False, True])
def test_a_one_tick_action_stops_each_time_that_it_runs(path, tmp_path, planned):
    if planned:
        chosen = "utility: {actions: [{name: bite, run: {add: {meals: 1, hunger: -2}}}]}"
        action = "{name: bite, deltas: {meals: 1, hunger: -1}}"
        path.write_text(CATS.replace(chosen, PLANNED % action), encoding="utf-8")
    world, bites = gp.load_scenario(path), []
    cat = world.entity(ids_of(world)[0])
    with world.record(tmp_path / "cats.rec"):
        for _ in range(20):
            before = cat.meals
            world.step()
            bites += [world.tick] * (cat.meals > before)
    assert 2 < len(bites) < 8
    with attached(path) as (world, call):
        call("break", type="action", value="bite", entity=cat.id)
        for tick in bites:
            world.step(20)
            assert world.tick == tick
            call("play")
    with gp.Inspector(RecordingSession(tmp_path / "cats.rec"), 0, False) as inspector:
        call = caller(inspector.url)
        call("break", type="action", value="bite", entity=cat.id)
        assert [call("step", ticks=20)["tick"] for _ in bites] == bites


def test_a_long_step_of_a_plan_stops_only_as_it_starts():
    world = gp.World(tick_rate=10)
    nap = {"name": "nap", "effects": {"rested": True}, "run": {"wait": "300ms"}}
    brain = {"goap": {"goals": [{"name": "rest", "want": "rested"}], "actions": [nap]}}
    world.load({"kind": "cat", "fields": {"rested": False}, "brain": brain})
    cat = world.spawn("cat")
    with gp.inspect(world, browser=False) as inspector:
        call = caller(inspector.url)
        call("break", type="action", value="nap")
        world.step(10)
        call("play")
        assert world.tick == 1
        world.step(10)
        assert (world.tick, cat.rested) == (11, True)


def test_a_breakpoint_follows_a_renamed_state_and_says_when_it_is_gone(path):
    with attached(path) as (world, call):
        call("break", type="state", value="Dine")
        call("break", type="expression", value="in_state(Dine) and hunger > 0")
        path.write_text(CATS.replace("Dine", "Feast"), encoding="utf-8")
        world.reload()
        world.step(20)
        status = call("status")
        assert [one["id"] for one in status["hit"]["fired"]] == [1, 2]
        assert [one["value"] for one in status["breakpoints"]] == ["Feast", "in_state(Feast) and hunger > 0"]
        start, end = CATS.index("                transitions: [{to: Dine"), CATS.index("spawn:")
        path.write_text(CATS[:start] + CATS[end:], encoding="utf-8")
        world.reload()
        assert all("Feast" in one["problem"] for one in call("status")["breakpoints"])


def test_run_takes_the_name_of_a_demo(capsys):
    assert main(["run", "stealth", "--ticks", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scenario"] == "stealth"
    assert main(["run", "stelth"]) != 0
    assert 'Did you mean "stealth"' in capsys.readouterr().err
