"""Watches one agent think, while a tick is played again in a shadow world.

The brain is lowered again with steps that report to the tracer, so a world in play pays nothing for it.
The batches stay as they were, because the journal holds the game's answers for whole batches.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from gumption.brains.host import Host
from gumption.brains.node import Node
from gumption.brains.probe import ASKS_THE_GAME
from gumption.core.caller import Origin
from gumption.core.explanation import NOT_REACHED, Explanation, Result
from gumption.core.layout import STATUS
from gumption.core.state import State
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.core.table import Table
from gumption.native.arrays import Floats, Rows

Record = TypeVar("Record")

_RESULTS = {FAILURE: "failed", SUCCESS: "succeeded", RUNNING: "running", SKIPPED: "skipped"}
_ENDS: dict[float, Result] = {FAILURE: "failed", SUCCESS: "succeeded", RUNNING: "running"}


@contextmanager
def row_kept(state: State, table: Table, row: int) -> Iterator[None]:
    """Undoes what happens to a row and to the random draws. Even scratch columns matter during a tick."""
    cells, draws = table.data[:, row].copy(), dict(state.draws)
    try:
        yield
    finally:
        table.data[:, row], state.draws = cells, draws


@dataclass
class Visit:
    """The agent's row and the draws made, when it reached a node, and what came of it."""

    cells: Floats
    draws: dict[Any, Any]
    status: float = FAILURE


class Tracer(ExitStack):
    """`was_running` is the ids of the nodes that ran before this think."""

    def __init__(self, host: Host, table: Table, row: int, was_running: set[str]) -> None:
        super().__init__()
        self._state, self._table, self._row, self._was_running = host.state, table, row, was_running
        self.rows: Rows = np.array([row], np.uint32)
        self.visits: dict[Node, Visit] = {}
        self._answers: dict[str, dict[str, Any]] = {}
        self._records: dict[tuple[Node, type], Any] = {}
        host.caller.on_answers = self._note_answers
        self.callback(setattr, host.caller, "on_answers", None)

    def record(self, node: Node, record_class: type[Record]) -> Record:
        """The node's one record of this class, which its trace steps fill in and `explain_traced` reads."""
        if (node, record_class) not in self._records:
            self._records[node, record_class] = record_class()
        return self._records[node, record_class]  # type: ignore[no-any-return]

    def is_among(self, rows: Rows) -> bool:
        return self._row in rows

    def answers(self, node_id: str) -> dict[str, Any]:
        """What the game's functions told this agent at a node."""
        return self._answers.get(node_id, {})

    def aside(self) -> AbstractContextManager[None]:
        """A context for looking without leaving a trace."""
        return row_kept(self._state, self._table, self._row)

    @contextmanager
    def on_arrival(self, node: Node) -> Iterator[None]:
        """Meanwhile the agent is as it was when it reached the node."""
        with self.aside():
            visit = self.visits[node]
            self._table.data[:, self._row], self._state.draws = visit.cells, dict(visit.draws)
            yield

    def arrive(self, node: Node) -> None:
        """Note a visit that is not a tick. It has failed, unless something else is noted later."""
        self.visits[node] = self._now()

    def _now(self) -> Visit:
        return Visit(self._table.data[:, self._row].copy(), dict(self._state.draws))

    def enter(self, node: Any, rows: Rows) -> None:
        if self.is_among(rows):
            self.arrive(node)

    def leave(self, node: Any, rows: Rows) -> None:
        if self.is_among(rows):
            self.visits[node].status = float(self._table.data[STATUS, self._row])

    def _note_answers(self, origin: Origin, what: str, rows: Rows, results: Any) -> None:
        """`results` is a list with an item for each of the rows, or an array with a column for each."""
        if origin.table is self._table and what.startswith("function ") and self.is_among(rows):
            place = int(np.argmax(rows == self._row))
            ok, *cells = results[place] if isinstance(results, list) else results[:, place].tolist()
            value = None if not ok else cells[0] if len(cells) == 1 else tuple(cells)
            self._answers.setdefault(origin.node, {})[what.removeprefix("function ")[1:-1] + "()"] = value

    def explain(self, node: Node, rows: Rows) -> Explanation:
        if (visit := self.visits.get(node)) is None:
            label = node.explanation().label if node.keeps_state else node.label
            return Explanation(label, "halted" if node.id in self._was_running else NOT_REACHED, node=node.id)
        part = node.explain_traced(self, rows)
        part.active, part.result = True, _ENDS.get(visit.status, "")
        if (held := node.held(self)) is not None:
            with self.on_arrival(node):
                part.facts = node.inputs(rows) | self.answers(node.id)
            part.verdict = "true" if held else "false"
            if held and part.children:  # Its parent may have ticked the body, which leaves no status here.
                part.result = part.children[0].result
            return part
        if not any(child.id == node.id for child in node.children):
            part.facts |= self.answers(node.id)
        if part.verdict in ("", ASKS_THE_GAME):
            part.verdict = _RESULTS[visit.status]
        elif visit.status != RUNNING:
            part.facts["result"] = _RESULTS[visit.status]
        return part


def mark_decisive(parts: Sequence[Explanation]) -> bool:
    """The conditions that opened the branch taken decided. Where none did, those that shut the others did."""

    def conditions(part: Explanation, taken: bool) -> Iterator[tuple[Explanation, bool]]:
        if part.role in ("node", "state", "step") and part.active:
            if part.verdict in ("true", "false"):
                yield part, taken and part.verdict == "true"
            for child in part.children:
                yield from conditions(child, taken and part.verdict != "failed")

    found = [pair for part in parts for pair in conditions(part, True)]
    opened = [part for part, taken in found if taken]
    for part in opened or [part for part, _ in found if part.verdict == "false"]:
        part.decisive = True
    return bool(found)
