"""From a kernel's Python to LLVM IR that suits any target. It relies on the pinned Numba's internals."""

from __future__ import annotations

from functools import partial
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import codegen, compiler, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typed_passes import NativeLowering, NoPythonSupportedFeatureValidation, NopythonTypeInference
from numba.core.typing import templates

from gumption.native.compiler import calling
from gumption.native.compiler.builtins import BUILTINS
from gumption.native.compiler.fast_compile import fast_compile
from gumption.native.compiler.struct_access import Lower
from gumption.native.compiler.struct_types import fits
from gumption.native.compiler.symbols import PREFIX
from gumption.native.kernel import KernelSource

_OPTIONS = {
    "nopython": True,
    "fastmath": False,  # Stated, because an unset flag is inherited from the first caller.
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "_nrt": False,
}
_bounds = False


def bitcode_of(source: KernelSource, bounds: bool) -> bytes:
    global _bounds
    _bounds = bounds
    numba.config.BOUNDSCHECK = None  # It would override the option, and a wheel never checks.
    dispatcher, signature = _dispatcher(source), calling.numba_signature(source.signature)
    with global_compiler_lock, fast_compile():
        dispatcher.compile(signature)
        compiled = dispatcher.overloads[signature.args]
        linked = compiled.library.linked()
    allocates = compiled.library.allocates
    module = llvm.parse_assembly(str(calling.entry_module(source, compiled, allocates)))
    module.link_in(linked)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and not value.name.startswith(PREFIX):
            value.linkage = "internal"
    return module.as_bitcode()  # type: ignore[no-any-return]


def _dispatcher(source: KernelSource) -> Any:
    options = _OPTIONS | {"forceinline": source.inline, "boundscheck": _bounds}
    return _Dispatcher(source.function, targetoptions=options, pipeline_class=_Compiler)


def _numba_type(source: KernelSource) -> Any:
    if not source.declared and source.form == "python":
        _kept.append(dispatcher := _dispatcher(source))
        return types.Dispatcher(dispatcher)

    class Template(templates.AbstractTemplate):  # type: ignore[misc]
        key = source

        def generic(self, args: Any, kws: Any) -> Any:
            if source.declared:
                signature, emit = (
                    calling.numba_signature(source.signature),
                    partial(calling.emit_call, source),
                )
                if not fits(self.context, args, signature.args):
                    raise numba.TypingError(f"{source.name} takes {signature.args}, not {args}")
            elif source.form == "builtin":
                signature, emit = BUILTINS[source.function.__name__](*args)
            else:
                signature, emit = source.function(types, *args)
            emitters[signature.args] = emit
            return signature

    emitters: dict[Any, Any] = {}

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emitters[signature.args](context, builder, signature, arguments)

    cpu_target.target_context.refresh()
    cpu_target.target_context.insert_func_defn([(lower, source, (types.VarArg(types.Any),))])
    return types.Function(Template)


_kept: list[Any] = []  # A dispatcher's type refers to it only weakly.
KernelSource.to_numba = _numba_type


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # A counter that starts at 0 is first typed as that very number, which would be compiled for nothing.
        plain = [arg.literal_type if isinstance(arg, types.IntegerLiteral) else arg for arg in args]
        return super().get_call_template(plain, kws)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "gumption_lowering"
    lowering_class = Lower


@register_pass(mutates_CFG=True, analysis_only=False)
class _Inference(NopythonTypeInference):  # type: ignore[misc]
    """Numba lets a function return a new array only with its own memory management. Ours are scratch memory."""

    _name = "gumption_inference"

    def run_pass(self, state: Any) -> Any:
        context = state.targetctx
        state.targetctx = context.subtarget(enable_nrt=True)
        try:
            return super().run_pass(state)
        finally:
            state.targetctx = context


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        (pipeline,) = pipelines = super().define_pipelines()
        ours = {NativeLowering: _Lowering, NopythonTypeInference: _Inference}
        pipeline.passes[:] = [
            (ours.get(one, one), about)
            for one, about in pipeline.passes
            if one is not NoPythonSupportedFeatureValidation  # It refuses a field that is named `view`.
        ]
        pipeline.finalize()
        return pipelines


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds IR as Numba emits it. Optimising here would suit this machine, and make its machine code."""

    allocates = False

    def add_ir_module(self, module: Any) -> None:
        self.allocates |= calling.ALLOCATE in module.globals
        super().add_ir_module(module)

    def linked(self) -> Any:
        self._ensure_finalized()
        return self._final_module.clone()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def add_linking_library(self, library: Any) -> None:
        if library.name != "nrt":  # Numba's memory management, which no kernel uses.
            self.allocates |= getattr(library, "allocates", False)
            super().add_linking_library(library)


def _set_environment(original: Any, name: str, environment: Any) -> None:
    """Only a function that is in the JIT's engine has an environment to set."""
    if cpu_target.target_context.codegen()._engine.is_symbol_defined(name):  # noqa: SLF001
        original(name, environment)


_codegen = cpu_target.target_context.codegen()
_codegen.set_env = partial(_set_environment, _codegen.set_env)
