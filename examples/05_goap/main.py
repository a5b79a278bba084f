"""Goal-oriented action planning: a camper is told what he wants, and works out the steps himself."""

from pathlib import Path

import gumption as gp

world = gp.World(tick_rate=10)
camper = world.spawn(world.load(Path(__file__).with_name("camper.yaml")))


def show_plan() -> None:
    plan = camper.plan()
    if plan.status == "found":
        print(f"Plan, at a cost of {plan.cost:g}: {', '.join(plan.steps)}")
    else:
        print(f"No plan. Unmet: {', '.join(plan.unmet)}")


show_plan()
world.step(10)

print("The shed is locked while he is on his way.")
world.globals.shed_locked = True
show_plan()
for event in world.step(120).of("emitted"):
    print(f"  {event.tick / 10:4.1f}s  he {event.name}")

print("Rain puts the fire out, and soaks his matches.")
camper.warm = camper.has_matches = False
show_plan()
