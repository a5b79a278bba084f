import importlib.util

import pytest
from support import unavailable

import gumption as gp

RUNNER = {
    "kind": "runner",
    "fields": {"goal": [100, 0], "hp": 10, "ammo": {"type": "int"}, "mood": {"one_of": ["calm", "angry"]}},
    "body": {"speed": 10},
    "brain": {"move_to": "goal"},
}


def installed(name):
    if importlib.util.find_spec(name) is None:
        unavailable(f"{name} is not installed; it comes with the `examples` extra")
    return importlib.import_module(name)


@pytest.fixture
def pygame():
    return installed("pygame")


@pytest.fixture
def esper():
    module = installed("esper")
    yield module
    module.clear_database()


@pytest.fixture
def world():
    """A runner goes one unit along x in each tick of 0.1 s."""
    world = gp.World(tick_rate=10)
    world.load(RUNNER)
    return world
