"""The settings of the outermost charts of a whole group."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from gumption.brains.public import ChartControl
from gumption.core.handles import Handles, live_parts
from gumption.engine.playback import perform
from gumption.engine.simulation import Simulation

Value = TypeVar("Value")


class _DryRun(ChartControl):
    """Checks a setting, and keeps what would be set."""

    __slots__ = ("checked",)

    def _set(self, name: str, value: Any, default: Any) -> None:
        self.checked = name, value, default


class _Setting(Generic[Value]):
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, control: GroupChartControl, owner: object = None) -> list[Value]:
        return self if control is None else control._read(self._name)  # noqa: SLF001

    def __set__(self, control: GroupChartControl, value: Value) -> None:
        control.set(**{self._name: value})


class GroupChartControl:
    """As `ChartControl`. Reading gives a list with an item for each member, and writing gives all one value."""

    __slots__ = ("_group", "_simulation")

    active = _Setting[bool]()
    evaluate = _Setting[str]()
    max_steps = _Setting[int]()
    max_stack = _Setting[int]()
    enabled_regions = _Setting[list[str]]()
    min_scores = _Setting[Mapping[str, float]]()

    def __init__(self, simulation: Simulation, group: Handles[Any]) -> None:
        self._simulation, self._group = simulation, group

    @property
    def waiting(self) -> list[str | None]:
        return self._read("waiting")

    @property
    def stack(self) -> list[list[list[str]]]:
        return self._read("stack")

    def set(self, **settings: Any) -> None:
        """Change several settings. If any member's chart refuses one, nothing changes."""
        simulation, changes = self._simulation, []
        for name, given in settings.items():
            if not isinstance(vars(GroupChartControl).get(name), _Setting):
                raise TypeError(f'a chart has no setting "{name}"')
            value = list(given) if isinstance(given, Iterator) else given
            for table, rows, _ in live_parts(self._group):
                dry_run = _DryRun(simulation, simulation.state.handles(table, rows[:1])[0])
                setattr(dry_run, name, value)
                changes += [(table.name, row, *dry_run.checked) for row in rows.tolist()]
        for change in changes:
            perform(simulation, "chart", *change)

    def _read(self, name: str) -> list[Any]:
        live_parts(self._group)
        return [getattr(ChartControl(self._simulation, agent), name) for agent in self._group]
