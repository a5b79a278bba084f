from collections import Counter

import numpy as np
import pytest
from utility.builders import FOREVER, action, choices_over, record_runs, world_with

import gumption as gp


@pytest.mark.parametrize("order", [1, -1])
def test_a_margin_keeps_the_running_action_against_a_wobbling_rival(order):
    actions = [action("steady", "0.8", run=FOREVER), action("rival", "x", run=FOREVER)]
    world = world_with(*actions[::order], fields={"x": 0}, margin=0.1)
    agent = world.spawn("agent")
    for agent.x in [0.7, 0.85, 0.79, 0.81, 0.89, 0.8]:
        assert choices_over(world, agent, 1) == ["steady"]
    agent.x = 0.95
    assert choices_over(world, agent, 1) == ["rival"]


@pytest.mark.parametrize("extra", [{}, {"cooldown": "1s"}, {"claim": 1}])
def test_a_better_target_restarts_the_same_action(extra):
    world = world_with(
        action("eat", "target.taste", targets="nearby(food, 9)", run={"do": "work"}, **extra), world=foods()
    )
    seen = record_runs(world)
    world.spawn("agent")
    bread = world.spawn("food", taste=0.4)
    world.step(3)
    cake = world.spawn("food", taste=0.9)
    world.step(3)
    assert seen == [("start", bread), ("halt", bread), ("start", cake)]


def foods():
    world = gp.World()
    world.load({"kind": "food", "fields": {"taste": 0}})
    return world


def test_a_committed_action_is_not_displaced_until_it_ends():
    world = world_with(
        action("swing", "0.5", commit=True, run={"wait": "3 ticks"}), action("flee", "x"), fields={"x": 0}
    )
    agent = world.spawn("agent")
    world.step()
    agent.x = 1
    assert choices_over(world, agent, 4) == ["swing", "swing", "swing", "flee"]


def test_a_cooldown_bars_an_action_after_it_finishes():
    world = world_with(action("shout", cooldown="3 ticks"), action("idle", priority=0.1))
    assert choices_over(world, world.spawn("agent"), 7) == ["shout", "idle", "idle"] * 2 + ["shout"]


def test_a_cooldown_also_follows_an_interruption():
    world = world_with(action("nap", "0.5", cooldown="3 ticks", run=FOREVER), action("jump", "tick == 1"))
    assert choices_over(world, world.spawn("agent"), 5) == ["nap", "jump", None, None, "nap"]


def test_the_default_is_taken_when_nothing_reaches_the_minimum_score():
    world = world_with(
        action("a", "x"), action("idle", priority=0), fields={"x": 0}, min_score=0.5, default="idle"
    )
    crowd = world.spawn_many("agent", 3, x=np.array([0.49, 0.5, 0.9]))
    world.step()
    assert crowd.choices == ["idle", "a", "a"]


def test_the_default_is_barred_by_its_cooldown_and_its_level_of_detail():
    world = world_with(action("idle", priority=0, cooldown="2 ticks", lod_max=8), default="idle")
    near, far = world.spawn("agent"), world.spawn("agent", lod=9)
    assert far.decide().reason == "no_candidate"
    assert choices_over(world, near, 3) == ["idle", None, "idle"]


def test_a_misspelt_default_is_a_mistake():
    with pytest.raises(gp.DefinitionError, match=r'(?s)no action "idel".*idle'):
        world_with(action("idle"), default="idel")


def test_first_takes_the_first_action_that_reaches_the_threshold():
    world = world_with(action("a", "0.3"), action("b", "0.6"), action("c", "1"), pick="first", min_score=0.5)
    assert world.spawn("agent").decide().action == "b"


def test_a_node_with_no_choice_fails():
    world = gp.World()
    world.load(
        {"kind": "k", "brain": {"select": [{"utility": {"actions": [action("a", "0")]}}, {"emit": "stuck"}]}}
    )
    world.spawn("k")
    assert [event.name for event in world.step()] == ["stuck"]


