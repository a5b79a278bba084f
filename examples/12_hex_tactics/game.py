"""The rules. Neighbouring hexes are 1 apart, so ranges and moves count hexes."""

import math
from pathlib import Path

import gumption as gp

FIELD = """
    ..ff....~~..ff..
    .fff.#..~...f#..
    ...f....=.....s.
    .S......~~......
    ..K....~~.....f.
    ....A...~...aff.
    .S..#..~~..#..k.
    ..f.##.~....#...
    .fff...,,.ff..s.
    ..f....~~.fff...
"""
TERRAIN = {
    "f": {"name": "forest", "cost": 2},
    "~": {"name": "water", "cost": 0, "opaque": False},
    ",": {"name": "ford", "cost": 3},
    "=": {"name": "bridge", "cost": 1},
}
ROLES = {  # Capitals are yours.
    "s": {"role": "swordsman", "hp": 8, "damage": 3, "moves": 3, "range": 1},
    "a": {"role": "archer", "hp": 5, "damage": 2, "moves": 3, "range": 4},
    "k": {"role": "knight", "hp": 9, "damage": 4, "moves": 5, "range": 1},
}
OWN_COSTS = {"knight": {"forest": 0, "ford": 1}}
VISIBLE = 2


class Game:
    def __init__(self):
        self.world = world = gp.World(map=gp.HexGrid.from_text(FIELD, terrain=TERRAIN))
        self.level = level = world.map
        whole = {"type": "int"}
        fields = {"role": "swordsman", "hp": whole, "damage": whole, "moves": 0, "range": 0}
        senses = {"sight": {"range": 5}}
        world.load({"kind": "soldier", "faction": "blue", "fields": fields, "senses": senses})
        world.load(Path(__file__).with_name("raider.yaml"))
        world.action("advance")(self.advance)
        world.action("strike")(self.strike)
        for y, row in enumerate(FIELD.split()):
            for x, glyph in enumerate(row):
                if glyph in ROLES:
                    world.spawn(
                        "raider", pos=level.centre_of((x, y)), camp=level.centre_of((2, 5)), **ROLES[glyph]
                    )
                elif glyph.lower() in ROLES:
                    world.spawn("soldier", pos=level.centre_of((x, y)), **ROLES[glyph.lower()])
        self.moved, self.struck, self.news = set(), set(), []

    @property
    def outcome(self):
        if not self.world.entities("soldier"):
            return "Red wins."
        return "" if self.world.entities("raider") else "Blue wins."

    def units(self):
        """By cell."""
        return {self.level.cell_of(unit.pos): unit for unit in self.world.entities() if unit.hp > 0}

    def move_range(self, unit):
        """The cells in which it can end its move. It passes friends, and enemies bar the way."""
        level, units = self.level.copy(), self.units()
        for other in units.values():
            if other.faction != unit.faction:
                level.set_cell(other.pos, "wall")
        moves = 0 if unit in self.moved else unit.moves
        points = level.reachable(unit.pos, moves, costs=OWN_COSTS.get(unit.role)).points
        return [cell for cell in map(level.cell_of, points) if units.get(cell, unit) == unit]

    def targets(self, unit):
        """Water stops feet and not arrows, since it is not opaque."""
        in_reach = self.level.field_of_view(unit.pos, 0 if unit in self.struck else unit.range)
        return [one for (x, y), one in self.units().items() if in_reach[y, x] and one.faction != unit.faction]

    def best_cell(self, unit, goal):
        """One from which it can strike the goal, as far off as can be, or else the cheapest to go on from."""
        in_reach = self.level.field_of_view(goal, unit.range)

        def badness(cell):
            centre = self.level.centre_of(cell)
            if in_reach[cell[1], cell[0]]:
                return -(centre - goal).length
            path = self.level.find_path(centre, goal, costs=OWN_COSTS.get(unit.role), partial=True)
            return path.cost if path.points else math.inf

        return min(self.move_range(unit), key=badness)

    def move(self, unit, cell):
        unit.pos = self.level.centre_of(cell)
        self.moved.add(unit)

    def advance(self, me, target, towards):
        self.move(me, self.best_cell(me, towards))
        return gp.SUCCESS

    def strike(self, me, target):
        if target not in self.targets(me):
            return gp.FAILURE
        target.hp -= me.damage
        self.struck.add(me)
        self.moved.add(me)
        verb = "hits" if target.hp > 0 else "kills"
        over = " across the water" if self.level.terrain_at((me.pos + target.pos) / 2) == "water" else ""
        self.news.append(f"The {me.faction} {me.role} {verb} the {target.faction} {target.role}{over}.")
        if target.hp <= 0:
            target.despawn()
        return gp.SUCCESS

    def end_turn(self):
        self.world.step()
        self.moved, self.struck = set(), set()
