import itertools
import math
import random

import pytest

import gumption as gp

ROOMS = """\
################
#......#.......#
#......#.......#
#......#.......#
#......#.......#
#..............#
#......#.......#
################"""
FIELDS = {"foe": {"type": "entity"}, "spot": [0, 0], "rank": {"type": "int"}, "on": True}


def build(node, pos=(0, 0), *, body=None, walls=False, fields=None):
    """The bot goes one unit a tick. A mover's velocity is whatever is written."""
    world = gp.World(tick_rate=10, map=gp.Grid.from_text(ROOMS) if walls else None)
    world.load({"kind": "mover", "fields": {"velocity": [0, 0], "facing": [0, 0]}})
    brain = {"select": [[{**node, "when": "on"}, {"emit": "succeeded"}], {"emit": "failed"}]}
    body = {"speed": 10, "radius": 0.3, **(body or {})}
    world.load({"kind": "bot", "fields": FIELDS | (fields or {}), "body": body, "brain": brain})
    return world, world.spawn("bot", pos=pos)


def track(world, bot, ticks):
    return [(world.step(), tuple(bot.pos))[1] for _ in range(ticks)]


def outcome(world, ticks=1):
    return next((event.name for _ in range(ticks) for event in world.step()), "running")


def test_seek_goes_at_full_speed_and_stops_within_a_tenth():
    world, bot = build({"seek": "vec2(2.05, 0)"})
    assert track(world, bot, 2) == [(1, 0), (2, 0)]
    assert (outcome(world), bot.velocity) == ("succeeded", (0, 0))


def test_arrive_slows_in_proportion_to_the_distance():
    world, bot = build({"arrive": "vec2(6, 0)", "slow_within": 5})
    assert [x for x, _ in track(world, bot, 4)] == pytest.approx([1, 2, 2.8, 3.44])
    assert outcome(world, 30) == "succeeded"


def test_chase_goes_round_walls_and_never_overshoots():
    world, bot = build({"chase": "foe"}, (1.5, 1.5), walls=True)
    bot.foe = world.spawn("mover", pos=(9.5, 1.5))
    assert (outcome(world, 30), bot.pos) == ("succeeded", (9.5, 1.5))


@pytest.mark.parametrize(("look_ahead", "lead"), [("1s", 2), ("200ms", 1)])
@pytest.mark.parametrize(("node", "sign"), [({"pursue": "foe"}, 1), ({"evade": "foe", "safe": 9}, -1)])
def test_prediction_looks_as_far_as_the_distance_or_the_limit(node, sign, look_ahead, lead):
    world, bot = build({**node, "look_ahead": look_ahead})
    bot.foe = world.spawn("mover", pos=(4, 0), velocity=(0, 5))
    size = sign * math.hypot(4, lead)
    assert track(world, bot, 1)[0] == pytest.approx((4 / size, lead / size))


def test_flee_runs_straight_until_it_is_beyond_the_safe_distance():
    world, bot = build({"flee": "vec2(-1, 0)", "safe": 3})
    assert (outcome(world, 9), bot.pos, bot.velocity) == ("succeeded", (3, 0), (0, 0))


def test_a_stack_that_flees_from_its_own_spot_scatters():
    world, bot = build({"flee": "vec2(0, 0)", "safe": 3})
    other = world.spawn("bot")
    world.step()
    assert [math.hypot(*e.pos) for e in (bot, other)] == pytest.approx([1, 1])
    assert math.dist(bot.pos, other.pos) > 1


@pytest.mark.parametrize("start", [(1.5, 1.5), (6.5, 1.5), (1.5, 6.5), (3.5, 1.5)])
def test_flee_leaves_a_corner_by_the_door(start):
    world, bot = build({"flee": "vec2(3.5, 3.5)", "safe": 8, "speed": 4}, start, walls=True)
    assert outcome(world, 60) == "succeeded"
    assert bot.pos.x > 8


