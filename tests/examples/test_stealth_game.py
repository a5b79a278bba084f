"""The stealth game, played through its keys."""

import runpy
import shutil
import sys

import pygame
import pytest
from support import ROOT

GAME = ROOT / "examples" / "07_stealth_game"


class Player:
    def __init__(self, game, folder):
        self.data = shutil.copytree(game["DATA"], folder / "data")
        self.heist = game["Heist"](self.data, folder / "saves" / "quick.gump")
        self.world, self.view = self.heist.world, game["View"](self.data)
        self.play_frame, self.held = game["play_frame"], set()

    def press(self, *keys, frames=1):
        for key in keys:
            pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key))
        playing = all(self.play_frame(self.heist, self.view, self.held) for _ in range(frames))
        for key in keys:
            pygame.event.post(pygame.Event(pygame.KEYUP, key=key))
        return playing

    def edit_guard(self, old, new):
        file = self.data / "guard.yaml"
        file.write_text(file.read_text().replace(old, new))
        self.heist.reload()

    def picture(self):
        self.view.draw(self.heist)
        return pygame.image.tobytes(self.view.screen, "RGB")


@pytest.fixture
def player(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.syspath_prepend(GAME)
    pygame.display.init()
    pygame.font.init()
    yield Player(runpy.run_path(str(GAME / "main.py")), tmp_path)
    pygame.quit()
    for module in GAME.glob("*.py"):
        sys.modules.pop(module.stem, None)


def test_the_thief_sneaks_runs_and_stops_at_walls(player):
    thief = player.heist.thief
    start = thief.pos.x
    player.press(pygame.K_d, frames=20)
    assert thief.pos.x == pytest.approx(start + 1)
    player.press(pygame.K_RIGHT, pygame.K_LSHIFT, frames=12)
    assert thief.pos.x == pytest.approx(start + 2)
    player.press(pygame.K_LEFT, frames=120)
    assert thief.pos.x == pytest.approx(1.3, abs=0.06)
    assert not player.press(pygame.K_ESCAPE)


def test_a_pebble_draws_a_guard(player):
    thief = player.heist.thief
    thief.pos, thief.aim = (1.5, 1.5), (1, 0)
    player.press(pygame.K_SPACE, frames=3)
    assert thief.pebbles == 4
    assert player.world.entities("guard")[0].states[-1] == "Investigate"


def test_a_capture_stops_the_game_until_it_is_rewound(player):
    player.heist.thief.pos = (13.5, 1.5)
    player.press(frames=20)
    before = player.world.checksum()
    player.press(frames=200)
    assert player.world.globals.caught
    assert player.world.tick < 220
    ticks = player.world.tick - 20
    player.heist.rewind(ticks % 2)
    player.press(pygame.K_r, frames=ticks // 2)
    assert player.world.checksum() == before
    player.press(pygame.K_r, frames=30)
    assert player.world.tick == 0


@pytest.mark.parametrize("key", [pygame.K_r, pygame.K_F9, pygame.K_n], ids=["rewind", "load", "new game"])
def test_going_back_locks_the_door_again(player, key):
    door = player.world.entities("door")[0].pos
    player.press(pygame.K_F5, frames=2)
    player.heist.thief.pos = (door.x, door.y + 1)
    player.press()
    assert not player.world.map.is_walkable(door)
    player.world.globals.has_key = True
    player.press()
    assert player.world.map.is_walkable(door)
    player.press(key)
    assert not player.world.map.is_walkable(door)
    assert not player.world.globals.has_key


def test_a_missing_or_damaged_save_is_only_a_message(player):
    player.press(pygame.K_F9)
    assert player.heist.message.startswith("Not loaded")
    player.press(pygame.K_F5)
    player.heist.save_file.write_bytes(b"junk")
    player.press(pygame.K_F9)
    assert player.heist.message.startswith("Not loaded")
    assert player.world.tick == 3


def test_an_edit_is_taken_up_in_play_and_a_mistake_is_shown(player):
    guard = player.world.entities("guard")[1]
    player.press(pygame.K_F5, frames=90)
    assert guard.velocity.length == pytest.approx(1.6)
    player.edit_guard("speed: 1.6", "sped: 0.5")
    assert player.heist.message.startswith("guard.yaml:")
    assert "speed" in player.heist.message
    player.press(frames=10)
    assert guard.velocity.length == pytest.approx(1.6)
    player.edit_guard("sped", "speed")
    player.edit_guard("  clue:", "  nerve: 1\n  clue:")
    player.press(frames=10)
    assert guard.velocity.length == pytest.approx(0.5)
    for key in pygame.K_r, pygame.K_F9, pygame.K_n:
        player.press(key, frames=20)
        assert player.world.entities("guard")[1].nerve == 1


def test_the_overlay_changes_the_picture_and_not_the_world(player):
    player.press(frames=5)
    player.world.globals.caught = True  # Holds the world still.
    plain, checksum = player.picture(), player.world.checksum()
    player.press(pygame.K_TAB)
    assert player.picture() != plain
    player.press(pygame.K_TAB)
    assert (player.picture(), player.world.checksum()) == (plain, checksum)
