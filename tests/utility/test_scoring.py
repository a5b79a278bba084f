import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from utility.builders import FOREVER, action, world_with

import gumption as gp


def test_two_considerations_are_compensated_and_multiplied_by_the_priority():
    near = {"input": "5", "max": 20, "curve": "AntiLinear"}
    healthy = {"input": "80", "max": 100, "curve": "Square"}
    assert world_with(action("a", near, healthy, priority=2)).spawn("agent").decide().score == pytest.approx(
        1.2096
    )


def test_a_reversed_range_is_swapped_and_an_empty_one_is_neither_called_nor_counted(caplog):
    considerations = [
        {"input": "40", "min": 100, "max": 0, "curve": "Linear25%SoftLeak"},
        {"function": "never", "min": 3, "max": 3},
        {"input": "3", "max": 8, "curve": "QuadGauss"},
        {"input": "7", "curve": "ExponentialIn"},
    ]
    world = world_with(action("a", *considerations, priority=1.5))
    world.function("never")(lambda me: 1 / 0)
    assert world.spawn("agent").decide().score == pytest.approx(0.971523, abs=1e-6)
    assert "swapped" in caplog.text and "disabled" in caplog.text


def test_priority_lifts_a_later_action_and_a_tie_goes_to_the_first_target():
    heal = action("Heal", {"function": "need"}, priority=5, targets={"fetcher": "hurt"})
    world = world_with(action("Idle", "0.9"), heal)
    world.fetcher("hurt")(lambda me: ["a", "b", "c"])
    world.function("need")(lambda me, target: {"b": 0.5, "c": 0.5}.get(target))
    assert world.spawn("agent").decide() == gp.Decision("Heal", None, "b", 2.5)


CURVES = {"Linear": lambda t: t, "AntiSquare": lambda t: 1 - t * t, "Triangle": lambda t: 1 - abs(2 * t - 1)}
# Coarse values, so that ties, zeros and rejections are common.
VALUES = st.sampled_from([0.0, 0.25, 0.5, 0.75, 1.0, 1.5, math.nan]) | st.floats(0, 1)
CONSIDERATIONS = st.tuples(
    st.sampled_from(["x", "y", "target"]),
    st.sampled_from(["expression", "each", "batch", "call"]),
    st.sampled_from([(0, 1), (2, 0), (-1, 1), (1, 1)]),
    st.sampled_from(list(CURVES)),
)
ACTIONS = st.tuples(
    st.sampled_from([1, 1, 0.5, 2, 0]),
    st.sampled_from([None, "route", "each", "batch"]),
    st.lists(CONSIDERATIONS, max_size=3),
)
OPTIONS = st.fixed_dictionaries(
    {
        "momentum": st.sampled_from([1, 1.25, 0.5]),
        "margin": st.sampled_from([0, 0.1]),
        "min_score": st.sampled_from([0, 0, 0.5]),
        "compensation": st.sampled_from(["product", "each", "none"]),
        "pick": st.sampled_from(["best", "best", "first"]),
    }
)
AGENTS = st.fixed_dictionaries(
    {"x": VALUES, "y": VALUES, "route": st.lists(st.sampled_from([0.25, 0.5, 0.75, 1.0]), max_size=3)}
)


def read_by(name, targets):
    return "x" if name == "target" and not targets else name


def slow_choice(actions, options, agent, running):
    """Scores every candidate in full."""
    best = (None, None, 0.0)
    for number, (priority, targets, considerations) in enumerate(actions):
        for target in agent["route"] if targets else [None]:
            ys = []
            for name, _, limits, curve in considerations:
                x, (low, high) = {**agent, "target": target}[read_by(name, targets)], sorted(limits)
                if low < high:
                    ys.append(
                        x if math.isnan(x) else CURVES[curve]((min(max(x, low), high) - low) / (high - low))
                    )

            count = len(ys)

            def raised(p, where, n=count):
                return p + (1 - p) * (1 - 1 / n) * p if n and options["compensation"] == where else p

            score = raised(math.prod(raised(y, "each") for y in ys), "product") * priority
            if score > 0 and running == (f"a{number}", target):
                score = score * options["momentum"] + options["margin"]
            if score > best[2] and score >= options["min_score"]:
                best = (f"a{number}", target, score)
                if options["pick"] == "first":
                    return best
    return best


