"""Why an agent does what it does, as data that also prints well."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from gumption.core.errors import printable
from gumption.core.handles import Handle, address_of
from gumption.core.plain import plain

Role: TypeAlias = Literal[
    "agent", "senses", "memory", "node", "state", "transition", "action",
    "candidate", "consideration", "goal", "step", "alternative", "hook",
]  # fmt: skip
Result: TypeAlias = Literal["", "running", "succeeded", "failed"]

NOT_REACHED = "not reached"


@dataclass(slots=True)
class Explanation:
    """What `why()` gives: a tree with a part for each node, state and action, which prints as text.

    `node` is a node's id, `verdict` a few words, and `facts` the values behind them.

    An `active` part is running, or ran on that tick. A `decisive` one is a condition that settled a choice.
    `name` is a state's or an action's, and `points` are samples of a consideration's curve from 0 to 1.
    `details` is how a score or a choice came about. The whole has a `summary`, which gives the reason in sentences.

    - `result` is `running`, `succeeded`, `failed`, or empty for a part that did not run or was halted.
    - `decisive` marks the condition that opened the branch taken (or else those that shut the others), a
      transition that fired, a winning action or goal, or a veto.
    - A consideration's `facts` are `input`, `normalised`, `score` and `curve`, and its `details` have `min` and
      `max`. It has 33 `points`, or none if the curve is the game's function. With `compensation: each`, it has
      the `compensation` by which the curve's value was multiplied.
    - A transition's `details` have `trigger`, `ticks_left` and `due_at`.
    """

    label: str
    verdict: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    children: list[Explanation] = field(default_factory=list)
    node: str = ""
    role: Role = "node"
    active: bool = False
    decisive: bool = False
    name: str = ""
    points: tuple[float, ...] = ()
    result: Result = ""
    details: dict[str, Any] = field(default_factory=dict)
    summary: str = ""

    def walk(self) -> Iterator[Explanation]:
        yield self
        for child in self.children:
            yield from child.walk()

    def as_data(self) -> dict[str, Any]:
        """Ready for JSON. Entities become their ids, and `entities` has their kinds."""
        return {
            "label": self.label,
            "verdict": self.verdict,
            "node": self.node,
            "role": self.role,
            "name": self.name,
            "active": self.active,
            "decisive": self.decisive,
            "facts": {name: plain(value) for name, value in self.facts.items()},
            "entities": {
                name: address_of(value).table.name
                for name, value in self.facts.items()
                if isinstance(value, Handle)
            },
            "result": self.result,
            "details": {name: plain(value) for name, value in self.details.items()},
            "summary": self.summary,
            "points": [plain(y) for y in self.points],
            "children": [child.as_data() for child in self.children],
        }

    def __str__(self) -> str:
        facts = ", ".join(
            f"{name} = {in_words(value)}" for name, value in (self.facts | self.details).items()
        )
        line = self.label + (f": {self.verdict}" if self.verdict else "") + (f" ({facts})" if facts else "")
        below = (f"  {text}" for child in ranked(self.children) for text in str(child).split("\n"))
        return "\n".join([printable(line), *below])


def ranked(parts: Sequence[Explanation]) -> list[Explanation]:
    """The same parts, but scored actions change places so that the one taken leads and the others go by score."""
    actions = [part for part in parts if part.role == "action"]
    if any("score" in action.facts for action in actions):
        actions.sort(key=lambda action: (not action.active, -action.facts.get("score", 0.0)))
    return [actions.pop(0) if part.role == "action" else part for part in parts]


def in_words(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"({', '.join(map(in_words, value))})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