def test_with_nowhere_safe_flee_waits_far_away():
    world, bot = build({"flee": "vec2(2.5, 3.5)", "safe": 50}, (1.5, 1.5), walls=True)
    assert outcome(world, 40) == "running"
    assert bot.pos.x > 14


@pytest.mark.parametrize(
    ("options", "xs"),
    [
        ({}, [1, 2, 3, 2, 1, 2, 3]),
        ({"mode": "back_and_forth", "pause": "2 ticks"}, [1, 1, 1, 2, 2, 2, 3, 3, 3, 2, 2, 2, 1, 1, 1, 2]),
        ({"pause": "1 tick"}, [1, 1, 2, 2, 3, 3, 2, 1, 1]),
    ],
)
def test_patrol_visits_in_order_and_pauses_exactly(options, xs):
    world, bot = build({"patrol": [[1, 0], [2, 0], [3, 0]], **options})
    assert [x for x, _ in track(world, bot, len(xs))] == xs


def test_patrol_arrives_only_when_closer_than_within():
    world, bot = build({"patrol": [[4, 0], [-9, 0]], "within": 2})
    assert [x for x, _ in track(world, bot, 4)] == [1, 2, 3, 2]


def test_patrol_resumes_where_it_was_halted():
    world, bot = build({"patrol": [[1, 0], [1, 9]]})
    world.step(3)
    assert "waypoint = 1" in str(bot.why())
    bot.on = False
    world.step(2)
    bot.on = True
    assert track(world, bot, 1) == [(1, 3)]


def test_patrol_goes_by_paths_and_skips_what_it_cannot_reach():
    world, bot = build({"patrol": [[9.5, 1.5], [-5, -5], [1.5, 1.5]]}, (1.5, 1.5), walls=True)
    ends = [p for p, _ in itertools.groupby(track(world, bot, 50)) if p in [(9.5, 1.5), (1.5, 1.5)]]
    assert ends == [(9.5, 1.5), (1.5, 1.5), (9.5, 1.5)]


def test_patrol_skips_entities_that_are_gone_and_fails_with_none():
    world, bot = build({"patrol": "posts"}, fields={"posts": {"type": "list", "of": "entity", "max": 3}})
    bot.posts = posts = [world.spawn("mover", pos=(x, 0)) for x in (-5, 5)]
    posts[0].despawn()
    assert track(world, bot, 2) == [(1, 0), (2, 0)]
    posts[1].despawn()
    assert outcome(world) == "failed"


def test_wander_walks_the_radius_in_a_fresh_uniform_direction_each_time():
    world, bot = build({"wander": 2.5, "every": "4 ticks"})
    points = [(0, 0), *track(world, bot, 800)]
    legs = list(itertools.pairwise(points[::4]))
    assert [math.dist(*leg) for leg in legs] == pytest.approx([2.5] * 200)
    assert points[3::4] == points[4::4]
    quadrants = [(b[0] > a[0], b[1] > a[1]) for a, b in legs]
    assert all(30 < quadrants.count(q) < 70 for q in itertools.product([True, False], repeat=2))


@pytest.mark.parametrize("node", [{"wander": 30, "every": "5 ticks"}, {"flock": "bot", "radius": 3}])
def test_roaming_keeps_moving_between_walls(node):
    world, bot = build(node, (1.4, 1.4), walls=True)
    points = track(world, bot, 200)
    assert all(world.map.line_of_sight(*leg) for leg in itertools.pairwise(points))
    assert all(max(math.dist(points[i], p) for p in points[i : i + 10]) > 1 for i in range(190))


@pytest.mark.parametrize("clockwise", [False, True])
def test_orbit_joins_the_circle_and_keeps_its_speed(clockwise):
    world, bot = build({"orbit": "vec2(0, 0)", "radius": 4, "clockwise": clockwise}, (9, 0))
    for a, b in itertools.pairwise(track(world, bot, 60)[30:]):
        assert (math.hypot(*b), math.dist(a, b)) == pytest.approx((4, 1), abs=1e-3)
        assert (a[0] * b[1] < a[1] * b[0]) == clockwise


