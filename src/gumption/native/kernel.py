"""The one decorator for machine code, so that every kernel has the same flags and the same cache.

`@kernel("void(f8[::1], i8)")` marks an entry point. It is compiled for exactly that signature, when
`prepare` asks or at its first call, and other argument types are refused rather than compiled in mid-game.
A bare `@kernel` marks a helper, which is compiled into the entry points that call it.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic

from gumption.native.kernel_cache import KernelCache
from gumption.native.kernel_compiler import Helper, fast_compile
from gumption.native.kernel_workers import compile_together

Function = TypeVar("Function", bound=Callable[..., Any])

_NOTICE_SECONDS = 60.0
_last_notice = -_NOTICE_SECONDS


@overload
def kernel(signature: Function, /) -> Function: ...
@overload
def kernel(
    signature: str | None = None, /, *, allocates: bool = False, inline: bool = False
) -> Callable[[Function], Function]: ...
def kernel(signature: Any = None, /, *, allocates: bool = False, inline: bool = False) -> Any:
    """Compile a function with Numba.

    Only a kernel that `allocates` may create or return arrays; the others skip reference counting, which
    makes calls cheaper. An `inline` helper is always merged into its caller, so that a loop can vectorise.
    """
    if callable(signature):
        return kernel()(signature)

    def decorate(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return function
        options = {
            "nopython": True,
            "boundscheck": None,
            "fastmath": False,  # Stated, because an unset flag is inherited from the first caller.
            "error_model": "numpy",
            "nogil": True,
            "forceinline": inline,
            "no_cfunc_wrapper": True,
            "_nrt": allocates,
        }
        dispatcher = (Helper if signature is None else CPUDispatcher)(function, targetoptions=options)
        dispatcher.declared = signature
        if signature is not None:
            dispatcher._cache = KernelCache(dispatcher, on_miss=_notice)
            dispatcher._compile_for_args = lambda *_, **__: _ready(dispatcher)
        return cast(Function, dispatcher)

    return decorate


@intrinsic  # type: ignore[untyped-decorator]
def use_widest_vectors(_: Any) -> Any:
    """Called in a kernel that is all vector loops. LLVM otherwise stops at 256 bits on processors with 512."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # llvmlite's own `add` knows no attribute with a value.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    return numba.types.none(), emit


def prepare(kernels: Iterable[Callable[..., Any]]) -> None:
    """Load or compile entry points now, so that no later call stalls."""
    waiting: list[Any] = [dispatcher for dispatcher in dict.fromkeys(kernels) if _is_waiting(dispatcher)]
    if not waiting:
        return
    with global_compiler_lock:
        if missing := [dispatcher for dispatcher in waiting if not dispatcher._cache.is_stored()]:
            _notice()
            compile_together(missing, _ready)
        for dispatcher in waiting:
            _ready(dispatcher)


def _is_waiting(dispatcher: Any) -> bool:
    return bool(getattr(dispatcher, "declared", None) and dispatcher._can_compile)


def _ready(dispatcher: Any) -> Any:
    if _is_waiting(dispatcher):
        with global_compiler_lock, fast_compile():
            if dispatcher._can_compile:
                dispatcher.compile(dispatcher.declared)
                dispatcher.disable_compile()
    return dispatcher


def _notice() -> None:
    global _last_notice
    if time.monotonic() - _last_notice >= _NOTICE_SECONDS:
        logging.getLogger("gumption").warning(
            "Gumption is compiling its kernels for this machine. Later starts reuse them."
        )
    _last_notice = time.monotonic()
