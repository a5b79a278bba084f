"""The planners' interpreter against the expression kernel, which has its own slow reference."""

import numpy as np
import pytest
from compiling import compiled

import gumption as gp
from gumption.documents.doc import from_python
from gumption.engine.definitions.reading import new_reading
from gumption.expressions.assignments import Assignments, compile_writes
from gumption.expressions.scope import Scope
from gumption.planning.domain import Domain, Routine
from gumption.planning.interpreter import call_routine

EFFECTS = [
    {"a": "a + b * c - 3", "b": "a / c"},
    {"a": "min(a, b) + max(b, c) + clamp(a, -1, 2)", "b": "abs(a) ** c + floor(b) + a % c"},
    {"a": "b if a < c else 4", "b": "1 if a <= b or a == c else sqrt(abs(b))"},
    {"a": "exp(b) + log(abs(a))", "b": "sin(a) + atan2(b, c)"},
    {"a": "double(a) + double(c) + (double(b) if a > 0 else 0)", "b": "double(double(b))"},
    {"a": "xs[int(abs(a)) % 3]", "xs": "[b, a, c]"},
]


@compiled("b1(i4[:, ::1], f8[:, ::1], i8, f8[::1])")
def apply_twice(ops, numbers, start, registers):
    return call_routine(ops, numbers, start, registers) and call_routine(ops, numbers, start, registers)


@pytest.mark.parametrize("effects", EFFECTS)
def test_a_routine_does_to_a_copy_what_set_does_to_the_fields(effects):
    world, generator = gp.World(), np.random.default_rng(1)
    world.function("double")(lambda me, x: 2 * x)
    fields = {"a": 0, "b": 0, "c": 0, "xs": {"type": "list", "of": "float", "max": 3, "default": [1, 2, 3]}}
    world.load({"kind": "bot", "fields": fields, "brain": {"set": effects}})
    crowd = world.spawn_many("bot", 20, **{name: generator.uniform(-3, 3, 20) for name in "abc"})
    kind = world._simulation.definitions.kinds["bot"]
    writes = compile_writes(
        Scope(kind.linker, "plan"), Assignments().read(from_python(effects), new_reading())
    )
    domain = Domain(world._simulation.view, kind.table, [Routine(writes.ok, stores=writes.own)])
    planned = np.zeros((len(crowd), domain.width))

    def search(registers, first, budget):
        for i, own in enumerate(registers):
            apply_twice(domain.ops, domain.numbers, domain.starts[0], own)
            planned[first + i] = own[: domain.width]
        return len(registers), 0.0

    world._simulation.refresh_view()
    assert domain.solve(kind.table.live, search) == len(crowd)
    world.step(2)
    np.testing.assert_array_equal(planned, kind.table.data[domain.columns, : len(crowd)].T)
