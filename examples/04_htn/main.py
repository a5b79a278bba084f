"""A hierarchical task network: a cook thinks a recipe through before he spends a coin on it."""

from pathlib import Path

import gumption as gp

world = gp.World()
cook = world.spawn(world.load(Path(__file__).with_name("cook.yaml")))


@world.action("work")
def work(me: gp.Entity) -> gp.Status:
    """Where a game would play an animation, and return RUNNING until it ends."""
    return gp.SUCCESS


def make_a_meal() -> None:
    print(f"Coins: {cook.coins}. Plan: {', '.join(cook.plan().steps)}")
    while not (served := world.step().of("emitted")):
        pass
    print(f"  He serves {served[0].name}.")


make_a_meal()
make_a_meal()  # One coin buys only one egg, so he keeps it.
cook.coins += 1
make_a_meal()  # The stove is still lit.
