"""What a game sees of a node type of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from gumption.brains.node import Node
from gumption.core.errors import DefinitionError, Problem, UnknownFieldError, UsageError, suggest
from gumption.core.handles import Handles
from gumption.core.layout import Cells, Layout
from gumption.core.state import State
from gumption.expressions.fields import add_fields, fields_from_python
from gumption.native.arrays import Ints


class _Parent(Protocol):
    def tick_child(self, child: Node, agents: Handles[Any]) -> Ints: ...
    def halt_child(self, child: Node, agents: Handles[Any]) -> None: ...


class Child:
    """One of a custom node's children. It takes any of the agents that its parent was called with."""

    def __init__(self, parent: _Parent, node: Node) -> None:
        self._parent, self._node = parent, node

    def tick(self, agents: Handles[Any]) -> Ints:
        """Tick it, and give each agent's status."""
        return self._parent.tick_child(self._node, agents)

    def halt(self, agents: Handles[Any]) -> None:
        """Halt it for those of the agents for whom it is running."""
        self._parent.halt_child(self._node, agents)

    def __repr__(self) -> str:
        return f"<child {self._node.id}>"


class CustomNode:
    """The base of a node type that a game registers with `@world.node("KEY")`.

    One instance serves all the agents at one place in a brain, so what it remembers about an agent belongs
    in `fields`, which are declared like a kind's. They roll back, and keep their values between runs.
    `__init__` takes no arguments. It can already see `children`, and may raise to refuse the definition.
    """

    fields: ClassVar[Mapping[str, Any]] = {}
    children: Sequence[Child]
    _cells: Mapping[str, Cells]

    if TYPE_CHECKING:
        # Each subclass names its own `with` values, which no fixed signature would allow.
        def tick(self, *arguments: Any, **values: Any) -> Any: ...
    else:

        def tick(self, agents, **values):
            """Give one status for all the agents, or one for each. `values` are the node's `with`."""
            raise NotImplementedError

    def halt(self, agents: Any) -> None:
        """Called for the agents for whom the node was running, once its children have been halted."""

    def read(self, agents: Handles[Any], name: str) -> Any:
        """The agents' values of one of the node's `fields`, as a new array."""
        return agents[self._column(agents, name)]

    def write(self, agents: Handles[Any], name: str, values: Any) -> None:
        """Write one value for all the agents, or one for each."""
        agents[self._column(agents, name)] = values

    def _column(self, agents: object, name: str) -> str:
        require_group(agents)
        if name not in self._cells:
            hint = suggest(name, self._cells, "It has") or "Declare it in the class's `fields`."
            raise UnknownFieldError(f'{type(self).__name__} has no field "{name}". {hint}')
        return self._cells[name].name


def require_group(agents: object) -> None:
    if not isinstance(agents, Handles):
        raise UsageError(f"expected a group, such as agents or agents[mask], not {agents!r}")


def add_state(
    state: State, layout: Layout, node_class: type[CustomNode], owner: str, problems: list[Problem]
) -> dict[str, Cells]:
    fields = fields_from_python(node_class.fields, f"<{node_class.__name__}.fields>", problems)
    return add_fields(state, layout, fields, problems, owner)


def require_node_class(state: State, node_class: object) -> None:
    if not (isinstance(node_class, type) and issubclass(node_class, CustomNode)):
        raise UsageError(f"a node type is a subclass of CustomNode, not {node_class!r}")
    if node_class.tick is CustomNode.tick:
        raise UsageError(f"{node_class.__name__} needs a method tick(self, agents)")
    problems: list[Problem] = []
    add_state(state, Layout(), node_class, node_class.__name__, problems)
    if problems:
        raise DefinitionError(problems)
