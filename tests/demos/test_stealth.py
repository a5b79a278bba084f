import pytest

import gumption as gp
from gumption.demos import scenarios
from gumption.documents.read import read_document


@pytest.fixture(scope="module")
def story():
    """The first tick of each thing that happens in 50 seconds."""
    first = {}
    for event in gp.load_scenario(scenarios()["stealth"]).step(1500):
        noticed = event.type in ("state_entered", "perceived") and event.entity.kind == "guard"
        if noticed or event.type in ("emitted", "attack_hit"):
            first.setdefault(event.name, event.tick)
    return first


@pytest.mark.parametrize(
    "thread",
    [
        ["Patrol", "Investigate", "sight", "Chase", "squad", "alarm", "Search"],
        ["spotted", "attack", "TakeCover", "Heal", "healed"],
        ["spotted", "hidden", "key_stolen", "gold_stolen", "got_away"],
    ],
)
def test_the_story_happens_in_order(story, thread):
    ticks = [story[name] for name in thread]
    assert ticks == sorted(set(ticks))


def test_a_guard_who_loses_the_intruder_searches_and_goes_back_to_his_round():
    events = gp.load_scenario(scenarios()["stealth"]).step(900)
    lost = events.of("transition_fired", "lost")[0]
    later = [e.name for e in events.of("state_entered") if e.entity == lost.entity and e.tick >= lost.tick]
    assert later[:2] == ["Search", "Patrol"]


def test_nobody_ever_stands_in_a_wall():
    level = read_document(scenarios()["stealth"]).plain()["map"]["text"].split()
    world = gp.load_scenario(scenarios()["stealth"])
    for _ in range(1500):
        world.step()
        assert all(level[int(y)][int(x)] == "." for x, y in world.entities()["pos"])
