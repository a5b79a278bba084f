"""A statechart: a shopkeeper has nested states, takes signals, and goes back to work after an interruption."""

from pathlib import Path

import gumption as gp

world = gp.World(tick_rate=10)
keeper = world.spawn(world.load(Path(__file__).with_name("shopkeeper.yaml")))


def run(seconds: int) -> None:
    for _ in range(seconds * 10):
        events = world.step()
        if events.of("state_entered"):
            print(f"  {(world.tick - 1) / 10:4.1f}s  {' > '.join(keeper.states)}")
        for event in events.of("emitted"):
            print(f"  {event.tick / 10:4.1f}s  {event.name}")


print("The shop opens.")
run(1)
print("Two customers come in.")
keeper.customers = 2
run(4)
print("So does a robber.")
keeper.signal("robbery")
run(6)
print("The sun sets.")
keeper.signal("dusk")
run(1)
