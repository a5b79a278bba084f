"""A world's calls that move one agent to another world."""

from __future__ import annotations

from collections.abc import Mapping

from gumption.core.arguments import is_whole, require
from gumption.core.handles import live_row, table_of
from gumption.core.types import LARGEST_INT
from gumption.timeline.saves import agent_files
from gumption.timeline.saves.container import File
from gumption.timeline.saves.resuming import SaveReport
from gumption.world.base import WorldBase
from gumption.world.entity import Entity


class StreamingCalls(WorldBase):
    def save_agent(self, agent: Entity, file: File) -> SaveReport:
        """Write one agent with its running brain to a path or a binary file object. It stays in this world."""
        self._simulation.require_idle("save_agent")
        require(isinstance(agent, Entity), "save_agent takes an entity", agent)
        self._state.id_of(agent)
        kind = self._simulation.definitions.kinds[table_of(agent).name]
        return agent_files.save_agent(self._simulation, kind, live_row(agent), file)

    def restore_agent(self, file: File, links: Mapping[int, Entity] | None = None) -> Entity:
        """Add a saved agent, which carries on. `links` maps ids of its former world to entities of this one.

        - Fields, states, plans, granted sets and actions' locals are kept. `object` fields are left out.
        - Timers and cooldowns have the time left that they had. A `tick` stored in a field is not adjusted.
        - References to itself, or to an id in `links`, point to the new entity. For any other, a field holds none,
          a map drops the entry, and nodes see a despawned entity.
        - Claims follow `links`, even if others hold the entity there. The rest are lost.
        - Its route is searched for again, to the same goal.
        - Running actions carry on under new run ids, with no start hook or event, and `agent.trackers` has the
          external ones. One that is aimed at an object of the game's is halted.
        - Waiting and delayed signals arrive without their values.
        - Memories, and the targets that it has failed at, are forgotten.

        A file that is damaged, or of another `tick_rate`, `dimensions` or `up`, raises `SaveError` and adds
        nothing.
        """
        self._simulation.require_idle("restore_agent")
        links = {} if links is None else links
        fits = isinstance(links, Mapping) and all(
            is_whole(old) and 0 < old <= LARGEST_INT and isinstance(new, Entity) for old, new in links.items()
        )
        require(fits, "links must be a dict from former ids to entities", links)
        ids = {int(old): self._state.id_of(new) for old, new in links.items()}
        return agent_files.restore_agent(self._simulation, file, lambda _: ids)  # type: ignore[no-any-return]
