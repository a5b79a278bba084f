"""From a kernel's IR to an object file for one target and processor."""

from __future__ import annotations

from llvmlite import binding as llvm

from gumption.native.compiler.symbols import PREFIX, in_build
from gumption.native.compiler.targets import Target

# Numba's own runtime is absent, and the C library's other functions may round differently on each platform.
_LINKED = ("llvm.", "gumption_", "fmod", "sqrt")

llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()


def object_of(bitcode: bytes, target: Target, build_number: int) -> bytes:
    machine = llvm.Target.from_triple(target.llvm_triple).create_target_machine(
        cpu=target.processors[build_number], features=target.features, opt=3, reloc="pic", codemodel="small"
    )
    module = llvm.parse_bitcode(bitcode)
    module.triple, module.data_layout = target.llvm_triple, str(machine.target_data)
    for function in module.functions:
        if function.name.startswith(PREFIX):
            function.name = in_build(function.name, build_number)
    # Some loops are simple enough to vectorise only after a whole round of inlining and simplifying.
    for last in (False, True):
        options = llvm.create_pipeline_tuning_options(3)
        options.loop_vectorization = options.loop_interleaving = options.loop_unrolling = last
        options.slp_vectorization = False
        passes = llvm.create_pass_builder(machine, options)
        passes.getModulePassManager().run(module, passes)
    wanted = (value.name for value in (*module.functions, *module.global_variables) if value.is_declaration)
    if missing := [name for name in wanted if not name.startswith(_LINKED)]:
        raise RuntimeError(f"a kernel needs {', '.join(missing)}, which the extension does not have")
    return machine.emit_object(module)  # type: ignore[no-any-return]
