"""A world's calls that make and find entities, and tie them to the game's objects."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from gumption.core.arguments import is_whole, require, require_count
from gumption.core.directory import slots_of
from gumption.core.errors import StaleEntityError, UsageError, suggest
from gumption.core.handles import address_of, members_of
from gumption.engine.agents import in_state
from gumption.engine.attributes import Attribute
from gumption.engine.binding import BindingOptions
from gumption.engine.commands.inputs import Spawn
from gumption.world.base import WorldBase
from gumption.world.entity import Entity, Group


class SpawnCalls(WorldBase):
    def spawn(self, kind: str, /, **fields: Any) -> Entity:
        """Make an `Entity`. One that is spawned during a tick first thinks, and is seen by expressions, on the next."""
        return Spawn(kind, 1, fields, single=True).perform(self._simulation)[0]  # type: ignore[no-any-return]

    def spawn_many(self, kind: str, count: int, /, **fields: Any) -> Group:
        """Make a `Group` of new entities. Each field takes one value for all, or a value for each."""
        require_count("count", count)
        return Spawn(kind, int(count), fields, single=False).perform(self._simulation)  # type: ignore[no-any-return]

    def entities(self, kind: str | None = None, *, tag: str | None = None, state: str | None = None) -> Group:
        """A `Group` of those that match everything that is given, in entity order."""
        simulation = self._simulation
        tables = (
            [simulation.definitions.kind(kind).table]
            if kind is not None
            else list(self._state.tables.values())
        )
        if tag is not None:
            if tag not in (tags := simulation.definitions.catalog.tags()):
                raise UsageError(
                    f'no kind has the tag "{tag}". {suggest(tag, tags, "The tags are")}'.rstrip()
                )
            tables = [table for table in tables if tag in table.tags]
        found = (
            [(table, table.live) for table in tables]
            if state is None
            else in_state(simulation, tables, state)
        )
        if len(found) == 1:
            return self._state.group_of(*found[0])  # type: ignore[no-any-return]
        ids = np.concatenate([np.empty(0), *(table.ids(rows) for table, rows in found)])
        return self._state.group(ids[np.argsort(slots_of(ids), kind="stable")])  # type: ignore[no-any-return]

    def entity(self, id: int) -> Entity:
        """The living entity with this id."""
        require(is_whole(id), "an id is a whole number", id)
        if not 0 < id < 2**53 or (found := self._state.entity(float(id))) is None:
            raise StaleEntityError(f"there is no entity {id}")
        return found  # type: ignore[no-any-return]

    def bind(
        self,
        who: Entity | Group,
        to: Any,
        *,
        read: Mapping[str, Attribute] | None = None,
        write: Mapping[str, Attribute] | None = None,
        scale: float | Mapping[str, float] = 1,
        interpolate: bool = False,
        on_gone: Callable[[Any], object] | None = None,
    ) -> None:
        """Tie an entity to one of the game's objects, or a group to as many, in place of any earlier one.

        `read` maps fields to the attributes that they take before each step, and `write` to those that they
        are copied to after it. `scale` is the game's units in one of the world's, for `pos` and `velocity`,
        or by field. `interpolate` smooths `pos` and `facing`. `on_gone(object)` follows the entity's end.

        Values are copied by this call too, and then once for each `step` or `advance`, even of no ticks. A field
        in both `read` and `write` starts from the object's value. An attribute that holds a vector, list or array
        gets a new one of the same class. A function takes the object, and in `write` the value too.
        """
        ids, owners = self._ids_of(who), [to]
        if not isinstance(who, Entity):
            require(isinstance(to, Iterable), "a group is bound to a list of objects", to)
            owners = list(to)
            require(len(owners) == len(ids), f"the group needs {len(ids)} objects", len(owners))
        options = BindingOptions(read or {}, write or {}, scale, interpolate, on_gone)
        self._simulation.bindings.bind(ids, owners, options)

    def unbind(self, who: Entity | Group) -> None:
        """Stop copying, without calling `on_gone`. The entities may be gone already."""
        expected = "expected a group or an entity of this world"
        require(isinstance(who, Entity | Group), expected, who)
        if isinstance(who, Entity):
            state, ids = address_of(who).state, np.array([address_of(who).id])
        else:
            state, ids = members_of(who)
        require(state is self._state, expected, who)
        self._simulation.bindings.unbind(ids.tolist())
