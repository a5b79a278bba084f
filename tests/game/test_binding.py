from dataclasses import dataclass
from types import SimpleNamespace as Thing

import pytest
from pytest import approx

import gumption as gp

CENTRE = {"pos": "rect.center"}


@pytest.fixture
def sprite(pygame):
    sprite = pygame.sprite.Sprite()
    sprite.rect, sprite.aim, sprite.health = pygame.Rect(-2, -2, 4, 4), pygame.Vector2(), 7
    return sprite


def test_a_sprite_is_read_before_a_step_and_written_after(world, sprite, pygame):
    runner = world.spawn("runner", pos=(1, 0))
    world.bind(runner, sprite, read={"hp": "health"}, write={**CENTRE, "facing": "aim"}, scale=32)
    assert (runner.hp, sprite.rect.center, runner.bound) == (7, (32, 0), sprite)
    sprite.health = 3
    world.step(2)
    assert (runner.hp, sprite.rect.center) == (3, (96, 0))
    assert type(sprite.aim) is pygame.Vector2
    assert sprite.aim == (1, 0)


def test_esper_entities(world, esper):
    @dataclass
    class Position:
        x: float = 0
        y: float = 0

    @dataclass
    class Health:
        points: int

    ids = [esper.create_entity(Position(), Health(points)) for points in (1, 2)]
    runners = world.spawn_many("runner", 2, pos=[(0, 0), (5, 0)])

    def place(entity, pos):
        esper.add_component(entity, Position(*pos))

    read = {"ammo": lambda entity: esper.component_for_entity(entity, Health).points}
    world.bind(runners, ids, read=read, write={"pos": place}, on_gone=esper.delete_entity)
    world.step()
    assert runners["ammo"].tolist() == [1, 2]
    assert esper.component_for_entity(runners[1].bound, Position) == Position(6, 0)
    runners[0].despawn()
    world.step()
    assert [esper.entity_exists(one) for one in ids] == [False, True]


def test_parts_of_vectors_other_types_and_mixed_kinds(world):
    world.load({"kind": "rock", "fields": {"hp": 1, "mood": "stony"}})
    world.spawn("runner", pos=(1, 0)), world.spawn("rock", pos=(3, 4))
    things = [Thing(x=0, y=0, mood="", percent=50), Thing(x=0, y=0, mood="", percent=25)]
    write = {"pos": ("x", "y"), "mood": "mood"}
    world.bind(world.entities(), things, read={"hp": "percent"}, write=write, scale={"hp": 100})
    world.step()
    assert [(one.x, one.y, one.mood) for one in things] == [(2, 0, "calm"), (3, 4, "stony")]
    assert world.entities()["hp"].tolist() == [0.5, 0.25]


def test_both_ways_loses_nothing_to_whole_pixels_and_lets_the_game_teleport(world, sprite):
    runner = world.spawn("runner")
    world.bind(runner, sprite, read=CENTRE, write=CENTRE, scale=0.25, interpolate=True)
    for _ in range(17):
        world.advance(0.05)
    assert (runner.pos.x, sprite.rect.center) == (approx(8), (1, 0))
    sprite.rect.center = (10, 0)
    world.step()
    assert runner.pos.x == approx(41)


def test_interpolated_writes_on_frames_with_and_without_a_tick(world):
    thing = Thing(at=(0, 0))
    world.bind(world.spawn("runner"), thing, write={"pos": "at"}, interpolate=True)
    seen = []
    for seconds in (0.125, 0.05, 0.05):
        world.advance(seconds)
        seen.append(thing.at[0])
    assert seen == approx([0.25, 0.75, 1.25])


def test_a_rollback_is_not_undone_by_the_object(world, sprite):
    runner = world.spawn("runner")
    world.bind(runner, sprite, read=CENTRE, write=CENTRE)
    world.keep_history(8)
    world.step(5)
    world.rollback(3)
    world.step(0)
    assert runner.pos == sprite.rect.center == (2, 0)


