import pytest

import gumption as gp


@pytest.fixture
def make():
    """Gives a world of ten ticks a second, and its one agent, of the kind `bot`."""

    def make(brain, fields=None, world=None, **keys):
        world = world or gp.World(seed=1, tick_rate=10)
        declared = {"n": 0, "on": True, "foe": {"type": "entity"}, **(fields or {})}
        world.load({"kind": "bot", "fields": declared, "brain": brain, **keys})
        world.load({"kind": "post", "fields": {"hp": 100}})
        return world, world.spawn("bot")

    return make
