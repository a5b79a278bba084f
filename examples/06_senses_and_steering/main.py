"""Senses and steering: sheep flock until they notice the wolf behind the wall, then bolt, and then forget."""

from pathlib import Path

import gumption as gp

world = gp.load_scenario(Path(__file__).with_name("pasture.yaml"))
sheep, wolf = world.entities("sheep"), world.entities("wolf")[0]

for second in range(1, 17):
    world.step(30)
    seeing = sheep["threat_visible"].sum()
    remembering = sum(bool(one.memories) for one in sheep)
    bolting = len(world.entities(state="Bolt"))
    gap = min((one.pos - wolf.pos).length for one in sheep)
    print(f"{second:2}s  wolf {gap:.1f} away: seeing {seeing}, remembering {remembering}, bolting {bolting}")