def lottery(**options):
    spots = action("go", "target", targets="spots")
    fields = {"spots": {"type": "list", "of": "float", "default": [0.2, 0.3]}}
    return world_with(
        action("a", "0.1"),
        spots,
        action("b", "0.4"),
        action("never", "0"),
        fields=fields,
        pick="weighted",
        **options,
    )


@pytest.mark.parametrize(("band", "entered"), [(0, [0.1, 0.2, 0.3, 0.4]), (0.6, [0.3, 0.4])])
def test_a_weighted_pick_is_in_proportion_to_the_scores_in_the_band(band, entered):
    counts = Counter(decision.score for decision in lottery(band=band).spawn_many("agent", 10_000).decide())
    shares = {score: count / 10_000 for score, count in counts.items()}
    assert shares == pytest.approx({score: score / sum(entered) for score in entered}, abs=0.02)


def test_a_weighted_pick_is_the_same_alone_and_in_a_crowd():
    def history(count):
        world = lottery()
        return choices_over(world, world.spawn_many("agent", count)[0], 30)

    assert history(1) == history(700)
    assert set(history(1)) == {"a", "go", "b"}


def test_a_weighted_pick_sees_its_action_through():
    world = world_with(action("a", run=FOREVER), action("b", run=FOREVER), pick="weighted")
    assert len(set(choices_over(world, world.spawn("agent"), 30))) == 1


def busy_crowd(count, **keys):
    actions = [action("a", "0.5", run=FOREVER), action("b", "x", run=FOREVER)]
    world = world_with(*actions, fields={"x": 0}, **keys)
    return world, world.spawn_many("agent", count)


def test_busy_agents_take_turns_to_reconsider():
    world, crowd = busy_crowd(8, every="4 ticks")
    world.step()
    crowd["x"] = 1
    assert [(world.step(), crowd.choices.count("b"))[1] for _ in range(4)] == [2, 4, 6, 8]


def test_an_agent_that_thinks_seldom_reconsiders_at_its_first_thought_after_its_turn():
    world, crowd = busy_crowd(60, every="10 ticks", kind={"think_every": {"normal": "7 ticks"}})
    world.step(7)
    crowd["x"] = 1
    world.step(10 + 7)
    assert set(crowd.choices) == {"b"}


def test_agents_that_step_in_turns_all_reconsider():
    world, crowd = busy_crowd(2, every="2 ticks")
    world.step(2)
    crowd["x"] = 1
    for _ in range(2):
        world.step(only=crowd[0])
        world.step(only=crowd[1])
    assert crowd.choices == ["b", "b"]


def test_the_level_of_detail_filters_actions_before_their_fetchers_run():
    asked = []
    fine = action("fine", targets={"fetcher": "t"}, lod_max=8)
    world = world_with(fine, action("coarse", priority=0.5, lod_min=100))
    world.fetcher("t")(lambda me: asked.append(me.lod) or [1])
    crowd = world.spawn_many(
        "agent", 6, lod=np.array([gp.Lod.ELEVATED, 8, 9, 100, gp.Lod.MINIMAL, gp.Lod.INACTIVE])
    )
    world.step()
    assert crowd.choices == ["fine", "fine", None, "coarse", "coarse", None]
    assert asked == [0, 8]


def test_a_range_of_detail_that_is_empty_gets_a_warning(caplog):
    world_with(action("a", lod_min=9, lod_max=8))
    assert "never considered" in caplog.text


def test_coarse_agents_think_less_often_and_not_all_at_once():
    periods = {"think_every": {"16": "2 ticks", "minimal": "4 ticks"}}
    world = world_with(action("a", run={"add": {"n": 1}}), fields={"n": 0}, kind=periods)
    crowds = [world.spawn_many("agent", 8, lod=lod) for lod in (15, 16, 254, 255)]
    for tick in range(1, 5):
        world.step()
        assert [crowd["n"].sum() for crowd in crowds] == [8 * tick, 4 * tick, 2 * tick, 0]
    assert crowds[2]["n"].tolist() == [1] * 8
