"""The commands whose entries are written elsewhere: by a step, the journal, a node, a tracker or the pen."""

from functools import partial
from typing import Any

import msgspec
import numpy as np

from gumption.brains.public import Tracker, override_chart_setting
from gumption.core.drawing import DrawnShape
from gumption.core.errors import UsageError
from gumption.core.layout import all_whole
from gumption.core.rows import are_among
from gumption.core.types import LARGEST_INT, OBJECT
from gumption.core.validation import are_of_type, fault_in_rows
from gumption.engine import agents, arrivals
from gumption.engine.commands.base import Command, are_ids
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats, Objects, Rows


class Tick(Command):
    entry = "tick"

    @staticmethod
    def apply(simulation: Simulation, only: Floats | None) -> None:
        simulation.definitions.prepare()
        simulation.tick(only)

    @staticmethod
    def is_valid(simulation: Simulation, only: Floats | None) -> bool:
        return not simulation.busy and (only is None or are_ids(only))


class Write(Command):
    entry = "write"

    @staticmethod
    def apply(
        simulation: Simulation,
        kind: str,
        field: str,
        rows: Rows,
        names: list[str],
        values: Floats,
        objects: Objects | None,
    ) -> None:
        table = simulation.state.tables.get(kind, simulation.state.globals)
        for name, cells in zip(names, values, strict=True):
            if (index := table.layout.index.get(name)) is not None:
                table.data[index, rows] = cells
        if objects is not None:
            table.objects[field][rows] = objects

    @staticmethod
    def is_valid(
        simulation: Simulation, kind: str, field: str, rows: Rows, names: list[str], values: Floats, _: Any
    ) -> bool:
        """A game writes only a field's columns, its wake flag and its write counter."""
        state = simulation.state
        layout = state.tables.get(kind, state.globals).layout
        if (cells := layout.fields.get(field)) is None:
            return layout.index.keys().isdisjoint(set(names) - {"@wake"})
        own = [] if cells.type == OBJECT else [column.name for column in layout.columns[cells.columns]]
        if list(names[: len(own)]) != own or not set(names[len(own) :]) <= {"@wake", f"@writes:{field}"}:
            return False
        return not own or are_of_type(cells.type, values[: len(own)], state.symbols)


class EditMap(Command):
    entry = "edit"

    @staticmethod
    def apply(simulation: Simulation, edits: Floats) -> None:
        assert simulation.state.map is not None
        simulation.state.map.revert(edits)


class SetTrackerOption(Command):
    entry = "track"

    @staticmethod
    def apply(simulation: Simulation, run: int, name: str, on: bool) -> None:
        setattr(tracker_of(simulation, run), name, on)


class SetChartOption(Command):
    entry, apply = "chart", override_chart_setting


class Arrive(Command):
    """An agent is restored. The arguments are those of an `Arrival`."""

    entry = "arrive"

    @staticmethod
    def apply(simulation: Simulation, *arguments: Any) -> Rows:
        return arrivals.arrive(simulation, arrivals.Arrival(*arguments))

    @staticmethod
    def is_valid(simulation: Simulation, *arguments: Any) -> bool:
        arrival = arrivals.Arrival(*arguments)
        try:
            row = arrivals.cells_of(simulation, arrival)
        except UsageError:
            return False
        layout, symbols = simulation.definitions.kind(arrival.kind).layout, simulation.state.symbols
        return (
            not simulation.busy
            and all_whole(np.append(arrival.links, [arrival.tick, arrival.former]), 0, LARGEST_INT)
            and fault_in_rows(arrival.kind, layout, row, np.zeros(1, np.uint32), symbols) is None
        )


class RunChild(Command):
    """A `CustomNode` ticks or halts one of its children."""

    entry = "child"

    @staticmethod
    def apply(simulation: Simulation, kind: str, child: str, rows: Rows, halt: bool) -> None:
        node = next(node for node in simulation.definitions.kinds[kind].nodes if node.id == child)
        (node.halt if halt else node.tick)(rows)

    @staticmethod
    def is_valid(simulation: Simulation, kind: str, child: str, rows: Rows, halt: bool) -> bool:
        found = (node.rows_for_child(child) for node in simulation.definitions.kinds[kind].nodes)
        allowed = next((own for own in found if own is not None), None)
        return allowed is not None and are_among(rows, allowed) and 0 < len(rows) == len(np.unique(rows))


class Draw(Command):
    entry = "draw"

    @staticmethod
    def apply(simulation: Simulation, type_: Any, points: Any, *rest: Any) -> None:
        color, radius, text, entity, until, *heights = rest
        mark = DrawnShape(
            type_, points, color, radius, text, entity, until, not simulation.state.ticking, *heights
        )
        # Lists come from a recording, which may hold anything.
        if not isinstance(points, tuple) and not (mark := msgspec.convert(list(mark), DrawnShape)).is_valid():
            raise ValueError("a debug shape is malformed")
        simulation.state.drawing.add(simulation.state.tick, mark)


class Erase(Command):
    entry = "erase"

    @staticmethod
    def apply(simulation: Simulation) -> None:
        simulation.state.drawing.clear()


def tracker_of(simulation: Simulation, run: int) -> Tracker:
    return Tracker(partial(agents.locate_run, simulation), run)
