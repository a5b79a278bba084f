"""The one decorator for machine code.

`@kernel("void(f8[::1], i8)")` marks an entry point, which Python and other kernels can call. It is compiled
for exactly that signature, and other arguments are refused. A bare `@kernel` marks a helper, which is compiled
into the entry points that call it. Kernels make arrays with `native/memory.py`, never with NumPy, and reach
Python objects through `native/structs.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from types import BuiltinFunctionType
from typing import Any, Literal, TypeVar, cast, overload

from gumption.native import extension
from gumption.native.signatures import Signature, parse

Function = TypeVar("Function", bound=Callable[..., Any])
Form = Literal["python", "ir", "builtin", "c"]  # What its code is written in.


class KernelSource:
    """What the compiler makes machine code from. Only an entry point has a `declared` signature."""

    def __init__(
        self, function: Callable[..., Any], declared: str = "", inline: bool = False, form: Form = "python"
    ) -> None:
        self.function, self.declared, self.inline, self.form = function, declared, inline, form
        self.name = f"{function.__module__}.{function.__qualname__}"

    @cached_property
    def signature(self) -> Signature:
        return parse(self.declared, self.function.__globals__)

    @cached_property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets the name in a kernel."""
        return KernelSource.to_numba(self)

    to_numba: Callable[[KernelSource], Any]  # The compiler sets it, so that nothing here imports Numba.

    def bound_to(self, module: Any) -> Callable[..., Any]:
        return extension.bind(module, self.name, self.signature, self.function.__code__.co_varnames)

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.name} can be called only from a kernel")


# Each entry point that has been imported, by the function through which Python calls it.
ENTRY_POINTS: dict[Callable[..., Any], KernelSource] = {}


@overload
def kernel(signature: Function, /) -> Function: ...


@overload
def kernel(signature: str = "", /, *, inline: bool = False) -> Callable[[Function], Function]: ...


def kernel(signature: Any = "", /, *, inline: bool = False) -> Any:
    """An `inline` helper is always merged into its caller, so that a loop can vectorise."""
    if callable(signature):
        return KernelSource(signature)

    def decorate(function: Function) -> Function:
        source = KernelSource(function, signature, inline)
        if not signature:
            return cast(Function, source)
        bound = source if extension.COMPILING else source.bound_to(extension.module())
        ENTRY_POINTS[bound] = source
        return cast(Function, bound)

    return decorate


def is_kernel(function: object) -> bool:
    """Whether it is an entry point, or one with its first argument given by `partial`."""
    inner = function.func if isinstance(function, partial) else function
    return isinstance(inner, BuiltinFunctionType) and inner in ENTRY_POINTS


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is written in LLVM's IR, as for Numba's own `intrinsic`.

    The function is given `numba.types` and the types of its arguments, and returns a signature and an emitter.
    """
    return KernelSource(function, form="ir")


def builtin(function: Function) -> Function:
    """Declares a helper that `compiler/builtins.py` emits."""
    return cast(Function, KernelSource(function, form="builtin"))


def c_function(signature: str) -> Callable[[Function], Function]:
    """Declares `gumption_NAME(slots)` of the C runtime, which kernels call as they do an entry point."""

    def decorate(function: Function) -> Function:
        return cast(Function, KernelSource(function, signature, form="c"))

    return decorate
