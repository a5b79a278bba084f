import math
import random
from fractions import Fraction

import pytest
from senses.perception_rig import FAR, ROOM, history, level, pair

import gumption as gp


def touches(a, b, cell):
    """Whether a segment meets a closed unit square, in exact arithmetic."""
    enter, leave = Fraction(0), Fraction(1)
    for start, end, low in zip(map(Fraction, a), map(Fraction, b), cell, strict=True):
        if max(start, end) < low or min(start, end) > low + 1:
            return False
        if start != end:
            times = (low - start) / (end - start), (low + 1 - start) / (end - start)
            enter, leave = max(enter, min(times)), min(leave, max(times))
    return enter <= leave


def in_view(a, heading, b, walls, reach, cone):
    turn = math.remainder(math.atan2(b[1] - a[1], b[0] - a[0]) - heading, math.tau)
    if math.dist(a, b) > reach or abs(math.degrees(turn)) > cone / 2:
        return False
    return not any(touches(a, b, wall) for wall in walls)


@pytest.mark.parametrize(("seed", "reach", "cone"), [(1, 30, 360), (2, 6, 360), (3, 9, 110), (4, 7, 250)])
def test_who_sees_whom_among_obstacles_equals_brute_force(seed, reach, cone):
    rng = random.Random(seed)
    cells = [(x, y) for x in range(16) for y in range(16)]
    rng.shuffle(cells)
    walls, floor = cells[:25], cells[25:]
    art = "\n".join("".join(".#"[(x, y) in walls] for x in range(16)) for y in range(16))
    sight = {"range": reach, "cone": cone}
    world = level(art, notices=["friendly"], sight=sight, memory={"slots": 24})
    places = [(x + rng.random(), y + rng.random()) for x, y in floor[:25]]
    headings = [rng.uniform(0, math.tau) for _ in places]
    guards = world.spawn_many("guard", 25, pos=places, facing=[(math.cos(h), math.sin(h)) for h in headings])
    seen = {(event.entity, event.target) for event in world.step().of("perceived")}
    expected = {
        (guards[i], guards[j])
        for i in range(25)
        for j in range(25)
        if i != j and in_view(places[i], headings[i], places[j], walls, reach, cone)
    }
    assert 20 < len(expected) < 550
    assert seen == expected


@pytest.mark.parametrize(("gap", "seen"), [(0, True), (4.99, True), (5, True), (5.01, False)])
def test_sight_reaches_exactly_its_range(gap, seen):
    world = level(sight={"range": 5, "cone": 20})
    guard, thief = pair(world, (0, 0), (gap, 0))
    world.step()
    assert (guard.threat, guard.threat_visible) == (thief if seen else None, seen)


@pytest.mark.parametrize("cone", [10, 90, 180, 270, 350])
def test_a_cone_is_its_whole_angle_about_the_facing(cone):
    for side in (1, -1):
        for beyond in (-1, 1):
            world = level(sight={"range": 5, "cone": cone})
            angle = math.radians(90 + side * (cone / 2 + beyond))
            guard, _ = pair(world, (0, 0), (math.cos(angle), math.sin(angle)), facing=(0, 1))
            world.step()
            assert guard.threat_visible == (beyond < 0)


def test_a_wall_beyond_the_target_does_not_count():
    world = level(ROOM, sight={"range": 9})
    guard, thief = pair(world, (0.5, 2.5), (3.9, 2.5))
    world.step()
    assert guard.threat == thief


def test_opening_a_door_reveals_what_is_behind_it():
    world = level(ROOM, sight={"range": 9})
    guard, _ = pair(world, (0.5, 2.5), (6.5, 2.5))
    assert history(world, guard, "threat_visible", 2) == [False, False]
    world.map.set_cell((4.5, 2.5), True)
    assert history(world, guard, "threat_visible", 1) == [True]