def test_flock_matches_the_rule_written_out():
    rng = random.Random(1)
    world, bot = build({"flock": "mover", "radius": 3, "separation": 2, "alignment": 3, "cohesion": 5})
    others = [[complex(rng.uniform(-4, 4), rng.uniform(-4, 4)) for _ in "pv"] for _ in range(40)]
    for p, v in others:
        world.spawn("mover", pos=(p.real, p.imag), velocity=(v.real, v.imag))
    near = [(p, v) for p, v in others if abs(p) <= 3]
    urge = sum(
        -2 * p / abs(p) * (1 - abs(p) / 3) ** 2 + (3 * v / 10 + 5 * p / 3) / len(near) for p, v in near
    )
    heading = 1 + urge * 0.4
    assert complex(*track(world, bot, 1)[0]) == pytest.approx(heading / abs(heading))


def test_a_flock_lines_up_and_keeps_apart():
    world, bot = build({"flock": "bot", "radius": 4, "speed": 2})
    bots = [bot, *(world.spawn("bot", pos=(i % 3, 0), facing=(math.cos(i), math.sin(i))) for i in range(11))]
    world.step(150)
    assert abs(sum(complex(*b.facing) for b in bots)) > 0.9 * len(bots)
    assert min(math.dist(a.pos, b.pos) for a, b in itertools.combinations(bots, 2)) > 0.5


@pytest.mark.parametrize(
    ("options", "places"),
    [
        ({"shape": "column"}, [(0, -2), (0, -4), (0, -6)]),
        ({"shape": "line"}, [(-2, 0), (2, 0), (-4, 0)]),
        ({"shape": "wedge"}, [(-2, -2), (2, -2), (-4, -4)]),
        ({"shape": "circle", "slots": 2}, [(0, 2), (0, -2), (0, 4)]),
    ],
)
def test_formation_slots_turn_with_the_leader(options, places):
    world, _ = build({"formation": "foe", "slot": "rank", "spacing": 2, **options})
    leader = world.spawn("mover", facing=(0, 1))
    bots = [world.spawn("bot", foe=leader, rank=rank) for rank in range(3)]
    world.step(9)
    assert [tuple(bot.pos) for bot in bots] == [pytest.approx(place, abs=1e-9) for place in places]


def test_a_place_behind_a_wall_is_drawn_in_to_the_leader():
    world, bot = build({"formation": "foe", "offset": [-3, 0]}, (1.5, 1.5), walls=True)
    bot.foe = world.spawn("mover", pos=(9.5, 1.5))
    assert outcome(world, 30) == "running"
    assert 8.3 < bot.pos.x < 9


@pytest.mark.parametrize(("node", "body"), [({"turn_rate": 450}, {}), ({}, {"turn_rate": 450})])
def test_face_turns_at_its_rate_even_right_round(node, body):
    world, bot = build({"face": "vec2(-5, 0)", **node}, body=body)
    assert (outcome(world, 2), bot.facing) == ("running", pytest.approx((0, 1)))
    assert (outcome(world, 2), bot.facing, bot.pos) == ("succeeded", (-1, 0), (0, 0))


AIMED = [
    *({key: "foe"} for key in ("seek", "arrive", "chase", "pursue")),
    *({key: "foe", "safe": 6} for key in ("flee", "evade")),
    {"orbit": "foe", "radius": 2},
    {"formation": "foe", "slot": 1},
    {"patrol": "[foe.pos, spot]", "pause": "2 ticks"},
]
ALL = [*AIMED, {"wander": 3, "every": "4 ticks"}, {"flock": "bot", "radius": 3}]


def each(nodes):
    return pytest.mark.parametrize("node", nodes, ids=lambda node: next(iter(node)))


@each([*AIMED, {"face": "foe"}, {"patrol": []}])
def test_it_fails_and_stands_still_when_there_is_nothing_to_aim_at(node):
    world, bot = build(node)
    bot.foe = foe = world.spawn("mover", pos=(4, 0))
    world.step()
    foe.despawn()
    assert (outcome(world), bot.velocity) == ("failed", (0, 0))


