"""Reads traces for people: the plan log, and the event of a replaced plan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gumption.brains.htn.network import Item, Role
from gumption.core.events import EventBatch
from gumption.core.explanation import Explanation
from gumption.core.table import Table
from gumption.native.arrays import Floats, Rows
from gumption.planning.htn_search import TracePacking


class TraceReader(NamedTuple):
    items: Sequence[Item]
    packing: TracePacking

    def read(self, words: Iterable[float]) -> list[Item]:
        return [self.items[number] for number in self.packing.unpack(words)]


def names(trace: Sequence[Item]) -> list[str]:
    return [item.text for item in trace if item.role == Role.OPERATOR]


def record(trace: Sequence[Item]) -> str:
    return ".".join(str(item.rank) for item in trace if item.rank >= 0)


def unmet(failed: Sequence[Item]) -> list[str]:
    """An effect fails only by reading through a missing entity."""
    texts = (
        f"{', '.join(item.effects + item.expects)} has a value" if item.effects or item.expects else item.text
        for item in failed
    )
    return list(dict.fromkeys(texts))


def steps(trace: Sequence[Item], rows: Rows) -> list[Explanation]:
    """Each step with its conditions and effects. The first also has its operator's own account."""
    groups: list[list[Item]] = []
    for item in trace:
        if not groups or (groups[-1][-1].role >= Role.OPERATOR and item.role != Role.EFFECT):
            groups.append([])
        groups[-1].append(item)
    logged: list[Explanation] = []
    for group in groups:
        facts = {
            "conditions": [item.text for item in group if item.role == Role.CONDITION],
            "effects": [text for item in group for text in item.effects],
            "expects": [text for item in group for text in item.expects],
        }
        main = next((item for item in group if item.operator is not None), group[-1])
        label = (
            main.text if main.operator else {Role.PAUSE: "pause", Role.EFFECT: "set"}.get(main.role, "check")
        )
        below = [main.operator.explain(rows)] if main.operator and not logged else []
        shown = {key: texts for key, texts in facts.items() if texts}
        if shown or main.role != Role.MARK:
            logged.append(
                Explanation(label, "" if logged else "current", shown, below, main.id, "step", not logged)
            )
    return logged


class PlanReplaced(NamedTuple):
    """The format of `plan_replaced`, whose cells are the cursor, the old trace and the new one.

    By item, `operators` has an operator's name or None, and `ranks` a choice's index or -1.
    """

    name: str
    packing: TracePacking
    operators: tuple[str | None, ...]
    ranks: tuple[int, ...]

    @classmethod
    def of(cls, name: str, reader: TraceReader) -> PlanReplaced:
        operators = tuple(item.text if item.role == Role.OPERATOR else None for item in reader.items)
        return cls(name, reader.packing, operators, tuple(item.rank for item in reader.items))

    def batches(
        self, tick: int, table: Table, rows: Rows, ids: Floats, cells: Floats
    ) -> Iterator[EventBatch]:
        for i, (cursor, *words) in enumerate(cells.T.tolist()):
            old, new = map(self.packing.unpack, (words[: self.packing.words], words[self.packing.words :]))
            data = {
                "steps": self._steps(old[int(cursor) - 1 :]),
                "record": self._record(old),
                "new_steps": self._steps(new),
                "new_record": self._record(new),
            }
            yield EventBatch(
                "plan_replaced", tick, self.name, table, rows[i : i + 1], ids[i : i + 1], data=data
            )

    def _steps(self, trace: Sequence[int]) -> list[str]:
        return [name for item in trace if (name := self.operators[item]) is not None]

    def _record(self, trace: Sequence[int]) -> str:
        return ".".join(str(self.ranks[item]) for item in trace if self.ranks[item] >= 0)