def test_sight_does_not_slip_between_diagonal_walls():
    world = level(".#\n#.", sight={"range": 9})
    guard, _ = pair(world, (0.5, 0.5), (1.5, 1.5))
    world.step()
    assert guard.threat is None


def test_awareness_builds_in_sight_and_fades_out_of_it():
    world = level(sight={"range": 9, "build": "500ms", "fade": "1s"}, memory={"forget": "9s"})
    guard, thief = pair(world)
    assert history(world, guard, "awareness", 4) == pytest.approx([0.2, 0.4, 0.6, 0.8])
    assert not guard.engaged
    assert history(world, guard, "awareness", 2) == [1, 1]
    assert guard.engaged
    thief.pos = FAR
    assert history(world, guard, "awareness", 12) == pytest.approx(
        [n / 10 for n in range(9, -1, -1)] + [0, 0]
    )


@pytest.mark.parametrize("ticks", [3, 7, 10, 49])
def test_awareness_is_full_after_exactly_its_ticks(ticks):
    world = level(sight={"range": 9, "build": f"{ticks} ticks"})
    guard, _ = pair(world)
    assert history(world, guard, "engaged", ticks) == [False] * (ticks - 1) + [True]


def test_looking_less_often_is_staggered():
    world = level(sight={"range": 9}, every="4 ticks")
    world.spawn_many("guard", 8, pos=(0, 0))
    world.spawn("thief", pos=(1, 0))
    assert [len(world.step().of("perceived")) for _ in range(6)] == [2, 2, 2, 2, 0, 0]


def test_looking_less_often_does_not_slow_awareness():
    world = level(sight={"range": 9, "build": "2s"}, every="4 ticks")
    guard, _ = pair(world)
    assert 16 <= history(world, guard, "awareness", 30).index(1) <= 23


@pytest.mark.parametrize("up", ["y", "z"])
def test_in_3d_walls_and_cones_lie_in_the_ground_plane(up):
    def place(a, b, height=0):
        return (a, height, b) if up == "y" else (a, b, height)

    world = level(ROOM, options={"dimensions": 3, "up": up}, sight={"range": 9, "cone": 120})
    guard, thief = pair(world, place(0.5, 2.5), place(6.5, 2.5, 1), facing=place(1, 0))
    world.step()
    thief.pos = place(0.5, 4.5, 1)
    world.step()
    assert guard.threat is None
    thief.pos = place(3.5, 3.5, 1)
    world.step()
    assert (guard.threat, guard.threat_pos) == (thief, place(3.5, 3.5, 1))


@pytest.mark.parametrize("art", [None, ROOM])
def test_degenerate_places_give_finite_and_repeatable_results(art):
    places = [(0, 0), (0, 0), (4, 1), (4.5, 2.5), (5, 4), (-3, 2), (10, 5), (1e15, -1e15), (1e-300, 0)]

    def run():
        world = level(art, sight={"range": 20, "cone": 90}, hearing={"range": 3, "muffling": 0.5})
        guards = world.spawn_many("guard", len(places), pos=places, facing=(0, 0))
        world.spawn_many("thief", len(places), pos=places)
        world.noise((4.5, 2.5), 5)
        world.step(3)
        for guard in guards:
            assert all(map(math.isfinite, (*guard.threat_pos, *guard.noise_pos, guard.awareness)))
        assert guards[0].threat_visible
        return world.checksum()

    assert run() == run()


@pytest.mark.parametrize(
    ("senses", "message"),
    [
        ({"sight": {"range": -1}}, "range"),
        ({"sight": {"range": 1, "cone": 400}}, "cone"),
        ({"attitudes": {"thieves": "hostle"}}, "hostile"),
        ({"memory": {"slots": 0}}, "slots"),
        ({"aggression": "angry"}, "aggressive"),
    ],
)
def test_senseless_settings_are_refused(senses, message):
    with pytest.raises(gp.DefinitionError, match=message):
        level(**senses)
