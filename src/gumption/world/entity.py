"""Entities, groups of them, and the world's globals, as a game sees them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from gumption.brains.chart_log import TraceEntry
from gumption.brains.decision import Decision
from gumption.brains.public import ChartControl, Locals, Tracker
from gumption.core.codec import decode
from gumption.core.explanation import Explanation
from gumption.core.handles import Handle, Handles
from gumption.core.layout import ID
from gumption.engine import agents, explaining, marching
from gumption.engine.commands import inputs
from gumption.engine.commands.recorded import tracker_of
from gumption.engine.group_chart import GroupChartControl
from gumption.engine.simulation import Simulation
from gumption.movement.formations.shapes import Shape
from gumption.native.arrays import Bools, Floats, Ints
from gumption.planning.plan import Plan
from gumption.senses.perception import Memory


class Entity(Handle):
    """A handle on one entity. Its fields are attributes, and items too: `guard.hp` or `guard["hp"]`.

    A field hides a method or property of the same name. Once the entity is gone, `id`, `kind` and `alive`
    still answer, and anything else raises `StaleEntityError`, even when another entity has taken its slot.

    Each type of field reads and takes these values. The last column is what a `Group` gives for it.

    | Type | Reads as | Takes | A group's column |
    | --- | --- | --- | --- |
    | `float` | `float` | A number, but no bool | float64 array |
    | `int` | `int` | A whole number within ±2^53, such as `2` or `2.0` | int64 array |
    | `bool` | `bool` | A bool | bool array |
    | `text`, `one_of` | `str` | A string, or one of the names | Object array |
    | `vec2`, `vec3` | `Vec2`, `Vec3` | A sequence of 2 or 3 numbers | Array of shape (n, 2) or (n, 3) |
    | `entity` | `Entity`, or None once gone | A living entity of this world, or None | `Group`, which may hold None |
    | `map` | A dict that writes its changes to the field | A mapping of at most `max` entries | Object array |
    | `list` | A new `list`, or a `Group` of the living | A sequence of at most `max` items | Object array |
    | `object` | The object itself | Anything | Object array |
    """

    __slots__ = ()
    _simulation: ClassVar[Simulation]

    @property
    def id(self) -> int:
        """Never given to another entity, except by a rollback to before this one was spawned."""
        return int(self._id)

    @property
    def kind(self) -> str:
        """The name of its kind."""
        return self._table.name

    @property
    def alive(self) -> bool:
        """Whether it still exists."""
        return self._table.cells[ID, self._row] == self._id  # type: ignore[no-any-return]

    @property
    def choice(self) -> str | None:
        """The name of the action that its outermost utility node chose last."""
        return self._alone().choices[0]

    @property
    def action_sets(self) -> list[str]:
        """The names of the action sets that it considers."""
        row, choosers = self._live_row(), self._simulation.definitions.kinds[self._table.name].choosers
        return next((node.action_sets(row) for node in choosers if node.sets is not None), [])

    @property
    def states(self) -> list[str]:
        """The names of the active states of its charts, outermost first."""
        charts = self._simulation.definitions.kinds[self._table.name].charts
        rows = np.array([self._live_row()], np.uint32)
        return charts.states(rows) if charts else []

    @property
    def chart(self) -> ChartControl:
        """The settings of its outermost chart."""
        return ChartControl(self._simulation, self)

    @property
    def revision(self) -> int:
        """A hash of the values of all but its `object` fields. Compare it with the last, to redraw only what changed.

        It does not count up, and costs nothing until it is read.
        """
        return int(self._alone().revisions[0])

    @property
    def trace(self) -> list[TraceEntry]:
        """What its charts did lately, if `world.trace` was asked to watch it."""
        return self._simulation.chart_log.entries(self._id)

    @property
    def trackers(self) -> list[Tracker]:
        """Those of its external actions that are under way."""
        row, simulation = self._live_row(), self._simulation
        runs = (
            int(self._table.cells[node.run, row])
            for node in simulation.definitions.kinds[self._table.name].externals
        )
        return [tracker_of(simulation, run) for run in runs if run]

    @property
    def memories(self) -> list[Memory]:
        """The entities that it remembers, starting with the one that it is most aware of."""
        row, senses = self._live_row(), self._simulation.definitions.kinds[self._table.name].perception
        return senses.memories(row) if senses else []

    @property
    def locals(self) -> Locals:
        """Inside an action or one of its hooks: what this run of it remembers."""
        return Locals(self, self._simulation.caller)

    @property
    def bound(self) -> Any:
        """The game's object that `world.bind` gave it, or None."""
        return self._simulation.bindings.owner_of(self._id)

    def interpolated(self, field: str = "pos") -> Any:
        """A float or vector between its last two ticks, by `world.alpha`, for drawing after `advance`.

        The blend is linear, so `facing` comes out short during a turn. What the game has written since the tick
        shows at once, but a jump that a brain makes is blended. After `step` or a rollback it is the present value.
        """
        cells = self._alone().interpolated(field).reshape(-1).tolist()
        return decode(self._state, self._table.layout.fields[field].type, cells)

    def hurt_by(self, source: Entity) -> None:
        """Let its senses know who damaged it. No field changes until it next senses."""
        self._alone().hurt_by(source)

    def signal(self, name: str, **values: Any) -> None:
        """Send it a signal, which waits until it next thinks. Its brain reads a value as `signal.KEY`."""
        self._alone().signal(name, **values)

    def despawn(self) -> None:
        """Halt its brain and remove it. During a tick, that happens when thinking has ended."""
        self._alone().despawn()

    def random(self) -> float:
        """A number from 0 up to 1 that comes out the same when a tick is replayed."""
        self._live_row()
        return self._state.draw(self._id, self._simulation.caller.node_key)

    def decide(self, request: Any = None) -> Decision:
        """What its outermost utility node would choose now. Nothing is run or claimed."""
        return self._alone().decide(request)[0]

    def plan(self) -> Plan:
        """What its outermost planner would plan now. Nothing is run or stored."""
        return self._alone().plan()[0]

    def replan(self) -> None:
        """Have it plan again at its next think. An `htn` keeps its plan unless the new one is better."""
        self._alone().replan()

    def clear_plan(self) -> None:
        """Halt the step that it is running, and drop its plan."""
        self._alone().clear_plan()

    def fill_slot(self, slot: str, task: str) -> bool:
        """Put one of its kind's `tasks` in a slot of its `htn`. A filled slot refuses, which gives False."""
        return bool(self._alone().fill_slot(slot, task)[0])

    def clear_slot(self, slot: str) -> None:
        """Empty a slot, and drop a plan that still has steps from it."""
        self._alone().clear_slot(slot)

    def grant(self, action_set: str) -> None:
        """Let it consider a stored action set, after those that it already has."""
        self._alone().grant(action_set)

    def withdraw(self, action_set: str) -> None:
        """Take an action set away, and halt the agent's action if it is from that set."""
        self._alone().withdraw(action_set)

    def why(self, tick: int | None = None) -> Explanation:
        """What its brain is doing and how it sees its options now, or how it thought on a past tick.

        Asking changes nothing, and calls none of the game's functions. With a tick, it works after a despawn too.

        A past tick costs one tick of the whole world, and another if an earlier think made the choice. The
        first question also builds the world in which ticks are played again.
        """
        simulation = self._simulation
        if tick is None:
            return explaining.explain(simulation, self._table.name, self._live_row())
        assert simulation.explain_past is not None
        return simulation.explain_past(self._id, tick)

    def _alone(self) -> Group:
        return self._state.group_of(self._table, np.array([self._live_row()], np.uint32))  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<{self._table.name} {int(self._id)}>"


