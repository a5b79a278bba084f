"""The next few points of a body's path, and the kernel that walks along them.

A long path does not fit. Its body walks the part that does, and searches again from there.
"""

import math
from typing import Final

from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel

POINTS: Final = 12

# A route's columns, counted from its first. After these come the goal that was searched for, and the points.
PARTS: Final = ("state", "count", "next", "ending", "checked", "stale", "queued")
STATE, COUNT, NEXT, ENDING, CHECKED, STALE, QUEUED = range(len(PARTS))
GOAL: Final = len(PARTS)

# What STATE holds. ENDING holds the state that the last point leads to.
# AT_GOAL is at the point that was searched for, and BESIDE_GOAL as near to it as the body's size allows.
SEARCHING, FOLLOWING, AT_GOAL, BESIDE_GOAL, PARTIAL, UNREACHABLE, OUT_OF_BUDGET = map(float, range(7))
BLOCKED: Final = 7.0  # Never stored: `Body.progress` gives it for a body that has run out of patience.
DIRECT: Final = -1.0  # The order wants no path.

# The columns of a body's crossing. LINK is the id of the link that it is on, or 0.
CROSSING: Final = ("link_legs", "link", "link_type")
LEGS, LINK, LINK_TYPE = range(len(CROSSING))
# LEGS has a bit for each leg that is a link still to be entered, then from HELD one for each that it must stop
# before, and then from ON the number of the leg that it is on, plus 1.
HELD, ON = POINTS, 2 * POINTS

# Those of a kind with `on_link`, which are followed by the link's start and end. HANDLED has a bit for each type
# that the node HANDLER takes over at, and HANDED_TO is the node that has the body now, or 0.
HANDLING: Final = ("handler", "handled", "handed_to")
HANDLER, HANDLED, HANDED_TO = range(len(HANDLING))
ENDS: Final = len(HANDLING)

# The rows of a navigator's `motion`, which has a column for each axis.
POS, VELOCITY, FACING, ORIGIN = range(4)


@kernel(inline=True)
def next_leg(data: Floats, route: int, row: int) -> int:
    """Kept in range, since a save may hold anything."""
    return min(max(int(data[route + NEXT, row]), 0), POINTS - 1)


@kernel("void(i8, i8, f8[:, ::1], u4[::1], i8, i8, i8, i8[:, ::1], f8, f8, i8)")
def follow(
    start: int,
    stop: int,
    data: Floats,
    rows: Rows,
    route: int,
    legs: int,
    pace: int,
    motion: Ints,
    dt: float,
    slack: float,
    links: int,
) -> None:
    """Move each body by one tick.

    With no `slack` the body is moved, exactly along the path and round as many corners as the tick allows.
    Otherwise only its velocity is written, and a point counts as reached from that far away.

    On a map with floors, `links` is the column that marks the legs that leave them. Along any other the body moves as
    seen from above, and its height is left to `floors.py` or the game. On other maps `links` is -1.
    """
    stride = motion.shape[1]
    for row in rows[start:stop]:
        for axis in range(2 if links >= 0 and slack else stride):
            data[motion[VELOCITY, axis], row] = 0.0
        left = data[pace, row] * dt
        while left > 0 and data[route + STATE, row] == FOLLOWING:
            number = next_leg(data, route, row)
            if int(data[legs, row]) >> HELD + number & 1:
                break
            axes = stride if links < 0 or int(data[links, row]) >> number & 1 else 2
            point, last, squared = (
                route + GOAL + stride * (number + 1),
                number + 1 >= data[route + COUNT, row],
                0.0,
            )
            for axis in range(axes):
                step = data[point + axis, row] - data[motion[POS, axis], row]
                squared += step * step
            gap = math.sqrt(squared)
            if not gap < math.inf:
                data[route + STATE, row] = UNREACHABLE
                break
            # Slack does not apply to the goal itself: its node says how near is near enough.
            loose = slack if not last or data[route + ENDING, row] != AT_GOAL else 0.0
            reached = gap <= (loose if slack else left + 1e-9)
            if gap > 0 and not (slack and reached):
                for axis in range(axes):
                    here, there = data[motion[POS, axis], row], data[point + axis, row]
                    heading = (there - here) / gap
                    data[motion[VELOCITY, axis], row] += heading * min(gap, left) / dt
                    data[motion[FACING, axis], row] = heading
                    if not slack:
                        placed = there if reached else here + heading * left
                        data[motion[POS, axis], row] = data[motion[ORIGIN, axis], row] = placed
                left -= min(gap, left)
                if slack:
                    break
            if axes < stride:
                data[motion[FACING, 2], row] = 0.0
            if not reached:
                break
            if axes < stride and not slack:
                data[motion[POS, 2], row] = data[motion[ORIGIN, 2], row] = data[point + 2, row]
            data[route + NEXT, row] = number + 1
            if last:
                data[route + STATE, row] = data[route + ENDING, row]
