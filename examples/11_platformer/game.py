"""The level, the hero's physics and the goblins' arcs. Lengths are in cells, and y grows downwards."""

import math
from pathlib import Path

import gumption as gp

LEVEL = """
    ################################
    #..............................#
    #............b.................#
    #..............................#
    #.F............................#
    #####...####...#####...####H####
    #..........................H...#
    #..........................H...#
    #..........................H...#
    #..........................H...#
    #..........................H...#
    #.g.............#####...########
    ####...........................#
    #..........###.................#
    #......@...###...............g.#
    ################################
"""
ROWS = LEVEL.split()
TICK_RATE = 60
GRAVITY, JUMP_HEIGHT, RUN, CLIMB = 40, 2.5, 7, 5
CORNERS = [(x, y) for x in (-0.3, 0.3) for y in (-0.3, 0.499)]  # Of the hero.


def time_to_fall(height):
    return math.sqrt(2 * height / GRAVITY)


def jump(me, target, start, end):
    rising, falling = time_to_fall(JUMP_HEIGHT), time_to_fall(JUMP_HEIGHT + end.y - start.y)
    me.airtime = time = min(me.airtime + 1 / TICK_RATE, rising + falling)
    x = start.x + (end.x - start.x) * time / (rising + falling)
    me.pos = x, start.y - JUMP_HEIGHT + GRAVITY * (time - rising) ** 2 / 2
    return gp.RUNNING if time < rising + falling else gp.SUCCESS


def drop(me, target, start, end):
    stepping_off = 0.15
    me.airtime += 1 / TICK_RATE
    x = start.x + (end.x - start.x) * min(me.airtime / stepping_off, 1)
    me.pos = x, min(start.y + GRAVITY * max(me.airtime - stepping_off, 0) ** 2 / 2, end.y)
    return gp.RUNNING if me.pos.y < end.y else gp.SUCCESS


class Game:
    def __init__(self):
        level = gp.Grid.from_text(LEVEL, terrain={"H": "ladder"})
        level.link_platforms(jump_height=JUMP_HEIGHT, jump_reach=4)
        self.world = world = gp.World(tick_rate=TICK_RATE, map=level)
        world.load({"kind": "hero", "fields": {"lives": {"type": "int", "default": 3}, "footing": [0, 0]}})
        world.load(Path(__file__).with_name("goblin.yaml"))
        world.load(Path(__file__).with_name("bat.yaml"))
        world.action("jump")(jump)
        world.action("drop")(drop)
        for y, row in enumerate(ROWS):
            for x, glyph in enumerate(row):
                pos = level.centre_of((x, y))
                if glyph == "@":
                    self.hero = world.spawn("hero", pos=pos, footing=pos)
                elif glyph in "gb":
                    world.spawn("goblin" if glyph == "g" else "bat", pos=pos)
        self.falling = 0.0  # The hero's speed downwards.

    @property
    def outcome(self):
        if self.hero.lives <= 0:
            return "You are caught."
        return "You reach the flag." if self.glyph_at(self.hero.pos) == "F" else ""

    def glyph_at(self, point):
        x, y = self.world.map.cell_of(point)
        return ROWS[y][x]

    def fits(self, pos):
        return all(self.world.map.terrain_at(pos + corner) != "wall" for corner in CORNERS)

    def tick(self, across, down, jumps):
        """`across` and `down` are -1, 0 or 1. It gives the tick's events."""
        pos = self.hero.pos
        on_ladder = self.falling >= 0 and "H" in (self.glyph_at(pos), self.glyph_at(pos + gp.Vec2(0, 0.55)))
        if jumps and (on_ladder or not self.fits(pos + gp.Vec2(0, 0.05))):
            self.falling, on_ladder = -GRAVITY * time_to_fall(JUMP_HEIGHT), False
        self.falling = 0.0 if on_ladder else self.falling + GRAVITY / TICK_RATE
        if self.fits(moved := pos + gp.Vec2(across * RUN / TICK_RATE, 0)):
            pos = moved
        if self.fits(moved := pos + gp.Vec2(0, (down * CLIMB if on_ladder else self.falling) / TICK_RATE)):
            pos = moved
        elif self.falling > 0:
            pos, self.falling = gp.Vec2(pos.x, math.floor(pos.y + 0.4) + 0.5), 0.0
        else:
            self.falling = 0.0
        self.hero.pos = pos
        if self.world.map.is_walkable(pos):
            self.hero.footing = pos.x, math.floor(pos.y) + 0.5
        return self.world.step()
