"""How entry points are called: every one is `int32 entry(int64 *slots)`.

The slots hold each argument in turn, as `Parameter.slots` describes. On success the entry gives 0 and its results
replace the first slots. Otherwise it gives Numba's error code, and the first slot points to the exception.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types

from gumption.native.compiler.symbols import symbol_of
from gumption.native.kernel import KernelSource
from gumption.native.signatures import Parameter, Signature

_WORD = ir.IntType(64)
ENTRY = ir.FunctionType(ir.IntType(32), [_WORD.as_pointer()])


def numba_signature(signature: Signature) -> Any:
    results = [numba.from_dtype(dtype) for dtype in signature.results]
    result = types.none if not results else results[0] if len(results) == 1 else types.Tuple(results)
    return result(*map(_numba_type, signature.parameters))


def _numba_type(parameter: Parameter) -> Any:
    element = numba.from_dtype(parameter.dtype)
    layout = "C" if parameter.contiguous else "A"
    return types.Array(element, parameter.rank, layout, parameter.readonly) if parameter.rank else element


def entry_module(source: KernelSource, compiled: Any) -> Any:
    """IR for the function that unpacks the slots and calls what Numba compiled."""
    context, signature = compiled.target_context, compiled.signature
    module = context.create_module("entry")
    entry = ir.Function(module, ENTRY, symbol_of(source.name))
    builder, (slots,) = ir.IRBuilder(entry.append_basic_block()), entry.args
    count = sum(parameter.slots for parameter in source.signature.parameters)
    words = (builder.load(_slot(builder, slots, number)) for number in range(count))
    arguments = [_unpacked(context, builder, type_, words) for type_ in signature.args]
    function = context.declare_function(module, compiled.fndesc)
    status, result = context.call_conv.call_function(
        builder, function, signature.return_type, signature.args, arguments
    )
    with builder.if_then(status.is_error, likely=False):
        builder.store(builder.ptrtoint(status.excinfoptr, _WORD), slots)
        builder.ret(status.code)
    count = len(source.signature.results)
    for number, value in enumerate(cgutils.unpack_tuple(builder, result) if count > 1 else [result][:count]):
        builder.store(_as_word(builder, value), _slot(builder, slots, number))
    builder.ret(ENTRY.return_type(0))
    return module


def emit_call(source: KernelSource, context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
    """IR for one kernel's call to an entry point, which the linker resolves."""
    words = [
        word
        for type_, value in zip(signature.args, arguments, strict=True)
        for word in _packed(context, builder, type_, value)
    ]
    count = len(source.signature.results)
    slots = cgutils.alloca_once(builder, _WORD, size=max(len(words), count, 1))
    for number, word in enumerate(words):
        builder.store(word, _slot(builder, slots, number))
    call_entry(context, builder, cgutils.get_or_insert_function(builder.module, ENTRY, symbol_of(source.name)), slots)
    words = [builder.load(_slot(builder, slots, number)) for number in range(count)]
    if count > 1:
        results = [_unpacked(context, builder, type_, iter([word])) for type_, word in zip(signature.return_type, words, strict=True)]
        return context.make_tuple(builder, signature.return_type, results)
    return _unpacked(context, builder, signature.return_type, iter(words)) if count else context.get_dummy_value()


def call_entry(context: Any, builder: Any, entry: Any, slots: Any) -> None:
    """Call it, and return from the calling kernel with its error if it has one."""
    code = builder.call(entry, [slots])
    with builder.if_then(cgutils.is_not_null(builder, code), likely=False):
        exception = builder.function.args[1]
        builder.store(builder.inttoptr(builder.load(slots), exception.type.pointee), exception)
        builder.ret(code)


def _slot(builder: Any, slots: Any, number: int) -> Any:
    return builder.gep(slots, [_WORD(number)])


def _as_word(builder: Any, value: Any) -> Any:
    return builder.bitcast(value, _WORD) if value.type == ir.DoubleType() else builder.zext(value, _WORD)


def _packed(context: Any, builder: Any, type_: Any, value: Any) -> list[Any]:
    if not isinstance(type_, types.Array):
        return [_as_word(builder, value)]
    array = context.make_array(type_)(context, builder, value)
    strides = [] if type_.layout == "C" else cgutils.unpack_tuple(builder, array.strides)
    return [builder.ptrtoint(array.data, _WORD), *cgutils.unpack_tuple(builder, array.shape), *strides]


def _unpacked(context: Any, builder: Any, type_: Any, words: Iterator[Any]) -> Any:
    first = next(words)
    if type_ == types.boolean:
        return cgutils.is_not_null(builder, first)
    if not isinstance(type_, types.Array):
        return builder.bitcast(first, context.get_value_type(type_))
    shape = [next(words) for _ in range(type_.ndim)]
    size = _WORD(context.get_abi_sizeof(context.get_data_type(type_.dtype)))
    strides = [size] if type_.layout == "C" else [next(words) for _ in shape]
    while len(strides) < len(shape):
        strides.insert(0, builder.mul(strides[0], shape[-len(strides)]))
    array = context.make_array(type_)(context, builder)
    data = builder.inttoptr(first, array.data.type)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
    return array._getvalue()  # noqa: SLF001
