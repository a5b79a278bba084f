"""Why an agent does what it does, as data that also prints well."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gumption.core.handles import Handle, Handles


@dataclass(slots=True)
class Explanation:
    """`node` is a node's id, `verdict` a few words, and `facts` the values behind them."""

    label: str
    verdict: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    children: list[Explanation] = field(default_factory=list)
    node: str = ""

    def walk(self) -> Iterator[Explanation]:
        yield self
        for child in self.children:
            yield from child.walk()

    def as_data(self) -> dict[str, Any]:
        """Ready for JSON. Entities become their ids."""
        facts = {name: _plain(value) for name, value in self.facts.items()}
        children = [child.as_data() for child in self.children]
        return {"label": self.label, "verdict": self.verdict, "node": self.node, "facts": facts} | {
            "children": children
        }

    def __str__(self) -> str:
        facts = ", ".join(f"{name} = {_shown(value)}" for name, value in self.facts.items())
        line = self.label + (f": {self.verdict}" if self.verdict else "") + (f" ({facts})" if facts else "")
        below = (f"  {text}" for child in self.children for text in str(child).split("\n"))
        return "\n".join([line, *below])


def _shown(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_shown, value))})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Handle):
        return int(value._id)
    if isinstance(value, tuple | list | Handles):
        return [_plain(item) for item in value]
    if isinstance(value, float) and value - value != 0:
        return str(value)
    return value if value is None or isinstance(value, bool | int | float | str) else repr(value)
