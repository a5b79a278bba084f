"""The rules of the platformer and of hex tactics."""

import runpy

from support import ROOT


def new_game(example):
    return runpy.run_path(str(ROOT / "examples" / example / "game.py"))["Game"]()


def test_a_goblin_crosses_every_link_without_entering_a_wall():
    links = new_game("11_platformer").world.map.links
    assert {link.type for link in links} == {"jump", "drop", "ladder"}
    game = new_game("11_platformer")
    world, taken = game.world, set()
    world.entities("bat").despawn()
    for link in links:
        world.entities("goblin").despawn()
        goblin, game.hero.footing = world.spawn("goblin", pos=link.start), link.end
        for _ in range(300):
            taken |= {event.name for event in world.step().of("link_entered")}
            assert world.map.terrain_at(goblin.pos) != "wall", link
            if (goblin.pos - link.end).length <= 0.5:
                break
        else:
            raise AssertionError(f"{link} left the goblin at {goblin.pos}")
    assert taken == {"jump", "drop", "ladder"}


def test_the_bat_flies_round_the_platforms_to_a_hero_who_stands_still():
    game = new_game("11_platformer")
    game.world.entities("goblin").despawn()
    (bat,), crossed = game.world.entities("bat"), set()
    for _ in range(1500):
        game.tick(0, 0, False)
        crossed.add(game.world.map.terrain_at(bat.pos))
    assert "air" in crossed and "wall" not in crossed
    assert game.outcome == "You are caught."


def test_an_archer_strikes_once_a_turn_at_an_enemy_whom_it_cannot_walk_to():
    game = new_game("12_hex_tactics")
    ours, theirs = (unit for unit in game.world.entities() if unit.role == "archer")
    if ours.faction == "red":
        ours, theirs = theirs, ours
    ours.pos, theirs.pos = map(game.level.centre_of, [(6, 4), (9, 4)])
    assert all(x < 9 for x, _ in game.move_range(ours))
    assert game.targets(ours) == [theirs]
    game.strike(ours, theirs)
    game.strike(ours, theirs)
    assert theirs.hp == 3
    game.end_turn()
    assert ours.hp == 3 and "across the water" in game.news[0]


def test_raiders_start_in_the_fog_and_beat_a_side_that_only_waits():
    game = new_game("12_hex_tactics")
    fog = game.world.visible("blue")
    assert all((fog[y, x] == 2) == (unit.faction == "blue") for (x, y), unit in game.units().items())
    for _ in range(40):
        game.end_turn()
        assert len(game.units()) == len(game.world.entities())
    assert game.outcome == "Red wins."
