"""A place in a brain at which kernels call one of the game's functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Annotated, Any, NamedTuple

import numpy as np

from gumption.core.call_loop import Argument, CallLoop
from gumption.core.caller import Caller, GameCall, Origin, run_loop
from gumption.core.codec import BOXED, Values, unpack
from gumption.core.handle_cache import Form
from gumption.core.registry import Callback, Registry, Revision
from gumption.core.types import Type
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

CellsFunction = Annotated[Callable[[Rows, Floats], Floats], "f8[:, ::1](u4[::1], f8[:, ::1])"]


class Binding(NamedTuple):
    """A function, and which of a site's values it is given, by their numbers. None passes None."""

    callback: Callback
    positional: Sequence[int | None] = ()
    keywords: Mapping[str, int] = {}


class ResultFormat(NamedTuple):
    """`convert` takes one agent's result. `ask` makes a whole call through `Caller.each` or `Caller.batch`."""

    form: Type | Form
    convert: Callable[[Any], Any]
    ask: Callable[[Caller, GameCall], Any]


class RegistryReader(Struct):
    """Holds what it has read from the registry, and reads it again once that has changed."""

    caller: Caller
    revision: Revision
    seen: int
    refresh: Annotated[Callable[[], None], "void()"]

    def __init__(self, caller: Caller, registry: Registry, origin: Origin) -> None:
        self.caller, self.revision, self.seen, self.refresh = caller, registry.revision, -1, self.prepare
        self.origin = origin
        caller.readers.add(self)

    def prepare(self) -> None:
        if (
            self.seen != self.revision.number
            and self.origin.table in self.caller.state.handle_caches.by_table
        ):
            self.read()
            self.seen = self.revision.number

    def read(self) -> None:
        raise NotImplementedError


@kernel(inline=True)
def keep_current(reader: RegistryReader) -> None:
    if reader.seen != reader.revision.number:
        reader.refresh()


class CallSite(RegistryReader):
    """`find` gives what is registered now. `values` cuts cells into a column for each of the `types`.

    `loop` is empty for a batch function, which is called through `in_python`. So is a batch in which one of the
    `box_cells` stands for an object of the game's, which `values` must then supply.
    """

    registered: bool
    node_key: int
    height: int
    loop: IntVector
    box_cells: IntVector
    in_python: CellsFunction
    through_journal: CellsFunction

    def __init__(
        self,
        caller: Caller,
        registry: Registry,
        origin: Origin,
        what: str,
        types: Sequence[Type],
        result: ResultFormat,
        find: Callable[[], Binding | None],
        values: Callable[[Rows, Floats], Sequence[Values]] | None = None,
        box_cells: Sequence[int] = (),
    ) -> None:
        super().__init__(caller, registry, origin)
        self.node_key, self.in_python, self.through_journal = origin.key, self._call, self._through_journal
        self.height = 1 if isinstance(result.form, Form) else 1 + result.form.width
        self._what, self._types, self._result, self._find = what, types, result, find
        self._values = values or (lambda _, cells: unpack(types, cells))
        self.box_cells = np.array(box_cells, np.int64)
        self._binding: Binding | None = None
        self._loop: CallLoop | None = None

    def read(self) -> None:
        self._binding = binding = self._find()
        self.registered, self._loop = binding is not None, None
        if binding is not None and not binding.callback.batch:
            starts = accumulate((type_.width for type_ in self._types), initial=0)
            self._loop = CallLoop(
                self.caller.state,
                self.origin.table,
                binding.callback.function,
                *_passed(binding, list(map(Argument, self._types, starts))),
                self._result.form,
                self._result.convert,
                partial(self.caller.record_failure, self.origin, self._what),
            )
        self.loop = np.empty(0, np.int64) if self._loop is None else self._loop.words

    def _through_journal(self, rows: Rows, cells: Floats) -> Floats:
        """The journal holds what `Caller.each` would have given: a list, with an item for each agent."""
        results = np.empty((self.height, len(rows)))
        listed: list[Any] = []

        def call() -> Any:
            nonlocal listed
            run_loop(self.caller, self.node_key, self.loop, rows, cells, results)
            if isinstance(self._result.form, Form):
                listed = results[0].tolist()
            else:
                listed = [tuple(one) if one[0] else one for one in results.T.tolist()]
            return listed

        answers = self.caller.through_journal(self.origin, self._what, rows, call)
        if answers is not listed:  # The journal is being played.
            results[:] = np.array(answers).T
        return results

    def _call(self, rows: Rows, cells: Floats) -> Floats:
        assert self._binding is not None
        passed = _passed(self._binding, self._values(rows, cells))
        results = np.empty((self.height, len(rows)))
        results[:] = self._result.ask(
            self.caller, GameCall(self.origin, self._what, self._binding.callback, rows, *passed)
        )
        return results


def _passed(binding: Binding, values: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
    positional = [None if number is None else values[number] for number in binding.positional]
    return positional, {key: values[number] for key, number in binding.keywords.items()}


@kernel(inline=True)
def has_boxes(box_cells: Ints, cells: Floats) -> bool:
    found = False
    for part in box_cells:
        for cell in cells[part]:
            found |= cell <= BOXED
    return found


@kernel("f8[:, ::1](CallSite, u4[::1], f8[:, ::1])")
def call_game(site: CallSite, rows: Rows, cells: Floats) -> Floats:
    """Shape (site.height, len(rows)). The results are zeros where a call failed or nothing is registered."""
    keep_current(site)
    caller = site.caller
    if not site.registered or len(rows) == 0:
        return memory.zeros((site.height, len(rows)), np.float64)  # type: ignore[no-any-return]
    if len(site.loop) == 0 or has_boxes(site.box_cells, cells):
        return site.in_python(rows, cells)
    if caller.observed or caller.journal.in_use:
        return site.through_journal(rows, cells)
    results: Floats = memory.empty((site.height, len(rows)), np.float64)
    run_loop(caller, site.node_key, site.loop, rows, cells, results)
    return results
