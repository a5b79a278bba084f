"""How a search ends."""

from __future__ import annotations

from typing import Literal, TypeAlias, get_args

PathStatus: TypeAlias = Literal["found", "already_there", "partial", "unreachable", "out_of_budget"]
STATUSES: tuple[PathStatus, ...] = get_args(PathStatus)

# The same, as kernels report them.
FOUND, ALREADY_THERE, PARTIAL, UNREACHABLE, OUT_OF_BUDGET = range(5)
NO_ROOM = -1  # Only within a search, which then starts again with larger arrays.
NO_LIMIT = 1 << 62
