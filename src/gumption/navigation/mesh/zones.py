"""The parts of a mesh that a shortest path has no reason to enter.

A *door* is an edge that is the only way between its two sides, and the doors divide the polygons into *zones*.
The zones form a tree, and a shortest path crosses no door twice, so it keeps to the zones on the way between
those of its ends. A zone's number is below its parent's. The last zone is empty, and joins the mesh's pieces.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Ints
from gumption.native.kernel import kernel
from gumption.navigation.mesh.half_edges import POLYGON, TWIN, Edges, fixed_width

_u: Any = np.uint64  # An unsigned index skips the test for a negative one.


@kernel("i8(i4[:, ::1], i8[::1], i8[::1], i8[::1])")
def find_zones(table: Edges, first: Ints, zones: Ints, parents: Ints) -> int:
    """Write each polygon's zone and each zone's parent, and count the zones, by Tarjan's search for bridges."""
    edges, polygons, count = fixed_width(table), len(zones), 0
    # `waiting` holds the polygons that have been reached and have no zone, and `places` their positions in it.
    waiting, places = memory.empty(polygons + 1, np.int32), memory.zeros(polygons, np.int32)
    entries, lows = memory.empty(polygons, np.int32), memory.empty(polygons, np.int32)
    for top in range(polygons):
        if places[top]:
            continue
        polygon, k, entry, low, size = top, first[top], -1, 1, 1
        waiting[1], places[top] = top, 1
        while True:
            if k < first[_u(polygon + 1)]:
                twin = edges[_u(k), TWIN]
                if twin >= 0 and k != entry:
                    other = edges[_u(twin), POLYGON]
                    if not places[_u(other)]:
                        entries[_u(polygon)], lows[_u(polygon)], size = entry, low, size + 1
                        waiting[_u(size)], places[_u(other)] = other, size
                        polygon, k, entry, low = other, first[_u(other)], twin, size
                        continue
                    low = min(low, places[_u(other)])
                k += 1
                continue
            k = edges[_u(entry), TWIN] if entry >= 0 else -1
            above = edges[_u(k), POLYGON] if k >= 0 else -1
            if low == places[_u(polygon)]:
                while size >= low:
                    zones[_u(waiting[_u(size)])], size = count, size - 1
                parents[count], count = above, count + 1
            if above < 0:
                break
            polygon, k, entry, low = above, k + 1, entries[_u(above)], min(low, lows[_u(above)])
    for zone in range(count):
        parents[zone] = zones[parents[zone]] if parents[zone] >= 0 else count
    parents[count] = -1
    return count + 1


@kernel(inline=True)
def open_way(parents: Ints, is_open: Bools, top: int, zone: int) -> int:
    """Open the zones between this one and the open ones. `top` is the highest of those, or -1: return the new one."""
    if top < 0:
        is_open[zone], top = True, zone
    while zone > top or not is_open[_u(zone)]:
        if zone < top:
            is_open[_u(zone)], zone = True, parents[_u(zone)]
        else:
            top = parents[_u(top)]
            is_open[_u(top)] = True
    return top
