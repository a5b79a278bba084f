"""`attack`: windup, active ticks and cooldown, and the tokens that limit how many strike one victim."""

from __future__ import annotations

import ast
from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.spec import AnyNode, NodeType
from gumption.core.codec import Values
from gumption.core.events import EventType
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.core.table import merge
from gumption.core.types import BOOL, ENTITY, INT
from gumption.documents.schemas import REQUIRED, Key, Number
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, quantity, ticks, typed_value
from gumption.expressions.syntax import Expr, Expression, Time
from gumption.expressions.terms import Term
from gumption.expressions.values import Value, scalar
from gumption.native.arrays import NO_ROWS, Ints, Rows
from gumption.senses import stimuli

_IDLE, _WINDUP, _ACTIVE = range(3)


class Attack(Node):
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        spec = context.spec
        self._host = context.host
        self._name: str = spec["name"] or "attack"
        self._agent = context.linker.attacker
        self._phase = context.column("phase", labels=("windup", "active"))
        self._until = context.column("until")  # The first tick after the phase.
        self._hit = context.column("hit")
        self._reacting = context.column("reacting")  # Whether `on_hit` is running.
        self._active, self._cooldown = context.column("active"), context.column("cooldown")
        self._tokens = context.host.attack_tokens if spec["tokens"] else None
        self._range = quantity(context.scope, spec["range"], "range")
        victim = scalar(ENTITY, access.living(context.linker, t.load(self._agent.victim)))
        self._on_hit = spec["on_hit"] and context.given({"target": victim}, boxes=None).child(spec["on_hit"])
        self.children = [self._on_hit] if self._on_hit else []
        self._build_start()
        self._build_phases(victim)

    def _build_start(self) -> None:
        context, agent = self.context, self._agent
        self._wanted = wanted = typed_value(context.scope, context.spec.value, ENTITY, "attack")
        times = [self._ticks(key) for key in ("windup", "active", "cooldown")]
        self._able = able = self._reaches(wanted, t.TRUE)
        free = t.equal(t.load(agent.victim), 0.0) & t.at_most(t.load(agent.ready), t.TICK)
        valid, *lengths = t.substitute(
            [t.all_of(time.ok for time in times), *(time.term for time in times)], {}, able & free
        )
        asks = able & free & valid
        self._ask = context.program(
            [asks, wanted.term, t.load(agent.ready), *lengths],
            {STATUS: t.select(able & ~free, RUNNING, FAILURE)},
        )
        _, victim, _, windup, active, cooldown = map(t.argument, range(6))
        self._begin = context.program(
            stores={
                agent.victim: victim,
                self._phase: t.const(_WINDUP),
                self._until: t.TICK + windup,
                self._active: t.maximum(active, 1.0),
                self._cooldown: cooldown,
            }
        )

    def _build_phases(self, victim: Value) -> None:
        context, agent = self.context, self._agent
        phase, until, hit = map(t.load, (self._phase, self._until, self._hit))
        active, due = t.equal(phase, _ACTIVE), t.at_most(until, t.TICK)
        lost = t.equal(victim.term, 0.0) & ~hit
        self._stops = context.filter(active & due | lost)
        self._completes = context.filter(active & due)
        opens = ~active & due
        self._opens = context.filter(
            opens,
            {
                self._phase: t.select(opens, _ACTIVE, phase),
                self._until: t.select(opens, t.TICK + t.load(self._active), until),
                STATUS: t.const(RUNNING),
            },
        )
        strikes = self._reaches(victim, active & ~hit)
        self._strikes = context.filter(
            strikes, {self._hit: hit | strikes, self._reacting: t.load(self._reacting) | strikes}
        )
        self._reacted = context.program(
            stores={self._reacting: t.equal(t.load(STATUS), RUNNING), STATUS: t.const(RUNNING)}
        )
        own = (self._phase, self._until, self._hit, self._reacting, self._active, self._cooldown)
        ready = t.select(active, t.TICK + t.load(self._cooldown), t.load(agent.ready))
        self._clear = context.program(
            stores={**dict.fromkeys((*own, agent.victim), t.ZERO), agent.ready: ready}
        )

    def _ticks(self, key: str) -> Value:
        if (duration := self.context.spec[key]) is None:
            return scalar(INT, t.ZERO)
        length = ticks(self.context.scope, duration)
        if key == "active" and duration.amount.tree is not None and length.term.constant == 0:
            hint = "Make it at least 1 tick."
            self.context.report(
                self.context.spec.record.place(key), "an attack that is never active cannot hit", hint
            )
        return length

    def _reaches(self, victim: Value, asked: Term) -> Term:
        """The map is queried only for agents that are `asked` and in range."""
        scope, written = self.context.scope.with_names(target=victim), self.context.spec.value

        def of_victim(function: str) -> Expr:
            return Expr(ast.Call(ast.Name(function), [ast.Name("target")], []), written.text, written.at)

        gap = quantity(scope, of_victim("distance"), "attack")
        ok, most = t.substitute(self._range.terms, {}, asked)
        near = asked & gap.ok & ok & t.at_most(gap.term, most)
        return near & t.substitute([condition(scope, of_victim("line_of_sight"))], {}, near)[0]

    def tick_in_python(self, rows: Rows) -> None:
        idle, going = self.table.split(self._phase, _IDLE, rows)
        if len(going):
            stopping, going = self._stops.split(going)
            if len(stopping):
                self._finish(stopping)
        if len(going := merge(going, self._start(idle) if len(idle) else NO_ROWS)):
            self._emit("attack_active", self._opens.split(going)[0])
            self._strike(going)

    def _start(self, rows: Rows) -> Rows:
        requests = self._ask.run(rows)
        chosen: Ints = requests[0].nonzero()[0]
        if not len(chosen):
            return NO_ROWS
        if self._tokens is not None:
            chosen = chosen[
                self._tokens.settle(requests[1, chosen], requests[2, chosen], self.context.spec["tokens"])
            ]
        if len(rows := rows[chosen]):
            self._begin.run(rows, requests.take(chosen, axis=1))
            self._emit("attack_windup", rows)
        return rows

    def _strike(self, rows: Rows) -> None:
        if len(hitting := self._strikes.split(rows)[0]):
            self._emit("attack_hit", hitting)
            victims = self.table.data[self._agent.victim].take(hitting)
            self._host.commit.later(partial(stimuli.hurt, self._host.state, victims, self.table.ids(hitting)))
        if self._on_hit and len(reacting := self.table.split(self._reacting, 1.0, rows)[0]):
            self._on_hit.tick(reacting)
            self._reacted.run(reacting)

    def _finish(self, rows: Rows) -> None:
        ended, cancelled = self._completes.split(rows)
        if len(ended):
            self._close("attack_ended", ended)
            self.table.fill(STATUS, SUCCESS, ended)
        if len(cancelled):
            self._close("attack_cancelled", cancelled)
            self.table.fill(STATUS, FAILURE, cancelled)

    def halt_in_python(self, rows: Rows) -> None:
        if len(rows := self.table.split(self._phase, _IDLE, rows)[1]):
            self._close("attack_cancelled", rows)

    def _close(self, event: EventType, rows: Rows) -> None:
        if self._on_hit and len(reacting := self.table.split(self._reacting, 1.0, rows)[0]):
            self._on_hit.halt(reacting)
        self._emit(event, rows, {"hit": Values(BOOL, self.table.data[self._hit].take(rows)[None])})
        self._clear.run(rows)

    def _emit(self, event: EventType, rows: Rows, data: dict[str, Values] | None = None) -> None:
        if len(rows):
            victims = Values(ENTITY, self.table.data[self._agent.victim].take(rows)[None])
            self._host.state.emit(event, self._name, self.table, rows, victims, data)

    def explain_now(self, rows: Rows) -> Explanation:
        explained, cells, state = super().explain_now(rows), self.table.data[:, rows[0]], self._host.state
        facts = explained.facts
        if cells[self._phase]:
            explained.verdict = "running"
            facts["phase"] = "windup" if cells[self._phase] == _WINDUP else "active"
            facts["ticks_left"] = max(int(cells[self._until]) - state.tick, 0)
            facts["victim"] = state.handle(cells[self._agent.victim].item())
            facts["hit"] = bool(cells[self._hit])
            return explained
        if (left := int(cells[self._agent.ready]) - state.tick) > 0:
            facts["cooldown_ticks_left"] = left
        if not any(callee.game or callee.counted for callee in t.callees([self._able])):
            able, victim = self.context.program([self._able, self._wanted.term]).run(rows)[:, 0].tolist()
            facts["in_reach"] = bool(able)
            if able and self._tokens is not None:
                facts["free_tokens"] = max(self.context.spec["tokens"] - self._tokens.taken(victim), 0)
        return explained


ATTACK = NodeType(
    "attack",
    Expression(),
    "Winds up and strikes at an entity, hitting at most once. Fails if it is out of reach or no token is free.",
    Attack,
    {
        "range": Key(
            Expression(), "The greatest distance at which it starts, and at which it hits.", REQUIRED
        ),
        "windup": Key(Time(), "The warning, during which it cannot hit. None by default."),
        "active": Key(Time(), "The time during which it can hit. One tick by default."),
        "cooldown": Key(Time(), "The time after its end in which the agent starts no attack."),
        "tokens": Key(Number(1, whole=True), "How many may attack one victim at once."),
        "on_hit": Key(AnyNode(), "Runs when it hits, with the victim as `target`."),
    },
)
