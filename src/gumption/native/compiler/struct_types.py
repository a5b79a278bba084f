"""Numba's types for structs, for sequences of them and for their function fields. Each is held as words."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba.core import datamodel, types
from numba.extending import register_model

WORD = ir.IntType(64)
PAIR = ir.ArrayType(WORD, 2)


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, struct_class: type) -> None:
        self.struct_class = struct_class
        super().__init__(f"{struct_class.__module__}.{struct_class.__name__}")

    def can_convert_to(self, context: Any, other: Any) -> Any:
        from numba.core.typeconv import Conversion

        fits = isinstance(other, StructType) and issubclass(self.struct_class, other.struct_class)
        return Conversion.safe if fits else None


class StructsType(types.Type):  # type: ignore[misc]
    """The address of an array of addresses, and its length."""

    def __init__(self, item: StructType) -> None:
        self.item = item
        super().__init__(f"Sequence[{item}]")


class FunctionType(types.Callable):  # type: ignore[misc]
    """An entry point, and its first argument or 0."""

    def __init__(self, signature: Any) -> None:
        self.signature = signature
        super().__init__(f"function {signature}")

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return self.signature if fits(context, args, self.signature.args) and not kws else None

    def get_call_signatures(self) -> Any:
        return [self.signature], False

    def get_impl_key(self, signature: Any) -> Any:
        return FunctionType


class OptionalFunctionType(types.Optional, types.Callable):  # type: ignore[misc]
    """Numba refuses to call its own optional values."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return self.type.get_call_type(context, args, kws)

    def get_call_signatures(self) -> Any:
        return self.type.get_call_signatures()

    def get_impl_key(self, signature: Any) -> Any:
        return FunctionType


def fits(context: Any, given: Any, wanted: Any) -> bool:
    pairs = zip(given, wanted, strict=False)
    return len(given) == len(wanted) and all(context.can_convert(a, b) is not None for a, b in pairs)


def _held_as(llvm_type: Any) -> Any:
    class Model(datamodel.models.PrimitiveModel):  # type: ignore[misc]
        def __init__(self, manager: Any, type_: Any) -> None:
            super().__init__(manager, type_, llvm_type)

    return Model


register_model(OptionalFunctionType)(datamodel.models.OptionalModel)
register_model(StructType)(_held_as(WORD))
register_model(StructsType)(_held_as(PAIR))
register_model(FunctionType)(_held_as(PAIR))
