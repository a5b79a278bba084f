"""Queries with conditions, limits and totals, against plain Python."""

import math

import numpy as np
import pytest

import gumption as gp

ENTITY = {"type": "entity"}


def scattered(rng, count, layout):
    if layout == "lattice":  # Many ties.
        return rng.integers(0, 24, (count, 2)).astype(float)
    if layout == "piles":
        return np.array([(3, 3), (3, 3.001), (20, 9)])[rng.integers(0, 3, count)]
    if layout == "line":
        return np.column_stack([np.full(count, 5.0), rng.integers(0, 200, count) / 8])
    return rng.random((count, 2)) * 24 + 1000 * (rng.random((count, 1)) < 0.02)


def mine(brain, fields, **options):
    world = gp.World(**options)
    world.load({"kind": "ore", "fields": {"worth": 0, "rich": False}})
    world.load({"kind": "gem", "tags": ["ore"], "fields": {"worth": 0}})
    world.load({"kind": "slag", "tags": ["ore"]})
    world.load({"kind": "miner", "fields": {"greed": 0, "reach": 0, **fields}, "brain": brain})
    return world


def squared(a, b):
    return sum((x - y) * (x - y) for x, y in zip(a, b, strict=True))


CONDITIONS = {
    "true": lambda worth, greed: True,
    "it.worth > greed": lambda worth, greed: worth is not None and worth > greed,
    "it.worth > 97": lambda worth, greed: worth is not None and worth > 97,
    "greed / 30 >= it.worth and greed > 85": lambda worth, greed: (
        worth is not None and greed / 30 >= worth and greed > 85
    ),
    "it.worth == greed or it.worth == 0": lambda worth, greed: worth in (greed, 0),
}


@pytest.mark.parametrize("layout", ["lattice", "piles", "line", "loose"])
@pytest.mark.parametrize("where", CONDITIONS)
def test_results_match_plain_python_as_the_population_changes(where, layout):
    rng, found = np.random.default_rng(len(where)), f"nearby(ore, reach, where={where})"
    few = f"nearby(ore, reach, where={where}, limit=5)"
    writes = {
        "near": f"nearest(ore, reach, where={where})",
        "top": f"best({found}, it.worth)",
        "many": found,
        "total": f"sum({found}.worth)",
        "some": f"sum({few}.worth)",
        "valued": f"len({few}.worth)",
        "most": f"max({found}.worth) if len({found}.worth) > 0 else -1",
    }
    fields = {name: ENTITY if name in ("near", "top") else 0 for name in writes}
    world = mine({"set": writes}, fields, threads=1 + len(layout) % 2)
    miners = world.spawn_many("miner", 40, pos=scattered(rng, 40, "lattice"), greed=rng.integers(80, 102, 40))
    miners["reach"], ores = rng.choice([0, 3, 9, math.inf], 40), []
    for _ in range(3):
        for kind in ("ore", "gem", "slag", "ore"):
            worth = {} if kind == "slag" else {"worth": rng.integers(0, 100, 40)}
            ores += world.spawn_many(kind, 40, pos=scattered(rng, 40, layout), **worth)
        for _ in range(15):
            ores.pop(rng.integers(len(ores))).despawn()
        world.step()
        known = [(e, tuple(e.pos), getattr(e, "worth", None)) for e in world.entities(tag="ore")]
        for me in miners:
            here, reach, greed = tuple(me.pos), me.reach, me.greed
            matches = [
                (e, squared(pos, here), worth)
                for e, pos, worth in known
                if squared(pos, here) <= reach * reach and CONDITIONS[where](worth, greed)
            ]
            closest = sorted(matches, key=lambda match: match[1])[:5]
            valued = [match for match in matches if match[2] is not None]
            assert me.near == (closest[0][0] if closest else None)
            assert me.top == max(valued, key=lambda match: match[2], default=[None])[0]
            assert (me.many, me.total) == (len(matches), sum(match[2] for match in valued))
            assert me.most == max((match[2] for match in valued), default=-1)
            assert me.some == sum(match[2] or 0 for match in closest)
            assert me.valued == sum(match[2] is not None for match in closest)