def written(number, priority, targets, considerations):
    items = []
    for name, how, (low, high), curve in considerations:
        name = read_by(name, targets)
        source = {"expression": {"input": name}, "call": {"input": f"same({name})"}}
        items.append(
            source.get(how, {"function": f"{how}_{name}"}) | {"min": low, "max": high, "curve": curve}
        )
    source = targets if targets == "route" else {"fetcher": targets, "type": "float"}
    return action(
        f"a{number}", *items, priority=priority, run=FOREVER, **({"targets": source} if targets else {})
    )


@settings(max_examples=150)
@given(st.lists(ACTIONS, min_size=1, max_size=4), OPTIONS, st.lists(AGENTS, min_size=2, max_size=4))
def test_the_scorer_agrees_with_scoring_every_candidate_in_full(actions, options, inputs):
    fields = {"x": 0, "y": 0, "route": {"type": "list", "of": "float", "max": 3}}
    world = world_with(*(written(n, *each) for n, each in enumerate(actions)), fields=fields, **options)
    for how, batch in [("each", False), ("batch", True)]:
        world.function(f"{how}_x", batch=batch)(lambda me: me["x"])
        world.function(f"{how}_y", batch=batch)(lambda me: me["y"])
        world.function(f"{how}_target", batch=batch)(lambda me, target: target)
    world.function("same")(lambda me, value: value)
    world.fetcher("each")(lambda me: me.route)
    world.fetcher("batch", batch=True)(lambda group: [me.route for me in group])
    crowd, running = world.spawn_many("agent", len(inputs)), [None] * len(inputs)
    for _ in range(3):
        for agent, values in zip(crowd, inputs, strict=True):
            agent.x, agent.y, agent.route = values["x"], values["y"], values["route"]
        slow = [slow_choice(actions, options, *pair) for pair in zip(inputs, running, strict=True)]
        assert [(d.action, d.target, d.score) for d in crowd.decide()] == slow
        world.step()
        assert crowd.choices == [name for name, _, _ in slow]
        running, inputs = [choice[:2] for choice in slow], [*inputs[1:], inputs[0]]


def test_an_action_that_cannot_win_calls_neither_its_fetcher_nor_its_considerations():
    calls = []
    rival = action("rival", {"function": "f"}, targets={"fetcher": "t"}, priority=0.5)
    world = world_with(action("leader", "x"), rival, fields={"x": 0})
    world.fetcher("t")(lambda me: calls.append(("t", me.x)) or [1])
    world.function("f")(lambda me: calls.append(("f", me.x)) or 1)
    decisions = world.spawn_many("agent", 3, x=np.array([0.9, 0.5, 0.4])).decide()
    assert [decision.action for decision in decisions] == ["leader", "leader", "rival"]
    assert calls == [("t", 0.4), ("f", 0.4)]


def test_a_candidate_is_dropped_as_soon_as_it_cannot_beat_an_earlier_target():
    calls = []
    world = world_with(action("a", {"function": "first"}, {"function": "second"}, targets={"fetcher": "t"}))
    world.fetcher("t")(lambda me: [0.0, 0.5, 0.5, 0.2, 0.8])
    world.function("first")(lambda me, target: target)
    world.function("second")(lambda me, target: calls.append(target) or 1)
    assert world.spawn("agent").decide().target == 0.8
    assert calls == [0.5, 0.8]


def test_a_consideration_that_raises_rejects_its_candidate_and_the_others_go_on():
    world = world_with(action("a", {"function": "f"}, targets={"fetcher": "t"}))
    world.fetcher("t")(lambda me: [0, 2])
    world.function("f")(lambda me, target: 1 / target)
    agent = world.spawn("agent")
    with pytest.raises(gp.CallbackError, match='consideration "f" raised ZeroDivisionError'):
        world.step()
    assert agent.choice == "a"
