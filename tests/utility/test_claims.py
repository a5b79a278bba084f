from collections import Counter

import numpy as np
import pytest
from utility.builders import FOREVER, action, world_with

import gumption as gp


def sitting(**keys):
    run = [{"set": {"seat": "target"}}, FOREVER]
    return {"action_set": "sit", "actions": [action("sit", "need", "target.comfort", **{"run": run, **keys})]}


def hall(comforts, needs, options=None, **keys):
    world = gp.World(seed=3)
    world.load(sitting(**keys))
    world.load({"kind": "chair", "fields": {"comfort": 1}, "offers": ["sit"]})
    own = [action("flee", "fear", priority=2, run=FOREVER), action("stand", priority=0.001)]
    fields = {"need": 1, "fear": 0, "seat": {"type": "entity"}}
    kind = {"body": {"speed": 1}}
    world_with(*own, fields=fields, kind=kind, world=world, offers_within=10, **options or {})
    chairs = world.spawn_many("chair", len(comforts), comfort=np.array(comforts, float))
    return world, chairs, world.spawn_many("agent", len(needs), need=np.array(needs, float))


def seats(crowd):
    return [agent.seat if agent.choice == "sit" else None for agent in crowd]


def test_an_offer_reaches_only_agents_nearby_that_have_its_tag():
    world = gp.World()
    world.load({"kind": "altar", "offers": [{**action("pray", "faith"), "for": "devout"}]})
    world_with(world=world, fields={"faith": 1}, kind={"tags": ["devout"]}, offers_within=5)
    world.load({"kind": "dog", "brain": {"utility": {"offers_within": 5}}})
    altar = world.spawn("altar")
    asked = [world.spawn("agent", pos=(3, 4)), world.spawn("agent", pos=(4, 4)), world.spawn("dog")]
    assert [agent.decide().target for agent in asked] == [altar, None, None]


def test_an_offer_with_targets_of_its_own_only_needs_the_object_to_be_near():
    world = gp.World()
    world.load({"kind": "bird", "tags": ["prey"]})
    world.load({"kind": "turret", "offers": [action("fire", targets="nearby(prey, 99)")]})
    world_with(world=world, offers_within=2)
    world.spawn_many("turret", 2)
    bird = world.spawn("bird", pos=(50, 0))
    assert [world.spawn("agent", pos=(x, 0)).decide().target for x in (1, 49)] == [bird, None]


def test_claims_go_by_score_and_then_entity_order_and_losers_choose_again():
    world, (soft, hard), crowd = hall([1, 0.5], [0.6, 0.6, 0.9, 0.6], claim=1)
    world.step()
    assert seats(crowd) == [hard, None, soft, None]
    assert crowd.choices == ["sit", "stand", "sit", "stand"]


def test_a_holder_is_never_evicted():
    world, (chair,), crowd = hall([1], [0.1], claim=1)
    world.step()
    keener = world.spawn("agent")
    world.step(3)
    assert seats([crowd[0], keener]) == [chair, None]


def test_losers_choose_again_until_all_are_settled():
    world, chairs, crowd = hall(np.linspace(1, 0.5, 6), [1] * 6, claim=1)
    world.step()
    assert seats(crowd) == list(chairs)


@pytest.mark.parametrize("options", [{}, {"every": "3 ticks", "momentum": 1.25}, {"pick": "weighted"}])
def test_no_object_ever_has_more_holders_than_its_capacity_and_a_replay_agrees(options):
    world, chairs, crowd = hall([1] * 5, [1] * 30, options, claim=2)
    saved, runs = world.snapshot(), []
    for _ in range(2):
        world.restore(saved)
        random, fullest = np.random.default_rng(1), []
        for _ in range(25):
            crowd["need"], crowd["fear"] = random.random(30), (random.random(30) < 0.2) * 1.0
            chairs["comfort"] = random.random(5)
            world.step()
            fullest.append(max(Counter(seat for seat in seats(crowd) if seat is not None).values()))
        assert max(fullest) == 2
        runs.append(world.checksum())
    assert runs[0] == runs[1]


@pytest.mark.parametrize("how", ["removed", "interrupted", "withdrawn", "replaced"])
def test_a_claim_ends_with_its_holders_action(how):
    world = gp.World()
    world.load({"kind": "gun", "tags": ["item"]})
    for name in ("mine", "yours"):
        world.load(
            {"action_set": name, "actions": [action("man", targets="nearby(gun, 9)", claim=1, run=FOREVER)]}
        )
    world_with(action("flee", "fear", priority=2), fields={"fear": 0}, world=world)
    world.spawn("gun")
    holder, other = world.spawn_many("agent", 2)
    holder.grant("mine")
    other.grant("yours")
    world.step(2)
    assert (holder.choice, other.choice) == ("man", None)
    if how == "removed":
        holder.despawn()
    elif how == "withdrawn":
        holder.withdraw("mine")
    elif how == "replaced":
        world.load({"action_set": "mine", "actions": [action("rest")]})
    else:
        holder.fear = 1
        world.step()
        assert (holder.choice, other.choice) == ("flee", None)
    world.step()
    assert other.choice == "man"


@pytest.mark.parametrize("commit", [False, True])
def test_a_running_action_that_gains_a_claim_does_not_exceed_it(commit):
    world, (chair,), crowd = hall([1], [1, 1, 1], commit=commit)
    world.step()
    assert seats(crowd) == [chair] * 3
    world.load(sitting(claim=1, commit=commit))
    world.step()
    assert seats(crowd) == [chair, None, None]


def test_even_a_committed_holder_chooses_again_when_its_target_is_gone():
    world, (chair,), crowd = hall([1], [1], {"every": "10s"}, claim=1, commit=True)
    world.step()
    chair.despawn()
    successor = world.spawn("chair")
    world.step()
    assert seats(crowd) == [successor]


def test_only_an_entity_can_be_claimed():
    with pytest.raises(gp.DefinitionError, match="only an entity can be claimed"):
        world_with(action("a", claim=1))
