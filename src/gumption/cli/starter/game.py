"""A game loop with no window. Run it with: python game.py"""

from pathlib import Path

import gumption as gp

SECONDS = 15


def setup(world: gp.World) -> None:
    """Give the brains the game's own actions. `gumption run --plugin game.py` calls this too."""

    @world.action("arrest")
    def arrest(me: gp.Entity, target: gp.Entity) -> None:
        me.arrests += 1
        target.despawn()


def main() -> None:
    world = gp.load_scenario(Path(__file__).parent / "world.yaml", setup=setup)
    for frame in range(SECONDS * 30):
        for event in world.advance(1 / 30):
            if event.type in ("state_entered", "action_succeeded", "emitted"):
                print(f"{frame / 30:4.1f} s  {event.type}: {event.name}")
    print("Arrests:", sum(guard.arrests for guard in world.entities("guard")))


if __name__ == "__main__":
    main()
