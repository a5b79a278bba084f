"""`attack`: windup, active ticks and cooldown, and the tokens that limit how many strike one victim."""

from __future__ import annotations

import ast
from functools import partial

import numpy as np

from gumption.brains.attack_tokens import AttackTokens, grant_tokens, tokens_taken
from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.core.event_log import PlainEvent, record_events
from gumption.core.events import EventType
from gumption.core.explanation import Explanation
from gumption.core.layout import ID, STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.core.types import BOOL, ENTITY, INT
from gumption.documents.schemas import REQUIRED, Key, Number
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, quantity, ticks, typed_value
from gumption.expressions.program import Program, evaluate, outputs_of
from gumption.expressions.syntax import Expr, Expression, Time
from gumption.expressions.terms import Term
from gumption.expressions.values import Value, scalar
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.stimuli import Stimuli, hurt_at_commit

_IDLE, _WINDUP, _ACTIVE = range(3)


class Striker(Struct):
    """`ask` gives whether each agent would start, its victim, since when it has been ready, and the three times.

    `begin` takes the same as its arguments. There are `tokens` only if there is a `limit`.
    """

    ask: Program
    begin: Program
    windup_event: int
    tokens: AttackTokens
    limit: float
    victim: int
    stimuli: Stimuli


@kernel("void(Striker, u4[::1])")
def _start(striker: Striker, rows: Rows) -> None:
    requests = outputs_of(striker.ask, rows)
    starting, count = memory.empty(len(rows), np.uint32), 0
    for i in range(len(rows)):
        if requests[0, i] != 0.0:
            _move_request(requests, i, count)
            starting[count] = rows[i]
            count += 1
    if count and striker.limit:
        granted, count = (
            grant_tokens(striker.tokens, requests[1][:count], requests[2][:count], striker.limit),
            0,
        )
        for i in range(len(granted)):
            if granted[i]:
                _move_request(requests, i, count)
                starting[count] = starting[i]
                count += 1
    if count:
        evaluate(striker.begin, starting[:count], requests)
        log, table = striker.stimuli.state.event_log, striker.ask.table
        record_events(log, striker.windup_event, table, starting[:count], requests[1:2])


@kernel(inline=True)
def _move_request(requests: Floats, source: int, destination: int) -> None:
    for part in range(len(requests)):
        requests[part, destination] = requests[part, source]


@kernel("void(Striker, u4[::1])")
def _hurt(striker: Striker, rows: Rows) -> None:
    data, hits = striker.ask.table.data, memory.empty((2, len(rows)), np.float64)
    for i in range(len(rows)):
        hits[0, i], hits[1, i] = data[striker.victim, rows[i]], data[ID, rows[i]]
    hurt_at_commit(striker.stimuli, hits[0], hits[1])


class Attack(Node):
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        spec = context.spec
        self._host = context.host
        self._name: str = spec["name"] or "attack"
        self._agent = context.linker.attacker
        self._phase = context.column("phase", labels=("windup", "active"))
        self._until = context.tick_column("until", finite=True)  # The first tick after the phase.
        self._hit = context.column("hit")
        self._reacting = context.column("reacting")  # Whether `on_hit` is running.
        self._active, self._cooldown = context.column("active"), context.column("cooldown")
        self._tokens = context.host.attack_tokens if spec["tokens"] else None
        self._range = quantity(context.scope, spec["range"], "range")
        victim = scalar(ENTITY, access.living(context.linker, t.load(self._agent.victim)))
        self._on_hit = spec["on_hit"] and context.given({"target": victim}, boxes=None).child(spec["on_hit"])
        self.children = [self._on_hit] if self._on_hit else []
        self._build_start()
        waits_to_hit = t.equal(t.load(self._phase), _ACTIVE) & ~t.load(self._hit)
        self._victim, self._strikes = victim, self._reaches(victim, waits_to_hit)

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

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        phase, until, hit = map(t.load, (self._phase, self._until, self._hit))
        active, due = t.equal(phase, _ACTIVE), t.at_most(until, t.TICK)
        idle, going = steps.split(self._phase, _IDLE, rows)
        stopping, going = steps.filter(active & due | t.equal(self._victim.term, 0.0) & ~hit, going)
        with steps.unless_empty(stopping):
            ended, cancelled = steps.filter(active & due, stopping)
            self._lower_close(steps, "attack_ended", ended)
            steps.fill(STATUS, SUCCESS, ended)
            self._lower_close(steps, "attack_cancelled", cancelled)
            steps.fill(STATUS, FAILURE, cancelled)
        striker = self._striker()
        steps.do(partial(_start, striker), idle)
        going = steps.merge(going, steps.split(self._phase, _IDLE, idle)[1])
        with steps.unless_empty(going):
            opens = ~active & due
            opening = {
                self._phase: t.select(opens, _ACTIVE, phase),
                self._until: t.select(opens, t.TICK + t.load(self._active), until),
                STATUS: t.const(RUNNING),
            }
            self._lower_event(steps, "attack_active", steps.filter(opens, going, opening)[0])
            striking = {
                self._hit: hit | self._strikes,
                self._reacting: t.load(self._reacting) | self._strikes,
            }
            hitting = steps.filter(self._strikes, going, striking)[0]
            self._lower_event(steps, "attack_hit", hitting)
            steps.do(partial(_hurt, striker), hitting)
            if self._on_hit:
                reacting = steps.split(self._reacting, 1.0, going)[0]
                steps.tick(self._on_hit, reacting)
                steps.store(
                    {self._reacting: t.equal(t.load(STATUS), RUNNING), STATUS: t.const(RUNNING)}, reacting
                )

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        going = steps.split(self._phase, _IDLE, rows)[1]
        with steps.unless_empty(going):
            self._lower_close(steps, "attack_cancelled", going)

    def _lower_close(self, steps: Steps, event: EventType, rows: RowSet) -> None:
        agent = self._agent
        if self._on_hit:
            steps.halt(self._on_hit, steps.split(self._reacting, 1.0, rows)[0])
        cells = [t.load(agent.victim), t.load(self._hit)]
        steps.emit(PlainEvent(event, self._name, ENTITY, (("hit", BOOL),)), cells, rows)
        own = (self._phase, self._until, self._hit, self._reacting, self._active, self._cooldown)
        active = t.equal(t.load(self._phase), _ACTIVE)
        ready = t.select(active, t.TICK + t.load(self._cooldown), t.load(agent.ready))
        steps.store({**dict.fromkeys((*own, agent.victim), t.ZERO), agent.ready: ready}, rows)

    def _lower_event(self, steps: Steps, event: EventType, rows: RowSet) -> None:
        steps.emit(PlainEvent(event, self._name, ENTITY), [t.load(self._agent.victim)], rows)

    def _striker(self) -> Striker:
        self._ask.assemble()
        self._begin.assemble()
        windup = PlainEvent("attack_windup", self._name, ENTITY)
        striker = Striker(
            ask=self._ask, begin=self._begin, victim=self._agent.victim, stimuli=self._host.stimuli
        )
        striker.windup_event = self._host.state.event_log.number_of(self.table, windup)
        if self._tokens is not None:
            striker.tokens, striker.limit = self._tokens, self.context.spec["tokens"]
        return striker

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
                facts["free_tokens"] = max(
                    self.context.spec["tokens"] - int(tokens_taken(self._tokens, victim)), 0
                )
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
        "on_hit": Key(
            AnyNode(),
            "Runs when it hits, with the victim as `target`. Its result is ignored, and it is halted when the "
            "attack ends.",
        ),
    },
)
