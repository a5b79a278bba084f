from itertools import combinations

import numpy as np
import pytest

from gumption.core.errors import UsageError
from gumption.movement.orca import avoid
from gumption.movement.orca_program import solve
from gumption.navigation.wall_index import Walls

DT, RADIUS, SPEED = 1 / 30, 0.5, 2.0


def step(positions, velocities, wanted, walls=None, threads=1, **changes):
    usual = {"radii": RADIUS, "max_speeds": SPEED, "horizons": 2.0, "ranges": 8.0, "neighbours": 10}
    values = usual | {"steered": True} | changes
    columns = {name: np.broadcast_to(value, len(positions)) for name, value in values.items()}
    return avoid(positions, velocities, wanted, **columns, walls=walls, dt=DT, threads=threads)


def walk(starts, goals, seconds, walls=None, steered=True, via=None):
    """Every tick's positions, as [tick, body, xy]."""
    trail, velocities = [np.array(starts, float)], np.zeros((len(starts), 2))
    for _ in range(round(seconds / DT)):
        offsets = (via(trail[-1]) if via else goals) - trail[-1]
        wanted = offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True) / SPEED, DT)
        velocities = np.where(np.reshape(steered, (-1, 1)), velocities, wanted)
        velocities = step(trail[-1], velocities, wanted, walls, steered=steered)
        trail.append(trail[-1] + velocities * DT)
    return np.array(trail)


def closest(trail):
    a, b = np.triu_indices(trail.shape[1], 1)
    return np.linalg.norm(trail[:, a] - trail[:, b], axis=2).min()


def clearance(points, segments):
    offsets, spans = points[..., None, :] - segments[:, :2], segments[:, 2:] - segments[:, :2]
    along = np.clip((offsets * spans).sum(axis=-1) / (spans**2).sum(axis=-1), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * spans, axis=-1).min(axis=-1)


def box(left, bottom, right, top):
    corners = [(left, bottom), (left, top), (right, top), (right, bottom)]
    return [(*corners[i - 1], *corners[i]) for i in range(4)]


def nearest_allowed(planes, goal):
    """Tries every place where the answer could be."""
    places = [goal, goal / np.linalg.norm(goal) * SPEED]
    for nx, ny, limit in planes:
        normal, edge = np.array([nx, ny]), np.array([-ny, nx])
        half = np.sqrt(max(SPEED**2 - limit**2, 0))
        places += [limit * normal + t * edge for t in (edge @ goal, half, -half)]
    places += [np.linalg.solve([a[:2], b[:2]], [a[2], b[2]]) for a, b in combinations(planes, 2)]
    places = np.array(places)
    within = (places @ planes[:, :2].T <= planes[:, 2] + 1e-11).all(axis=1)
    allowed = places[within & (np.linalg.norm(places, axis=1) <= SPEED + 1e-11)]
    return min(allowed, key=lambda place: np.linalg.norm(place - goal), default=None)


def test_the_linear_program_matches_trying_every_corner():
    rng, infeasible = np.random.default_rng(1), 0
    for _ in range(300):
        count, hard = int(rng.integers(3, 9)), int(rng.integers(0, 3))
        angles, goal = rng.uniform(0, 2 * np.pi, count), rng.normal(size=2) * 2
        planes = np.column_stack((np.cos(angles), np.sin(angles), rng.normal(0.4, 1.2, count)))
        planes[:hard, 2] = abs(planes[:hard, 2])
        found = np.array(solve(planes, hard, count, SPEED, *goal, np.empty_like(planes)))
        expected = nearest_allowed(planes, goal)
        if expected is not None:
            assert found == pytest.approx(expected, abs=1e-8)
            continue
        infeasible += 1
        excess = planes[:, :2] @ found - planes[:, 2]
        assert np.linalg.norm(found) <= SPEED + 1e-9
        assert (excess[:hard] <= 1e-9).all()
        planes[hard:, 2] += excess.max() - 1e-6
        assert nearest_allowed(planes, goal) is None, "a smaller worst excess was possible"
    assert 50 < infeasible < 250


def test_opposite_planes_that_leave_no_room_share_the_excess():
    planes = np.array([[1.0, 0, -1], [1, 0, -1], [-1, 0, -0.5]])
    assert solve(planes, 0, 3, SPEED, 1.0, 0.0, np.empty_like(planes)) == pytest.approx((-0.25, 0))


@pytest.mark.parametrize("start", [(5, 0), (0, 5), (3, 3), (0.5, 0)])
def test_equal_bodies_on_one_line_pass_each_other_keeping_right(start):
    starts = np.array([start, start]) * [[1], [-1]]
    trail = walk(starts, -starts, 7)
    assert closest(trail) > 2 * RADIUS - 1e-6
    # Bodies whose goals touch close in ever more slowly.
    assert trail[-1] == pytest.approx(-starts, abs=1e-3)
    assert (trail[:, 0] @ (-start[1], start[0])).max() > 0.2


