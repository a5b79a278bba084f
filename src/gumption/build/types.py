"""What the builders give and take, for annotations. Each class is the dict that a file would hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias, TypedDict

from gumption.documents.built import Built


class Node(Built):
    """Any node."""


class Kind(Built):
    """For `world.load`, `world.reload` and a scenario's `kinds`."""


class Scenario(Built):
    """For `load_scenario`."""


class Spawn(Built):
    """An item of a scenario's `spawn`."""


class Field(Built):
    """The long form of a field."""


class Text(Built):
    """Literal text, where a string would be an expression."""


class Task(Built):
    """A subtree with `parameters` or `fields`."""


class Body(Built):
    """A kind's `body`."""


class Avoid(Built):
    """A body's `avoid`."""


class Senses(Built):
    """A kind's `senses`."""


class Sight(Built):
    """The `sight` of `senses`."""


class Hearing(Built):
    """The `hearing` of `senses`."""


class Memory(Built):
    """The `memory` of `senses`."""


class Share(Built):
    """The `share` of `senses`."""


class Influence(Built):
    """One of a kind's sources of `influence`."""


class State(Built):
    """A state of a chart."""


class Region(Built):
    """A region of a chart or a state."""


class Transition(Built):
    """A transition of a chart."""


class UtilityAction(Built):
    """An action of `utility`, of an action set, or on offer."""


class ActionSet(Built):
    """Utility actions under one name."""


class Offer(Built):
    """An action set on offer."""


class Consideration(Built):
    """A factor in a score."""


class Curve(Built):
    """A response curve."""


class Fetcher(Built):
    """A source of targets."""


class GoapAction(Built):
    """An action of `goap`, or on offer to it."""


class Goal(Built):
    """A goal of `goap`."""


class Need(Built):
    """A need of `goap`."""


Function: TypeAlias = Callable[..., Any]
Expression: TypeAlias = str | float | Sequence[Any] | Text | Function
Condition: TypeAlias = str | bool | Function
Duration: TypeAlias = str | float
Values: TypeAlias = Mapping[str, Expression | None]
Fields: TypeAlias = Mapping[str, Any]
Names: TypeAlias = str | Sequence[str]
File: TypeAlias = str | PathLike[str]
Tree: TypeAlias = Node | Sequence[Node]
AnyCurve: TypeAlias = str | Curve | Callable[[float], float]


class Common(TypedDict, total=False):
    """The options of every node."""

    name: str | None
    when: Condition | None
    effects: Values | None
    expects: Values | None
