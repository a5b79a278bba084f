"""The commands behind the methods of `World`, `Entity` and `Group`, in the order that the server lists them."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np

from gumption.brains.signal_values import MAX_VALUES, NO_VALUES, are_values, encode_values
from gumption.core.codec import encode, encode_column
from gumption.core.errors import UsageError
from gumption.core.handles import Handle, address_of, field_of, object_column
from gumption.core.state import State
from gumption.core.types import ENTITY, FLOAT, OBJECT
from gumption.engine import agents, plan_control
from gumption.engine.commands.base import Command, Id, Ids, NamedValues, Point, about, are_ids
from gumption.engine.commands.recorded import tracker_of
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats, Rows
from gumption.senses import attitudes, stimuli
from gumption.senses.slots import ATTITUDES


class Spawn(Command):
    """The entry only adds rows, and the fields follow as writes. With `single`, a field has one value."""

    entry = "spawn"
    kind: str
    count: int
    fields: Mapping[str, Any]
    single: bool

    def arguments(self, state: State) -> tuple[str, int]:
        return self.kind, self.count

    def perform(self, simulation: Simulation) -> Any:
        state, table = simulation.state, simulation.definitions.kind(self.kind).table
        columns = []
        for name, value in self.fields.items():
            cells, what = field_of(table, name), f"{self.kind}.{name}"
            if cells.type == OBJECT:
                columns.append((cells, object_column([value] if self.single else value, self.count)))
            elif self.single:
                columns.append((cells, np.array(encode(state, cells.type, value, what)).reshape(-1, 1)))
            else:
                columns.append((cells, encode_column(state, cells.type, value, self.count, what)))
        rows = super().perform(simulation)
        for cells, values in columns:
            if cells.type == OBJECT:
                table.objects[cells.name][rows] = values
            else:
                table.data[cells.columns, rows] = values
            table.note_write(cells.name, rows)
        return state.group_of(table, rows)

    @staticmethod
    def apply(simulation: Simulation, kind: str, count: int) -> Rows:
        return simulation.state.spawn(simulation.definitions.kind(kind).table, count)

    @staticmethod
    def is_valid(simulation: Simulation, kind: str, count: int) -> bool:
        return type(count) is int and count >= 0


class GroupCommand(Command):
    ids: Ids

    @staticmethod
    def is_valid(simulation: Simulation, ids: Floats, *arguments: Any, **_: Any) -> bool:
        return are_ids(ids)


class Despawn(GroupCommand):
    """Halt some entities' brains and remove them."""

    entry, apply, method = "despawn", Simulation.despawn, "entities.remove"


class Grant(GroupCommand):
    """Let some agents consider an action set."""

    entry, apply, method = "action_sets", agents.change_action_sets, "entities.grant"
    action_set: Annotated[str, about("The name of a loaded action set.")]

    def arguments(self, state: State) -> tuple[Floats, str, bool]:
        return self.ids, self.action_set, True


class Withdraw(Grant):
    """Take an action set away from some agents, and halt what they are running from it."""

    method = "entities.withdraw"

    def arguments(self, state: State) -> tuple[Floats, str, bool]:
        return self.ids, self.action_set, False


class Signal(GroupCommand):
    """Send a signal, which waits until each agent next thinks."""

    entry = method = "signal"
    frame_key = "signals", "Signals to send."
    name: Annotated[str, about("The signal's name.", min_length=1)]
    values: NamedValues = {}  # noqa: RUF012  (msgspec copies it)

    def arguments(self, state: State) -> tuple[Any, ...]:
        if not isinstance(self.name, str) or not self.name:
            raise UsageError(f"a signal is a name, not {self.name!r}")
        return (
            (self.ids, self.name, encode_values(state, self.values)) if self.values else (self.ids, self.name)
        )

    @staticmethod
    def apply(simulation: Simulation, ids: Floats, name: str, values: Floats = NO_VALUES) -> None:
        simulation.change(partial(simulation.outbox.deliver, ids, name, values), look=False)

    @staticmethod
    def is_valid(simulation: Simulation, ids: Floats, name: str, values: Floats = NO_VALUES) -> bool:
        return are_ids(ids) and are_values(values, simulation.state.symbols) and len(values) <= MAX_VALUES


