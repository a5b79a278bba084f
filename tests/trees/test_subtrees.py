import json

import pytest

import gumption as gp
from gumption.world.checking import check_file

COUNT = {"fields": {"n": {"type": "int"}}, "parameters": {"out": None}}
COUNT |= {"sequence": [{"add": {"n": 1}}, {"set": {"out": "n"}}]}


def make(brain, tasks=None, **fields):
    world = gp.World(tick_rate=10)
    fields = {"n": 0, "a": 0, "b": 0, "tool": {"type": "object"}, **fields}
    world.load({"kind": "bot", "fields": fields, "tasks": tasks or {}, "brain": brain})
    return world, world.spawn("bot")


def use(task, **given):
    return {"use": task, "with": given}


def test_a_parameter_is_read_where_it_is_used_and_has_a_default():
    task = {"parameters": {"x": None, "k": "n + 2"}, "sequence": [{"add": {"a": 1}}, {"set": {"b": "x * k"}}]}
    world, bot = make(use("t", x="a + 10"), {"t": task})
    world.step()
    assert bot.b == 22


def test_each_use_has_its_own_fields_which_last_hide_the_kinds_and_roll_back():
    world, bot = make([use("count", out="a"), {"when": "a > 2", **use("count", out="b")}], {"count": COUNT})
    world.step(3)
    saved = world.snapshot()
    world.step(2)
    assert (bot.a, bot.b, bot.n) == (5, 3, 0)
    checksum = world.checksum()
    world.restore(saved)
    world.step(2)
    assert (bot.a, bot.b, world.checksum()) == (5, 3, checksum)
    assert "use count (out = 3, n = 3)" in str(bot.why())


def test_a_new_agent_in_an_old_row_starts_with_the_defaults():
    world, bot = make(use("count", out="a"), {"count": COUNT})
    world.step(3)
    bot.despawn()
    heir = world.spawn("bot")
    world.step()
    assert heir.a == 1


def test_a_nested_subtree_sees_only_what_it_is_given():
    outer = {"fields": {"n": 50}, "sequence": [use("inner", cell="n"), {"set": {"a": "n", "b": "me.n"}}]}
    inner = {"parameters": {"cell": None}, "add": {"cell": 1, "n": 7}}
    world, bot = make(use("outer"), {"outer": outer, "inner": inner})
    world.step()
    assert (bot.a, bot.b, bot.n) == (51, 7, 7)


def test_scoped_fields_have_every_type():
    fields = {
        "mood": {"one_of": ["calm", "angry"]},
        "spot": [1, 2],
        "path": {"type": "list", "of": "int", "default": [4, 5]},
    }
    steps = [{"set": {"mood": "angry", "spot.x": "path[1]"}}, {"emit": "e", "with": {k: k for k in fields}}]
    world, _ = make(use("t"), {"t": {"fields": fields, "sequence": steps}})
    assert [event.data for event in world.step()] == [{"mood": "angry", "spot": (5, 2), "path": [4, 5]}]


@pytest.mark.parametrize("time", ["300ms", "3 ticks", 0.3])
def test_a_duration_can_be_passed(time):
    world, bot = make(
        [use("t", time=time), {"add": {"n": 1}}], {"t": {"parameters": {"time": None}, "wait": "time"}}
    )
    world.step(3)
    assert bot.n == 0
    world.step()
    assert bot.n == 1


def test_a_guarded_subtree_takes_over_after_the_old_branch_is_halted():
    task = {"parameters": {"go": None}, "when": "go", "do": "new"}
    world, bot = make({"select": [use("t", go="a > 0"), {"do": "old"}], "reactive": True}, {"t": task})
    log = []
    world.action("old")(lambda me: gp.RUNNING).on_halt(lambda me: log.append("halt"))
    world.action("new")(lambda me: log.append("new") or gp.RUNNING)
    world.step()
    bot.a = 1
    world.step()
    assert log == ["halt", "new"]


@pytest.mark.parametrize("batch", [False, True])
def test_the_name_of_an_object_field_passes_the_object(batch):
    task = {"parameters": {"thing": None}, "fields": {"bag": {"type": "object", "default": [1]}}}
    task |= {"do": "hold", "with": {"thing": "thing", "bag": "bag", "n": "n"}}
    world, bot = make([use("t", thing="tool"), {"emit": "e", "with": {"it": "tool"}}], {"t": task})
    bot.tool, seen = object(), []
    world.action("hold", batch=batch)(lambda me, **given: seen.append(given))
    (event,) = [event for event in world.step() if event.type == "emitted"]
    assert event.data["it"] is bot.tool
    assert {k: v[0] if batch else v for k, v in seen[0].items()} == {"thing": bot.tool, "bag": [1], "n": 0}
    assert "thing = <object>" in str(bot.why()).replace("'", "").replace('"', "")


@pytest.mark.parametrize(
    ("given", "task", "message"),
    [
        ({}, COUNT, '"t" needs "out"'),
        ({"out": "a", "uot": 1}, COUNT, 'has no parameter "uot"'),
        ({"out": "a + 1"}, COUNT, '"out" cannot be written'),
        ({"out": "nope"}, COUNT, 'unknown name "nope"'),
        ({"out": "tool"}, COUNT, '"out" holds an object'),
        ({}, {"fields": {"o": {"type": "object"}}, "check": "o == o"}, '"o" holds an object'),
        ({}, {"parameters": {"x": 1}, "fields": {"x": 1}, "wait": 1}, "both a parameter and a field"),
        ({}, {"parameters": {"tick": 1}, "wait": 1}, "reserved name"),
        ({}, {"parameters": ["x"], "wait": 1}, "expected a mapping"),
        ({}, {"fields": {"x": {"type": "int", "default": "no"}}, "wait": 1}, "takes int"),
        ({}, {"fields": {"x": 1}, "use": "t"}, "contains itself"),
    ],
)
def test_mistakes_are_named(given, task, message):
    with pytest.raises(gp.DefinitionError, match=message):
        make(use("t", **given), {"t": task})


def test_a_file_has_parameters_and_fields_and_can_be_checked_alone(tmp_path):
    path = tmp_path / "count.json"
    path.write_text(json.dumps({**COUNT, "when": "hp > 0"}))
    world, bot = make(use(str(path), out="b"), hp=1)
    world.step(2)
    assert (bot.b, bot.n) == (2, 0)
    report = check_file(path)
    assert (report.problems, [need.key for need in report.needs]) == ([], ["hp"])
