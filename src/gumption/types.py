"""The further types that public calls give, for annotations. A game never makes one itself."""

from gumption.brains.public import Child, Locals, Times
from gumption.core.differences import Difference
from gumption.core.errors import Location, Source
from gumption.navigation.base import Hit
from gumption.senses.influence_raster import InfluenceMap
from gumption.senses.perception import Memory
from gumption.sweeps.intervals import Estimate
from gumption.sweeps.job import Run
from gumption.sweeps.result import Row
from gumption.timeline.recordings.recording import Divergence
from gumption.world.debugging.pen import Pen
from gumption.world.entity import Globals

__all__ = [
    "Child",
    "Difference",
    "Divergence",
    "Estimate",
    "Globals",
    "Hit",
    "InfluenceMap",
    "Locals",
    "Location",
    "Memory",
    "Pen",
    "Row",
    "Run",
    "Source",
    "Times",
]
