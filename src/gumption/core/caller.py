"""Calls the game's functions for a batch of agents. An exception never stops the tick."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple
from weakref import WeakSet, WeakValueDictionary

import numpy as np

from gumption.core.call_loop import Argument, CallLoop, call_for_each
from gumption.core.codec import Values, decode_column
from gumption.core.errors import CallbackError, Location
from gumption.core.handle_cache import Form
from gumption.core.journal import JournalSwitch, Result
from gumption.core.layout import ID
from gumption.core.registry import Callback
from gumption.core.state import State
from gumption.core.table import Table
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt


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


Timer = Callable[[], AbstractContextManager[object]]
AnswerListener = Callable[[Origin, str, Rows, Any], None]


class Caller(Struct):
    """Kernels call a function of one agent through a `CallSite`, and Python calls one with `each`."""

    state: State
    journal: JournalSwitch
    observed: bool  # Whether there is a `timer` or an `on_answers`.
    node_key: WritableInt
    action: WritableInt  # The key in `action_locals` of the action that is being called, or 0.

    def __init__(self, state: State) -> None:
        self.state, self.journal = state, state.journal_switch
        self._observe(nullcontext, None)
        self.action_locals: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self.readers: WeakSet[Any] = WeakSet()  # Each `RegistryReader`.
        self.first_failure: CallbackError | None = None

    @property
    def timer(self) -> Timer:
        """A profile replaces it."""
        return self._timer

    @timer.setter
    def timer(self, timer: Timer) -> None:
        self._observe(timer, self._on_answers)

    @property
    def on_answers(self) -> AnswerListener | None:
        """A tracer sets it."""
        return self._on_answers

    @on_answers.setter
    def on_answers(self, listener: AnswerListener | None) -> None:
        self._observe(self._timer, listener)

    def _observe(self, timer: Timer, listener: AnswerListener | None) -> None:
        self._timer, self._on_answers = timer, listener
        self.observed = timer is not nullcontext or listener is not None

    def prepare(self) -> None:
        """Look up the registered functions now, and not at the first call of each."""
        for reader in list(self.readers):
            reader.prepare()

    def each(self, request: GameCall, convert: Callable[[Any], Any], failed: Any) -> list[Any]:
        """Call once an agent, in entity order. Gives `convert(result)` for each, or `failed` if one raised."""
        origin, what, callback, rows, arguments, keywords = request

        def call() -> list[Any]:
            blocks = [np.empty((0, len(rows)))]
            results: list[Any] = []

            def placed(values: Values) -> Argument:
                blocks.append(values.cells)
                return Argument(values.type, sum(map(len, blocks[:-1])), values.boxes)

            def on_failure(row: Rows, error: Exception) -> None:
                self.record_failure(origin, what, row, error)
                results.append(failed)

            positional = [None if values is None else placed(values) for values in arguments]
            named = {key: placed(values) for key, values in keywords.items()}
            loop = CallLoop(
                self.state,
                origin.table,
                callback.function,
                positional,
                named,
                Form.LISTED,
                convert,
                on_failure,
                results,
            )
            cells = np.ascontiguousarray(np.concatenate(blocks))
            run_loop(self, origin.key, loop.words, np.array(rows, np.uint32), cells, blocks[0])
            return results

        return self.through_journal(origin, what, rows, call)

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

        return self.through_journal(origin, what, rows, call)

    def through_journal(self, origin: Origin, what: str, rows: Rows, call: Callable[[], Result]) -> Result:
        if not self.observed:
            return self.state.journal.call(origin.node, call)
        with self._timer():
            results = self.state.journal.call(origin.node, call)
        if self._on_answers is not None:
            self._on_answers(origin, what, rows, results)
        return results

    def record_failure(self, origin: Origin, what: str, rows: Rows, cause: Exception) -> None:
        if self.first_failure is None:
            entity = int(np.abs(origin.table.data[ID, rows[0]]))
            who = f"{origin.table.name} {entity}" + (f" and {len(rows) - 1} more" if len(rows) > 1 else "")
            error = self.first_failure = CallbackError(
                f"{origin.at}: {what} raised {type(cause).__name__} for {who}, "
                f"at node {origin.node} on tick {self.state.tick}: {cause}"
            )
            error.at, error.node, error.entity = origin.at, origin.node, entity
            error.count, error.events = 0, ()
            error.__cause__ = cause
        self.first_failure.count += 1

    @contextmanager
    def discarding_failures(self) -> Iterator[None]:
        """Failures inside the block are discarded, and an earlier one is kept."""
        failure, self.first_failure = self.first_failure, None
        try:
            yield
        finally:
            self.first_failure = failure

    def take_failure(self) -> CallbackError | None:
        error, self.first_failure = self.first_failure, None
        if error is not None and error.count > 1:
            error.add_note(f"{error.count - 1} more calls failed after this one.")
        return error


@kernel("void(Caller, i8, i8[::1], u4[::1], f8[:, ::1], f8[:, ::1])")
def run_loop(caller: Caller, node_key: int, words: Ints, rows: Rows, cells: Floats, results: Floats) -> None:
    """`words` are those of a `CallLoop`."""
    outer, caller.node_key = caller.node_key, node_key
    call_for_each(words, rows, cells, results)
    caller.node_key = outer
