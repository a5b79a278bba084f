"""The rules: take the gem from the loft, and bring it to the way out."""

from pathlib import Path

from scene import UPSTAIRS, triangles_of

import gumption as gp

TICK_RATE, SPEED = 60, 4.2
START, GEM = gp.Vec3(22.5, 1.5, 0), gp.Vec3(2, 9, UPSTAIRS)
LEDGE, LANDING = gp.Vec3(11.3, 8, UPSTAIRS), gp.Vec3(13, 8, 0)
CRATE, PUSH_SPEED, SCRAPE = 1.2, 1.5, 12.0  # Its side, and how fast it slides and how far that is heard.
ROUTES = [[(9, 10, UPSTAIRS), (9, 15, UPSTAIRS)], [(3, 8, 0), (14, 8, 0), (14, 14.5, 0), (3, 14.5, 0)]]


class Game:
    def __init__(self, scene):
        baked = gp.NavMesh.bake(*triangles_of(scene), radius=0.35, height=1.8, climb=0.4, up="z")
        self.world = world = gp.World(map=baked, dimensions=3, up="z", tick_rate=TICK_RATE)
        self.level = world.map  # A world has its own copy, and edits to that roll back with it.
        self.level.add_link(LEDGE, LANDING, "drop")
        self.crate = self.level.add_box((6, 6, UPSTAIRS + CRATE / 2), (CRATE, CRATE, CRATE))
        world.load({"kind": "thief", "faction": "thieves", "fields": {"caught": False, "has_gem": False}})
        world.load(Path(__file__).with_name("guard.yaml"))
        self.thief = world.spawn("thief", pos=START)
        self.guards = [world.spawn("guard", pos=route[0], route=route) for route in ROUTES]
        world.prepare()
        self.start = world.snapshot()

    @property
    def crate_pos(self):
        return self.level.obstacles[0].centre

    @property
    def outcome(self):
        if self.thief.caught:
            return "You are caught."
        return "You escape." if self.thief.has_gem and (self.thief.pos - START).length < 1 else ""

    def tick(self, east, north, jumps=False):
        """Gives what happened, in words."""
        thief, news = self.thief, []
        if jumps and (thief.pos - LEDGE).length < 1.2:
            thief.pos = LANDING
            self.world.noise(LANDING, 6, thief)
            news.append("You jump down.")
        elif east or north:
            heading = gp.Vec3(east, north, 0)
            self.push(heading / heading.length)
            # The nearest point of the mesh follows stairs, and slides along walls and ledges.
            thief.pos = self.level.nearest_point(thief.pos + heading * (SPEED / TICK_RATE / heading.length))
        if not thief.has_gem and (thief.pos - GEM).length < 1:
            thief.has_gem = True
            news.append("You take the gem.")
        events = self.world.step()
        news += [f"Guard {event.entity.id} {event.name}." for event in events.of("emitted")]
        news += [f"Guard {event.entity.id} takes the {event.name}." for event in events.of("link_entered")]
        return news

    def push(self, heading):
        lift = gp.Vec3(0, 0, CRATE / 2)
        foot = self.crate_pos - lift
        is_against = (self.thief.pos + heading * (CRATE / 2 + 0.4) - foot).length < CRATE / 2
        if is_against and self.level.is_walkable(foot + heading * (CRATE + 0.2)):
            self.level.move_obstacle(self.crate, foot + lift + heading * (PUSH_SPEED / TICK_RATE))
            if self.world.tick % (TICK_RATE // 2) == 0:
                self.world.noise(self.thief.pos, SCRAPE, self.thief)
                self.world.draw.circle(foot, 2, color="white", ticks=15)
