"""A chart's states and transitions, with every name resolved."""

from __future__ import annotations

from dataclasses import dataclass, field

from gumption.brains.spec import NodeSpec
from gumption.core.errors import Location
from gumption.documents.doc import Doc
from gumption.documents.schemas import Record
from gumption.expressions.syntax import Duration, Expr

SILENT = "\0"  # The root's key, and the start of a region's. No state's name starts with it.


@dataclass(eq=False, repr=False)
class State:
    """The root and named regions are `silent`: they have no hooks or events, and add nothing to `depth`.

    All the children of a `parallel` state are active at once. History pseudo-states, which have `recall`,
    stand in `recalls` and not in `children`. `initial` holds only what the author wrote.
    """

    name: str
    key: str
    at: Location
    silent: bool = False
    parallel: bool = False
    parent: State | None = None
    children: list[State] = field(default_factory=list)
    recalls: list[State] = field(default_factory=list)
    recall: str | None = None
    history: str | None = None
    initial: tuple[State, ...] = ()
    final: str | None = None
    transient: bool = False
    tags: tuple[str, ...] = ()
    enter: NodeSpec | None = None
    exit: NodeSpec | None = None
    run: NodeSpec | None = None
    min_time: Duration | None = None
    exit_when: Expr | None = None
    transitions: list[Transition] = field(default_factory=list)
    depth: int = 0
    order: int = 0
    doc: Doc | None = None

    def __repr__(self) -> str:
        return f"State({self.key!r})"

    def lineage(self) -> list[State]:
        """Itself, its parent and so on up to the root."""
        states = [self]
        while (parent := states[-1].parent) is not None:
            states.append(parent)
        return states

    def contains(self, other: State) -> bool:
        """A state contains itself too."""
        return self in other.lineage()


@dataclass(eq=False, repr=False)
class Transition:
    """One from any state has the root as its `source`."""

    name: str
    source: State
    at: Location
    targets: tuple[State, ...] = ()
    operation: str = "replace"
    after: Duration | None = None
    signals: tuple[str, ...] = ()
    done: bool = False
    result: str | None = None
    when: Expr | None = None
    score: Expr | None = None
    min_score: Expr | None = None
    priority: float = 0.0
    order: tuple[float, int] = (0.0, 0)
    interrupt: bool = False
    cooldown: Duration | None = None
    debounce: Duration | None = None
    mode: str = "immediate"
    local: bool = False
    run: NodeSpec | None = None
    doc: Doc | None = None

    def __repr__(self) -> str:
        return f"Transition({self.name!r})"

    @property
    def automatic(self) -> bool:
        return not (self.after or self.signals or self.done or self.result)


@dataclass(eq=False)
class ChartModel:
    """`states` is by key, in pre-order. `transitions` is in the order of declaration, with `any` first."""

    root: State
    states: dict[str, State]
    transitions: list[Transition]
    options: Record
