"""Teaches Numba to read and write structs' fields, to index sequences of structs and to call function fields."""

from __future__ import annotations

import operator
from typing import Any

from numba.core import cgutils, errors, lowering, types
from numba.core.typing import templates
from numba.extending import lower_builtin, lower_cast, lower_getattr_generic, lower_setattr_generic

from gumption.native.compiler import calling
from gumption.native.compiler.struct_types import (
    WORD,
    FunctionType,
    OptionalFunctionType,
    StructsType,
    StructType,
)
from gumption.native.structs import Field, fields_of


def _type_of(field: Field) -> Any:
    if field.form == "function":
        return FunctionType(calling.numba_signature(field.type))
    type_ = calling.numba_type(field.type)
    return StructsType(type_) if field.form == "structs" else type_


def _word_at(builder: Any, address: Any, offset: Any) -> Any:
    return builder.gep(builder.inttoptr(address, WORD.as_pointer()), [offset])


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        if (field := fields_of(struct.struct_class).get(name)) is None:
            return None
        optional = OptionalFunctionType if field.form == "function" else types.Optional
        return optional(_type_of(field)) if field.optional else _type_of(field)


@lower_getattr_generic(StructType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, struct: StructType, address: Any, name: str) -> Any:
    field = fields_of(struct.struct_class)[name]
    words = [builder.load(_word_at(builder, address, WORD(field.offset + i))) for i in range(field.words)]
    type_ = _type_of(field)
    if field.form in ("structs", "function"):
        value = cgutils.pack_array(builder, words)
    else:
        value = calling.unpacked(context, builder, type_, iter(words))
    if field.optional:
        optional = context.make_helper(builder, types.Optional(type_))
        optional.valid, optional.data = cgutils.is_not_null(builder, words[0]), value
        return optional._getvalue()  # noqa: SLF001
    if field.form in ("struct", "function"):
        with builder.if_then(cgutils.is_null(builder, words[0]), likely=False):
            context.call_conv.return_user_exc(builder, AttributeError, (f"{struct}.{name} has not been set",))
    return value


@lower_setattr_generic(StructType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    field = fields_of(signature.args[0].struct_class)[name]
    if not field.writable:
        raise errors.TypingError(f"only Python writes {signature.args[0]}.{name}")
    value = context.cast(builder, arguments[1], signature.args[1], _type_of(field))
    (word,) = calling.packed(context, builder, _type_of(field), value)
    builder.store(word, _word_at(builder, arguments[0], WORD(field.offset)))


@lower_cast(StructType, StructType)  # type: ignore[untyped-decorator]
def _as_base(context: Any, builder: Any, source: Any, base: Any, address: Any) -> Any:
    return address


@templates.infer_global(len)
class _Length(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        return types.int64(*args) if isinstance(args[0], StructsType) else None


@templates.infer_global(operator.getitem)
class _Item(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        is_ours = isinstance(args[0], StructsType) and isinstance(args[1], types.Integer)
        return args[0].item(args[0], types.int64) if is_ours else None


@lower_builtin(len, StructsType)  # type: ignore[untyped-decorator]
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@lower_builtin(operator.getitem, StructsType, types.Integer)  # type: ignore[untyped-decorator]
def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, length = cgutils.unpack_tuple(builder, arguments[0])
    with builder.if_then(builder.icmp_unsigned(">=", arguments[1], length), likely=False):
        context.call_conv.return_user_exc(
            builder, IndexError, (f"an index is outside a {signature.args[0]}",)
        )
    return builder.load(_word_at(builder, address, arguments[1]))


class Lower(lowering.Lower):  # type: ignore[misc]
    """Numba gives an implementation only the arguments of a call, and a function field's needs the callee too."""

    def lower_call(self, result_type: Any, call: Any) -> Any:
        held = self.typeof(call.func.name)
        if not isinstance(callee := getattr(held, "type", held), FunctionType):
            return super().lower_call(result_type, call)
        context, builder, signature = self.context, self.builder, callee.signature
        pair = context.cast(builder, self.loadvar(call.func.name), held, callee)
        arguments = self.fold_call_args(callee, signature, call.args, call.vararg, call.kws)
        result = calling.emit_indirect_call(
            context, builder, signature, arguments, *cgutils.unpack_tuple(builder, pair)
        )
        return context.cast(builder, result, signature.return_type, result_type)