class Noise(Command):
    """Make a noise, which agents within the radius hear when they next sense. Its source does not."""

    entry = method = "noise"
    frame_key = "noises", "Noises to make."
    pos: Point
    radius: Annotated[float, about("How far it can be heard.")]
    source: Id = None

    def arguments(self, state: State) -> tuple[Floats, Floats, Floats]:
        point = encode(state, state.settings.point, self.pos, "a noise's pos")
        if not all(map(math.isfinite, point)):
            raise UsageError(f"a noise's pos must be finite, not {self.pos!r}")
        if not (radius := encode(state, FLOAT, self.radius, "a noise's radius"))[0] >= 0:
            raise UsageError(f"a noise's radius must be 0 or more, not {self.radius!r}")
        source = encode(state, ENTITY, self.source, "a noise's source")
        return np.array(point).reshape(-1, 1), np.array(radius), np.array(source)

    @staticmethod
    def apply(simulation: Simulation, points: Floats, radii: Floats, sources: Floats) -> None:
        stimuli.make_noises(simulation.stimuli, points, radii, sources)

    @staticmethod
    def is_valid(simulation: Simulation, points: Floats, radii: Floats, sources: Floats) -> bool:
        return are_ids(sources)


class SetAttitude(Command):
    """Set how one faction regards another. Agents act on it when they next sense."""

    entry, method = "attitude", "attitude.set"
    of: Annotated[str, about("The faction that has the attitude.", min_length=1)]
    towards: Annotated[str, about("The faction that it regards so.", min_length=1)]
    attitude: Literal["hostile", "neutral", "friendly"]
    mutual: Annotated[bool, about("Whether it holds both ways.")] = True

    def arguments(self, state: State) -> tuple[str, str, str, bool]:
        attitudes.require_factions(self.of, self.towards)
        attitudes.require_attitude(self.attitude)
        return self.of, self.towards, self.attitude, bool(self.mutual)

    @staticmethod
    def apply(simulation: Simulation, of: str, towards: str, attitude: str, mutual: bool) -> None:
        change = partial(simulation.surroundings.attitudes.set, of, towards, attitude, mutual)
        simulation.change(change, look=False)

    @staticmethod
    def is_valid(simulation: Simulation, of: str, towards: str, attitude: str, mutual: bool) -> bool:
        named = all(isinstance(name, str) and name for name in (of, towards))
        return named and attitude in ATTITUDES and isinstance(mutual, bool)


class Finish(Command):
    """End a run of an external action. One that is already over is left alone, and gives false."""

    entry, method = "request", "action.finish"
    frame_key = "finish", "Runs of external actions to end."
    run: Annotated[int, about("The `run` of the `action_started` event.")]
    status: Annotated[Literal["success", "failure"], about("How it ended.")] = "success"

    def perform(self, simulation: Simulation) -> bool:
        """`Tracker.request` writes the entry, since the game may also call it directly."""
        if not agents.locate_run(simulation, self.run) or tracker_of(simulation, self.run).over:
            return False
        self.apply(simulation, self.run, "succeeded" if self.status == "success" else "failed")
        return True

    @staticmethod
    def apply(simulation: Simulation, run: int, state: Any) -> None:
        tracker_of(simulation, run).request(state)


class Hurt(GroupCommand):
    entry = "hurt"
    source: Id

    def arguments(self, state: State) -> tuple[Floats, float]:
        if not isinstance(self.source, Handle) or address_of(self.source).table is state.globals:
            raise UsageError(f"the source of damage must be an entity, not {self.source!r}")
        return self.ids, state.id_of(self.source)

    @staticmethod
    def apply(simulation: Simulation, victims: Floats, source: float) -> None:
        stimuli.hurt(simulation.stimuli, victims, np.full(len(victims), float(source)))

    @staticmethod
    def is_valid(simulation: Simulation, victims: Floats, source: float) -> bool:
        return are_ids(np.append(victims, source))


class Replan(GroupCommand):
    entry, apply = "replan", plan_control.replan


class ClearPlan(GroupCommand):
    entry, apply = "clear_plan", plan_control.clear_plan


class FillSlot(GroupCommand):
    entry, apply = "fill_slot", plan_control.fill_slot
    slot: str
    task: str


class ClearSlot(GroupCommand):
    entry, apply = "clear_slot", plan_control.clear_slot
    slot: str
