"""Functions of one agent are called from C, which converts common values itself and leaves the rest to Python."""

import gc
import math
import sys
import weakref
from fractions import Fraction

import numpy as np
import pytest

import gumption as gp

FIELDS = {
    "x": 1.5,
    "count": {"type": "int", "default": 3},
    "flag": True,
    "spot": {"type": "vec2", "default": [1, 2]},
    "word": {"type": "text", "default": "hello"},
    "thing": {"type": "object"},
}


def world_with_history(history):
    return gp.World(seed=1, history=8 if history else 0, on_error="log")


@pytest.mark.parametrize("history", [False, True])
def test_every_type_arrives_as_its_field_reads(make, history):
    names = [*FIELDS, "foe"]
    world, bot = make(
        {"do": "act", "with": {name: name for name in names}}, FIELDS, world_with_history(history)
    )
    bot.foe, bot.thing, seen = world.spawn("post"), object(), []
    world.action("act")(lambda me, **given: seen.append(given))
    world.step()
    assert seen == [
        {
            "x": 1.5,
            "count": 3,
            "flag": True,
            "spot": (1, 2),
            "word": "hello",
            "thing": bot.thing,
            "foe": bot.foe,
        }
    ]
    assert [type(seen[0][name]) for name in names] == [type(bot[name]) for name in names]


@pytest.mark.parametrize("count", range(1, 10))
def test_a_function_takes_any_number_of_arguments(make, count):
    world, bot = make({"check": f"f({', '.join(map(str, range(count)))})"})
    seen = []
    world.function("f")(lambda *given: seen.append(given))
    world.step()
    assert seen == [(bot, *range(count))]


@pytest.mark.parametrize("field", ["x", "count", "flag", "spot", "word", "foe"])
def test_c_converts_results_as_python_does(make, field):
    """A batch function's list of results is converted in Python, one at a time."""

    def outcome(batch, history):
        world, bot = make({"set": {field: "f()"}}, FIELDS, world_with_history(history))
        post, gone, stranger = world.spawn("post"), world.spawn("post"), make({"wait": 1})[1]
        gone.despawn()
        results = [
            *(
                None,
                True,
                False,
                0,
                7,
                2**53,
                2**53 + 1,
                -(2**70),
                10**400,
                0.25,
                math.nan,
                math.inf,
                "",
                "a",
            ),
            *(np.float64(2), np.float32(3), np.int64(4), np.True_, Fraction(1, 2), gp.RUNNING),
            *((1, 2.5), (True, 1), (1, 2, 3), (1, "a"), [3, 4], gp.Vec2(5, 6), post, gone, stranger),
        ]
        found, start = [], world.snapshot()
        for result in results:
            world.restore(start)
            world.function("f", batch=batch)(lambda _, result=result: [result] if batch else result)
            world.step()
            found.append(repr(bot[field]))
        return found

    expected = outcome(batch=True, history=False)
    assert outcome(batch=False, history=False) == outcome(batch=False, history=True) == expected
    assert len(set(expected)) > 1


def test_a_handle_is_reused_until_its_row_has_another_entity(make):
    world, bot = make({"do": "act"})
    seen = []
    world.action("act")(lambda me: seen.append(me))
    world.step(2)
    bot.despawn()
    successor = world.spawn("bot")
    world.step()
    assert seen[0] is seen[1]
    assert seen == [bot, bot, successor]
    with pytest.raises(gp.StaleEntityError):
        seen[0].n = 1


def test_hooks_and_functions_that_are_registered_between_ticks_take_effect(make):
    world, _ = make([{"check": "f()"}, {"do": "act"}])
    calls = []
    world.function("f")(lambda me: True)
    action = world.action("act")(lambda me: calls.append("act"))
    world.step()
    fork = world.fork()
    fork.step()
    action.on_start(lambda me: calls.append("start"))
    world.step()
    fork.step()
    world.function("f")(lambda me: False)
    world.step()
    assert calls == ["act", "act", "start", "act", "start", "act"]


def test_an_event_keeps_the_object_that_the_action_was_given(make):
    world, bot = make({"do": "act", "target": "thing"}, FIELDS)
    bot.thing = first = object()
    world.action("act")(lambda me, thing: setattr(me, "thing", object()))
    assert [event.target for event in world.step()] == [first, first]


def test_an_interrupt_ends_the_loop_and_closes_the_locals(make):
    world, bot = make({"do": "act"})
    world.spawn("bot")
    calls = []

    @world.action("act", locals={"shots": 0})
    def act(me):
        calls.append(me)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        world.step()
    assert calls == [bot]
    with pytest.raises(gp.UsageError, match="only inside an action"):
        bot.locals  # noqa: B018


@pytest.mark.parametrize("history", [False, True])
def test_many_calls_leave_reference_counts_as_they_were(make, caplog, history):
    class ScriptError(Exception):
        pass

    caplog.set_level("CRITICAL", "gumption")
    brain = [
        {"set": {"x": "number(foe, word, spot)"}},
        {"do": "act", "target": "foe", "with": {"word": "word", "spot": "spot"}},
        {"do": "hold", "target": "thing"},
    ]
    world, _ = make(brain, FIELDS, world_with_history(history))
    crowd, errors, handles = world.spawn_many("bot", 20), weakref.WeakSet(), {}
    number, wrong, thing, crowd["foe"] = float("2.5"), object(), object(), world.spawn("post")
    crowd["thing"] = thing
    world.function("number")(lambda me, *_: wrong if me.id % 5 == 0 else number)
    world.action("hold")(lambda me, thing: gp.SUCCESS)

    @world.action("act")
    def act(me, foe, word, spot):
        handles.update(me=me, foe=me.foe, word=me.word)
        me.spot, me.foe = me.spot, foe
        if me.id % 2:
            errors.add(error := ScriptError())
            raise error

    def counts():
        world.step(50)
        gc.collect()
        return list(map(sys.getrefcount, [number, wrong, thing, act, gp.SUCCESS, gp.Vec2, *handles.values()]))

    counts()
    before, after = counts(), counts()
    assert after == before
    assert not errors


def test_a_world_whose_functions_have_run_is_collected(make):
    def act(me):
        return None

    world, bot = make({"do": "act"})
    world.action("act")(act)
    world.step()
    watched = weakref.ref(act), weakref.ref(type(bot))
    del world, bot, act
    gc.collect()
    assert [one() for one in watched] == [None, None]


def python_run_by_a_tick(world):
    names = []
    world.step(3)
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_qualname))
    try:
        world.step()
    finally:
        sys.setprofile(None)
    return sorted(names)


def test_leaves_run_no_python_but_the_games_own(make):
    def ready(me, foe):
        return me.on and foe.hp > 0

    def act(me, foe, level):
        me.n += 1

    def names(leaf):
        world, bot = make(leaf)
        bot.foe = world.spawn("post")
        world.function("ready")(ready)
        world.action("act", locals={"shots": 0})(act)
        world.external_action("wait")
        return python_run_by_a_tick(world)

    around_a_tick = names({"emit": "tick"})
    assert not [name for name in around_a_tick if name.startswith(("Emit", "Arguments"))]
    assert set(names({"do": "wait"})) <= set(around_a_tick)
    called = names({"do": "act", "target": "foe", "with": {"level": "ready(foe)"}})
    assert called == sorted([*around_a_tick, ready.__qualname__, act.__qualname__])
