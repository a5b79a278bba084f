"""A turn-based roguelike: `step(only=...)` lets just those whose turn it is think.

It plays itself. With --play, you do: type w, a, s or d (or . to wait, q to quit) and press Enter.
"""

import argparse
from pathlib import Path

import gumption as gp

DUNGEON = """
    ##########################
    #@....#.......b..#.......#
    #.....#..........#...z...#
    #..r.......###...........#
    #.....#....###...#####.###
    ###.###..........#.......#
    #.....#....r.....#..b...>#
    ##########################
"""
MONSTERS = {
    "r": {"species": "rat", "hp": 3, "timid": True},
    "b": {"species": "bat", "hp": 2, "speed": 2},
    "z": {"species": "zombie", "hp": 6, "bite": 3, "speed": 0.5},
}
MOVES = {"w": (0, -1), "a": (-1, 0), "s": (0, 1), "d": (1, 0), ".": (0, 0)}
SWORD = 2


class Game:
    def __init__(self):
        self.rows = DUNGEON.split()
        self.world = world = gp.World(seed=1, map=gp.Grid.from_text(DUNGEON, neighbours=4))
        world.load({"kind": "hero", "faction": "heroes", "fields": {"hp": {"type": "int", "default": 20}}})
        world.load(Path(__file__).with_name("monster.yaml"))
        world.action("step")(self.step_monster)
        for y, row in enumerate(self.rows):
            for x, glyph in enumerate(row):
                pos = world.map.centre_of((x, y))
                if glyph == "@":
                    self.hero = world.spawn("hero", pos=pos)
                elif glyph == ">":
                    self.stairs = pos
                elif glyph in MONSTERS:
                    world.spawn("monster", pos=pos, **MONSTERS[glyph])

    def occupant(self, pos):
        return next((one for one in self.world.entities() if one.pos == pos), None)

    def next_cell(self, start, goal):
        points = self.world.map.find_path(start, goal, smooth=False, partial=True).points
        return points[1] if len(points) > 1 else start

    def step_monster(self, me, target, towards):
        """Python actions are called one agent after another, so two monsters never take the same cell."""
        cell = self.next_cell(me.pos, towards)
        if self.occupant(cell) is not None:
            return gp.FAILURE
        me.pos = cell
        return gp.SUCCESS

    def heros_turn(self, move):
        cell = self.hero.pos + move
        if (other := self.occupant(cell)) is None:
            if self.world.map.is_walkable(cell):
                self.hero.pos = cell
        elif other != self.hero:
            other.hp -= SWORD
            print(f"You {'hit' if other.hp > 0 else 'kill'} the {other.species}.")
            if other.hp <= 0:
                other.despawn()

    def monsters_turns(self):
        """A turn costs one energy, so a bat has two for each of the hero's and a zombie every other one."""
        monsters = self.world.entities("monster")
        monsters.add("energy", monsters["speed"])
        while ready := monsters[monsters["energy"] >= 1]:
            ready.add("energy", -1)
            for event in self.world.step(only=ready).of("emitted", "bites"):
                print(f"The {event.entity.species} bites you for {event.data['damage']}.")

    def picture(self):
        cells = [[glyph if glyph in "#>" else "." for glyph in row] for row in self.rows]
        for one in self.world.entities():
            x, y = self.world.map.cell_of(one.pos)
            cells[y][x] = "@" if one == self.hero else one.species[0]
        return "\n".join(map("".join, cells)) + f"\nHealth: {self.hero.hp}"


def typed_moves(game):
    while True:
        print(game.picture())
        try:
            keys = input("wasd.q> ")
        except EOFError:
            return
        for key in keys:
            if key == "q":
                return
            if key in MOVES:
                yield MOVES[key]


def own_moves(game):
    print(game.picture())
    while True:
        near = [move for move in MOVES.values() if any(move) and game.occupant(game.hero.pos + move)]
        yield near[0] if near else game.next_cell(game.hero.pos, game.stairs) - game.hero.pos


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--play", action="store_true", help="play it yourself")
    game = Game()
    moves = typed_moves(game) if parser.parse_args().play else own_moves(game)
    for turn, move in enumerate(moves, 1):
        game.heros_turn(move)
        if game.hero.pos == game.stairs:
            print(f"{game.picture()}\nYou reach the stairs on turn {turn}.")
            break
        game.monsters_turns()
        if game.hero.hp <= 0:
            print(f"{game.picture()}\nYou die on turn {turn}.")
            break


if __name__ == "__main__":
    main()
