"""The members that each group of `World`'s methods relies on."""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.core.arguments import require
from gumption.core.handles import live_parts, members_of
from gumption.core.registry import Registry
from gumption.core.state import State
from gumption.engine.simulation import Simulation
from gumption.timeline.history import History
from gumption.world.entity import Entity, Group


class WorldBase:
    _state: State
    _registry: Registry
    _simulation: Simulation
    _history: History

    @property
    def tick(self) -> int:
        """How many ticks have run, which is also the number of the next one."""
        return self._state.tick

    @property
    def tick_rate(self) -> float:
        return self._state.settings.tick_rate

    def _ids_of(self, chosen: Any) -> Any:
        if isinstance(chosen, Group):
            state, ids = members_of(chosen)
            require(state is self._state, "the group must be of this world", chosen)
            live_parts(chosen)  # Raises if a member is gone.
            return ids
        members = chosen if isinstance(chosen, list | tuple) else [chosen]
        require(all(isinstance(one, Entity) for one in members), "expected a group or an entity", chosen)
        return np.array([self._state.id_of(one) for one in members], np.float64)
