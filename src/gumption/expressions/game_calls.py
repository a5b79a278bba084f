"""Calls to the game's functions from inside an expression."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from gumption.core.caller import Caller, GameCall
from gumption.core.codec import Values, encode, encode_column
from gumption.core.errors import Location
from gumption.core.handles import Handle
from gumption.core.registry import Requirement
from gumption.core.types import BOOL, ENTITY, FLOAT, Type
from gumption.expressions import terms as t
from gumption.expressions.scope import Scope
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.native.arrays import Floats, Rows


def game_call(
    scope: Scope, key: str, at: Location, arguments: Sequence[Value], result: Type, reached: Term
) -> Value:
    """The function gets the agent and then the arguments. If it raises or gives None, there is no value.

    A function that asks for a second parameter and is given no argument gets the target.
    """
    linker, origin = scope.linker, scope.origin(at)
    linker.requirements.append(Requirement("function", key, at))
    target = None if arguments else scope.names.get("target")
    passed = [target] if target else arguments

    def run(rows: Rows, cells: Floats) -> Floats:
        if (callback := linker.registry.functions.get(key)) is None:
            return np.zeros((1 + result.width, len(rows)))
        given: list[Values | None] = list(unpack([value.type for value in passed], cells))
        if not arguments:
            given = (given or [None]) if callback.needs_target else []
        return call_for_values(
            linker.caller, GameCall(origin, f'function "{key}"', callback, rows, given), result
        )

    callee = t.Callee(run, 1 + result.width, game=key)
    usable = t.all_of(argument.ok for argument in arguments)
    ok, *cells = t.call(callee, reached & usable, (cell for value in passed for cell in value.cells))
    return Value(result, tuple(cells), ok)


def unpack(types: Sequence[Type], cells: Floats) -> list[Values]:
    """Cut rows that were computed together into one column of values for each type."""
    columns, start = [], 0
    for type_ in types:
        columns.append(Values(type_, cells[start : start + type_.width]))
        start += type_.width
    return columns


def _is_single_vector(type_: Type, results: Sequence[Any]) -> bool:
    """Whether these are the parts of one vector for the whole batch, which happens to have as many agents."""
    return type_.is_vector and all(isinstance(part, numbers.Real) for part in results)


def call_for_values(caller: Caller, call: GameCall, type_: Type) -> Floats:
    """Shape (1 + width, len(rows)): whether there is a value, and its cells."""
    rows, nothing = call.rows, [0.0] * (1 + type_.width)

    def one(result: Any) -> Sequence[float]:
        if type_ == BOOL:
            return (1.0, float(bool(result)))
        if result is None and type_ != ENTITY:
            return nothing
        if type_ == FLOAT and isinstance(result, bool | np.bool_):
            return (1.0, float(result))
        if type_.is_vector and isinstance(result, Handle):
            result = result["pos"]
        cells = encode(caller.state, type_, result, "the place where it is used")
        return nothing if type_ == FLOAT and math.isnan(cells[0]) else (1.0, *cells)

    def many(results: Any) -> Floats:
        out = np.ones((1 + type_.width, len(rows)))
        if (
            isinstance(results, list | tuple)
            and len(results) == len(rows)
            and not _is_single_vector(type_, results)
        ):
            out[:] = np.array([one(result) for result in results]).T
            return out
        if isinstance(results, np.ndarray) and results.dtype.kind in "bfiu" and type_ in (BOOL, FLOAT):
            results = results.astype(bool if type_ == BOOL else float)
        out[1:] = encode_column(caller.state, type_, results, len(rows), "the place where it is used")
        if type_ == FLOAT:
            out[0] = out[1] == out[1]
        return out

    if call.callback.batch:
        failed = np.zeros((1 + type_.width, len(rows)))
        return caller.batch(call, many, failed)  # type: ignore[no-any-return]
    return np.array(caller.each(call, one, nothing)).T
