"""The one table of methods, which feeds every transport, `rpc.discover` and the reference page."""

from types import ModuleType

from gumption.server.method import Method
from gumption.server.methods import (
    agents,
    commands,
    entities,
    housekeeping,
    maps,
    questions,
    stepping,
    timeline,
    worlds,
)


def _declared_in(module: ModuleType) -> list[Method]:
    return [value for value in vars(module).values() if isinstance(value, Method)]


SECTIONS: dict[str, list[Method]] = {
    "The server": _declared_in(housekeeping),
    "Worlds": _declared_in(worlds),
    "Entities": _declared_in(entities) + commands.ENTITY_METHODS + _declared_in(agents),
    "Inputs and steps": commands.INPUT_METHODS + _declared_in(stepping),
    "Questions": _declared_in(questions),
    "Maps": _declared_in(maps),
    "Snapshots and saves": _declared_in(timeline),
}

METHODS: dict[str, Method] = {one.name: one for section in SECTIONS.values() for one in section}