class Group(Handles[Entity]):
    """A fixed list of entities, read and written a column at a time: `crowd["hp"] = hps`.

    It has `len`, iteration and `in`. A mask, a slice or a list of positions picks members, as in
    `crowd[crowd["hp"] < 50]`. A column that is read is a copy, and one that is written takes one value for all or a
    value for each. For an `object` field, a list or an array gives a value to each, and anything else goes to all.

    A group may mix kinds, if the field has one type in all of them. Reading or writing a group with a dead member
    raises `StaleEntityError`. Methods that `Entity` also has do the same for each member.
    """

    __slots__ = ()
    _simulation: ClassVar[Simulation]

    @property
    def choices(self) -> list[str | None]:
        """Each member's `choice`."""
        found = np.full(len(self), None)
        for table, rows, positions in self._live_parts():
            if choosers := self._simulation.definitions.kinds[table.name].choosers:
                found[positions] = choosers[0].latest_actions(rows)
        return found.tolist()  # type: ignore[no-any-return]

    @property
    def revisions(self) -> Ints:
        """Each member's `revision`."""
        found = np.zeros(len(self), np.int64)
        for table, rows, positions in self._live_parts():
            found[positions] = agents.revisions(table, rows)
        return found

    @property
    def chart(self) -> GroupChartControl:
        return GroupChartControl(self._simulation, self)

    @property
    def locals(self) -> Locals:
        return Locals(self, self._simulation.caller)

    def interpolated(self, field: str = "pos") -> Floats:
        return self._simulation.interpolation.read(self, field)

    def despawn(self) -> None:
        inputs.Despawn(self._checked_ids()).perform(self._simulation)

    def signal(self, name: str, **values: Any) -> None:
        inputs.Signal(self._checked_ids(), name, values).perform(self._simulation)

    def hurt_by(self, source: Entity) -> None:
        inputs.Hurt(self._checked_ids(), source).perform(self._simulation)

    def random(self) -> Floats:
        key = self._simulation.caller.node_key
        return np.array([self._state.draw(entity, key) for entity in self._checked_ids().tolist()])

    def decide(self, request: Any = None) -> list[Decision]:
        return agents.decide(self._simulation, self._checked_ids(), request)

    def plan(self) -> list[Plan]:
        return agents.plan(self._simulation, self._checked_ids())

    def replan(self) -> None:
        inputs.Replan(self._checked_ids()).perform(self._simulation)

    def clear_plan(self) -> None:
        inputs.ClearPlan(self._checked_ids()).perform(self._simulation)

    def fill_slot(self, slot: str, task: str) -> Bools:
        return inputs.FillSlot(self._checked_ids(), slot, task).perform(self._simulation)  # type: ignore[no-any-return]

    def clear_slot(self, slot: str) -> None:
        inputs.ClearSlot(self._checked_ids(), slot).perform(self._simulation)

    def grant(self, action_set: str) -> None:
        inputs.Grant(self._checked_ids(), action_set).perform(self._simulation)

    def withdraw(self, action_set: str) -> None:
        inputs.Withdraw(self._checked_ids(), action_set).perform(self._simulation)

    def formation(
        self,
        to: Sequence[float] | Floats | Entity,
        shape: Shape = "block",
        facing: Sequence[float] | Floats | None = None,
        spacing: float | None = None,
    ) -> Floats:
        """A place around `to` for each member, as in `army["goal"] = army.formation((95, 45))`. Nothing changes.

        Each member can stand at its place and can reach it. `facing` defaults to the direction of travel.
        `spacing` is the gap between neighbours' edges, by default the mean of their radii.

        With no radii the default gap is 1, and by default `keep` parts only those who overlap. In 3D the places
        have the height of `to`. A `to` in a wall moves out of it. Bodies that are not members are ignored.
        """
        return marching.formation(self._simulation, self, to, shape, facing, spacing)

    def slowest_speed(self) -> float:
        """The least `body.speed` among the members now. Players and those with no body do not count.

        It is infinite if nobody counts.
        """
        return marching.slowest_speed(self._simulation, self._checked_ids())

    def _checked_ids(self) -> Floats:
        self._live_parts()
        return self._ids

    def __repr__(self) -> str:
        return f"<Group of {len(self):,}>"


def attach_handles(simulation: Simulation) -> None:
    """Give a world its own subclasses of `Entity` and `Group`, whose methods act on its simulation."""
    state, members = simulation.state, {"__slots__": (), "_simulation": simulation}
    state.entity_class = type("Entity", (Entity,), members)
    state.group_class = type("Group", (Group,), members)


class Globals(Handle):
    """The world's own fields: `world.globals.alarm` or `world.globals["alarm"]`. `dict()` copies them."""

    __slots__ = ()

    def keys(self) -> list[str]:
        return list(self._properties)

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return iter(self._properties)

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self})
