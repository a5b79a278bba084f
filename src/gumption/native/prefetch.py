"""A hint to the processor, for kernels that know which memory they will want next."""

from typing import Any

import numba
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing a cell of a contiguous array into the cache. An index out of range does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), cgutils.voidptr_t)
        operands = [address, *map(cgutils.int32_t, (0, 2, 1))]  # For reading, to the second level, as data.
        shape = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [operand.type for operand in operands])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"), operands)
        return context.get_dummy_value()

    return numba.types.none(array, numba.types.intp), emit
