"""A game's own page drives a world: index.html calls `frame` 30 times a second. Run alone, it plays without one."""

import gumption as gp

SHEEP = {
    "kind": "sheep",
    "body": {"speed": 5, "radius": 0.4, "acceleration": 20, "avoid": True},
    "brain": {
        "reactive": True,
        "select": [
            {"when": "nearby(dog, 4) > 0", "flee": "nearest(dog)", "safe": 6},
            {"flock": "sheep", "radius": 5, "speed": 1},
        ],
    },
}

world = gp.World(seed=1, tick_rate=30, map=gp.Grid.from_text("\n".join(["." * 40] * 25)))
world.load(SHEEP)
world.load({"kind": "dog", "body": {"speed": 9}, "fields": {"goal": [0, 0]}, "brain": {"move_to": "goal"}})
dog = world.spawn("dog", pos=(2, 2))
sheep = world.spawn_many("sheep", 60, pos=[(15.5 + i % 10, 9.5 + i // 10) for i in range(60)])
world.prepare()


def frame(x, y):
    """Send the dog to a point and run one tick. Gives x and y of the dog, and then of each sheep."""
    dog.goal = x, y
    world.step()
    return [*dog.pos, *sheep["pos"].ravel().tolist()]


if __name__ == "__main__":
    for _ in range(150):
        frame(20, 12)
    gap = min((one.pos - dog.pos).length for one in sheep)
    print(f"The dog is among the sheep, and the nearest has run {gap:.0f} away.")
