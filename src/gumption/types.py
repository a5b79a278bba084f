"""The further types that public calls give, for annotations. A game never makes one itself."""

from gumption.brains.public import Child, Locals, Times
from gumption.core.differences import Difference
from gumption.core.errors import Location, Source
from gumption.engine.group_chart import GroupChartControl
from gumption.navigation.base import Hit, Reachable
from gumption.navigation.grid.cell_map import ThinWall
from gumption.navigation.links import Link, PathLink
from gumption.navigation.mesh.areas import Area
from gumption.navigation.mesh.obstacles import Obstacle
from gumption.navigation.terrain import Terrain
from gumption.senses.influence_raster import InfluenceMap
from gumption.senses.perception import Memory
from gumption.sweeps.intervals import Estimate
from gumption.sweeps.job import Run
from gumption.sweeps.result import Row
from gumption.timeline.recordings.recording import Divergence
from gumption.world.claims import Claim
from gumption.world.debugging.pen import Pen
from gumption.world.entity import Globals

__all__ = [
    "Area",
    "Child",
    "Claim",
    "Difference",
    "Divergence",
    "Estimate",
    "Globals",
    "GroupChartControl",
    "Hit",
    "InfluenceMap",
    "Link",
    "Locals",
    "Location",
    "Memory",
    "Obstacle",
    "PathLink",
    "Pen",
    "Reachable",
    "Row",
    "Run",
    "Source",
    "Terrain",
    "ThinWall",
    "Times",
]
