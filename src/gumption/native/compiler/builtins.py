"""The typing and IR of each function that is marked `@builtin`, by its name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numba.core import cgutils, errors, types

from gumption.native.compiler import calling
from gumption.native.compiler.struct_types import WORD


def _shape_type(shape: Any) -> Any:
    return types.UniTuple(types.int64, len(shape)) if isinstance(shape, types.BaseTuple) else types.int64


def _array_type(shape: Any, dtype: Any) -> Any:
    return types.Array(dtype.dtype, len(shape) if isinstance(shape, types.BaseTuple) else 1, "C")


def _lengths(builder: Any, shape: Any) -> list[Any]:
    return [shape] if shape.type == WORD else list(cgutils.unpack_tuple(builder, shape))


def empty(shape: Any, dtype: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, lengths = signature.return_type, _lengths(builder, arguments[0])
        size = WORD(context.get_abi_sizeof(context.get_data_type(array.dtype)))
        for length in lengths:
            size = builder.mul(size, length)
        address = calling.call_runtime(builder, calling.ALLOCATE, size)
        with builder.if_then(cgutils.is_null(builder, address), likely=False):
            context.call_conv.return_user_exc(
                builder, MemoryError, ("a kernel's scratch array does not fit",)
            )
        return calling.unpacked(context, builder, array, iter([address, *lengths]))

    return _array_type(shape, dtype)(_shape_type(shape), dtype), emit


def array_at(address: Any, shape: Any, dtype: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = iter([arguments[0], *_lengths(builder, arguments[1])])
        return calling.unpacked(context, builder, signature.return_type, words)

    return _array_type(shape, dtype)(types.int64, _shape_type(shape), dtype), emit


def address_of(array: Any) -> Any:
    return types.int64(array), lambda context, builder, _, given: calling.packed(
        context, builder, array, given[0]
    )[0]


def mark() -> Any:
    return types.int64(), lambda _, builder, *__: calling.call_runtime(builder, calling.MARK)


def release(marked: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        calling.call_runtime(builder, calling.RELEASE, arguments[0])
        return context.get_dummy_value()

    return types.none(types.int64), emit


def share(work: Any, slices: Any, count: Any, *given: Any) -> Any:
    source = work.typing_key
    wanted = calling.numba_signature(source.signature)
    if (
        wanted.return_type != types.none
        or wanted.args[:2] != (types.int64,) * 2
        or len(wanted.args) != len(given) + 2
    ):
        raise errors.TypingError(f"{source.name} must be void(i8, i8, ...) with {len(given)} more parameters")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(wanted.args[2:], arguments[3:], strict=True)
        words = [word for type_, value in pairs for word in calling.packed(context, builder, type_, value)]
        entry = builder.ptrtoint(calling.declare(builder, source), WORD)
        slots = calling.slots_for(
            builder, [entry, arguments[1], WORD(len(words) + 2), WORD(0), arguments[2], *words]
        )
        runner = cgutils.get_or_insert_function(builder.module, calling.ENTRY, "gumption_share")
        calling.call_entry(builder, runner, slots)
        return context.get_dummy_value()

    return types.none(work, types.int64, types.int64, *wanted.args[2:]), emit


BUILTINS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (empty, array_at, address_of, mark, release, share)
}
