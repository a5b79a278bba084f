import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gumption.senses.spatial import SpatialIndex, count_within, index_points, nearest_within, pairs_within

ODD = [math.nan, math.inf, -math.inf, 1.7e308, -1.7e308, 1e200, 1e12, 1e-200, 5e-324, 0.0]
PLANES = [(2, (0, 1)), (2, (1, 0)), (3, (0, 1)), (3, (0, 2)), (3, (2, 1))]
LAYOUTS = {
    "uniform": lambda rng, shape: rng.uniform(-20, 20, shape),
    "lattice": lambda rng, shape: rng.integers(0, 12, shape).astype(float),
    "heap": lambda rng, shape: np.full(shape, 3.0),
    "line": lambda rng, shape: rng.uniform(0, 50, shape) * (np.arange(shape[0]) == rng.integers(2))[:, None],
    "camps": lambda rng, shape: rng.normal(0, 2, shape) + rng.choice([0, 1e3], shape[1]),
    "long tails": lambda rng, shape: rng.standard_cauchy(shape),
    "far from the origin": lambda rng, shape: 1e16 + 2.0 * rng.integers(0, 9, shape),
    "extremes": lambda rng, shape: rng.choice(ODD, shape),
}


def brute_force(ids, points, centres, radii, exclude):
    counts, nearest, pairs = [], [], []
    finite = np.isfinite(points).all(axis=0)
    for query, (centre, radius) in enumerate(zip(centres.T, radii, strict=True)):
        with np.errstate(all="ignore"):
            squared = sum((row - at) * (row - at) for row, at in zip(points, centre, strict=True))
            inside = finite & (squared <= radius * radius) & (ids != exclude[query])
        inside &= radius >= 0 and np.isfinite(centre).all()
        counts.append(inside.sum())
        nearest.append(ids[inside][squared[inside].argmin()] if inside.any() else 0)
        pairs += [(query, found) for found in ids[inside].tolist()]
    return counts, nearest, pairs


def indexed(ids, points, axes=(0, 1)):
    index_points(index := SpatialIndex(axes), ids, np.ascontiguousarray(points))
    return index


def answers(index, *queries, threads=1):
    asked = index, np.ascontiguousarray(np.vstack(queries)), threads
    askers, found = pairs_within(*asked)
    pairs = list(zip(askers.tolist(), found.tolist(), strict=True))
    return count_within(*asked)[0].tolist(), nearest_within(*asked)[0].tolist(), pairs


def crowd(size, asked, radius):
    rng = np.random.default_rng(size)
    ids, points = rng.permutation(size) + 1.0, rng.uniform(0, 1000, (2, size))
    return ids, points, (points[:, :asked], np.full(asked, radius), ids[:asked])


@settings(max_examples=400)
@given(
    layout=st.sampled_from(list(LAYOUTS)),
    plane=st.sampled_from(PLANES),
    size=st.sampled_from([0, 1, 2, 32, 33, 64, 65, 66, 150, 256, 257, 700]),
    scale=st.sampled_from([1.0, 1.0, 1.0, 0.1, 1e-161, 1e-320, 1e153]),
    strays=st.integers(0, 3),
    seed=st.integers(0, 2**32),
)
def test_every_query_agrees_with_brute_force(layout, plane, size, scale, strays, seed):
    rng = np.random.default_rng(seed)
    dimensions, axes = plane
    asked = 24
    with np.errstate(all="ignore"):
        places = LAYOUTS[layout](rng, (dimensions, size + asked)) * scale
        places.flat[rng.integers(places.size, size=strays)] = rng.choice(ODD, strays)
        chosen = rng.integers(size + asked, size=asked)
        centres = places[:, chosen] + rng.choice([0, 0, 0, 0, 0.5, -90, 90], (dimensions, asked)) * scale
        radii = rng.choice([*ODD, -1, *[0, 1, 2, 5, 13, 100, math.inf] * 3], asked) * scale
        radii[:4] = np.sqrt(((centres[:, :4] - places[:, :4]) ** 2).sum(axis=0))
    ids = rng.permutation(size + asked) + 1.0
    queries = centres, radii, ids[chosen] * rng.integers(2, size=asked)
    ids, points = ids[:size], places[:, :size]
    assert answers(indexed(ids, points, axes=axes), *queries) == brute_force(ids, points, *queries)


def test_the_rim_is_inside_and_ties_go_to_the_earlier_entity():
    index = indexed(np.array([9.0, 4.0, 7.0]), np.array([[3.0, -5.0, 0.0], [4.0, 0.0, 0.0]]))
    found = answers(index, np.zeros((2, 3)), np.array([5.0, 4.999, 0.0]), np.array([7.0, 7.0, 0.0]))
    assert found == ([2, 0, 1], [9, 0, 7], [(0, 9), (0, 4), (2, 7)])


@pytest.mark.parametrize(("size", "asked", "radius"), [(2800, 300, 40.0), (70_000, 3, 900.0), (50, 0, 1.0)])
def test_lists_are_complete_and_in_entity_order(size, asked, radius):
    ids, points, queries = crowd(size, asked, radius)
    assert answers(indexed(ids, points), *queries) == brute_force(ids, points, *queries)


def test_threads_can_share_an_index():
    ids, points, (centres, radii, exclude) = crowd(3000, 300, 20.0)
    index = indexed(ids, points)

    def ask(factor):
        return answers(index, centres, radii * factor, exclude)

    factors = [1, 2, 3, 5] * 3
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, factors)) == list(map(ask, factors))


def test_later_writes_to_the_arrays_do_not_reach_the_index():
    ids, points, queries = crowd(100, 10, 300.0)
    queries = [array.copy() for array in queries]
    index, expected = indexed(ids, points), brute_force(ids, points, *queries)
    ids[:], points[:] = 0, 0
    assert answers(index, *queries) == expected


def test_read_only_arrays_are_accepted():
    ids, points, queries = crowd(100, 100, 300.0)
    for array in (ids, points, *queries):
        array.flags.writeable = False
    assert answers(indexed(ids, points), *queries) == brute_force(ids, points, *queries)


@pytest.mark.parametrize("radius", [20.0, 150.0])
def test_a_batch_that_is_shared_between_threads_gives_the_same_answers(radius):
    ids, points, queries = crowd(3000, 700, radius)
    assert answers(indexed(ids, points), *queries, threads=3) == brute_force(ids, points, *queries)


def test_an_index_can_be_filled_again_with_more_or_fewer_points():
    index = SpatialIndex()
    for size in (200, 20, 900, 100):
        ids, points, queries = crowd(size, 20, 200.0)
        index_points(index, ids, points)
        assert answers(index, *queries) == brute_force(ids, points, *queries)
