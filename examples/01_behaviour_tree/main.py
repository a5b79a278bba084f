"""A behaviour tree, written in Python: a guard patrols, chases the player, and loses him."""

import gumption as gp
from gumption import build as b


def say(me: gp.Entity, *, words: str) -> None:
    print(f"{world.tick / 10:4.1f}s  at ({me.pos.x:4.1f}, {me.pos.y:3.1f})  {words}")


def line(words: str) -> b.Node:
    return b.do(say, with_={"words": b.text(words)})


chase = b.sequence(line("Halt!"), b.set(alert=True), b.chase("threat_pos"), when="threat_visible")
search = b.sequence(
    b.move_to("threat_pos"),
    line("He looks where he last saw the player."),
    b.wait("2s"),
    line("He gives up, and goes back on patrol."),
    b.set(alert=False),
    when="alert",
)
guard = b.kind(
    "guard",
    fields={"alert": False, "route": [[0, 0], [10, 0]]},
    body=b.body(speed=3),
    senses=b.senses(attitudes={"players": "hostile"}, sight=b.sight(range=5)),
    # A reactive select starts from the top on every tick, so an earlier branch interrupts a later one.
    brain=b.select(chase, search, b.patrol("route", speed=1.5), reactive=True),
)

world = gp.World(tick_rate=10)
world.spawn(world.load(guard))
player = world.spawn(world.load(b.kind("player", faction="players")), pos=(8, 3))

for _ in range(120):
    if world.tick >= 32:
        player.pos += (0, 0.6)  # He runs for it.
    world.step()
