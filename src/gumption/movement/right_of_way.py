"""Which of two avoiding bodies goes first, once keeping their distance has got one of them nowhere."""

from typing import Final

from gumption.movement.batch import (
    GOAL_POINT,
    HOLDS,
    MASSES,
    POSITION,
    PRESSING,
    RADII,
    TOP_SPEEDS,
    UNDER_WAY,
    WANTED,
)
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.navigation.points import norm

# PRESSING is set to one of these and counts down, so a body passes through the milder stages on its way back.
PRESS_SECONDS: Final = 1.0  # It keeps less distance, and leaves most of the dodging to those who give way.
PUSH_SECONDS: Final = 2.0  # It leaves all of it to them.
INSIST_SECONDS: Final = 4.0  # Even a heavier idle body gives way.
RETREATING: Final = 5.0  # It is backing out of a passage, and all make room. This one does not count down.
TURN_SECONDS: Final = 30.0  # Of two streams that meet head on, each has the right of way for this long.
_HEAVIER: Final = 1.5
_RETREAT: Final = 0.4  # Of its speed. Any faster, it would be driven along before the other for ever.
_LANE_SECONDS: Final = 0.4  # How far ahead of a body that presses on idle ones step aside.
_SIDESTEP_RATE: Final = 8.0  # A second.


@kernel(inline=True)
def favoured_side(tick: int, dt: float) -> float:
    return 1.0 if int(tick * dt / TURN_SECONDS) % 2 == 0 else -1.0


@kernel(inline=True)
def stands_firm(scalars: Floats, idle: int, other: int) -> bool:
    """Whether an idle body leaves all the dodging to one that is under way."""
    is_heavier = scalars[MASSES, idle] >= _HEAVIER * scalars[MASSES, other]
    return bool((is_heavier or scalars[HOLDS, idle] != 0) and not scalars[PRESSING, other] > PUSH_SECONDS)


@kernel
def precedence(vectors: Floats, scalars: Floats, a: int, b: int, side: float) -> int:
    """1 if a goes first, -1 if b does, and 0 if neither is under way. `side` is the `favoured_side`."""
    mass_a, mass_b = scalars[MASSES, a], scalars[MASSES, b]
    if not scalars[UNDER_WAY, a] and not scalars[UNDER_WAY, b]:
        return 0
    if (scalars[PRESSING, a] == RETREATING) != (scalars[PRESSING, b] == RETREATING):
        return 1 if scalars[PRESSING, a] == RETREATING else -1
    if not scalars[UNDER_WAY, b]:
        return -1 if stands_firm(scalars, b, a) else 1
    if not scalars[UNDER_WAY, a]:
        return 1 if stands_firm(scalars, a, b) else -1
    if mass_a >= _HEAVIER * mass_b or mass_b >= _HEAVIER * mass_a:
        return 1 if mass_a > mass_b else -1
    ax, ay, bx, by = (
        vectors[WANTED, a, 0],
        vectors[WANTED, a, 1],
        vectors[WANTED, b, 0],
        vectors[WANTED, b, 1],
    )
    speed_a, speed_b = norm(ax, ay), norm(bx, by)
    px, py = (
        vectors[POSITION, b, 0] - vectors[POSITION, a, 0],
        vectors[POSITION, b, 1] - vectors[POSITION, a, 1],
    )
    if ax * px + ay * py > 0 > bx * px + by * py and ax * bx + ay * by < 0.3 * speed_a * speed_b:
        # Goals decide a meeting, not headings, so that a stream keeps its right of way round the bends of a passage.
        lead = 0.8 * (vectors[GOAL_POINT, a, 0] - vectors[GOAL_POINT, b, 0]) + 0.6 * (
            vectors[GOAL_POINT, a, 1] - vectors[GOAL_POINT, b, 1]
        )
        lead *= side
    else:  # The one in front.
        lead = -(px * (ax * speed_b + bx * speed_a) + py * (ay * speed_b + by * speed_a))
    return 1 if lead > 0 or (not lead < 0 and a < b) else -1


@kernel(inline=True)
def limit_retreat(vectors: Floats, scalars: Floats, i: int, vx: float, vy: float) -> tuple[float, float]:
    """Slow a velocity with which a body that presses on would give way."""
    wx, wy = vectors[WANTED, i, 0], vectors[WANTED, i, 1]
    back, most = -(vx * wx + vy * wy), _RETREAT * scalars[TOP_SPEEDS, i] * norm(wx, wy)
    part = most / back if scalars[PRESSING, i] > 0 and back > most else 1.0
    return vx * part, vy * part


@kernel
def sidestep(vectors: Floats, scalars: Floats, me: int, other: int, side: float) -> tuple[float, float]:
    """The velocity that takes an idle body out of the lane of one that presses on, or (0, 0) if it is not in it."""
    wx, wy = vectors[WANTED, other, 0], vectors[WANTED, other, 1]
    px, py = (
        vectors[POSITION, me, 0] - vectors[POSITION, other, 0],
        vectors[POSITION, me, 1] - vectors[POSITION, other, 1],
    )
    pace, lane = norm(wx, wy), 1.05 * (scalars[RADII, me] + scalars[RADII, other])
    along, aside = (px * wx + py * wy) / pace, (py * wx - px * wy) / pace
    in_lane = 0 < along < lane + pace * _LANE_SECONDS and abs(aside) < lane
    if not in_lane or (precedence(vectors, scalars, me, other, side) > 0 and not scalars[HOLDS, me]):
        return 0.0, 0.0
    rate = min((lane - abs(aside)) * _SIDESTEP_RATE, scalars[TOP_SPEEDS, me]) / pace
    return (-wy * rate, wx * rate) if aside >= 0 else (wy * rate, -wx * rate)