@pytest.mark.parametrize("count", [3, 4, 5])
def test_a_ring_swaps_sides(count):
    angles = np.arange(count) * 2 * np.pi / count
    starts = 8 * np.column_stack((np.cos(angles), np.sin(angles)))
    trail = walk(starts, -starts, 20)
    assert closest(trail) > 2 * RADIUS - 0.02
    assert trail[-1] == pytest.approx(-starts, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_bodies_in_random_encounters_arrive_without_overlapping(seed):
    rng = np.random.default_rng(seed)
    places = 3.0 * np.array(list(np.ndindex(5, 5))) + rng.uniform(-0.3, 0.3, (25, 2))
    starts, goals = rng.permutation(places)[:12], rng.permutation(places)[:12]
    trail = walk(starts, goals, 20)
    assert closest(trail) > 2 * RADIUS - 0.02
    assert trail[-1] == pytest.approx(goals, abs=0.01)


def test_a_body_does_all_the_avoiding_of_one_that_is_not_steered():
    starts = np.array([[-5.0, 0], [5, 0]])
    trail = walk(starts, -starts, 7, steered=[True, False])
    assert closest(trail) > 2 * RADIUS - 1e-6
    assert not trail[:, 1, 1].any()
    assert trail[-1] == pytest.approx(-starts)


@pytest.mark.parametrize("count", [2, 7])
def test_bodies_on_one_spot_part(count):
    positions = velocities = still = np.zeros((count, 2))
    for _ in range(60):
        velocities = step(positions, velocities, still)
        positions = positions + velocities * DT
    assert closest(positions[None]) > 2 * RADIUS - 0.01


def test_numbers_that_are_not_finite_give_finite_repeatable_velocities():
    rng, walls = np.random.default_rng(1), Walls(box(0, 0, 1, 1))
    odd = [np.nan, np.inf, -np.inf, 1e308, 1e-320, 1e-170, -1, 0, 0, 1, 1, 2, 0.5]
    for _ in range(30):
        vectors = rng.choice(odd, (3, 80, 2))
        changes = {name: rng.choice(odd, 80) for name in ("radii", "max_speeds", "horizons", "ranges")}
        changes |= {"steered": rng.random(80) < 0.8, "neighbours": rng.choice([-1, 0, 5, 2**60], 80)}
        result = step(*vectors, walls, **changes)
        assert np.isfinite(result).all()
        assert np.array_equal(result, step(*vectors, walls, **changes))


def test_threads_change_nothing():
    rng = np.random.default_rng(1)
    crowd = (rng.uniform(0, 80, (3000, 2)), *rng.normal(size=(2, 3000, 2)), Walls(box(9, 9, 50, 30)))
    assert step(*crowd, 3).tobytes() == step(*crowd).tobytes()


def test_no_step_enters_a_wall_however_the_crowd_presses():
    rng = np.random.default_rng(2)
    ends = rng.uniform(0, 60, (40, 2))
    segments = np.hstack((ends, ends + rng.normal(size=(40, 2)) * 12))
    segments = np.vstack((segments, segments[:, [2, 3, 0, 1]]))
    positions = rng.uniform(-5, 65, (5000, 2))
    velocities = step(positions, *rng.normal(size=(2, 5000, 2)) * 9, Walls(segments), max_speeds=20.0)
    before, after = clearance(positions, segments), clearance(positions + velocities * DT, segments)
    assert (after > np.minimum(before, RADIUS) - 1e-7).all()


def test_a_body_slides_along_a_wall_to_a_goal_that_touches_it():
    walls = Walls([(x, 0, x + 1, 0) for x in range(-9, 9)])
    assert walk([(0, 2)], np.array([(4, RADIUS)]), 2.2, walls)[-1, 0] == pytest.approx((4, RADIUS))
    assert walk([(0, 1)], np.array([(4, -1)]), 9, walls)[-1, 0] == pytest.approx((4, RADIUS), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_passes_a_doorway_both_ways(seed):
    segments = np.array(box(-0.5, 1.5, 0.5, 30) + box(-0.5, -30, 0.5, -1.5))
    half = 2.5 * np.array(list(np.ndindex(3, 4))) + (4, -3.75)
    starts = np.vstack((half, -half)) + np.random.default_rng(seed).uniform(-0.1, 0.1, (24, 2))
    sides = np.sign(starts[:, :1])
    goals = starts - sides * (20, 0)

    def via(positions):
        door = np.column_stack((-sides, positions[:, 1].clip(-0.5, 0.5)))
        return np.where(positions[:, :1] * sides > -0.5, door, goals)

    trail = walk(starts, goals, 150, Walls(segments), via=via)
    assert trail[-1] == pytest.approx(goals, abs=0.1)
    assert clearance(trail, segments).min() > RADIUS - 1e-6
    assert closest(trail) > 1.7 * RADIUS


def test_nobody_and_no_walls_are_fine():
    assert step(*np.empty((3, 0, 2)), Walls([])).shape == (0, 2)
    assert step([(0, 0)], [(0, 0)], [(9, 0)], Walls([(1, 0, 1, 0)])).tolist() == [[SPEED, 0]]


def test_bad_arguments_are_named():
    with pytest.raises(UsageError, match="wanted of shape"):
        step(np.zeros((3, 2)), np.zeros((3, 2)), np.zeros((2, 2)))
    with pytest.raises(UsageError, match="segment 1 needs finite"):
        Walls([(0, 0, 1, 1), (0, np.nan, 1, 1)])
