"""The base class of commands, and the types of their parameters."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct, structs

from gumption.core.layout import all_whole
from gumption.core.state import State
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats


def about(description: str, **constraints: Any) -> Meta:
    return Meta(description=description, **constraints)


def untyped(description: str, *json_types: str) -> Meta:
    """For a value that the server checks by hand."""
    return Meta(description=description, extra_json_schema={"type": list(json_types)})


Id = Annotated[Any, untyped("An entity's id.", "integer", "string")]
Ids = Annotated[
    Any, untyped("Entities' ids: an array, a raw column or one id.", "array", "object", "integer", "string")
]
NamedValues = Annotated[
    dict[str, Any],
    about('Values by name: numbers, booleans, strings, arrays of two or three numbers, or {"entity": ID}.'),
]
Point = Annotated[list[float], about("Two or three numbers.", min_length=2, max_length=3)]


class Command(Struct):
    """A change that the game asks for. Its fields are the caller's parameters.

    entry      its name in the journal and in recordings
    apply      `(simulation, *arguments)` makes the change, both at first and when the journal is played
    method     its name in the server, if any; the docstring is then the method's summary
    frame_key  the name and description of the list that holds it in the server's `frame`, if any

    In the engine, an `Id` field holds an entity or None, and an `Ids` field the ids of living entities.
    `NamedValues` holds entities as handles.
    """

    entry: ClassVar[str]
    apply: ClassVar[Callable[..., Any]]
    method: ClassVar[str | None] = None
    frame_key: ClassVar[tuple[str, str] | None] = None

    def arguments(self, state: State) -> tuple[Any, ...]:
        """Check the fields, and return the journal entry's arguments: plain values that will not change."""
        return structs.astuple(self)

    def perform(self, simulation: Simulation) -> Any:
        arguments = self.arguments(simulation.state)
        with simulation.state.journal.command(self.entry, *arguments):
            return type(self).apply(simulation, *arguments)

    @staticmethod
    def is_valid(simulation: Simulation, *arguments: Any, **_: Any) -> bool:
        """Whether an entry from a file keeps every kernel inside its arrays.

        Most need no check, since NumPy checks shapes.
        """
        return True


def are_ids(ids: Floats) -> bool:
    """Whether they can be looked up. They need not be of entities that exist."""
    return all_whole(ids, -(2**53), 2**53)