@each(ALL)
@pytest.mark.parametrize("walls", [False, True])
def test_it_replays_after_a_restore_and_ends_with_its_node(node, walls):
    world, bot = build({**node, "speed": 2}, (1.5, 2.5), walls=walls)
    bot.foe = world.spawn("mover", pos=(5.5, 4.5), velocity=(0, -1))
    world.spawn("bot", pos=(2.5, 2.5), foe=bot.foe)
    world.step(3)
    snapshot = world.snapshot()
    first = track(world, bot, 12), world.checksum()
    world.restore(snapshot)
    assert (track(world, bot, 12), world.checksum()) == first
    world.restore(snapshot)
    assert math.hypot(*bot.velocity) > 0
    assert "running" in str(bot.why())
    bot.on = False
    assert len(set(track(world, bot, 3))) == 1


@each([*ALL, {"face": "foe"}, {"orbit": "foe", "radius": 0}, {"flock": "bot", "radius": 0}, {"wander": 0}])
@pytest.mark.parametrize("walls", [False, True])
def test_degenerate_geometry_stays_finite(node, walls):
    world, _ = build(node, (2.5, 2.5), walls=walls, body={"speed": "10 * rank"})
    world.load({"kind": "ghost", "fields": {"far": 0.0}, "brain": {"set": {"pos": "vec2(far / far, 1)"}}})
    foes = [world.spawn("mover", pos=(2.5, 2.5)), world.spawn("ghost")]
    bots = [world.spawn("bot", pos=(2.5, 2.5), foe=foe, rank=rank) for foe in foes for rank in (0, 1)]
    world.step(8)
    assert all(math.isfinite(x) for bot in bots for x in (*bot.pos, *bot.velocity, *bot.facing))


@each([*ALL[:-3], *ALL[-2:]])
def test_in_three_dimensions_the_height_is_left_alone(node):
    world = gp.World(tick_rate=10, dimensions=3)
    world.load({"kind": "bot", "fields": {"foe": {"type": "entity"}}, "body": {"speed": 10}, "brain": node})
    bot = world.spawn("bot", pos=(1, 1, 1), foe=world.spawn("bot", pos=(3, 3, 3)))
    world.step()
    assert math.dist(bot.pos, (1, 1, 1)) > 0.1
    assert bot.pos.y == 1


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"patrol": "rank"}, "needs a list"),
        ({"formation": "foe"}, "either `slot` or `offset`"),
        ({"formation": "foe", "offset": [1, 0], "spacing": 2}, "means nothing"),
        ({"pursue": "spot"}, "takes entity"),
        ({"flee": "foe"}, "safe"),
    ],
)
def test_a_mistake_says_what_is_wrong(node, message):
    with pytest.raises(gp.DefinitionError, match=message):
        build(node)


def test_a_velocity_of_another_type_is_a_mistake_in_the_definition():
    world = gp.World()
    world.load({"kind": "sign", "fields": {"velocity": "brisk"}})
    with pytest.raises(gp.DefinitionError, match=r'brain\.pursue: "velocity" has different types'):
        world.load({"kind": "bot", "fields": FIELDS, "body": {"speed": 1}, "brain": {"pursue": "foe"}})


@pytest.mark.parametrize("avoid", [False, True])
def test_a_follower_settles_in_its_place_at_the_pace_of_its_leader(avoid):
    world, bot = build({"formation": "foe", "offset": [-2, 1]}, (-5, 0), body={"avoid": avoid})
    world.load({"kind": "leader", "body": {"speed": 2}, "brain": {"seek": [99, 0]}})
    bot.foe = leader = world.spawn("leader")
    world.step(40)
    for _ in range(10):
        world.step()
        assert (*bot.pos, *bot.velocity) == pytest.approx((leader.pos.x - 2, 1, 2, 0), abs=0.01)
