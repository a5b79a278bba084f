import json

import pytest
from utility.builders import FOREVER, action, world_with

import gumption as gp


def test_a_decision_names_the_action_and_needs_no_handler():
    world = world_with(action("wave", "0.5", targets="pos", priority=3, run={"do": "anim::wave"}))
    decision = world.spawn("agent", pos=(1, 2)).decide(request=7)
    assert decision and decision == gp.Decision("wave", "anim::wave", (1, 2), 1.5, None, 7)


def test_no_decision_comes_with_its_reason():
    world = world_with(action("a", "0"))
    world.load({"kind": "rock"})
    world.load({"kind": "blank", "brain": {"utility": {"sets": []}}})
    for kind, fields in [("rock", {}), ("agent", {"lod": gp.Lod.INACTIVE}), ("blank", {}), ("agent", {})]:
        world.spawn(kind, **fields)
    decisions = world.entities().decide("key")
    assert [d.reason for d in decisions] == ["not_a_controller", "inactive", "no_actions", "no_candidate"]
    assert not any(decisions) and {d.request for d in decisions} == {"key"}
    assert world.entity(world.entities("agent")[0].id).decide().reason == "inactive"


@pytest.mark.parametrize("when", ["between ticks", "from a halt hook"])
def test_asking_changes_nothing(when):
    def checksums(ask):
        world = gp.World(seed=2)
        world.load({"kind": "chair", "offers": [action("sit", "uniform(0, 1)", claim=1, run={"do": "work"})]})
        roam = action("roam", {"function": "whim"}, targets={"fetcher": "places"}, run={"do": "work"})
        world_with(roam, action("nap", "uniform(0, 1)", run=FOREVER), world=world, offers_within=9)
        world.function("whim")(lambda me: me.random())
        world.fetcher("places")(lambda me: ["inn", "well"])
        seen = []
        work = world.action("work")(lambda me, target: seen.append(str(target)) or gp.RUNNING)
        work.on_halt(lambda me: ask(me) if when == "from a halt hook" else None)
        world.spawn_many("chair", 2)
        crowd = world.spawn_many("agent", 6)
        for _ in range(10):
            for agent in crowd if when == "between ticks" else ():
                ask(agent)
            seen.append(world.checksum())
            world.step()
        return seen

    assert checksums(lambda me: (me.decide(), me.why())) == checksums(lambda me: None)


def test_why_shows_each_consideration_and_what_bars_the_other_actions():
    world = gp.World()
    hungry = {"input": "hunger", "max": 100, "curve": "Square"}
    world.load({"kind": "table", "offers": [action("eat", hungry, claim=1, run=FOREVER)]})
    own = [
        action("shout", priority=2, cooldown="9s"),
        action("blink", lod_max=0),
        action("hunt", targets="nearby(agent, 0.1)"),
        action("pray", {"function": "faith"}),
    ]
    world_with(*own, fields={"hunger": 50}, world=world, offers_within=9)
    calls = []
    world.function("faith")(lambda me: calls.append(me) or 0)
    table, eater, waiter = world.spawn("table"), world.spawn("agent"), world.spawn("agent", pos=(1, 0))
    world.step(2)
    calls.clear()
    why = eater.why()
    parts = {part.label: part for part in why.walk()}
    assert (parts["utility"].verdict, parts["utility"].facts) == (
        "running eat",
        {"score": 0.25, "target": table},
    )
    assert parts["hunger by Square"].facts == {
        "input": 50,
        "normalised": 0.5,
        "score": 0.25,
        "curve": "Square",
    }
    verdicts = [parts[name].verdict for name in ("shout", "blink", "hunt", "pray")]
    assert verdicts == ["cooling down", "out of detail", "no targets", "depends on the game's function"]
    assert "fully claimed" in str(waiter.why())
    assert json.loads(json.dumps(why.as_data()))["children"][0]["facts"]["target"] == table.id
    assert not calls
