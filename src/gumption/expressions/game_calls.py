"""Calls to the game's functions from inside an expression."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gumption.core.call_site import Binding, CallSite, ResultFormat, call_game
from gumption.core.caller import Caller, GameCall
from gumption.core.codec import encode, encode_column
from gumption.core.errors import Location
from gumption.core.handles import Handle
from gumption.core.registry import Callback, Requirement
from gumption.core.state import State
from gumption.core.types import BOOL, Type
from gumption.expressions import terms as t
from gumption.expressions.scope import Scope
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.native.arrays import Floats


def game_call(
    scope: Scope, key: str, at: Location, arguments: Sequence[Value], result: Type, reached: Term
) -> Value:
    """The function gets the agent and then the arguments. If it raises or gives None, there is no value.

    A function that asks for a second parameter and is given no argument gets the target.
    """
    scope.linker.requirements.append(Requirement("function", key, at))
    target = None if arguments else scope.names.get("target")
    passed = [target] if target else arguments

    def positional(callback: Callback) -> Sequence[int | None]:
        if arguments:
            return range(len(arguments))
        return [0 if target else None] if callback.needs_target else []

    callee = game_callee(
        scope, key, at, f'function "{key}"', [value.type for value in passed], result, positional
    )
    usable = t.all_of(argument.ok for argument in arguments)
    ok, *cells = t.call(callee, reached & usable, (cell for value in passed for cell in value.cells))
    return Value(result, tuple(cells), ok)


def game_callee(
    scope: Scope,
    key: str,
    at: Location,
    what: str,
    types: Sequence[Type],
    result: Type,
    positional: Callable[[Callback], Sequence[int | None]],
) -> t.Callee:
    """It takes the cells of `types`, and gives whether there is a value and then the value's cells.

    `positional` says which of the values a function is given after the agent, by number. None passes None.
    """
    registry, caller = scope.linker.registry, scope.linker.caller

    def find() -> Binding | None:
        callback = registry.functions.get(key)
        return None if callback is None else Binding(callback, positional(callback))

    format_ = ResultFormat(
        result, partial(_cells_of, caller.state, result), partial(call_for_values, type_=result)
    )
    site = CallSite(caller, registry, scope.origin(at), what, types, format_, find)
    return t.Callee(partial(call_game, site), site.height, game=key)


def _cells_of(state: State, type_: Type, result: Any) -> Sequence[float]:
    """Whether one agent's result is a value, and its cells."""
    name = type_.name
    if name == "bool":
        return (1.0, float(bool(result)))
    if result is None and name != "entity":
        return [0.0] * (1 + type_.width)
    if name == "float" and (type(result) is float or isinstance(result, bool | np.bool_)):
        return [0.0, 0.0] if math.isnan(result) else (1.0, float(result))
    if type_.is_vector and isinstance(result, Handle):
        result = result["pos"]
    cells = encode(state, type_, result, "the place where it is used")
    return [0.0, 0.0] if name == "float" and math.isnan(cells[0]) else (1.0, *cells)


def _is_single_vector(type_: Type, results: Sequence[Any]) -> bool:
    """Whether these are the parts of one vector for the whole batch, which happens to have as many agents."""
    return type_.is_vector and all(isinstance(part, numbers.Real) for part in results)


def call_for_values(caller: Caller, call: GameCall, type_: Type) -> Floats:
    """Shape (1 + width, len(rows)): whether there is a value, and its cells."""
    rows, one = call.rows, partial(_cells_of, caller.state, type_)
    is_scalar = type_.name in ("bool", "float")

    def many(results: Any) -> Floats:
        out = np.ones((1 + type_.width, len(rows)))
        is_numbers = isinstance(results, np.ndarray) and results.dtype.kind in "bfiu" and is_scalar
        if is_numbers:
            results = results.astype(bool if type_.name == "bool" else float)
        if (
            isinstance(results, list | tuple)
            and len(results) == len(rows)
            and not _is_single_vector(type_, results)
        ):
            if is_scalar and set(map(type, results)) <= {float, bool}:
                out[1] = np.array(results, bool if type_ == BOOL else float)
                out[:, np.isnan(out[1])] = 0.0
            else:
                out[:] = np.array([one(result) for result in results]).T
            return out
        if is_numbers and results.shape == rows.shape:
            out[1] = results
        else:
            out[1:] = encode_column(caller.state, type_, results, len(rows), "the place where it is used")
        if type_.name == "float":
            out[0] = out[1] == out[1]
        return out

    if call.callback.batch:
        failed = np.zeros((1 + type_.width, len(rows)))
        return caller.batch(call, many, failed)  # type: ignore[no-any-return]
    return np.array(caller.each(call, one, [0.0] * (1 + type_.width))).T
