"""A profiled world runs every step as its node wrote it. The passes over a plain schedule must change nothing."""

import random
from contextlib import nullcontext

import pytest
from tree_generator import CHAINS, FLAGS, START, random_tree
from tree_reference import scripted

import gumption as gp


def with_waits(part):
    """The same tree with a wait for each action, so that whole subtrees can be fused."""
    if isinstance(part, list):
        return list(map(with_waits, part))
    if not isinstance(part, dict):
        return part
    if "do" in part:
        return {"wait": f"{part['with']['tag'] % 5} ticks"} | {k: part[k] for k in part.keys() & {"when"}}
    return {key: with_waits(value) for key, value in part.items()}


def play(tree, seed, count, profiled):
    world, calls, checksums = gp.World(seed=1, tick_rate=1), [], []
    world.load({"kind": "agent", "fields": START, "brain": tree})

    @world.action("act")
    def act(me, tag):
        calls.append((me.id, tag))
        me.calls += 1
        return scripted(tag, me.number, me.calls)

    act.on_halt(lambda me, tag: calls.append((me.id, tag, "halt")))
    crowd, chance = world.spawn_many("agent", count, number=list(range(count))), random.Random(seed)
    with world.profile() if profiled else nullcontext():
        for _ in range(12):
            crowd[chance.choice(FLAGS)] = [chance.random() < 0.5 for _ in range(count)]
            crowd["k"] = chance.choices(range(4), k=count)
            world.step()
            checksums.append(world.checksum())
    return checksums, calls


@pytest.mark.parametrize("seed", range(48))
def test_a_profiled_world_makes_the_same_calls_and_reaches_the_same_states(seed):
    tree = random_tree(seed, CHAINS) if seed % 4 == 1 else random_tree(seed, chance=seed % 4 == 2)
    tree, count = (with_waits(tree), (2, 40, 9000)[seed % 3]) if seed % 4 else (tree, 6)
    assert play(tree, seed, count, profiled=False) == play(tree, seed, count, profiled=True)


def test_a_wait_deep_in_a_sequence_ends_on_time_and_is_timed_out_on_time():
    def waiting(ticks, mark):
        inner = [{"wait": "0 ticks"}, {"invert": {"wait": f"{ticks} ticks"}}]
        return {"select": [{"timeout": "4 ticks", "run": inner}, {"set": {mark: "n"}}]}

    world = gp.World()
    brain = [waiting(3, "first"), waiting(9, "second"), {"wait": "99 ticks"}]
    world.load({"kind": "agent", "fields": {"n": 0, "first": 0, "second": 0}, "brain": brain})
    agent = world.spawn("agent")
    for agent.n in range(10):
        world.step()
    assert (agent.first, agent.second) == (3, 7)


def test_a_select_too_wide_for_one_program_takes_the_first_branch_that_holds():
    world = gp.World()
    brain = {"select": [{"when": f"x <= {number}", "add": {"y": number + 1}} for number in range(150)]}
    world.load({"kind": "agent", "fields": {"x": 0, "y": 0}, "brain": brain})
    crowd = world.spawn_many("agent", 152, x=list(range(152)))
    world.step()
    assert crowd["y"].tolist() == [*range(1, 151), 0, 0]
