"""Calls the game's functions for a batch of agents. An exception never stops the tick."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from gumption.core.codec import Values, decode_column, decode_each
from gumption.core.errors import CallbackError, Location
from gumption.core.layout import ID
from gumption.core.registry import Callback
from gumption.core.state import State
from gumption.core.table import Table
from gumption.native.arrays import Rows


class Origin(NamedTuple):
    """The node on whose behalf a call is made. `key` seeds the draws of `me.random()`."""

    node: str
    key: int
    at: Location
    table: Table


class GameCall(NamedTuple):
    """A call of one of the game's functions for some agents. Errors refer to the function as `what`."""

    origin: Origin
    what: str
    callback: Callback
    rows: Rows
    arguments: Sequence[Values | None] = ()
    keywords: Mapping[str, Values] = {}


class Caller:
    def __init__(self, state: State) -> None:
        self.state = state
        self.node_key = 0
        self.timer: Callable[[], AbstractContextManager[object]] = nullcontext  # A profile replaces it.
        self.on_answers: Callable[[Origin, str, Rows, Any], None] | None = None  # A tracer sets it.
        self.locals: Any = None  # Those of the action that is being called.
        self._first_failure: CallbackError | None = None

    def each(self, request: GameCall, convert: Callable[[Any], Any], failed: Any) -> list[Any]:
        """Call once an agent, in entity order. Gives `convert(result)` for each, or `failed` if one raised."""
        origin, what, callback, rows, arguments, keywords = request

        def call() -> list[Any]:
            state, function = self.state, callback.function
            results: list[Any] = []
            columns = [[None] * len(rows) if a is None else decode_each(state, a) for a in arguments]
            named = {key: decode_each(state, values) for key, values in keywords.items()}
            outer, self.node_key = self.node_key, origin.key
            columns.insert(0, state.handles(origin.table, rows))
            if named:
                each = [dict(zip(named, values, strict=True)) for values in zip(*named.values(), strict=True)]
                calls = map(lambda keys, *given: function(*given, **keys), each, *columns)
            else:
                calls = map(function, *columns)
            # The loop is `map`'s, in C. It can be resumed after a call has raised.
            while len(results) < len(rows):
                try:
                    results.extend(map(convert, calls))
                    if len(results) < len(rows):  # Only a StopIteration from the game ends it early.
                        raise RuntimeError("it let a StopIteration escape")
                except Exception as error:
                    self.record_failure(origin, what, rows[len(results) : len(results) + 1], error)
                    results.append(failed)
            self.node_key = outer
            return results

        return self._through_journal(origin, what, rows, call)

    def batch(self, request: GameCall, convert: Callable[[Any], Any], failed: Any) -> Any:
        """Call once with groups and arrays. Gives `convert(result)`, or `failed` if it raised."""
        origin, what, callback, rows, arguments, keywords = request

        def call() -> Any:
            state = self.state
            columns = [None if values is None else decode_column(state, values) for values in arguments]
            named = {key: decode_column(state, values) for key, values in keywords.items()}
            outer, self.node_key = self.node_key, origin.key
            try:
                return convert(callback.function(state.group_of(origin.table, rows), *columns, **named))
            except Exception as error:
                self.record_failure(origin, what, rows, error)
                return failed
            finally:
                self.node_key = outer

        return self._through_journal(origin, what, rows, call)

    def _through_journal(self, origin: Origin, what: str, rows: Rows, call: Callable[[], Any]) -> Any:
        with self.timer():
            results = self.state.journal.call(origin.node, call)
        if self.on_answers is not None:
            self.on_answers(origin, what, rows, results)
        return results

    def record_failure(self, origin: Origin, what: str, rows: Rows, cause: Exception) -> None:
        if self._first_failure is None:
            entity = int(np.abs(origin.table.data[ID, rows[0]]))
            who = f"{origin.table.name} {entity}" + (f" and {len(rows) - 1} more" if len(rows) > 1 else "")
            error = self._first_failure = CallbackError(
                f"{origin.at}: {what} raised {type(cause).__name__} for {who}, "
                f"at node {origin.node} on tick {self.state.tick}: {cause}"
            )
            error.at, error.node, error.entity = origin.at, origin.node, entity
            error.count, error.events = 0, ()
            error.__cause__ = cause
        self._first_failure.count += 1

    @contextmanager
    def discarding_failures(self) -> Iterator[None]:
        """Failures inside the block are discarded, and an earlier one is kept."""
        failure, self._first_failure = self._first_failure, None
        try:
            yield
        finally:
            self._first_failure = failure

    def take_failure(self) -> CallbackError | None:
        error, self._first_failure = self._first_failure, None
        if error is not None and error.count > 1:
            error.add_note(f"{error.count - 1} more calls failed after this one.")
        return error
