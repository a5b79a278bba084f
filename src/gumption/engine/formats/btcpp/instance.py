"""One node of a tree whose subtrees are inlined, with its ports bound to entries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gumption.core.errors import Location, mistake
from gumption.documents.doc import Doc
from gumption.documents.schemas import ReadContext
from gumption.engine.formats.btcpp.blackboard import Blackboard, BlackboardEntry, BoundScript
from gumption.engine.formats.btcpp.literals import as_expression, literal

Structure = dict[str, Any]


class Port(NamedTuple):
    """`entry` is None for a literal."""

    doc: Doc
    type: str | None
    entry: BlackboardEntry | None = None
    direction: str = "both"

    def expression(self, type_: str | None = None) -> Doc | Any:
        if self.entry is not None:
            whole = self.type == "int" and self.entry.type == "float"
            return Doc(f"int({self.entry.name})" if whole else self.entry.name, self.doc.at)
        return as_expression(literal(self.doc, type_ or self.type or "text"))


@dataclass(eq=False)
class NodeInstance:
    key: str
    at: Location
    name: str
    version: int
    blackboard: Blackboard
    write: Callable[[NodeInstance, list[Doc]], Structure]
    ports: dict[str, Port] = field(default_factory=dict)
    scripts: dict[str, BoundScript] = field(default_factory=dict)
    children: list[NodeInstance] = field(default_factory=list)

    @property
    def context(self) -> ReadContext:
        return self.blackboard.entries.context

    def value(self, port: str) -> Any:
        return self.ports[port].expression()

    def constant(self, name: str) -> Any:
        port = self.ports[name]
        if port.entry is not None:
            message = f'"{name}" of {self.key} cannot come from an entry'
            raise mistake(port.doc.at, message, "Write the value itself.")
        return literal(port.doc, port.type or "text")

    def entry(self, name: str) -> BlackboardEntry:
        port = self.ports[name]
        if port.entry is None:
            raise mistake(port.doc.at, f'"{name}" of {self.key} must name an entry', "Put its key in braces.")
        return port.entry
