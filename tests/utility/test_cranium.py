import pytest
from support import shared
from utility.builders import world_with

import gumption as gp

SET = """ActionSet(name: "chores", actions: [
    (name: "Sweep", action_key: "home::sweep", context_fetcher: "rooms", priority: 2, EXTRA
     considerations: [(consideration: "dust", min: 0, max: 10, curve: "Linear")]),
])"""


def loaded(tmp_path, text):
    (path := tmp_path / "chores.ron").write_text(text)
    world = gp.World()
    world_with(sets=[world.load(path)], world=world)
    world.fetcher("rooms")(lambda me: ["hall"])
    world.function("dust")(lambda me, room: 5)
    return world


@pytest.mark.parametrize(
    ("suffix", "prefix", "name", "key", "score"),
    [
        ("json", "", "Foobar", "demo::run_foo", 0.8),
        ("yaml", "", "foobar", "Linear", 0.8),
        ("ron", "demo::", "Foobar", "demo::run_foo", 0.4),
    ],
)
def test_craniums_own_samples_load_and_run(suffix, prefix, name, key, score, caplog):
    world, done = gp.World(), []
    assert world.load(shared(f"corpus/actionsets/simpleagent.{suffix}")) == "test_actionset"
    world_with(sets=["test_actionset"], world=world)
    world.fetcher(f"{prefix}bar")(lambda me: [0.3, 0.8])
    world.function(f"{prefix}bazify")(lambda me, context: context)
    world.action(key)(lambda me, context: done.append(context))
    assert world.spawn("agent").decide() == gp.Decision(name, key, 0.8, score)
    world.step()
    assert (done, caplog.records) == ([0.8], [])


@pytest.mark.parametrize(
    ("extra", "levels"),
    [("", [0, 8, 254]), ("lod_min: Some(8), lod_max: None,", [8, 254]), ("lod_max: Some(0),", [0])],
)
def test_levels_of_detail_are_optional(tmp_path, extra, levels):
    world = loaded(tmp_path, SET.replace("EXTRA", extra))
    assert [lod for lod in (0, 8, 254, 255) if world.spawn("agent", lod=lod).decide()] == levels


def test_an_unknown_field_is_ignored_with_a_warning(tmp_path, caplog):
    world = loaded(tmp_path, SET.replace("EXTRA", "min_lod: 100,"))
    assert world.spawn("agent").decide().score == 1
    assert '"min_lod"' in caplog.text and '"lod_min"' in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("priority: 2,", "", 'needs "priority"'),
        ("priority: 2", 'priority: "high"', "number"),
        ("min: 0", "min: None", 'needs "min"'),
        ('"rooms"', "3", "name"),
        ("priority: 2", "priority: 2, lod_max: Some(256)", "255"),
        ('[(consideration: "dust", min: 0, max: 10, curve: "Linear")]', "3", "list"),
    ],
)
def test_a_missing_or_mistyped_field_is_reported_with_its_line(tmp_path, old, new, message):
    with pytest.raises(gp.DefinitionError, match=rf"chores\.ron:[23]:\d+.*{message}"):
        loaded(tmp_path, SET.replace("EXTRA", "").replace(old, new))
