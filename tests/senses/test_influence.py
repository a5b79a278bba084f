import math

import numpy as np
import pytest

from gumption import DefinitionError, Grid, UsageError, World

PROBE = {"kind": "probe", "fields": {"felt": 0.0}, "brain": {"set": {"felt": "influence(danger)"}}}
SHAPES = {"linear": lambda near: near, "quadratic": lambda near: near**2, "none": lambda near: 1}


def source(kind="source", **keys):
    return {"kind": kind, "fields": {"power": 1.0}, "influence": {"danger": {"strength": "power", **keys}}}


def world_of(*definitions, **options):
    world = World(**options)
    for definition in definitions:
        world.load(definition)
    return world


def summed(point, sources):
    return sum(
        power * SHAPES[falloff](1 - math.dist(point, pos) / radius)
        for pos, power, radius, falloff in sources
        if math.dist(point, pos) <= radius
    )


def test_expressions_and_arrays_agree_with_a_sum_over_every_source():
    random, world, sources = np.random.default_rng(1), world_of(PROBE), []
    for radius, falloff in enumerate(SHAPES, 3):
        world.load(source(falloff, radius=radius, falloff=falloff))
        places, powers = random.uniform(0, 40, (40, 2)), random.uniform(-2, 3, 40)
        world.spawn_many(falloff, 40, pos=places, power=powers)
        sources += [(pos, power, radius, falloff) for pos, power in zip(places.tolist(), powers, strict=True)]
    points = random.uniform(-5, 45, (2100, 2))
    probes = world.spawn_many("probe", len(points), pos=points)
    world.step()
    assert probes["felt"] == pytest.approx([summed(point, sources) for point in points.tolist()])
    values, bounds, _ = world.influence("danger", bounds=(2, 4, 21, 14), cell_size=2)
    assert bounds == (2, 4, 22, 14)
    expected = [[summed((x, y), sources) for x in range(3, 22, 2)] for y in range(5, 14, 2)]
    assert values == pytest.approx(np.array(expected))


def test_the_array_covers_the_grid_or_else_whatever_is_influenced():
    on_grid = world_of(source(radius=2), map=Grid(np.ones((3, 5)), cell_size=2, origin=(10, 20)))
    in_open = world_of(source(radius=2))
    assert not in_open.influence("danger").values.any()
    for world in (on_grid, in_open):
        world.spawn("source", pos=(13, 25))
        world.step()
    found = on_grid.influence("danger")
    assert (found.bounds, found.values.shape, found.values[2, 1]) == ((10, 20, 20, 26), (3, 5), 1)
    assert in_open.influence("danger").bounds == (11, 23, 15, 27)


def test_sources_that_are_gone_or_not_finite_count_for_nothing():
    world = world_of(PROBE, source(radius=4))
    probe, real = world.spawn("probe"), world.spawn("source", pos=(1, 0))
    world.spawn("source", power=math.inf)
    world.step()
    assert probe.felt == 0.75
    real.despawn()
    world.step()
    assert probe.felt == 0


def test_height_is_ignored():
    world = world_of(PROBE, source(radius=4), dimensions=3)
    probe = world.spawn("probe", pos=(0, 9, 1))
    world.spawn("source")
    world.step()
    assert probe.felt == 0.75


@pytest.mark.parametrize("power", [2, -2])
@pytest.mark.parametrize("leave", [lambda e: e.despawn(), lambda e: setattr(e, "pos", (50, 0))])
def test_a_trail_fades_evenly_and_standing_still_adds_nothing(power, leave):
    world = world_of(PROBE, source(radius=4, trail="4 ticks"))
    probe, walker = world.spawn("probe", pos=(2, 0)), world.spawn("source", power=power)
    world.step(10)
    felt = [probe.felt]
    leave(walker)
    for _ in range(5):
        world.step()
        felt.append(probe.felt)
    assert felt == [power / 2 * share for share in (1, 0.75, 0.5, 0.25, 0, 0)]


def test_a_trail_is_restored_and_replayed():
    drifting = source(radius=4, trail="1s") | {"each_tick": {"pos": "pos + [random() - 0.3, random() - 0.5]"}}
    world, other = world_of(PROBE, drifting), world_of(drifting, PROBE)
    world.spawn_many("source", 5)
    probe = world.spawn("probe")
    world.step(40)
    saved = world.snapshot()
    world.step(10)
    expected = world.checksum(), world.influence("danger").values.tobytes()
    assert probe.felt > 0
    for replaying in (world, other):
        replaying.restore(saved)
        replaying.step(10)
        assert (replaying.checksum(), replaying.influence("danger").values.tobytes()) == expected


def test_a_map_that_nobody_spreads_is_an_error():
    with pytest.raises(DefinitionError, match='no kind has the influence map "danger"'):
        world_of(PROBE).step()
    with pytest.raises(UsageError, match='Did you mean "danger"'):
        world_of(source(radius=1)).influence("dangre")


@pytest.mark.parametrize(
    "options", [{"cell_size": 0}, {"cell_size": 1e-9}, {"bounds": (0, 0, 0, 1)}, {"bounds": "all"}]
)
def test_bad_options_for_the_array_are_named(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        world_of(source(radius=1)).influence("danger", **options)
