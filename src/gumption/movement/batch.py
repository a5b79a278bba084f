"""The arrays in which one tick's bodies, of all kinds, meet.

`vectors` has the shape (VECTORS, bodies, 2), and `scalars` the shape (SCALARS, bodies).
"""

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel

# STEP is the velocity that the body will move with, END where that step ends, and PROBE a little beyond that.
# GOAL_POINT is that of its order, or else the one at which it has settled.
# RETREAT_POINT is where it is heading instead, and is filled in only while it retreats.
POSITION, VELOCITY, WANTED, GOAL_POINT, STEP, END, PROBE, RETREAT_POINT, VECTORS = range(9)

# What a body tells the others.
RADII, TOP_SPEEDS, HORIZONS, RANGES, NEIGHBOURS, STEERED, MASSES, IDS, ON_LINK = range(9)
UNDER_WAY = 9  # It has an order to go somewhere. Without one, it makes room for those who have.
PRESSING = 10  # The seconds for which it will still press on, rather than keep its distance.
SETTLED = 11  # It has arrived at its GOAL_POINT, and has had no other since.
DETOURING = 12
ADVANCED = 13  # The tick in which it, or the queue ahead of it, last made progress.
HOLDS = 14  # It is idle, and has been driven so far from its place that it only steps aside.

# What it finds out about those around it.
LOST = 15  # The share of its wanted progress that they took.
NEAR_TRAFFIC = 16  # A neighbour is UNDER_WAY.
TOUCHING = 17
ADVANCED_AHEAD = 18  # The latest ADVANCED of those ahead.
BLOCKER = 19  # The id of the body that is most in its way.
MEETS_OBSTACLE = 20  # One ahead of it stands, or is going round one that does.
AT_CROWD = 21  # One of the three values below, or 0.
MOVED_ASIDE = 22  # Others changed its step.
KIND = 23  # Its place among the bodies, for its walls.
# On a map with floors above floors, and otherwise 0. Two bodies whose heights are FLOOR_GAP apart do not meet.
HEIGHT, GOAL_HEIGHT, FLOOR_GAP = 24, 25, 26
SCALARS = 27

# It is near or against one who has settled nearer to the same goal, or that crowd or a standing body covers the goal.
NEAR_CROWD, AGAINST_CROWD, GOAL_COVERED = 1.0, 2.0, 3.0


BATCH = "f8[:, :, ::1], f8[:, ::1]"  # `vectors` and `scalars`, in a kernel's signature.
BODIES = f"u4[::1], {BATCH}, i8"  # One kind's rows, the batch, and the place at which they begin in it.


@kernel(inline=True)
def is_same_floor(scalars: Floats, i: int, a: float, b: float) -> bool:
    """Whether two heights are on one floor of body i's map."""
    return bool(abs(a - b) <= scalars[FLOOR_GAP, i])