def test_an_undone_spawn_does_not_pass_its_object_on(world, sprite):
    ended = []
    world.keep_history(4)
    first = world.spawn("runner")
    world.bind(first, sprite, write=CENTRE, on_gone=ended.append)
    world.step()
    world.rollback(1)
    second = world.spawn("runner")
    world.step(3)
    assert (second.id, second.bound, ended, sprite.rect.center) == (first.id, None, [sprite], (1, 0))


def test_the_past_keeps_what_was_read(world, sprite):
    world.bind(world.spawn("runner"), sprite, read={"goal": "aim"})
    world.keep_history(8)
    sums = []
    for tick in range(5):
        sprite.aim.update(3 - tick, tick)
        world.step()
        sums.append(world.checksum())
    past = world.at(0)
    assert [(past.step(), past.checksum())[1] for _ in sums] == sums


def test_the_sync_test_keeps_bindings(sprite):
    world = gp.World(sync_test=3)
    world.load({"kind": "a", "fields": {"hp": 0}})
    for health in range(6):
        sprite.health = health
        world.bind(world.spawn("a"), sprite, read={"hp": "health"})
        world.step()
    assert world.entities()["hp"].tolist() == [5] * 6


def test_binding_again_replaces_and_unbinding_stops(world):
    runner, old, new = world.spawn("runner"), Thing(at=None), Thing(at=None)
    world.bind(runner, old, write={"pos": "at"}, on_gone=pytest.fail)
    world.bind(runner, new, write={"pos": "at"}, on_gone=pytest.fail)
    world.step()
    world.unbind(runner)
    world.step()
    assert (old.at, new.at, runner.bound) == ((0, 0), (1, 0), None)
    world.bind(runner, new, on_gone=pytest.fail)
    runner.despawn()
    world.unbind(runner)
    world.step()


def test_a_wrong_value_names_its_object_and_nothing_is_copied(world):
    runners = world.spawn_many("runner", 2)
    things = [Thing(hp=1, ammo=1), Thing(hp=1, ammo=1)]
    world.bind(runners, things, read={"hp": "hp", "ammo": "ammo"})
    things[0].hp, things[1].ammo = 5, "lots"
    with pytest.raises(gp.FieldTypeError, match=r"namespace\(.*lots.*runner.ammo takes int"):
        world.step()
    assert (world.tick, runners["hp"].tolist()) == (0, [1, 1])


def test_events_outlast_a_setter_that_raises(world):
    world.load({"kind": "crier", "brain": {"emit": "cry"}})
    crier = world.spawn("crier")
    world.bind(crier, None, write={"pos": lambda _, pos: 1 / (1 - world.tick)})
    with pytest.raises(ZeroDivisionError):
        world.step()
    assert [event.tick for event in world.step()] == [0, 1]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"write": {"pos": "rect.centre"}}, r'Rect has no attribute "centre".*center'),
        ({"read": {"hpp": "health"}}, r'no field "hpp".*hp'),
        ({"read": {"hp": ("health", "health")}}, "2 parts"),
        ({"read": {"hp": 3}}, "bound to a path"),
        ({"read": ["hp"]}, "maps fields to attributes"),
        ({"read": {"hp": "health", "pos": "health"}}, "takes vec2"),
        ({"write": CENTRE, "scale": 0}, "above 0"),
        ({"write": CENTRE, "scale": {"hp": 2}}, 'scale names "hp"'),
        ({"on_gone": 3}, "on_gone"),
    ],
)
def test_mistakes_change_nothing(world, sprite, terms, message):
    runner = world.spawn("runner")
    before = world.checksum()
    with pytest.raises(gp.UsageError, match=message):
        world.bind(runner, sprite, **terms)
    assert (runner.bound, world.checksum()) == (None, before)


def test_a_group_needs_an_object_for_each(world, sprite):
    with pytest.raises(gp.UsageError, match="needs 2 objects, not 1"):
        world.bind(world.spawn_many("runner", 2), [sprite])
