"""The rules of the Panda3D example."""

import importlib
import sys

import pytest
from support import ROOT


@pytest.fixture
def game(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "13_panda3d")
    for name in "game", "scene":
        monkeypatch.delitem(sys.modules, name, raising=False)
    yield importlib.import_module("game").Game(importlib.import_module("scene").warehouse())
    del sys.modules["game"], sys.modules["scene"]


def play(game, ticks, east=0, north=0):
    return [line for _ in range(ticks) for line in game.tick(east, north)]


def test_the_crate_bars_the_door_until_it_is_pushed(game):
    game.world.entities("guard").despawn()
    game.thief.pos = (8, 6, 3)
    assert not game.world.map.find_path(game.thief.pos, (2, 9, 3))
    play(game, 150, east=-1)
    assert game.world.map.find_path((8, 6, 3), (2, 9, 3))
    game.world.restore(game.start)
    assert game.crate_pos.x == 6


def test_a_guard_upstairs_does_not_see_through_the_floor(game):
    game.guards[1].despawn()
    game.thief.pos = (9, 13, 0)
    assert play(game, 600) == []


def test_a_guard_upstairs_sees_the_thief_below_and_takes_the_drop(game):
    guard = game.guards[0]
    game.guards[1].despawn()
    guard.pos, guard.facing, guard.route = (11.3, 7, 3), (1, 0, 0), [(11.3, 7, 3)]
    game.thief.pos = (16, 7, 0)
    news = play(game, 400)
    assert news[:2] == [f"Guard {guard.id} gives chase.", f"Guard {guard.id} takes the drop."]
    assert game.outcome == "You are caught."


def test_a_guard_downstairs_comes_up_to_a_noise(game):
    game.guards[0].despawn()
    game.thief.pos = (8, 6, 3)
    game.world.noise(game.thief.pos, 30)
    assert "hears a noise" in play(game, 1500)[0]
    assert game.outcome == "You are caught." and game.guards[1].pos.z == pytest.approx(3, abs=0.1)
