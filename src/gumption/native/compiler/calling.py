"""How entry points are called: every one is `int32 entry(int64 *slots)`.

The slots hold each argument in turn, as `Parameter.slots` describes. On success the entry gives 0 and its results
replace the first slots. Otherwise it gives Numba's error code, and the first slot points to the exception, unless
Python has raised one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types

from gumption.native.compiler.struct_types import WORD, StructType
from gumption.native.compiler.symbols import symbol_of
from gumption.native.kernel import KernelSource
from gumption.native.signatures import Parameter, Signature

ENTRY = ir.FunctionType(ir.IntType(32), [WORD.as_pointer()])
ALLOCATE, MARK, RELEASE = "gumption_allocate", "gumption_mark", "gumption_release"  # In scratch.c.


def numba_signature(signature: Signature) -> Any:
    results = list(map(numba_type, signature.results))
    result = types.none if not results else results[0] if len(results) == 1 else types.Tuple(results)
    return numba.core.typing.signature(result, *map(numba_type, signature.parameters))


def numba_type(parameter: Parameter) -> Any:
    if parameter.is_struct:
        return StructType(parameter.element)
    element = numba.from_dtype(parameter.element)
    layout = "C" if parameter.contiguous else "A"
    return types.Array(element, parameter.rank, layout, parameter.readonly) if parameter.rank else element


def entry_module(source: KernelSource, compiled: Any, allocates: bool) -> Any:
    """IR for the function that unpacks the slots and calls what Numba compiled."""
    context, signature = compiled.target_context, compiled.signature
    module = context.create_module("entry")
    entry = ir.Function(module, ENTRY, symbol_of(source.name))
    builder, (slots,) = ir.IRBuilder(entry.append_basic_block()), entry.args
    words = _words_in(builder, slots)
    arguments = [unpacked(context, builder, type_, words) for type_ in signature.args]
    releases = allocates and not any(result.rank for result in source.signature.results)
    marked = call_runtime(builder, MARK) if releases else None
    function = context.declare_function(module, compiled.fndesc)
    status, result = context.call_conv.call_function(
        builder, function, signature.return_type, signature.args, arguments
    )
    if releases:
        call_runtime(builder, RELEASE, marked)
    with builder.if_then(status.is_error, likely=False):
        builder.store(builder.ptrtoint(status.excinfoptr, WORD), slots)
        builder.ret(status.code)
    for number, word in enumerate(packed(context, builder, signature.return_type, result)):
        builder.store(word, builder.gep(slots, [WORD(number)]))
    builder.ret(ENTRY.return_type(0))
    return module


def declare(builder: Any, source: KernelSource) -> Any:
    """The linker resolves it."""
    symbol = f"gumption_{source.function.__name__}" if source.form == "c" else symbol_of(source.name)
    return cgutils.get_or_insert_function(builder.module, ENTRY, symbol)


def emit_call(
    source: KernelSource, context: Any, builder: Any, signature: Any, arguments: Sequence[Any]
) -> Any:
    slots = slots_for(builder, _packed_all(context, builder, signature.args, arguments), signature)
    call_entry(builder, declare(builder, source), slots)
    return unpacked(context, builder, signature.return_type, _words_in(builder, slots))


def emit_indirect_call(
    context: Any, builder: Any, signature: Any, arguments: Sequence[Any], entry: Any, subject: Any
) -> Any:
    """`subject` is the first argument, unless it is 0."""
    slots = slots_for(
        builder, [subject, *_packed_all(context, builder, signature.args, arguments)], signature
    )
    slots = builder.gep(slots, [builder.zext(cgutils.is_null(builder, subject), WORD)])
    call_entry(builder, builder.inttoptr(entry, ENTRY.as_pointer()), slots)
    return unpacked(context, builder, signature.return_type, _words_in(builder, slots))


def slots_for(builder: Any, words: Sequence[Any], signature: Any = None) -> Any:
    """With room for the results, and for an error."""
    result = types.none if signature is None else signature.return_type
    arrays = [
        one
        for one in (result if isinstance(result, types.BaseTuple) else [result])
        if isinstance(one, types.Array)
    ]
    if arrays:  # They are in scratch memory, which the calling entry point must release.
        _declare_runtime(builder, ALLOCATE, 1)
    room = getattr(result, "count", 1) + sum(2 * array.ndim for array in arrays)
    slots = cgutils.alloca_once(builder, WORD, size=1 + max(len(words), room))
    for number, word in enumerate(words):
        builder.store(word, builder.gep(slots, [WORD(number)]))
    return slots


def call_entry(builder: Any, entry: Any, slots: Any) -> None:
    """Call it, and return from the calling kernel with its error if it has one."""
    code = builder.call(entry, [slots])
    with builder.if_then(cgutils.is_not_null(builder, code), likely=False):
        exception = builder.function.args[1]
        builder.store(builder.inttoptr(builder.load(slots), exception.type.pointee), exception)
        builder.ret(code)


def call_runtime(builder: Any, name: str, *words: Any) -> Any:
    return builder.call(_declare_runtime(builder, name, len(words)), words)


def _declare_runtime(builder: Any, name: str, count: int) -> Any:
    return cgutils.get_or_insert_function(builder.module, ir.FunctionType(WORD, [WORD] * count), name)


def _words_in(builder: Any, slots: Any) -> Iterator[Any]:
    number = 0
    while True:
        yield builder.load(builder.gep(slots, [WORD(number)]))
        number += 1


def _packed_all(context: Any, builder: Any, types_: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    return [word for pair in zip(types_, values, strict=True) for word in packed(context, builder, *pair)]


def packed(context: Any, builder: Any, type_: Any, value: Any) -> list[Any]:
    if type_ == types.none:
        return []
    if isinstance(type_, types.BaseTuple):
        return _packed_all(context, builder, list(type_), cgutils.unpack_tuple(builder, value, len(type_)))
    if not isinstance(type_, types.Array):
        return [builder.bitcast(value, WORD) if value.type == ir.DoubleType() else builder.zext(value, WORD)]
    array = context.make_array(type_)(context, builder, value)
    strides = [] if type_.layout == "C" else cgutils.unpack_tuple(builder, array.strides)
    return [builder.ptrtoint(array.data, WORD), *cgutils.unpack_tuple(builder, array.shape), *strides]


def unpacked(context: Any, builder: Any, type_: Any, words: Iterator[Any]) -> Any:
    if type_ == types.none:
        return context.get_dummy_value()
    if isinstance(type_, types.BaseTuple):
        return context.make_tuple(builder, type_, [unpacked(context, builder, one, words) for one in type_])
    first = next(words)
    if type_ == types.boolean:
        return cgutils.is_not_null(builder, first)
    if not isinstance(type_, types.Array):
        return builder.bitcast(first, context.get_value_type(type_))
    shape = [next(words) for _ in range(type_.ndim)]
    size = WORD(context.get_abi_sizeof(context.get_data_type(type_.dtype)))
    strides = [size] if type_.layout == "C" else [next(words) for _ in shape]
    while len(strides) < len(shape):
        strides.insert(0, builder.mul(strides[0], shape[-len(strides)]))
    array = context.make_array(type_)(context, builder)
    data = builder.inttoptr(first, array.data.type)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
    return array._getvalue()  # noqa: SLF001
