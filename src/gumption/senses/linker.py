"""What a kind's senses, body and spatial functions share while it is being built."""

from __future__ import annotations

from dataclasses import dataclass

from gumption.expressions.scope import Linker
from gumption.senses.influence_layers import Influences
from gumption.senses.neighbourhood import Neighbourhood
from gumption.senses.perception import Perception
from gumption.senses.surroundings import Surroundings
from gumption.senses.world_map import WorldMap


@dataclass(kw_only=True)
class SpatialLinker(Linker):
    world_map: WorldMap
    neighbourhood: Neighbourhood
    surroundings: Surroundings
    influences: Influences
    perception: Perception | None = None  # Set once the kind's `senses` are built.
