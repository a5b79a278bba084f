"""Operations on the bits of a word."""

from __future__ import annotations

from typing import Any

from gumption.native.kernel import intrinsic


@intrinsic
def lowest_bit(types: Any, word: Any) -> Any:
    """The place of the lowest_bit bit of a word that is not 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.int64), emit


@intrinsic
def count_bits(types: Any, word: Any) -> Any:
    """How many bits of a word are set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit
