"""`spawn` and `despawn`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from gumption.brains.context import NodeContext
from gumption.brains.life_cycle import LifeCycle, Recipe, queue_despawn, queue_spawn
from gumption.brains.node import Node
from gumption.brains.probe import probe
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.utility.targets import Targets, targets_from
from gumption.core.codec import decode_each
from gumption.core.directory import next_slot_of
from gumption.core.errors import Problem, log, mistake, suggest
from gumption.core.explanation import Explanation
from gumption.core.layout import ID, STATUS, Cells
from gumption.core.registry import Requirement
from gumption.core.status import FAILURE, SUCCESS
from gumption.core.table import SLOTS, Table
from gumption.core.types import BOOL, ENTITY, OBJECT, UNKNOWN, Type
from gumption.documents.schemas import Key, Located, MapOf, Number, Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import any_value, point, typed_value
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.syntax import Expression
from gumption.expressions.values import Value, stored
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

USUAL_LIMIT = 100_000


class Spawner(Struct):
    """The program gives whether the agent has all the values, and then their cells."""

    life: LifeCycle
    recipe: Recipe
    program: Program
    limit: int
    into: int  # A column, or -1.
    on_limit: Annotated[Callable[[], None], "void()"] | None


@kernel("void(Spawner, u4[::1])")
def _spawn(spawner: Spawner, rows: Rows) -> None:
    life, population = spawner.life, spawner.recipe.population
    computed = outputs_of(spawner.program, rows)
    data, refused = spawner.program.table.data, False
    room = min(
        spawner.limit - population.table.living - population.coming,
        SLOTS - next_slot_of(life.state.directory) - life.coming,
    )
    if life.most:
        left = life.most - life.coming
        for number in range(len(life.populations)):
            left -= life.populations[number].table.living
        room = min(room, left)
    for i in range(len(rows)):
        data[STATUS, rows[i]] = FAILURE
        refused |= computed[0, i] != 0 and room <= 0
        if computed[0, i] != 0 and room > 0:
            cells = queue_spawn(life, spawner.recipe, data[ID, rows[i]])
            for part in range(len(cells)):
                cells[part] = computed[1 + part, i]
            if spawner.into >= 0:
                data[spawner.into, rows[i]] = 0.0
            data[STATUS, rows[i]], room = SUCCESS, room - 1
    if refused and spawner.on_limit is not None:
        spawner.on_limit()


class Spawn(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        spec, linker, name = context.spec, context.linker, context.spec.value
        self._kind: str = name
        self._limit: int = USUAL_LIMIT if spec["limit"] is None else spec["limit"]
        fields = linker.ask(("fields of", name), partial(_fields_of, name))
        self._is_loaded = fields is not None
        if fields is None:
            linker.requirements.append(Requirement("kind", name, spec.record.doc.value["spawn"].at))
        self._values = {key: self._value(key, fields) for key in spec["with"]}
        self._into = None if spec["into"] is None else self._own_entity_field()
        self._has_warned = False

    def _value(self, key: str, fields: dict[str, Type] | None) -> Value:
        context, scope, written = self.context, self.context.scope, self.context.spec["with"][key]
        expr, type_ = written.value, UNKNOWN if fields is None else fields.get(key)
        at = written.key_at or written.at
        if type_ is None:
            hint = suggest(key, fields or (), "Its fields are")
            context.report(at, f'{self._kind} has no field "{key}"', hint)
        elif type_ == OBJECT:
            context.report(at, f'"{key}" holds an object of the game\'s', "Set it on the `spawned` event.")
        elif key == "pos":
            return point(scope, expr, f"{self._kind}.pos")
        elif type_ != UNKNOWN:
            return typed_value(scope, expr, type_, f"{self._kind}.{key}")
        return any_value(scope, expr, UNKNOWN)

    def _own_entity_field(self) -> Cells | None:
        expr = self.context.spec["into"]
        value = any_value(self.context.scope, expr)
        if value.type != UNKNOWN and (value.home is None or value.type != ENTITY):
            hint = "Declare one with {type: entity}."
            raise mistake(expr.at, "`into` takes the name of one of the agent's own entity fields", hint)
        return value.home

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        if not self._is_loaded:  # A load may halt it, and so run its hooks, before anything is checked.
            steps.fill(STATUS, FAILURE, rows)
            return
        context, into, life = self.context, self._into, self.context.host.life_cycle
        values = {"pos": stored(context.linker.layout.fields["pos"]), **self._values}
        cells = [cell for value in values.values() for cell in value.cells]
        (program := context.program([t.all_of(value.ok for value in values.values()), *cells])).assemble()
        spawner = Spawner(
            life=life,
            recipe=life.recipe(self._kind, tuple(values), None if into is None else into.name),
            program=program,
            limit=self._limit,
            into=-1 if into is None else into.column,
            on_limit=self._warn if context.spec["limit"] is None else None,
        )
        steps.do(partial(_spawn, spawner), rows)

    def _warn(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            message = f"this `spawn` fails whenever there are {self._limit:,} of the kind {self._kind}"
            if most := self.context.host.life_cycle.most:
                message += f", or the server's limit of {most:,} entities in all"
            log.error(
                "%s", Problem(self.context.spec.at, message, "If so many are meant, give it a `limit`.")
            )

    @property
    def label(self) -> str:
        return f"spawn {self._kind}"

    def _is_at_limit(self) -> bool:
        table = self.context.host.state.tables.get(self._kind)
        return table is not None and table.living >= self._limit

    def explain_now(self, rows: Rows) -> Explanation:
        facts = {key: probe(self.context, value, rows) for key, value in self._values.items()}
        return self.explanation(f"at its limit of {self._limit:,}" if self._is_at_limit() else "", facts)

    def failure_cause(self, rows: Rows) -> str | None:
        if self._is_at_limit():
            return f"`{self.label}` is at its limit of {self._limit:,}"
        missing = (
            key for key, value in self._values.items() if probe(self.context, _has(value), rows) is None
        )
        return next((f'`{self.label}` has no value for "{key}"' for key in missing), None)


def _has(value: Value) -> Value:
    """True, or missing where the value is. Probing the value itself would also give None for no entity."""
    return Value(BOOL, (t.TRUE,), value.ok)


def _fields_of(kind: str, known: Any) -> dict[str, Type] | None:
    definition = known.kinds.get(kind)
    return (
        None if definition is None else {field.name: field.type for field in definition.fields(known.point)}
    )


class Despawner(Struct):
    life: LifeCycle
    table: Table
    targets: Targets


@kernel("void(Despawner, u4[::1])")
def _despawn(despawner: Despawner, rows: Rows) -> None:
    askers, entities = despawner.targets.find(rows)
    data = despawner.table.data
    for row in rows:
        data[STATUS, row] = FAILURE
    for i in range(len(askers)):
        queue_despawn(despawner.life, entities[0, i], data[ID, askers[i]])
        data[STATUS, askers[i]] = SUCCESS


class Despawn(Node):
    may_run = False
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._targets = targets_from(context, context.spec.value)
        if self._targets.type not in (ENTITY, UNKNOWN):
            raise mistake(context.spec.value.at, f"`despawn` takes entities, not {self._targets.type}")

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        self._targets.assemble()
        despawner = Despawner(life=self.context.host.life_cycle, table=self.table, targets=self._targets)
        steps.do(partial(_despawn, despawner), rows)

    def _entities(self, rows: Rows) -> list[Any] | None:
        """None if only the game can tell."""
        if self._targets.calls_game:
            return None
        self._targets.assemble()
        return decode_each(self.context.host.state, self._targets.fetch(rows)[1])

    def explain_now(self, rows: Rows) -> Explanation:
        entities = self._entities(rows)
        return self.explanation(facts={} if entities is None else {"entities": entities})

    def failure_cause(self, rows: Rows) -> str | None:
        return f"`{self.label}` has no entity" if self._entities(rows) == [] else None


SPAWN = NodeType(
    "spawn",
    Text(),
    "Makes an entity of this kind when thinking has ended. It fails if a value is missing, or at its `limit`.",
    Spawn,
    {
        "with": Key(
            MapOf(Located(Expression())), "Its fields. The default for `pos` is the agent's position.", {}
        ),
        "into": Key(
            Expression(), "An entity field of the agent, which holds the new entity from the next tick."
        ),
        "limit": Key(
            Number(0, SLOTS - 1, whole=True),
            f"It fails while there are this many of the kind. If unset, it fails at {USUAL_LIMIT:,} and logs an error.",
        ),
    },
)
DESPAWN = NodeType(
    "despawn",
    Expression(),
    "Halts and removes an entity, a list of them or nearby(tag, radius) when thinking has ended. "
    "It fails if there is none.",
    Despawn,
)