def value_of(expression, default=0, before=(), **fields):
    world = mine([*before, {"set": {"result": expression}}], {"result": default, **fields})
    ores = world.spawn_many("ore", 4, pos=[(1, 0), (2, 0), (3, 0), (9, 0)], worth=[0, 5, 7, 9])
    ores["rich"] = [False, True, True, True]
    world.spawn("slag", pos=(3, 1))
    me = world.spawn("miner", greed=4)
    if "known" in fields:
        me.known = list(ores)
    world.step()
    return list(ores).index(me.result) if isinstance(me.result, gp.Entity) else me.result


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("mean(nearby(ore, 5).worth)", 4),
        ("min(nearby(ore, 5, where=it.rich).worth)", 5),
        ("mean(nearby(ore, 0.5).worth)", -1),
        ("min(nearby(ore, 0.5).worth)", -1),
        ("sum(nearby(ore, 5).pos).x", 9),
        ("max(nearby(ore, 5).pos.x)", 3),
        ("count(nearby(ore, 5).rich) * 10 + count(nearby(ore, 5))", 24),
        ("any(nearby(ore, 5).rich) * 10 + all(nearby(ore, 5).rich)", 10),
        ("any(nearby(ore, 0.5)) * 10 + all(nearby(ore, 0.5).rich)", 1),
        ("min(nearby(ore, 5), 9)", 4),
        ("nearby(ore, 2, around=[9, 1])", 1),
        ("nearest(ore, where=it.worth > mean(nearby(ore, 5, where=it.worth > greed).worth)).worth", 7),
        ("nearest(ore, where=nearby(slag, 1, around=it) > 0).worth", 7),
        ("best(nearby(ore, 20), it.worth - distance(it)).worth", 7),
    ],
)
def test_totals_and_nested_queries(expression, expected):
    assert value_of(expression, -1) == expected


def test_a_query_sees_the_agents_earlier_writes_and_its_lists():
    assert value_of("nearest(ore, where=it.worth > greed)", ENTITY, [{"set": {"greed": 8}}]) == 3
    likes = {"type": "list", "of": "float", "default": [0, 1, 1, 1]}
    before = [{"set": {"likes": [0, 0, 0, 1]}}]
    assert value_of("nearest(ore, where=likes[int(it.pos.x)] > 0)", ENTITY, before, likes=likes) == 2


def test_a_query_reads_a_map_by_candidate():
    liking = {"type": "map", "keys": "entity", "of": "float"}
    before = [{"set": {"liking[nearest(ore, where=it.worth == 7)]": 2}}]
    assert value_of("best(nearby(ore, 20), liking[it])", ENTITY, before, liking=liking) == 2


def test_best_picks_from_a_list():
    assert value_of("best(known, -abs(it.worth - 6))", ENTITY, known={"type": "list", "of": "entity"}) == 1


def test_a_field_called_it_wins():
    assert value_of("nearby(ore, 20, where=it == 3)", it=3) == 5


def test_chance_differs_by_candidate_and_not_by_how_many_are_tested():
    def picks(far):
        world = mine({"set": {"near": "nearest(ore, 50, where=chance(0.05))"}}, {"near": ENTITY})
        miners = world.spawn_many("miner", 30)
        world.spawn_many("ore", 300, pos=[(x / 10, 0) for x in range(300)])
        world.spawn_many("ore", far, pos=(90, 90))
        world.step()
        return [me.near.pos.x for me in miners]

    assert picks(1) == picks(500)
    assert len(set(picks(1))) > 10


def test_a_condition_may_call_the_game():
    world = mine({"set": {"near": "nearest(ore, 5, where=shiny(it))"}}, {"near": ENTITY})
    world.function("shiny")(lambda me, ore: ore.worth > 1)
    ores = world.spawn_many("ore", 3, pos=[(1, 0), (3, 0), (2, 0)], worth=[0, 5, 5])
    me = world.spawn("miner")
    world.step()
    assert me.near == ores[2]


def test_a_planner_queries_with_the_planned_fields():
    actions = [
        {"name": "settle", "effects": {"greed": 1}},
        {"name": "dig", "when": "nearby(ore, 9, where=it.worth > greed) > 0", "effects": {"done": True}},
    ]
    world = mine({"goap": {"goals": [{"name": "work", "want": "done"}], "actions": actions}}, {"done": False})
    world.spawn("ore", worth=3)
    me = world.spawn("miner", greed=5)
    world.step(5)
    assert (me.greed, me.done) == (1, True)


