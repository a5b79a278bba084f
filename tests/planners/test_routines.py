"""The planners' interpreter against the expression kernel, which has its own slow reference."""

import numpy as np
import pytest

import gumption as gp
from gumption.documents.doc import from_python
from gumption.engine.definitions.reading import new_reading
from gumption.expressions.assignments import Assignments, compile_writes
from gumption.expressions.scope import Scope
from gumption.planning import htn_search as vm
from gumption.planning.domain import Domain, SearchRoutine
from gumption.planning.plan import FOUND
from gumption.planning.search import solve

EFFECTS = [
    {"a": "a + b * c - 3", "b": "a / c"},
    {"a": "min(a, b) + max(b, c) + clamp(a, -1, 2)", "b": "abs(a) ** c + floor(b) + a % c"},
    {"a": "b if a < c else 4", "b": "1 if a <= b or a == c else sqrt(abs(b))"},
    {"a": "exp(b) + log(abs(a))", "b": "sin(a) + atan2(b, c)"},
    {"a": "double(a) + double(c) + (double(b) if a > 0 else 0)", "b": "double(double(b))"},
    {"a": "xs[int(abs(a)) % 3]", "xs": "[b, a, c]"},
]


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
    domain = Domain(world._simulation.view, kind.table, [SearchRoutine(writes.ok, stores=writes.own)])
    # This program applies the routine twice, as two operators, and a result ends with the state after them.
    apply, end = [vm.APPLY, 0, 1, 0, 1], [vm.RETURN, 0, 0, 0, 0]
    packing, limits = vm.TracePacking.of(2, 2), vm.SearchLimits(depth=1, steps=2, expansions=10)
    program = vm.TaskProgram(domain, np.array([apply, apply, end]), np.array([-1, -1]), packing, limits)
    results = np.zeros((len(crowd), vm.TRACE + 1 + 3 * domain.width))
    world._simulation.refresh_view()
    search = vm.Decomposition(program, kind.table, (), 1)
    assert solve(search, kind.table.live, np.empty((0, 0)), np.inf, results)[0] == len(crowd)
    assert (results[:, vm.RESULT] == FOUND).all()
    planned = results[:, -domain.width :]
    world.step(2)
    np.testing.assert_array_equal(planned, kind.table.data[domain.columns, : len(crowd)].T)
