"""What a node reports when it is ticked."""

from enum import IntEnum


class Status(IntEnum):
    """What a node or an action reports.

    `FAILURE` and `SUCCESS` equal False and True, so a condition's value is already a status.
    """

    FAILURE = 0
    SUCCESS = 1
    RUNNING = 2
    SKIPPED = 3


# Plain floats, as they stand in a column. Numba takes an enum argument by a slow path.
FAILURE, SUCCESS, RUNNING, SKIPPED = (float(status) for status in Status)
