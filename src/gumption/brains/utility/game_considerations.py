"""Calls the game's function that a consideration names."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from gumption.brains.utility.targets import Fetched, Targets
from gumption.core.call_site import Binding, CallSite, ResultFormat, call_game
from gumption.core.codec import Values, encode
from gumption.core.registry import Callback
from gumption.core.types import ENTITY, FLOAT, INT
from gumption.documents.doc import Doc
from gumption.expressions.game_calls import call_for_values, game_callee
from gumption.expressions.scope import Scope
from gumption.expressions.terms import Callee
from gumption.native.arrays import Floats, Rows


def consideration_callee(scope: Scope, function: Doc, targets: Targets | None) -> Callee:
    """It takes the cells that the targets' `find` gave, and gives whether there is a number and the number."""
    what = f'consideration "{function.value}"'
    if isinstance(targets, Fetched) and targets.held is not None:
        return _callee_with_boxes(scope, function, what, targets)

    def positional(callback: Callback) -> list[int | None]:
        return [0 if targets else None] if callback.takes_target else []

    types = [targets.type] if targets else []
    return game_callee(scope, function.value, function.at, what, types, FLOAT, positional)


def _callee_with_boxes(scope: Scope, function: Doc, what: str, targets: Fetched) -> Callee:
    """The loop in C passes the number of each of the game's own values, which is looked up on the way in."""
    registry, caller, boxes = scope.linker.registry, scope.linker.caller, targets.boxes

    def values(_: Rows, cells: Floats) -> list[Values]:
        return [Values(ENTITY, cells[:1]), Values(INT, cells[1:]), targets.values(cells)]

    def find() -> Binding | None:
        if (callback := registry.functions.get(function.value)) is None:
            return None
        if callback.batch or not callback.takes_target:
            return Binding(callback, [2] if callback.takes_target else [])

        def unboxing(me: Any, entity: Any, number: int) -> Any:
            own = boxes.values[number]
            return callback.function(me, entity if own is None else own)

        return Binding(Callback(unboxing), [0, 1])

    def convert(result: Any) -> tuple[float, float]:
        """For what C does not: NumPy's numbers, NaN and mistakes."""
        given = float(result) if isinstance(result, np.bool_) else result
        (number,) = encode(caller.state, FLOAT, given, "the place where it is used")
        return (0.0, 0.0) if math.isnan(number) else (1.0, number)

    result = ResultFormat(FLOAT, convert, partial(call_for_values, type_=FLOAT))
    site = CallSite(caller, registry, scope.origin(function.at), what, [ENTITY, INT], result, find, values)
    return Callee(partial(call_game, site), site.height, game=function.value)
