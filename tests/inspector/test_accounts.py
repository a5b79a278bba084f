"""What the inspector says of one agent."""

from contextlib import contextmanager

import pytest
from inspector.calling import caller

import gumption as gp
from gumption.inspector.inspector import Inspector
from gumption.inspector.scenario import ScenarioSession

CAMP = """\
scenario: camp
tick_rate: 10
kinds:
  - kind: scout
    brain: [{name: look, wait: 3 ticks}, {wait: 20 ticks}, {despawn: me}]
  - kind: cook
    fields: {hunger: 80, fed: false}
    brain:
      goap:
        goals: [{name: be_fed, want: fed}]
        actions:
          - name: dine
            effects: {fed: true}
            run:
              utility:
                actions:
                  - {name: eat, considerations: [{input: hunger, max: 100, curve: Square}], run: {wait: 9}}
spawn: [{kind: scout}, {kind: cook}]
"""


@pytest.fixture
def serve(tmp_path):
    @contextmanager
    def serve(ticks, history=100):
        (path := tmp_path / "camp.yaml").write_text(CAMP, encoding="utf-8")
        session = ScenarioSession(path, lambda: gp.load_scenario(path), history)
        assert not session.problems
        session.run(lambda: session.step(ticks))
        with Inspector(session, 0, browser=False) as served:
            yield caller(served.url)

    return serve


def test_a_tree_has_a_trace_of_its_branches(serve):
    with serve(8) as call:
        assert [(one["name"], one["tick"]) for one in call("agent", entity=1)["trace"]] == [
            ("look", 1),
            ("wait 20 ticks", 4),
        ]


def test_the_oldest_kept_tick_is_no_entry_of_the_trace(serve):
    with serve(20, history=10) as call:
        assert call("status")["first"] > 4 and call("agent", entity=1)["trace"] == []


def test_a_removed_agent_has_when_and_why_and_its_last_think(serve):
    with serve(30) as call:
        agent = call("agent", entity=1)
        assert (agent["alive"], agent["kind"]) == (False, "scout")
        assert agent["gone"] == "It removed itself on tick 23, with a `despawn` node."
        assert agent["why"]["verdict"] == "at tick 23"


def test_nested_choices_are_listed_outermost_first(serve):
    with serve(3) as call:
        assert call("agent", entity=2)["doing"] == ["be_fed", "dine", "eat"]


def test_a_tuned_curve_is_given_before_a_tick_has_run(serve):
    with serve(3) as call:
        (curve,) = (one for one in call("brain", kind="cook")["tunables"] if one["type"] == "curve")
        call("tune", kind="cook", id=curve["id"], value={"inverse": "Square"})
        assert call("agent", entity=2)["curves"][0]["points"][::16] == [1, 0.75, 0]
