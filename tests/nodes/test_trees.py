"""How a reactive select hands over from one branch to another."""

import pytest


@pytest.mark.parametrize(
    "first",
    [
        {"when": "on", "check": "n > 0"},
        {"when": "same(on)", "check": "n > 0"},
        {"when": "on", "use": "guarded"},
    ],
)
def test_a_branch_that_cannot_start_leaves_the_running_one_alone(make, first):
    brain = {"reactive": True, "select": [first, [{"wait": "3 ticks"}, {"emit": "done"}]]}
    world, _ = make(brain, tasks={"guarded": {"when": "n > 0", "wait": 1}})
    world.function("same")(lambda me, flag: flag)
    assert [event.tick for event in world.step(4)] == [3]


def test_the_old_branch_cleans_up_before_a_guarded_one_starts(make):
    world, bot = make({"reactive": True, "select": [{"when": "n > 0", "do": "chase"}, {"do": "patrol"}]})
    world.external_action("chase")
    world.external_action("patrol")
    world.step()
    bot.n = 1
    assert [(e.type, e.name) for e in world.step()] == [
        ("action_cancelled", "patrol"),
        ("action_started", "chase"),
    ]
