import numpy as np
import pytest

from gumption.core.errors import UsageError
from gumption.senses.neighbours import nearest_neighbours

LAYOUTS = {
    "uniform": lambda rng, n: rng.uniform(-20, 20, (n, 2)),
    "lattice with ties": lambda rng, n: rng.integers(0, 12, (n, 2)).astype(float),
    "one spot": lambda rng, n: np.full((n, 2), 3.0),
    "one line": lambda rng, n: rng.uniform(0, 50, (n, 2)) * (0, 1),
    "many scales": lambda rng, n: rng.normal(size=(n, 2)) * 10.0 ** rng.integers(-9, 9, (n, 1)),
    "not finite": lambda rng, n: rng.choice([np.nan, np.inf, -np.inf, 1e300, *range(9)], (n, 2)),
}


def brute_force(points, radius, k):
    indices = np.full((len(points), k), -1)
    for i, point in enumerate(points):
        with np.errstate(all="ignore"):
            squares = ((points - point) ** 2).sum(axis=1)
        near = [j for j in np.argsort(squares, kind="stable") if j != i and squares[j] < radius**2][:k]
        indices[i, : len(near)] = near
    return indices


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [0, 1, 2, 33, 200])
def test_neighbours_match_brute_force(layout, count):
    points = LAYOUTS[layout](np.random.default_rng(count), count)
    for radius, k in ((2.0, 3), (5.0, 10), (np.inf, 1), (np.inf, 50), (0.0, 4), (3.0, 0)):
        indices, counts = nearest_neighbours(points, radius, k)
        expected = brute_force(points, radius, k)
        assert indices.tolist() == expected.tolist()
        assert counts.tolist() == (expected >= 0).sum(axis=1).tolist()


@pytest.mark.parametrize("radius", [-5.0, np.nan])
def test_a_negative_or_missing_radius_finds_nothing(radius):
    assert nearest_neighbours(np.eye(2), radius, 1)[1].tolist() == [0, 0]


def test_threads_change_nothing():
    points = np.random.default_rng(1).integers(0, 90, (4000, 2))
    alone, _ = nearest_neighbours(points, 4, 8)
    assert np.array_equal(nearest_neighbours(points, 4, 8, threads=3)[0], alone)


def test_bad_arguments_are_named():
    with pytest.raises(UsageError, match=r"shape \(n, 2\)"):
        nearest_neighbours(np.zeros((4, 3)), 1, 1)
    with pytest.raises(UsageError, match="0 or more"):
        nearest_neighbours(np.zeros((4, 2)), 1, -1)
