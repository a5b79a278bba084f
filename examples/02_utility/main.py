"""Utility AI: a cat scores everything that it could do, and does what scores best."""

from pathlib import Path

import gumption as gp

world = gp.World(tick_rate=10)
cat = world.spawn(world.load(Path(__file__).with_name("cat.yaml")))

for _ in range(400):
    for event in world.step().of("emitted"):
        print(
            f"{event.tick / 10:4.1f}s  hunger {cat.hunger:2.0f}, fatigue {cat.fatigue:2.0f}: it {event.name}"
        )

print(f"\n{cat.why()}")
