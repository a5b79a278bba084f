"""Finds out why a plan took none of the other children of its selects, by trying them on the agent's row."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager

from gumption.brains.context import NodeContext
from gumption.brains.htn.network import Item, Network, Role
from gumption.brains.probe import ASKS_THE_GAME, fields_in
from gumption.brains.tracing import row_kept
from gumption.core.explanation import Explanation
from gumption.expressions import terms as t
from gumption.native.arrays import Rows
from gumption.planning import htn_search as vm

_MAX_WORK = 400
_MAX_CHOICES = 40


class Alternatives:
    """`planned` says that the row is the one from which the plan was made. Otherwise it is the current row."""

    def __init__(self, context: NodeContext, network: Network, rows: Rows, planned: bool) -> None:
        self._context, self._network, self._rows, self._planned = context, network, rows, planned
        self._code: list[list[int]] = network.code.tolist()
        self._places = {network.items[line[vm.ITEM]]: place for place, line in enumerate(self._code)}
        self._work = _MAX_WORK

    def of(self, trace: Sequence[Item], done: int) -> list[Explanation]:
        """The first `done` items of the trace have had their effects already."""
        found: dict[Item, Explanation] = {}
        with self._restoring_row():
            for number, item in enumerate(trace):
                if item.rank >= 0:
                    for other in self._network.items:
                        if other.id == item.id and other.rank >= 0 and other not in found:
                            found[other] = self._explain_option(other, item)
                elif number >= done and item.role >= Role.OPERATOR:
                    self._passes(self._code[self._places[item]])
        return list(found.values())

    def _restoring_row(self) -> AbstractContextManager[None]:
        return row_kept(self._context.host.state, self._context.table, int(self._rows[0]))

    def _explain_option(self, option: Item, taken: Item) -> Explanation:
        part = Explanation(option.option, node=option.id, role="alternative", name=option.option)
        if option is taken:
            part.verdict, part.active = "taken", True
        elif option.rank > taken.rank:
            part.verdict = f"not needed, as {taken.option} comes first"
        else:
            start, self._work = self._places[option], _MAX_WORK
            with self._restoring_row():
                part.children = self._obstacles(start + 1, self._code[start][vm.JUMP] - 1, (), 0)
            if part.children:
                part.verdict = "ruled out"
            else:
                part.verdict = "led to a dead end" if self._planned else "was ruled out when it planned"
        return part

    def _obstacles(self, place: int, end: int, returns: tuple[int, ...], choices: int) -> list[Explanation]:
        """The failed conditions on every path from `place` to `end`. Empty if some path succeeds."""
        while place != end or returns:
            line, self._work = self._code[place], self._work - 1
            item, place = self._network.items[line[vm.ITEM]], place + 1
            if self._work < 0 or choices > _MAX_CHOICES:
                return [Explanation("the rest", "too long to follow")]
            if line[0] == vm.APPLY and not (passes := self._passes(line)):
                return [self._obstacle(item, passes)]
            if line[0] == vm.CHOOSE and line[vm.JUMP]:
                with self._restoring_row():
                    first = self._obstacles(place, end, returns, choices + 1)
                rest = first and self._obstacles(line[vm.JUMP], end, returns, choices + 1)
                return rest and first + rest
            if line[0] == vm.LEAVE or (line[0] == vm.CASE and not self._passes(line)):
                place = line[vm.JUMP]
            elif line[0] == vm.CALL:
                place, returns = line[vm.JUMP], (*returns, line[vm.EXTRA])
            elif line[0] == vm.RETURN:
                place, returns = returns[-1], returns[:-1]
            elif line[0] == vm.PAUSE:
                break
        return []

    def _passes(self, line: Sequence[int]) -> bool | None:
        """Applies the line's writes if it passes. None if that needs a callback."""
        if line[0] not in (vm.APPLY, vm.CASE):
            return True
        routine = self._network.routines[line[vm.ROUTINE]]
        if t.calls_game([routine.condition, *routine.stores.values()]):
            return None
        if not self._context.program([routine.condition]).run(self._rows).item():
            return False
        if routine.stores:
            self._context.program(stores=routine.stores).run(self._rows)
        return True

    def _obstacle(self, item: Item, passes: bool | None) -> Explanation:
        verdict = ASKS_THE_GAME if passes is None else "false" if self._planned else "false now"
        facts = fields_in(*item.written, self._rows) if item.written else {}
        label = (
            item.text
            if item.role == Role.CONDITION
            else f"{', '.join(item.effects + item.expects)} has a value"
        )
        return Explanation(label, verdict, facts, node=item.id, decisive=passes is False)
