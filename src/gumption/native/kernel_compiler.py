"""Spares Numba work that kernels do not need. Most of a compilation is Python, not LLVM."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler, types
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.types.containers import BaseTuple

_operator_signatures: dict[tuple[Any, ...], Any] = {}


class Helper(CPUDispatcher):  # type: ignore[misc]
    """Python may call it, but kernels get a twin, which is only ever linked into them."""

    @cached_property
    def _twin(self) -> _Linked:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Linked(self.py_func, targetoptions=options, pipeline_class=_LinkedCompiler)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._twin)


class _Linked(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # A counter that starts at 0 is first typed as that very number, which would be compiled for nothing.
        plain = [arg.literal_type if isinstance(arg, types.IntegerLiteral) else arg for arg in args]
        return super().get_call_template(plain, kws)


class _LinkedCompiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _LinkedLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _LinkedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Each caller makes machine code from its own copy, so the engine gets only the variables that Numba sets."""

    _final_module: Any

    def _finalize_final_module(self) -> None:
        whole = self._final_module
        environments = (str(one) for one in whole.global_variables if "NumbaEnv" in one.name)
        self._final_module = binding.parse_assembly("\n".join(environments))
        self._final_module.triple, self._final_module.data_layout = whole.triple, whole.data_layout
        super()._finalize_final_module()
        self._final_module = whole


@contextmanager
def fast_compile() -> Iterator[None]:
    """Hold Numba's compiler lock around this, so that nobody else's functions are compiled meanwhile."""
    context = cpu_target.typing_context
    if "resolve_function_type" in vars(context):
        yield
        return
    resolve = context.resolve_function_type

    def resolve_once(function: Any, args: Any, kws: Any) -> Any:
        """Numba tries dozens of templates for each `+` or `[]`, again on every round of inference."""
        operator = getattr(function, "typing_key", function)
        if kws or getattr(operator, "__module__", None) != "_operator" or not all(map(_is_plain, args)):
            return resolve(function, args, kws)
        key = (function, *args)
        if _operator_signatures.get(key) is None:
            _operator_signatures[key] = resolve(function, args, kws)
        return _operator_signatures[key]

    collecting = gc.isenabled()
    context.resolve_function_type = resolve_once
    gc.disable()
    try:
        yield
    finally:
        del context.resolve_function_type
        if collecting:
            gc.enable()


def _is_plain(type_: Any) -> bool:
    if isinstance(type_, BaseTuple):
        return all(map(_is_plain, type_))
    return isinstance(type_, types.Number | types.Boolean | types.Array)
