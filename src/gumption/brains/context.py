"""What a node is given while it is being built."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from gumption.brains.host import Host
from gumption.brains.linker import BrainLinker
from gumption.brains.node import Broken, Node
from gumption.brains.schedule.steps import Schedule
from gumption.brains.spec import NodeSpec
from gumption.core.clock import ticks_in
from gumption.core.errors import DefinitionError, Location, Problem, mistake
from gumption.core.layout import Column, OnArrival
from gumption.core.table import Table
from gumption.expressions.program import Filter, Program
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Duration
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.movement.body import Body

if TYPE_CHECKING:
    from gumption.brains.tracing import Tracer

MAX_NODES = 20_000
MAX_DEPTH = 150


def too_large(at: Location, hint: str = "") -> Problem:
    limits = f"{MAX_NODES:,} nodes, nested {MAX_DEPTH} deep"
    return Problem(at, f"a brain may have at most {limits}, with every `use` written out", hint)


@dataclass
class BrainContext:
    """What all the node contexts of one brain share."""

    host: Host
    schedule: Schedule
    guard: Callable[[NodeContext, Node], Node]  # Wraps a node that has a `when`.
    body: Body | None = None
    tracer: Tracer | None = None
    steps: Counter[tuple[str, str]] = field(default_factory=Counter)
    ids: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class NodeContext:
    """`inherited` is what ancestors hand down to their descendants, such as the tasks that `use` can name."""

    brain: BrainContext
    scope: Scope[BrainLinker]
    spec: NodeSpec
    inherited: Mapping[str, Any] = field(default_factory=dict)
    depth: int = 0

    @property
    def id(self) -> str:
        return self.scope.node

    @property
    def host(self) -> Host:
        return self.brain.host

    @property
    def linker(self) -> BrainLinker:
        return self.scope.linker

    @property
    def table(self) -> Table:
        return self.linker.table

    def column(
        self,
        name: str,
        default: float = 0.0,
        scratch: bool = False,
        labels: Sequence[str] | None = None,
        *,
        hashed: bool = True,
        finite: bool = False,
        on_arrival: OnArrival | None = None,
    ) -> int:
        """A number for each agent, which snapshots, checksums and saves take care of.

        With `finite`, a file is refused if it has an infinity or a NaN there.
        """
        layout, names = self.linker.layout, None if labels is None else tuple(labels)
        index = layout.add(Column(f"@{self.id}.{name}", default, scratch, names, hashed=hashed))
        if finite:
            layout.require_finite(index)
        if on_arrival is not None:
            layout.on_arrival[index] = on_arrival
        return index

    def tick_column(self, name: str, unset: float = 0.0, *, hashed: bool = True, finite: bool = False) -> int:
        """A column that holds a tick of the world's clock, or else `unset`."""
        return self.column(name, unset, hashed=hashed, finite=finite, on_arrival=OnArrival.SHIFT_IF_SET)

    def entity_column(self, name: str) -> int:
        """A column that holds an entity's id, or 0."""
        index = self.column(name)
        self.linker.layout.references[index] = None
        return index

    def program(self, outputs: Sequence[Term] = (), stores: Mapping[int, Term] | None = None) -> Program:
        return Program(self.host.view, self.table, outputs, stores)

    def filter(self, condition: Term, stores: Mapping[int, Term] | None = None) -> Filter:
        return Filter(self.host.view, self.table, condition, stores)

    def report(self, at: Location, message: str, hint: str = "", code: str = "") -> None:
        self.linker.problems.append(Problem(at, message, hint, code))

    def fixed_ticks(self, duration: Duration | None) -> int:
        if duration is None:
            return 0
        return ticks_in(
            duration.amount.constant, 1 if duration.in_ticks else self.host.state.settings.tick_rate
        )

    def below(self, name: str | None, kind: str = "", spec: NodeSpec | None = None) -> NodeContext:
        """A context one step down. The step is `name`, or else `kind` and its ordinal among such siblings."""
        steps, step = self.brain.steps, name or kind
        while True:
            ordinal = steps[self.id, step]
            steps[self.id, step] += 1
            path = f"{self.id}/{step}" if name and not ordinal else f"{self.id}/{step}#{ordinal}"
            if path not in self.brain.ids:
                break
        self.brain.ids.add(path)
        return NodeContext(
            self.brain, replace(self.scope, node=path), spec or self.spec, self.inherited, self.depth + 1
        )

    def given(self, names: Mapping[str, Value] | None = None, **inherited: Any) -> NodeContext:
        """The same context, with more names for expressions and more context for descendants."""
        return replace(
            self, scope=self.scope.with_names(**names or {}), inherited={**self.inherited, **inherited}
        )

    def child(self, spec: NodeSpec) -> Node:
        """Build a node below this one. A mistake in it is recorded, and leaves a stand-in."""
        context = self.below(spec["name"], spec.type.key if spec.type else "node", spec)
        for key in ("effects", "expects"):
            if spec[key] is not None:
                hint = "Within an operator or outside `htn`, write fields with a `set` node."
                self.report(spec.record.place(key), f'"{key}" is only for the tasks of an `htn` node', hint)
        try:
            if len(self.brain.ids) > MAX_NODES or context.depth > MAX_DEPTH:
                raise DefinitionError([too_large(self.inherited["brain"])])
            node = spec.type.build(context) if spec.type else Broken(context)
        except DefinitionError as error:
            self.linker.problems += error.problems
            node = Broken(context)
        return node if spec["when"] is None else self.brain.guard(context, node)

    def children(self, specs: Sequence[NodeSpec]) -> list[Node]:
        return [self.child(spec) for spec in specs]

    def entering(self, part: object, name: str, at: Location) -> NodeContext:
        """Note that a shared part is being written out here, and refuse it if that would never end."""
        trail: tuple[tuple[object, str], ...] = self.inherited.get("trail", ())
        for index, (earlier, _) in enumerate(trail):
            if earlier is part:
                route = " -> ".join([*(step for _, step in trail[index:]), name])
                raise mistake(at, f'"{name}" contains itself: {route}', "Remove one of the links.")
        return self.given(trail=(*trail, (part, name)))
