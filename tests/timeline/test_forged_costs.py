"""Forged recordings that ask for much memory or time, and forged timers."""

import contextlib
import io
import math

import pytest
from timeline.test_forged_files import entries, filling, forged, made

import gumption as gp
from gumption.timeline.recordings import file as files


def recording(path, edit=lambda chunk, content: None):
    world = made()
    with world.record(path):
        world.step()
        world.spawn("bot")
        world.step()
    parts = [files.signature()]
    for chunk in files.list_chunks(path):
        edit(chunk, content := files.read_chunk(path, chunk))
        parts.append(files.encode_chunk(chunk.type, content, chunk.tick, chunk.checksum))
    path.write_bytes(b"".join(parts))
    return gp.open_recording(path)


def test_a_huge_spawn_is_refused(tmp_path):
    edit = entries("spawn", lambda arguments, _: arguments.__setitem__(1, 16_000_000))
    with pytest.raises(gp.ReplayError, match="max_memory of 1,073,741,824"):
        recording(tmp_path / "a", edit).verify()


def test_a_journal_holds_one_tick(tmp_path):
    def twice(chunk, content):
        if chunk.type == files.TICK:
            content["entries"] += [[0, "tick", [None]]]

    with pytest.raises(gp.ReplayError, match="more than one tick"):
        recording(tmp_path / "a", twice).verify()


@pytest.mark.parametrize(
    ("padding", "fits"), [([[]] * 20_000, False), (b"\x9f" * 200_000, True)], ids=["lists", "bytes"]
)
def test_values_count_for_what_they_take_once_decoded(tmp_path, padding, fits):
    opened = recording(
        tmp_path / "a", lambda chunk, content: chunk.type == files.TICK and content.update(x=padding)
    )
    opened.max_memory = 1_000_000
    with contextlib.nullcontext() if fits else pytest.raises(gp.ReplayError, match="max_memory"):
        opened.verify()


def test_the_limit_on_time_can_be_changed(tmp_path):
    opened = recording(tmp_path / "a")
    opened.max_seconds = -1
    with pytest.raises(gp.ReplayError, match="max_seconds"):
        opened.verify()
    opened.max_seconds = math.inf
    opened.verify()


def timed(time):
    rest = {"wait": 5}
    return [
        {"timeout": time, "run": rest},
        {"cooldown": time, "run": {"check": True}},
        {"repeat": time, "run": rest},
        {"parallel": [rest, rest], "successes": f"int({time})"},
        {"wander": 3, "every": time},
        {"patrol": [[0, 0], [3, 3]], "pause": time},
        {"pipeline": [{"throttle": time, "run": {"check": True}}, rest]},
        {"attack": "foe", "range": 2, "windup": time, "cooldown": time},
        {"utility": {"actions": [{"name": "a", "cooldown": time, "run": rest}]}},
        {"chart": {"states": {"a": {"transitions": [{"after": time, "to": "b"}]}, "b": {}}}},
    ]


def running(brain, time):
    world = gp.World()
    fields = {"time": 1.0, "foe": {"type": "entity"}}
    world.load({"kind": "bot", "fields": fields, "body": {"speed": 1}, "brain": brain})
    bot = world.spawn("bot", time=time, foe=world.spawn("bot"))
    world.step(2)
    return world, bot


@pytest.mark.parametrize("brain", timed("time"), ids=lambda brain: next(iter(brain)))
def test_a_forged_timer_is_refused_or_explained(brain):
    world, bot = running(brain, 1.0)
    names = []
    forged(world, lambda state: names.extend(state["tables"]["bot"]["columns"]))
    timers = [name for name in names if name.startswith(("@bot/", "@attack"))]
    for file in [
        forged(world, filling({name: value})) for name in timers for value in (math.nan, math.inf, -1e300)
    ]:
        with contextlib.suppress(gp.SaveError):
            world.resume(file)
            assert str(world.entity(bot.id).why())


@pytest.mark.parametrize("brain", timed("time"), ids=lambda brain: next(iter(brain)))
def test_a_game_whose_times_are_not_finite_can_be_resumed(brain):
    for time in math.nan, math.inf:
        world, _ = running(brain, time)
        world.save(file := io.BytesIO())
        world.resume(io.BytesIO(file.getvalue()))


COUNTERS = {
    "done": {"repeat": 3, "run": {"wait": 5}},
    "place": {"for_each": "[1.0, 2.0]", "into": "time", "run": {"wait": 5}},
    "result": {"once": {"check": True}},
    "last": {"rate_limit": 5, "run": {"check": True}},
    "leg": {"patrol": [[0, 0], [3, 3]]},
    "created": {"do": "work"},
}


@pytest.mark.parametrize("column", COUNTERS)
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_counter_that_is_not_finite_is_refused(column, value):
    world = gp.World()
    world.external_action("work")
    world.load({"kind": "bot", "fields": {"time": 1.0}, "body": {"speed": 1}, "brain": COUNTERS[column]})
    world.spawn("bot")
    world.step(2)
    before = world.checksum()
    with pytest.raises(gp.SaveError, match=f'not possible in "@bot/.*{column}"'):
        world.resume(forged(world, filling({f"#0.{column}": value})))
    assert world.checksum() == before


@pytest.mark.parametrize(
    ("field", "content", "column"),
    [
        ({"type": "map", "keys": ["food"], "of": "int"}, {"food": 1}, "int.2"),
        ({"type": "list", "of": "int", "max": 2}, [1], "int.1"),
    ],
    ids=["map", "list"],
)
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_an_int_in_a_map_or_a_list_must_be_finite(field, content, column, value):
    world = gp.World()
    world.load({"kind": "bot", "fields": {"bag": field}})
    bot = world.spawn("bot", bag=content)
    before = bot.bag
    with pytest.raises(gp.SaveError, match=r"bot\.bag is not"):
        world.resume(forged(world, filling({column: value})))
    assert bot.bag == before
