"""Runs a search for one agent after another, until a budget of expansions is spent."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, Final

import numpy as np

from gumption.expressions.program import evaluate
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.planning.domain import Domain
from gumption.planning.interpreter import ENTRY_HEAD

BATCH: Final = 4096  # The most agents whose given values are worked out at once.
_BUDGETED_BATCH: Final = 64
_BLOCK: Final = 32  # Agents whose registers stay in the cache while they are filled in.
_FIRST_MEMO: Final = 256


class Search(Struct):
    """`run` takes an agent's row, its registers and its result, which it fills in. It gives the expansions."""

    domain: Domain
    run: Annotated[Callable[[int, Floats, Floats], float], "f8(i8, f8[::1], f8[::1])"]


@kernel("(i8, f8)(Search, u4[::1], f8[:, ::1], f8, f8[:, ::1])")
def solve(search: Search, rows: Rows, arguments: Floats, budget: float, results: Floats) -> tuple[int, float]:
    """Gives how many agents were planned for, which is at least one, and their expansions.

    Each agent has a column of `arguments`, for the domain's program, and a row of `results`.
    """
    domain, done, spent = search.domain, 0, 0.0
    is_slow = len(domain.calls) > 0
    # A budget may cover few agents, and the game's functions should not be called for the rest.
    batch = (
        BATCH
        if budget == math.inf and not is_slow
        else 1
        if domain.calls_game or is_slow
        else _BUDGETED_BATCH
    )
    while done < len(rows) and (done == 0 or spent < budget):
        marked, count = memory.mark(), min(batch, len(rows) - done)
        theirs = memory.empty((len(arguments), count), np.float64)
        for number in range(len(arguments)):
            memory.copy_into(theirs[number], arguments[number][done : done + count])
        given = evaluate(domain.program, rows[done : done + count], theirs)
        registers = memory.empty((min(count, _BLOCK), domain.size), np.float64)
        for i in range(count):
            if i % _BLOCK == 0:
                _transpose(given, i, registers)
            own, row = registers[i % _BLOCK], rows[done]
            spent += (
                _run_with_calls(search, row, own, results[done])
                if is_slow
                else search.run(row, own, results[done])
            )
            done += 1
            if spent >= budget:
                break
        memory.release(marked)
    return done, spent


@kernel(inline=True)
def _transpose(given: Floats, first: int, registers: Floats) -> None:
    for register in range(len(given)):
        values = given[register][first:]
        for i in range(min(len(registers), len(values))):
            registers[i, register] = values[i]


@kernel("f8(Search, i8, f8[::1], f8[::1])")
def _run_with_calls(search: Search, row: int, start: Floats, result: Floats) -> float:
    """Search, make the calls that were lacking, and search again with a longer memo, until none is lacking."""
    domain = search.domain
    size, head, known, room = domain.entry_size, domain.memo + 2, 0, _FIRST_MEMO
    buffer = memory.empty(head, np.float64)
    while True:
        length = head + known + room * size + 1
        if length > len(buffer):
            larger = memory.empty(2 * length, np.float64)
            memory.copy_into(larger, buffer[: head + known])
            buffer = larger
        memory.copy_into(buffer, start[: domain.first_scratch])
        buffer[head - 2], buffer[head - 1] = size, known
        for instruction in domain.value_writes:
            domain.ops[instruction, 1] = length - 1
        spent = search.run(row, buffer[:length], result)
        wanted = (int(buffer[head - 1]) - known) // size
        if wanted == 0:
            return spent
        _make_calls(
            domain,
            row,
            memory.array_at(memory.address_of(buffer[head + known :]), (wanted, size), np.float64),
        )
        known, room = known + wanted * size, max(room, 2 * wanted)


@kernel("void(Domain, i8, f8[:, ::1])")
def _make_calls(domain: Domain, row: int, entries: Floats) -> None:
    """Fill in the results of a memo's entries, with one batch for each call."""
    mine, rows = memory.empty(len(entries), np.int64), memory.empty(len(entries), np.uint32)
    first = ENTRY_HEAD + 1  # After the argument that says that the call is reached.
    for number in range(len(domain.calls)):
        program, count = domain.calls[number], 0
        if program.first_run is not None:
            program.first_run()
        arguments = memory.empty((program.inputs, len(entries)), np.float64)
        for entry in range(len(entries)):
            if entries[entry, 0] == number:
                for part in range(len(arguments)):
                    arguments[part, count] = entries[entry, first + part]
                mine[count], rows[count], entries[entry, 1] = entry, row, 1.0
                count += 1
        found = evaluate(program, rows[:count], arguments)
        for part in range(len(found)):
            for i in range(count):
                entries[mine[i], first + len(arguments) + part] = found[part, i]
