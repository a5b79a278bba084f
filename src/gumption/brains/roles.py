"""The interfaces through which the engine and the tools use nodes, whatever their technique."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from gumption.brains.decision import Decision
from gumption.brains.failure_watch import FailureWatch
from gumption.core.explanation import Explanation
from gumption.core.table import Table
from gumption.documents.doc import Doc
from gumption.documents.schemas import Key
from gumption.native.arrays import Objects, Rows
from gumption.planning.plan import Plan


class ActionColumn(NamedTuple):
    """A column that holds a choice: 0 for none, or else 1 more than its index in `names`."""

    column: int
    names: list[str]
    # If the choice outlasts its action, the column that holds it only while it runs.
    running: int | None = None


class FinishedStep(NamedTuple):
    """A plan's step, which is the latest to have ended while the column `cursor` holds `place`."""

    choice: ActionColumn
    cursor: int
    place: int


class PlannerSettings(NamedTuple):
    """The mapping in which a planner's settings are written, the keys that apply, and its name in errors."""

    doc: Doc
    keys: Mapping[str, Key]
    description: str


class GameAction(Protocol):
    """Runs one of the game's actions. The column `run` holds each agent's run id, or 0."""

    id: str
    key: str
    run: int


class ActionSelector(Protocol):
    """Chooses among actions. `sets` is its column for action sets, if it has one."""

    id: str
    table: Table
    sets: int | None

    def halt(self, rows: Rows) -> None: ...
    def decide(self, rows: Rows, request: Any) -> list[Decision]: ...
    def latest_actions(self, rows: Rows) -> list[str | None]: ...
    def last_choice(self, row: int) -> tuple[float, ...]: ...
    def curves(self) -> list[Explanation]: ...
    def action_sets(self, row: int) -> list[str]: ...
    def change_sets(self, rows: Rows, name: str, granted: bool) -> None: ...
    def boxed_targets(self) -> tuple[Rows, Objects]: ...


class Planning(Protocol):
    def plan(self, rows: Rows) -> list[Plan]:
        """Plan now, whatever the tick's budget, without running or storing anything."""

    def written_settings(self) -> PlannerSettings: ...
    def halt(self, rows: Rows) -> None: ...
    def request_update(self, rows: Rows) -> None: ...
    def leave_slot(self, rows: Rows, slot: str) -> None: ...


@dataclass
class NodeRoles:
    """Filled by `Node.register`, outermost node first."""

    choosers: list[ActionSelector] = field(default_factory=list)
    planners: list[Planning] = field(default_factory=list)
    actions: list[GameAction] = field(default_factory=list)
    externals: list[GameAction] = field(default_factory=list)
    failure_watches: list[FailureWatch] = field(default_factory=list)
    action_columns: list[ActionColumn] = field(default_factory=list)
    finished_steps: list[FinishedStep] = field(default_factory=list)
