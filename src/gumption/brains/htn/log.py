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


class Replacements(NamedTuple):
    """`old` and `new` have a row of words for each agent."""

    tick: int
    name: str
    table: Table
    rows: Rows
    ids: Floats
    reader: TraceReader
    cursors: Floats
    old: Floats
    new: Floats

    def batches(self) -> Iterator[EventBatch]:
        for i, cursor in enumerate(self.cursors.tolist()):
            old, new = self.reader.read(self.old[i]), self.reader.read(self.new[i])
            data = {
                "steps": names(old[int(cursor) - 1 :]),
                "record": record(old),
                "new_steps": names(new),
                "new_record": record(new),
            }
            one = slice(i, i + 1)
            yield EventBatch(
                "plan_replaced", self.tick, self.name, self.table, self.rows[one], self.ids[one], data=data
            )
