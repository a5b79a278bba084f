import json

import pytest

import gumption as gp

DONE = {"emit": "done"}


def ticks_of(events, name="done"):
    return [event.tick for event in events.of("emitted", name)]


@pytest.mark.parametrize(
    ("duration", "ticks"),
    [
        ("0.1s", 6),
        ("250ms", 15),
        ("7 ticks", 7),
        (0.101, 7),
        (0.001, 1),
        (0, 0),
        ("n + 0.5", 30),
        ("n - 1", 0),
    ],
)
def test_a_wait_rounds_up_to_whole_ticks(make, duration, ticks):
    world, _ = make([{"wait": duration}, DONE], world=gp.World(tick_rate=60))
    assert ticks_of(world.step(ticks + 1)) == [ticks]


def test_a_wait_works_out_its_time_once_when_it_starts(make):
    world, bot = make([{"wait": "pause()"}, DONE])
    asked = []
    world.function("pause")(lambda me: asked.append(world.tick) or 0.3 + me.n)
    world.step()
    bot.n = 0.2
    assert ticks_of(world.step(9)) == [3, 9]
    assert asked == [0, 4]


@pytest.mark.parametrize("duration", ["foe.hp", "n / n"])
def test_a_wait_without_a_time_fails(make, duration):
    world, _ = make({"select": [{"wait": duration}, DONE]})
    assert ticks_of(world.step(2)) == [0, 1]


def test_a_wait_carries_on_from_a_snapshot(make):
    world, _ = make([{"wait": "uniform(0.5, 1)"}, DONE])
    world.step(2)
    saved = world.snapshot()
    first = ticks_of(world.step(40)), world.checksum()
    world.restore(saved)
    assert len(first[0]) >= 3
    assert (ticks_of(world.step(40)), world.checksum()) == first


def test_a_false_when_halts_its_node_which_then_starts_afresh(make):
    world, bot = make({"select": [{"when": "on", "sequence": [{"wait": "3 ticks"}, DONE]}, {"emit": "off"}]})
    world.step(2)
    bot.on = False
    assert ticks_of(world.step(), "off") == [2]
    bot.on = True
    assert ticks_of(world.step(4)) == [6]


def test_emit_carries_its_target_and_data(make):
    data = {"left": "n + 1", "at": "vec2(1, 2)", "word": {"text": "hi"}, "armed": "on"}
    world, bot = make({"emit": "shout", "target": "foe", "with": data})
    bot.foe = post = world.spawn("post")
    expected = {"left": 1, "at": (1, 2), "word": "hi", "armed": True}
    assert world.step() == [gp.Event("emitted", 0, bot, "shout", post, expected)]


def test_emit_fails_only_for_agents_whose_data_has_no_value(make):
    world, lonely = make({"select": [{"emit": "seen", "with": {"hp": "foe.hp"}}, {"emit": "blind"}]})
    other = world.spawn("bot", foe=world.spawn("post", hp=7))
    assert [(e.entity, e.name, e.data) for e in world.step()] == [
        (other, "seen", {"hp": 7}),
        (lonely, "blind", {}),
    ]


def test_each_use_of_a_task_has_its_own_state_and_id(make):
    world, bot = make([{"use": "rest"}, {"use": "rest"}, DONE], tasks={"rest": {"wait": "2 ticks"}})
    assert ticks_of(world.step(5)) == [4]
    assert [part.node for part in bot.why().walk()] == [
        "bot",
        "bot/sequence#0",
        "bot/sequence#0/use#0/wait#0",
        "bot/sequence#0/use#1/wait#0",
        "bot/sequence#0/emit#0",
    ]


def test_a_name_stands_in_the_id_and_twins_are_told_apart(make):
    _, bot = make({"name": "day", "sequence": [{"name": "nap", "wait": 1}, {"name": "nap", "wait": 1}]})
    assert [part.node for part in bot.why().walk()][1:] == ["bot/day", "bot/day/nap", "bot/day/nap#1"]


def test_use_finds_files_beside_the_file_that_names_them_and_borrows_a_kinds_tasks(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "bot.yaml").write_text(
        "brain: [{use: parts/a.yaml}, {use: own}]\ntasks: {own: {emit: third}}"
    )
    (tmp_path / "parts/a.yaml").write_text("[{emit: first}, {use: b.json}]")
    lender = {"brain": {"use": "own"}, "tasks": {"own": {"emit": "second"}}}
    (tmp_path / "parts/b.json").write_text(json.dumps(lender))
    world = gp.World()
    world.spawn(world.load(tmp_path / "bot.yaml"))
    assert [event.name for event in world.step()] == ["first", "second", "third"]


def test_a_file_that_uses_itself_is_refused(tmp_path):
    (tmp_path / "bot.yaml").write_text("brain: {use: a.yaml}")
    (tmp_path / "a.yaml").write_text("use: b.yaml")
    (tmp_path / "b.yaml").write_text("use: a.yaml")
    with pytest.raises(gp.DefinitionError, match=r"b\.yaml:1:6.*a\.yaml"):
        gp.World().load(tmp_path / "bot.yaml")


@pytest.mark.parametrize(
    ("brain", "message"),
    [
        ({"use": "a"}, '"a" contains itself: a -> b -> a'),
        ({"use": "restt"}, r'(?s)no task "restt".*Did you mean "rest"'),
        ({"wiat": 1}, r'(?s)no node "wiat".*Did you mean "wait"'),
        ({"wait": 1, "emit": "x"}, "cannot be both"),
        ({"name": "x"}, "does not say what it is"),
        (["shoot"], r"write \{do: shoot\}"),
        ({"move_to": "foe"}, "has no body"),
    ],
)
def test_a_mistaken_node_is_explained(make, brain, message):
    with pytest.raises(gp.DefinitionError, match=message):
        make(brain, tasks={"a": [{"use": "b"}], "b": {"use": "a"}, "rest": {"wait": 1}})


@pytest.mark.parametrize(("copies", "levels"), [(2, 40), (1, 300)])
def test_a_brain_that_unfolds_too_far_is_refused_once(make, copies, levels):
    tasks = {f"t{i}": [{"use": f"t{i + 1}"}] * copies for i in range(levels)} | {f"t{levels}": DONE}
    with pytest.raises(gp.DefinitionError, match="at most 20,000 nodes, nested 150 deep") as caught:
        make({"use": "t0"}, tasks=tasks)
    assert len(caught.value.problems) == 1


def test_why_shows_every_node_and_neither_changes_nor_calls_anything(make):
    branches = [
        {"when": "n > 1", "do": "act"},
        {"when": "ask()", "emit": "never"},
        [{"check": "on"}, {"name": "nap", "wait": "1s"}, {"move_to": "foe"}],
    ]
    world, bot = make({"select": branches}, body={"speed": 1})
    asked = []
    world.action("act")(lambda me: None)
    world.function("ask")(lambda me: asked.append(me) or False)
    world.step(3)
    before = world.checksum()
    assert str(bot.why()).splitlines() == [
        "bot 1: at tick 3",
        "  select: running",
        "    when n > 1: false now (n = 0)",
        "      do act",
        "    when ask(): depends on the game's function",
        "      emit never",
        "    sequence: running",
        "      check on: true now (on = True)",
        "      nap (wait 1s): running (ticks_left = 7)",
        "      move_to foe",
    ]
    assert (world.checksum(), asked) == (before, [bot])
