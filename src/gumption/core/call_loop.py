"""The loop that calls one of the game's functions for each agent. It runs in C (`native/compiler/call_loop.c`)."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gumption.core.codec import BOXED, decode
from gumption.core.handle_cache import Form
from gumption.core.state import State
from gumption.core.table import Table
from gumption.core.types import Type
from gumption.native.arrays import Floats, Ints, Objects, Rows
from gumption.native.kernel import c_function


class Argument(NamedTuple):
    """Its cells start at row `first` of those that the loop is given. `boxes` are as in `Values`."""

    type: Type
    first: int
    boxes: Objects | None = None


class CallLoop:
    """An argument of None passes None. `convert` is given the results that C does not convert itself.

    A call that raises is reported to `on_failure` with the agent's row, and its results are zeros.
    With `Form.LISTED`, results go to the list `listed`.
    """

    def __init__(
        self,
        state: State,
        table: Table,
        function: Callable[..., Any],
        positional: Sequence[Argument | None],
        keywords: Mapping[str, Argument],
        result: Type | Form,
        convert: Callable[[Any], Any],
        on_failure: Callable[[Rows, Exception], None],
        listed: list[Any] | None = None,
    ) -> None:
        self._state, self._on_failure = state, on_failure
        self._arguments = arguments = [*positional, *keywords.values()]
        self._kept = function, tuple(keywords), convert, listed
        caches = state.handle_caches
        words = [id(self), *map(id, self._kept), caches.by_table[table].address, *caches.codec(result)]
        words += len(positional), len(arguments)
        for one in arguments:
            if one is None:
                words += 0, *caches.codec(Form.NONE)
            else:
                words += one.first, *caches.codec(one.type, in_python=one.boxes is not None)
        self.words: Ints = np.array(words, np.int64)

    def decode(self, number: int, position: int, cells: list[float]) -> Any:
        """For C, which calls it for an argument that it does not convert itself."""
        argument = self._arguments[number]
        assert argument is not None
        if argument.boxes is not None and cells[0] <= BOXED:
            return argument.boxes[position]
        return decode(self._state, argument.type, cells)

    def fail(self, row: int, error: Exception) -> None:
        """For C too."""
        if isinstance(error, StopIteration):
            error, error.__context__ = RuntimeError("it let a StopIteration escape"), error
        self._on_failure(np.array([row], np.uint32), error)


@c_function("void(i8[::1], u4[::1], f8[:, ::1], f8[:, ::1])")
def call_for_each(words: Ints, rows: Rows, cells: Floats, results: Floats) -> None:
    """`cells` and `results` have a column for each of the rows."""
