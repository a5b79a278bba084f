from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np
import pytest
from compiling import compiled

from gumption.brains.schedule.routine import Routine
from gumption.core.layout import Layout
from gumption.core.table import Table
from gumption.native import memory
from gumption.native.arrays import Matrix, Rows, Vector
from gumption.native.structs import Struct, WritableInt


class Part(Struct):
    weight: float
    cells: Vector


class Heavy(Part):
    more: int


class Whole(Struct):
    parts: Sequence[Part]
    spare: Part | None
    main: Part
    flag: bool
    calls: WritableInt
    ask: Annotated[Callable[[Rows, float], Matrix], "f8[:, ::1](u4[::1], f8)"] | None


@compiled("(f8[::1], i8)(Whole, i8)")
def weigh(whole, room):
    out = memory.zeros(len(whole.parts) + room, np.float64)
    for i in range(len(whole.parts)):
        out[i] = whole.parts[i].weight + whole.parts[i].cells[0]
    if whole.spare is not None:
        out[0] += whole.spare.weight
    held = whole.main.cells
    if whole.ask is not None:
        out[-1] = whole.ask(memory.zeros(3, np.uint32), 0.5)[1, 2] + held[0]
    whole.calls += 1
    return out, int(whole.flag)


@pytest.fixture
def whole():
    parts = [Part(weight=1.0, cells=np.array([10.0])), Heavy(weight=2, cells=np.array([20.0]), more=3)]
    return Whole(parts=parts, main=Part(cells=np.full(100_000, 7.0)), flag=True)


@pytest.mark.parametrize("room", [0, 3_000_000])
def test_a_kernel_sees_what_python_assigned_and_returns_its_scratch_as_a_copy(whole, room):
    first, flag = weigh(whole, room)
    whole.spare, whole.flag = whole.parts[1], False
    second, other_flag = weigh(whole, room)
    assert (first[:2].tolist(), second[:2].tolist(), flag, other_flag) == ([11, 22], [13, 22], 1, 0)
    assert not first[2:].any() and whole.calls == 2


def test_an_array_that_python_replaces_lasts_until_the_kernel_has_returned(whole):
    old = weakref.ref(whole.main.cells)

    def replace():
        whole.main.cells = np.zeros(1)
        assert old() is not None

    # One of the package's own kernels, as each extension keeps only what was replaced under its own.
    Routine(table=Table("any", Layout()), sets=2, first_run=replace).run(np.zeros(1, np.uint32))
    assert old() is None


def test_an_exception_passes_up_through_a_kernel(whole):
    whole.ask = lambda rows, value: 1 / 0
    with pytest.raises(ZeroDivisionError):
        weigh(whole, 1)
    whole.ask = lambda rows, value: np.zeros(3)
    with pytest.raises(TypeError, match=r"Whole\.ask: the result must be a 2-dimensional"):
        weigh(whole, 1)
    assert whole.calls == 0


def test_mistakes_are_errors_and_not_crashes(whole):
    with pytest.raises(AttributeError, match="main has not been set"):
        weigh(Whole(), 0)
    with pytest.raises(MemoryError):
        weigh(whole, -5)
    with pytest.raises(TypeError, match="must be a"):
        weigh(whole.main, 0)
    for name, value in ("main", whole), ("parts", [whole]), ("ask", 3):
        with pytest.raises(TypeError, match=f"Whole.{name} takes"):
            setattr(whole, name, value)
    with pytest.raises(TypeError, match=r"Part\.cells"):
        whole.main.cells = np.zeros(3, np.float32)