def test_the_nearest_of_many_at_one_place_is_the_earliest_other():
    world = mine({"set": {"near": "nearest(miner)"}}, {"near": ENTITY})
    miners = world.spawn_many("miner", 200, pos=[(0, 0), (0, 1e-9)] * 100)
    world.step()
    assert list(miners["near"]) == [miners[2], miners[3], *[miners[0], miners[1]] * 99]


def workers(targets, run=None, **keys):
    run = run or [{"set": {"job": "target"}}, {"wait": "9s"}]
    action = {"name": "dig", "targets": targets, "run": run, **keys}
    return mine({"utility": {"actions": [action]}}, {"job": ENTITY})


@pytest.mark.parametrize("layout", ["piles", "loose"])
def test_a_limit_counts_only_targets_with_room(layout):
    world = workers("nearby(ore, inf, limit=4)", claim=1)
    ores = world.spawn_many("ore", 100, pos=scattered(np.random.default_rng(0), 100, layout))
    miners = world.spawn_many("miner", 100)
    world.step()
    assert set(miners["job"]) == set(ores)


def test_a_limit_skips_barred_targets():
    run = [{"check": "target.worth > 0"}, {"set": {"job": "target"}}]
    world = workers("nearby(ore, 9, limit=1)", run, retry_after="9s")
    ores = world.spawn_many("ore", 3, pos=[(1, 0), (2, 0), (3, 0)], worth=[0, 0, 1])
    me = world.spawn("miner")
    world.step(4)
    assert me.job == ores[2]


def test_a_limit_keeps_the_present_target_while_it_qualifies():
    by_worth = [{"input": "target.worth", "max": 10}]
    world = workers("nearby(ore, 9, where=it.worth < 9, limit=1)", considerations=by_worth)
    far, me = world.spawn("ore", pos=(5, 0), worth=8), world.spawn("miner")
    world.step()
    near = world.spawn("ore", pos=(1, 0), worth=2)
    world.spawn("ore", pos=(2, 0), worth=8.5)
    world.step(2)
    assert me.job == far
    far.worth = 9
    world.step(2)
    assert me.job == near


def test_why_shows_queries():
    world = workers("nearby(ore, 9, where=it.worth > greed, limit=2)", claim=1)
    world.spawn_many("ore", 3, worth=[1, 1, 5])
    _, late, greedy = world.spawn_many("miner", 3, greed=[2, 2, 7])
    world.step()
    assert "every match is fully claimed or barred" in str(late.why())
    assert "in_range = 3, matching = 0" in str(greedy.why())
    world = mine({"when": "sum(nearby(ore, 9).worth) > 50", "wait": "1s"}, {})
    world.spawn("ore", worth=42)
    assert "sum(nearby(ore, 9).worth) = 42" in str(world.spawn("miner").why())


def test_a_restore_forgets_later_entities():
    world = mine({"set": {"total": "sum(nearby(ore, 9).worth)"}}, {"total": 0})
    me = world.spawn("miner")
    before = world.snapshot()
    world.spawn_many("ore", 3, worth=5)
    world.step()
    world.restore(before)
    world.spawn("slag")
    world.spawn("gem", worth=1)
    world.step()
    assert me.total == 1


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("nearby(ore, 3, were=true)", 'Did you mean "where"'),
        ("nearby(ore, 3, limit=0)", "a limit is a whole number"),
        ("nearby(ore, 3, where=true, where=true)", "twice|repeated"),
        ("nearest(ore, limit=2)", 'takes no "limit"'),
        ("nearby(ore, 3).worth", "a value for each entity"),
        ("sum(nearby(ore, 3))", "needs a field"),
        ("sum(nearby(ore).worth)", "cannot take 1 argument"),
        ("it.worth", "have a candidate"),
        ("best(3, it.worth)", "expected a list"),
        ("abs(x=1)", "by position"),
    ],
)
def test_mistakes(expression, message):
    with pytest.raises(gp.DefinitionError, match=message):
        mine({"set": {"greed": expression}}, {})
