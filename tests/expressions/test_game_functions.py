import math

import numpy as np
import pytest

import gumption as gp

FIELDS = {
    "k": 0,
    "out": 0,
    "n": {"type": "int"},
    "done": False,
    "title": "",
    "mood": {"one_of": ["calm", "angry"]},
    "foe": {"type": "entity"},
}


def three_agents(node):
    world = gp.World()
    world.load({"kind": "a", "fields": FIELDS, "brain": [node, {"set": {"done": True}}]})
    return world, world.spawn_many("a", 3, k=[0, 1, 2])


def calls_made(node):
    world, _ = three_agents(node)
    calls = []
    for name in "fg":
        world.function(name)(lambda me, *_, name=name: calls.append(f"{name}{me.k:.0f}") or me.k)
    world.step()
    return " ".join(calls)


@pytest.mark.parametrize(
    ("node", "calls"),
    [
        ({"check": "f() > g()"}, "f0 f1 f2 g0 g1 g2"),
        ({"check": "f() and g()"}, "f0 f1 f2 g1 g2"),
        ({"check": "f() or g()"}, "f0 f1 f2 g0"),
        ({"check": "1 < f() < g()"}, "f0 f1 f2 g2"),
        ({"check": "f(g())"}, "g0 g1 g2 f0 f1 f2"),
        ({"check": "false and f()"}, ""),
        ({"check": "f(foe.k)"}, ""),
        ({"check": "f(n // n)"}, ""),
        ({"check": "f()", "when": "k == 1"}, "f1"),
        ({"set": {"out": "f() if k == 1 else g()"}}, "f1 g0 g2"),
        ({"set": {"out": "f()", "pos": "[out, out + g()]"}}, "f0 f1 f2 g0 g1 g2"),
        ({"set": {"out": "foe.k", "k": "f()"}}, ""),
    ],
)
def test_functions_are_called_once_in_order_and_only_where_reached(node, calls):
    assert calls_made(node) == calls


def test_a_batch_function_gets_the_agents_that_reach_it_and_arrays():
    world, crowd = three_agents({"set": {"out": "f(k * 2, pos) if k > 0 else -1"}})
    calls = []

    @world.function("f", batch=True)
    def f(group, doubled, places):
        calls.append((list(group), places.shape))
        return doubled + 1

    world.step()
    assert calls == [([crowd[1], crowd[2]], (2, 2))]
    assert list(crowd["out"]) == [-1, 3, 5]


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("condition", "result"),
    [
        ("f()", "truthy"),
        ("f() > n", 0.5),
        ("f() != calm", "angry"),
        ("mood != f()", "other"),
        ("'x' == f()", "x"),
        ("f() in ['x', 'y']", "y"),
        ("true == f()", True),
        ("none == f()", None),
        ("f().y == 2", (1, 2)),
        ("distance(f()) == 5", (3, 4)),
        ("[5, 6][f()] == 6", 1),
        ("(1 if k < 0 else f()) * 2 == 1", 0.5),
    ],
)
def test_the_result_takes_its_type_from_where_it_is_used(condition, result, batch):
    world, crowd = three_agents({"check": condition})
    world.function("f", batch=batch)(lambda me: [result] * len(me) if batch else result)
    world.step()
    assert crowd["done"].all()


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(("name", "results"), [("out", [None, 1, math.nan]), ("pos", [None, (1, 2), None])])
def test_none_and_nan_are_no_value(name, results, batch):
    world, crowd = three_agents({"set": {name: "f()"}})
    world.function("f", batch=batch)(lambda me: results if batch else results[int(me.k)])
    world.step()
    assert list(crowd["done"]) == [False, True, False]


@pytest.mark.parametrize(("batch", "done"), [(False, [True, False, True]), (True, [False] * 3)])
def test_a_function_that_raises_fails_its_agents_and_the_tick_completes(batch, done):
    world, crowd = three_agents({"check": "not f()"})

    @world.function("f", batch=batch)
    def f(me):
        if np.any(me["k"] == 1):
            raise KeyError("lost")

    with pytest.raises(gp.CallbackError, match='function "f" raised KeyError') as caught:
        world.step()
    assert isinstance(caught.value.__cause__, KeyError)
    assert (world.tick, list(crowd["done"])) == (1, done)


def test_a_result_of_the_wrong_type_is_blamed_on_the_function():
    world, _ = three_agents({"set": {"n": "f()"}})
    world.function("f")(lambda me: 0.5)
    with pytest.raises(gp.CallbackError, match="takes int, not the float"):
        world.step()


def test_a_games_function_beats_a_built_in_one():
    world, crowd = three_agents({"set": {"out": "abs(k)"}})
    world.function("abs")(lambda me, k: k + 10)
    world.step()
    assert list(crowd["out"]) == [10, 11, 12]


def test_an_unregistered_function_is_reported_at_the_first_step():
    world, _ = three_agents({"check": "distanse(pos) > 1"})
    with pytest.raises(gp.DefinitionError, match="distanse"):
        world.step()
