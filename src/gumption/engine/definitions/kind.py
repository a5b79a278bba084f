"""A kind, built against the world's other definitions: its layout, its nodes and its programs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from gumption.brains.context import BrainContext, NodeContext
from gumption.brains.due import DueAgents, think_when_due
from gumption.brains.guard import Guard
from gumption.brains.host import Host
from gumption.brains.linker import BrainLinker
from gumption.brains.lod import Lod, staggered
from gumption.brains.node import Node
from gumption.brains.roles import NodeRoles, Planning
from gumption.brains.schedule.routine import Routine
from gumption.brains.schedule.steps import Observer, RowSet, Schedule, Steps
from gumption.brains.size import size_problem
from gumption.brains.tracing import Tracer
from gumption.core.errors import Problem, UsageError
from gumption.core.layout import Layout
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.reading import SENSORS, KindDefinition
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.assignments import compile_writes
from gumption.expressions.fields import add_fields
from gumption.expressions.program import PendingWrites, Program
from gumption.expressions.scope import Scope
from gumption.movement.body import Body
from gumption.native.arrays import Rows
from gumption.senses.sensor import Sensor


class Kind:
    """Building one changes nothing in the world. Its mistakes are in `linker.problems`."""

    def __init__(
        self,
        host: Host,
        catalog: Catalog,
        definition: KindDefinition,
        alone: bool = False,
        any_field: bool = False,
    ) -> None:
        self.definition = definition
        self.name = definition.name
        self.table = host.state.table_for(self.name)
        self._build(host, catalog, Layout(), alone, any_field)
        if self.layout.counters:  # Writes that were built before the node that watches them must count too.
            self._build(host, catalog, Layout(self.layout.counters), alone, any_field)

    def _build(self, host: Host, catalog: Catalog, layout: Layout, alone: bool, any_field: bool) -> None:
        definition, self.layout = self.definition, layout
        self.linker = BrainLinker(host, catalog, self.table, self.layout, alone)
        record, problems = definition.record, self.linker.problems
        problems += definition.problems
        self.linker.warnings += definition.warnings
        add_fields(host.state, self.layout, definition.fields(catalog.point, problems), problems)
        scope = Scope(self.linker, self.name, any_field=any_field)
        self.body = Body(Scope(self.linker, f"{self.name}.body"), record["body"]) if record["body"] else None
        self.linker.body = self.body
        self.sensors: list[Sensor] = []
        for sensor in SENSORS:
            if sensor.build is not None and (value := record[sensor.key]) is not None:
                self.sensors.append(sensor.build(Scope(self.linker, f"{self.name}.{sensor.key}"), value))
        self.perception = self.linker.perception
        self.each_tick, self.looks_early = self._each_tick(Scope(self.linker, f"{self.name}.each_tick"))
        self.root: Node | None = None
        self._plain = Schedule(host.view, self.table)
        self._plain_thinking: dict[bool, Routine] = {}
        self.brain, self._thinking = BrainContext(host, self._plain, Guard, self.body), self._plain_thinking
        if (brain := record["brain"]) is not None:
            inherited = {"tasks": definition.tasks, "tags": definition.tags, "brain": brain.at}
            self._context = NodeContext(self.brain, scope, brain, inherited)
            if (excess := size_problem(brain, definition.tasks)) is not None:
                problems.append(excess)
            else:
                self.root = self._context.child(brain)
        self.size = len(self.brain.ids)  # As the limit on nodes counts it.
        for check in self.linker.last_checks:
            check()
        self.mailbox, self.slots = self.linker.mailbox, self.linker.slots
        self.charts = self.linker.charts if self.linker.charts.members else None
        self.nodes = list(self.root.walk()) if self.root else []
        self.roles = roles = NodeRoles()
        for node in self.nodes:
            node.register(roles)
        self.choosers, self.planners, self.externals = roles.choosers, roles.planners, roles.externals

    @property
    def is_plain(self) -> bool:
        """Whether removing an entity leaves no brain to halt and no body to stop."""
        return self.body is None and not (self.root is not None and self.root.may_run)

    def states(self, row: int) -> list[str]:
        """One agent's active states, outermost first."""
        return self.linker.charts.states(np.array([row], np.uint32))

    def innermost_state_counts(self) -> Counter[str | None]:
        """How many agents are in each innermost state of the outermost chart. Parallel states are joined."""
        counts = Counter[str | None]()
        if self.charts is not None and len(rows := self.table.live):
            for name, alike in self.charts.members[0].innermost(rows):
                counts[name or None] += len(alike)
        return counts

    def activity_labels(self, rows: Rows) -> list[str | None]:
        """Each agent's innermost state, or without a chart its latest utility choice. Empty with neither."""
        if self.charts is not None:
            return [next(reversed(self.states(row)), None) for row in rows.tolist()]
        return self.choosers[0].latest_actions(rows) if self.choosers else []

    def factions(self) -> set[str]:
        """The one that its definition gives, and those that its entities have now."""
        names = {self.definition.record["faction"]}
        if (cells := self.layout.fields.get("faction")) is not None and cells.type.is_text:
            keys = np.unique(self.table.data[cells.column, self.table.live]).tolist()
            names |= {self.linker.view.state.symbols.texts[key] for key in keys}
        return names - {None, ""}

    def planner(self) -> Planning:
        """The outermost planner. Raises `UsageError` if there is none."""
        if not self.planners:
            raise UsageError(f"{self.name} cannot plan, as its brain has no `goap` or `htn` node")
        return self.planners[0]

    def think(self, asked: bool) -> Routine:
        """Agents whose turn the game has `asked` for think whatever their period."""
        if asked not in self._thinking:
            self._thinking[asked] = self.brain.schedule.routine(partial(self._lower_think, asked))
        return self._thinking[asked]

    def observe(self, observer: Observer | None, tracer: Tracer | None = None) -> None:
        """From now on run a schedule that tells the observer of each node's ticks, or with None the plain one."""
        plain = self._plain.view, self.table
        self.brain.schedule = self._plain if observer is None else Schedule(*plain, observer)
        self.brain.tracer, self._thinking = tracer, self._plain_thinking if observer is None else {}

    def _lower_think(self, asked: bool, steps: Steps, rows: RowSet) -> None:
        if self.root is None:
            return
        mailbox = self.mailbox
        for post_due in mailbox.timers if mailbox else ():
            steps.do(post_due, rows)
        slowed = self.definition.record["think_every"].items()
        least = min(
            [Lod.INACTIVE, *(level for level, every in slowed if self._context.fixed_ticks(every) > 1)]
        )
        due = DueAgents(
            state=self.linker.view.state,
            table=self.table,
            wake=-1 if self.layout.wake is None else self.layout.wake,
            lod=self.layout.fields["lod"].column,
            least_slowed=float(least),
            is_due=self._context.filter(self._is_due(self._context, asked)),
            think=steps.schedule.routine(self._lower_brain),
        )
        steps.do(partial(think_when_due, due), rows)

    def _lower_brain(self, steps: Steps, rows: RowSet) -> None:
        assert self.root is not None
        if self.mailbox is not None:
            self.mailbox.lower_open(steps, rows)
        steps.tick(self.root, rows)
        if self.mailbox is not None:
            self.mailbox.lower_close(steps, rows)

    def retire(self, successor: Kind) -> None:
        """Halt whatever is running in a node that the new build does not have."""
        if not len(rows := self.table.live):
            return
        for node, replacement in self.replacements_in(successor):
            if replacement is None:
                node.halt(rows)
            else:
                node.hand_over(replacement, rows)

    def replacements_in(self, successor: Kind | None) -> Iterator[tuple[Node, Node | None]]:
        """Each node that keeps state, with its replacement. The descendants of one that has none are skipped."""
        replacements = {node.identity: node for node in successor.nodes} if successor else {}
        pending = [self.root] if self.root else []
        while pending:
            node = pending.pop()
            if node.keeps_state:
                yield node, replacements.get(node.identity)
            if not node.keeps_state or node.identity in replacements:
                pending += reversed(node.children)

    def _each_tick(self, scope: Scope) -> tuple[Program | None, bool]:
        """The program, and whether it looks at other entities. A write that has no value is left out alone."""
        frame = PendingWrites()
        for assignment in self.definition.record["each_tick"]:
            writes = compile_writes(scope, [assignment])
            if writes.remote:
                message, hint = (
                    "each_tick writes only the entity's own fields",
                    "Use `set` or `add` in a brain.",
                )
                self.linker.problems.append(Problem(assignment.place.at, message, hint))
            writes.apply(frame, t.TRUE)
        self.linker.engine_written.update(frame.stores)
        looks = any(term.op in (op.PEEK, op.CALL) for term in t.walk(frame.stores.values()))
        return (Program(self.linker.view, self.table, stores=frame.stores) if frame.stores else None), looks

    def _is_due(self, context: NodeContext, asked: bool) -> t.Term:
        level, period = t.load(self.layout.fields["lod"].column), t.TRUE
        for least, duration in self.definition.record["think_every"].items():
            period = t.select(t.at_most(least, level), max(context.fixed_ticks(duration), 1), period)
        return t.less(level, Lod.INACTIVE) & staggered(1 if asked else period)
