"""Lowers terms to fewer operations that give the same bits.

An operation is a pass over a chunk, and costs about the same whatever it does. So every test against constants
and every select becomes a *pick*, which does both at once, and `not`, `and` and `or` fold into the picks.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from gumption.expressions import opcodes as op

_COMPARISONS = (op.LESS, op.LESS_EQUAL, op.EQUAL)


class Operation(NamedTuple):
    op: int
    args: tuple[int, ...] = ()
    j: float = 0.0
    k: float = 0.0


class Lowering:
    """Operations by number, each after its arguments and none twice. Some may turn out not to be needed."""

    def __init__(self) -> None:
        self.all: list[Operation] = []
        self._numbers: dict[tuple[object, ...], int] = {}
        self._false, self._true = self._intern(op.CONST, (), 0.0), self._intern(op.CONST, (), 1.0)
        self._booleans = {self._false, self._true}  # Known to be exactly 0 or 1.
        self._tests: set[int] = set()  # Picks between two constants.

    def add(self, opcode: int, args: tuple[int, ...], j: float, k: float) -> int:
        if opcode == op.BETWEEN:
            return self._pick(args[0], j, k, self._true, self._false)
        if opcode == op.SELECT:
            return self._select(*args)
        if opcode == op.SELECT_CONST:
            return self._select(args[0], self._intern(op.CONST, (), j), args[1])
        logical = opcode in (op.MULTIPLY, op.MAX) and self._booleans.issuperset(args)
        if logical and not self._tests.isdisjoint(args):
            test, other = args if args[1] not in self._tests else args[::-1]
            if opcode == op.MULTIPLY:
                return self._select(test, other, self._false)
            return self._select(test, self._true, other)
        number = self._intern(opcode, args, j, k)
        if logical or opcode in _COMPARISONS:
            self._booleans.add(number)
        return number

    def _select(self, condition: int, yes: int, no: int) -> int:
        if self.all[condition][:2] == (op.LESS, (no, yes)):
            return self._intern(op.MAX, (no, yes))
        return self._pick(condition, 0.0, 0.0, no, yes)

    def _pick(self, tested: int, least: float, most: float, inside: int, outside: int) -> int:
        if tested in self._tests:
            _, (tested, *results), j, k = self.all[tested]
            inside, outside = [inside if least <= self.all[r].j <= most else outside for r in results]
            least, most = j, k
        if inside == outside:
            return inside
        number = self._intern(op.PICK, (tested, inside, outside), least, most)
        if self.all[inside].op == self.all[outside].op == op.CONST:
            self._tests.add(number)
        if inside in self._booleans and outside in self._booleans:
            self._booleans.add(number)
        return number

    def _intern(self, opcode: int, args: tuple[int, ...], j: float = 0.0, k: float = 0.0) -> int:
        # With their signs, because 0.0 and -0.0 are equal and must not be confused.
        key = (opcode, args, j, k, math.copysign(1, j), math.copysign(1, k))
        number = self._numbers.setdefault(key, len(self.all))
        if number == len(self.all):
            self.all.append(Operation(opcode, args, j, k))
        return number
