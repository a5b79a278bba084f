"""Four floats that one instruction works on. A kernel holds them as a tuple, which LLVM keeps in one register."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, TypeAlias

from gumption.native.kernel import intrinsic

WIDTH: Final = 4
Lanes: TypeAlias = tuple[float, float, float, float]


def _vector(builder: Any, lanes: Any) -> Any:
    from llvmlite import ir

    vector = ir.VectorType(ir.DoubleType(), WIDTH)(ir.Undefined)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, builder.extract_value(lanes, lane), ir.IntType(32)(lane))
    return vector


def _tuple(builder: Any, vector: Any) -> Any:
    from llvmlite import ir

    lanes = ir.ArrayType(ir.DoubleType(), WIDTH)(ir.Undefined)
    for lane in range(WIDTH):
        lanes = builder.insert_value(lanes, builder.extract_element(vector, ir.IntType(32)(lane)), lane)
    return lanes


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from llvmlite import ir

    first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(
        builder.gep(first, [arguments[1]]), ir.VectorType(ir.DoubleType(), WIDTH).as_pointer()
    )


@intrinsic
def load(types: Any, cells: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _tuple(builder, builder.load(_pointer(context, builder, signature, arguments), align=8))

    return types.UniTuple(types.float64, WIDTH)(cells, types.int64), emit


@intrinsic
def store(types: Any, cells: Any, place: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            _vector(builder, arguments[2]), _pointer(context, builder, signature, arguments), align=8
        )
        return context.get_dummy_value()

    return types.none(cells, types.int64, lanes), emit


def _lanewise(operation: Callable[..., Any]) -> Callable[..., Lanes]:
    def typed(types: Any, *given: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _tuple(builder, operation(builder, *(_vector(builder, one) for one in arguments)))

        return given[0](*given), emit

    return intrinsic(typed)


def _call(name: str) -> Callable[..., Any]:
    def operation(builder: Any, x: Any) -> Any:
        from llvmlite import ir
        from numba.core import cgutils

        declared = ir.FunctionType(x.type, [x.type])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.v4f64"), [x]
        )

    return operation


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(comparison, a, b), yes, no)


add = _lanewise(lambda builder, a, b: builder.fadd(a, b))
subtract = _lanewise(lambda builder, a, b: builder.fsub(a, b))
multiply = _lanewise(lambda builder, a, b: builder.fmul(a, b))
divide = _lanewise(lambda builder, a, b: builder.fdiv(a, b))
absolute, floor, sqrt = (_lanewise(_call(name)) for name in ("fabs", "floor", "sqrt"))
# Each takes a, b, the lanes for where the comparison holds, and those for elsewhere.
if_less, if_at_most, if_equal = (_lanewise(_choice(comparison)) for comparison in ("<", "<=", "=="))
