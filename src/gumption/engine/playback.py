"""Finds commands by their names in the journal, and plays tick records."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gumption.core.errors import CallbackError, GumptionError
from gumption.core.journal import JournalEntry, JournalReader, TickRecord
from gumption.engine.commands import inputs, recorded
from gumption.engine.commands.base import Command
from gumption.engine.simulation import Simulation

COMMANDS: list[type[Command]] = [
    value
    for value in (*vars(inputs).values(), *vars(recorded).values())
    if isinstance(value, type) and issubclass(value, Command) and hasattr(value, "entry")
]
_BY_ENTRY = {command.entry: command for command in COMMANDS}


def perform(simulation: Simulation, entry: str, *arguments: Any) -> Any:
    """Apply a command whose arguments are already checked, and write its journal entry."""
    with simulation.state.journal.command(entry, *arguments):
        return _BY_ENTRY[entry].apply(simulation, *arguments)


def play(
    simulation: Simulation,
    record: TickRecord,
    live: bool = False,
    admit: Callable[[JournalEntry], None] | None = None,
) -> None:
    """Run a record on the state from which it started. Listeners are not told, and events stay in the state.

    The game's functions are called only if `live`, and their exceptions are dropped.
    With `admit`, for a record from a file, each entry is checked and shown to it just before it is applied.
    """

    def apply(entry: JournalEntry) -> None:
        command = _BY_ENTRY[entry.command]
        if admit is not None:
            if not command.is_valid(simulation, *entry.arguments):
                raise GumptionError(f'it has a "{entry.command}" that no game could have made')
            admit(entry)
        with suppress(CallbackError):
            command.apply(simulation, *entry.arguments)

    state = simulation.state
    outer, reader = state.journal, JournalReader(record, apply, live)
    state.journal = reader
    try:
        reader.play()
    finally:
        state.journal = outer
        simulation.caller.take_failure()
