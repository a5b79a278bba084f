"""A scripted player. It tries every key and then robs the museum, through pygame's own event queue."""

import itertools
from collections.abc import Iterator

import numpy as np
import pygame
from heist import Heist

import gumption as gp

Keys = Iterator[set[int]]  # The keys that are down, for one frame after another.

PATIENCE = 6000  # Frames before it gives up.
TOUR = [  # Keys, and for how many frames.
    ({pygame.K_d}, 6),
    ({pygame.K_s}, 6),
    ({pygame.K_a}, 6),
    ({pygame.K_w}, 6),
    ({pygame.K_F5}, 1),
    ({pygame.K_RIGHT, pygame.K_LSHIFT}, 6),
    ({pygame.K_DOWN}, 6),
    ({pygame.K_LEFT, pygame.K_RSHIFT}, 6),
    ({pygame.K_UP}, 6),
    ({pygame.K_SPACE}, 1),
    ({pygame.K_r}, 3),
    ({pygame.K_F9}, 1),
    ({pygame.K_n}, 1),
    ({pygame.K_TAB}, 1),
]


def autoplay(heist: Heist) -> Iterator[None]:
    """Post one frame's key events at each `next`."""
    held: set[int] = set()
    for keys in script(heist):
        for event, changed in (pygame.KEYUP, held - keys), (pygame.KEYDOWN, keys - held):
            for key in sorted(changed):
                pygame.event.post(pygame.Event(event, key=key))
        held = keys
        yield


def script(heist: Heist) -> Keys:
    for keys, frames in TOUR:
        yield from [keys] * frames
    yield from itertools.islice(rob(heist), PATIENCE)
    yield {pygame.K_ESCAPE}


def rob(heist: Heist) -> Keys:
    while not heist.world.globals.escaped:
        if heist.world.globals.caught:  # Go back, and let the guards walk on before trying again.
            yield from [{pygame.K_r}] * 90
            yield from [set()] * 60
        else:
            yield towards(heist, next_prize(heist.world))


def next_prize(world: gp.World) -> gp.Entity:
    left = [key for key in world.entities("key") if not key.taken]
    left += [door for door in world.entities("door") if not door.open]
    left += [gem for gem in reversed(world.entities("gem")) if not gem.taken]
    return left[0] if left else world.entities("way_out")[0]


def towards(heist: Heist, prize: gp.Entity) -> set[int]:
    here = heist.thief.pos
    path = danger_map(heist.world).find_path(here, prize.pos, smooth=False, partial=True)
    way = (path.points[1] if len(path.points) > 1 else prize.pos) - here
    pulls = {pygame.K_RIGHT: way.x, pygame.K_LEFT: -way.x, pygame.K_DOWN: way.y, pygame.K_UP: -way.y}
    return {key for key, pull in pulls.items() if pull > 0.06} | {pygame.K_LSHIFT}


def danger_map(world: gp.World) -> gp.Map:
    """The level, with ground that costs more the nearer it is to a guard."""
    costs = world.map.costs
    rows, columns = np.indices(costs.shape) + 0.5
    danger = sum(60 / (1 + (columns - x) ** 2 + (rows - y) ** 2) for x, y in world.entities("guard")["pos"])
    return gp.load_map(costs * (1 + danger))
