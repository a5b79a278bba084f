"""Hints to the processor and the optimiser. They change only speed."""

from typing import Any

from gumption.native.kernel import intrinsic


@intrinsic
def prefetch(types: Any, array: Any, index: Any) -> Any:
    """Start bringing a cell of a contiguous array into the cache. An index out of range does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), context.get_value_type(types.voidptr))
        flags = (0, 2, 1)  # For reading, to the second level, as data.
        operands = [address, *(context.get_constant(types.int32, flag) for flag in flags)]
        void = builder.module.declare_intrinsic("llvm.assume").ftype.return_type
        shape = type(builder.function.ftype)(void, [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=shape), operands)
        return context.get_dummy_value()

    return types.none(array, types.intp), emit
