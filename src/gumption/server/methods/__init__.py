"""The one table of methods, which feeds every transport, `rpc.discover` and the reference page."""

from gumption.server.method import Method
from gumption.server.methods import entities, housekeeping, questions, stepping, timeline, worlds

SECTIONS: dict[str, list[Method]] = {
    title: [value for value in vars(module).values() if isinstance(value, Method)]
    for title, module in {
        "The server": housekeeping,
        "Worlds": worlds,
        "Entities": entities,
        "Inputs and steps": stepping,
        "Questions": questions,
        "Snapshots and saves": timeline,
    }.items()
}

METHODS: dict[str, Method] = {one.name: one for section in SECTIONS.values() for one in section}
