import pytest
from charts.rig import leads, make, play

import gumption as gp


def one(**states):
    return {"states": states}


def problems(chart):
    with pytest.raises(gp.DefinitionError) as caught:
        make(chart)
    return caught.value.problems


CROSSING = {"left": one(L=leads({"to": "R"})), "right": one(R={})}
MISTAKES = [
    ("missing_root_region", {}),
    ("missing_root_region", one()),
    ("missing_child_region", one(P={"parallel": True})),
    ("duplicate_state_name", one(A=one(B={}), B={})),
    ("duplicate_region_name", one(A={"regions": {"r": one(X={})}}, B={"regions": {"r": one(Y={})}})),
    ("unexpected_child_region", one(A={"final": True, **one(B={})})),
    ("unexpected_child_region", one(A={"transient": True, **one(B={})})),
    ("invalid_history_mode", one(A={"history": "deep"})),
    ("invalid_initial_state", {"initial": "Nowhere", **one(A={})}),
    ("invalid_initial_state", one(A={"initial": "C", **one(B={})}, C={})),
    ("invalid_initial_state", {"initial": ["A", "B"], **one(A={}, B={})}),
    ("invalid_transition_target", one(A=leads({"to": "Nowhere"}))),
    ("invalid_transition_target", one(A=leads({"push": "Nowhere"}))),
    ("invalid_transition_target", one(A=leads({"to": ["B", "C"]}), B={}, C={})),
    ("pop_has_target", one(A=leads({"pop": True, "to": "A"}))),
    ("missing_target", one(A=leads({"push": None}))),
    ("missing_target", one(A=leads({"push": []}))),
    ("after_on_any_state", {"any": [{"to": "A", "after": 1}], **one(A={})}),
    ("done_requires_compound_or_parallel_source", one(A=leads({"to": "A", "done": True}))),
    ("done_requires_compound_or_parallel_source", {"any": [{"to": "A", "done": True}], **one(A={})}),
    ("unsupported_cross_region_transition", {"regions": CROSSING}),
    ("unsupported_cross_region_transition", one(P={"regions": CROSSING})),
    ("unsupported_cross_region_transition", one(P={"parallel": True, "states": CROSSING})),
    ("transient_cycle", one(A=leads({"to": "B"}, transient=True), B=leads({"to": "A"}, transient=True))),
    ("transient_cycle", one(A=leads({"to": "A"}, transient=True))),
]


@pytest.mark.parametrize(("code", "chart"), MISTAKES)
def test_a_mistake_in_the_structure_has_its_code(code, chart):
    assert [problem.code for problem in problems(chart)] == [code]


@pytest.mark.parametrize(
    ("chart", "word"),
    [
        (one(A=leads({"to": "A", "after": 1, "signal": "hit"})), "trigger"),
        (one(A=leads({"to": "A", "mode": "later"})), "later"),
        (one(A=leads({"to": "A", "when": "in_state(Nowhere)"})), "Nowhere"),
        (one(A=leads({"to": "A", "when": "speed > 1"})), "speed"),
        (one(A=leads({"to": "A", "result": "success"})), "run"),
        (one(A=leads({"to": "A", "push": "A"})), "push"),
        (one(A={"transitons": []}), "transitons"),
        (one(A={"regions": {"r": one(B={})}, **one(C={})}), "regions"),
        ({"max_steps": -1, **one(A={})}, "max_steps"),
        ({"evaluate": "never", **one(A={})}, "never"),
    ],
)
def test_other_mistakes_name_their_cause(chart, word):
    with pytest.raises(gp.DefinitionError, match=word):
        make(chart)[0].step()


def test_raise_needs_a_chart():
    with pytest.raises(gp.DefinitionError, match="chart"):
        gp.World().load({"kind": "bot", "brain": {"raise": "hit"}})


def test_a_mistake_in_a_file_has_its_line_and_a_suggestion(tmp_path):
    path = tmp_path / "bot.yaml"
    path.write_text(
        "brain:\n  chart:\n    states:\n      Watch:\n        transitions:\n          - to: Wacth\n"
    )
    world = gp.World()
    with pytest.raises(gp.DefinitionError) as caught:
        world.load(path)
    (problem,) = caught.value.problems
    assert (problem.code, problem.line) == ("invalid_transition_target", 6)
    assert "Watch" in problem.hint
    assert not world.kinds


def test_an_empty_region_is_only_a_warning(caplog):
    world, bot = make({"regions": {"used": one(A={}), "spare": one()}})
    assert play(world, bot, 2) == "A A"
    assert "spare" in caplog.text


def test_a_move_between_unrelated_parallel_states_is_allowed():
    first = {"regions": {"a": one(A=leads({"to": "D"})), "b": one(B={})}}
    world, bot = make(one(P=first, Q={"regions": {"c": one(C={}), "d": one(D={})}}))
    world.step()
    assert bot.states == ["Q", "C", "D"]


def test_a_guard_that_the_game_has_not_registered_is_an_error():
    world, _ = make(one(A=leads({"to": "A", "when": "can_see()"})))
    with pytest.raises(gp.DefinitionError, match="can_see"):
        world.step()
