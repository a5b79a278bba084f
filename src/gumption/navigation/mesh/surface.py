"""The walkable area of a mesh for one agent radius."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from gumption.native.arrays import Floats, Ints, IntVector, Vector
from gumption.navigation.map_kernels import weakly
from gumption.navigation.mesh.buckets import BucketedMesh
from gumption.navigation.mesh.geometry import locate
from gumption.navigation.mesh.polyanya import Polyanya
from gumption.navigation.mesh.topology import Topology


class Surface(BucketedMesh):
    """`terrains` and `weights` have an item for each polygon, or none if all are floor or cost the same `least`."""

    terrains: IntVector
    weights: Vector
    least: float
    engine: Polyanya
    has_engine: bool
    build_engine: Annotated[Callable[[], None], "void()"]

    def __init__(
        self,
        topology: Topology,
        terrains: Ints | None = None,
        costs: Floats | None = None,
        headroom: float = 0.0,
    ) -> None:
        super().__init__(topology, headroom)
        self.least, self.costs = 1.0, costs
        if terrains is not None and costs is not None and len(terrains):
            self.terrains, self.least = terrains, float(costs[terrains].min())
            if self.least != costs[terrains].max():
                self.weights = costs[terrains]
        self.topology, self.tolerance = topology, float(self.frame[5])
        self.has_engine, self.build_engine = False, weakly(self._build_engine)

    def __reduce__(self) -> Any:
        return Surface, (self.topology, None, None, self.headroom)

    def _build_engine(self) -> None:
        engine = Polyanya(*self.topology[:4])
        if not self.has_engine:  # A world on another thread may be searching with its own by now.
            self.engine, self.has_engine = engine, True

    def locate(self, points: Floats, most: int = 1) -> Ints:
        """For each point a row of the lowest polygons that hold it, filled up with -1."""
        found = np.empty((len(points), most), np.int64)
        locate(self, points, found)
        return found
