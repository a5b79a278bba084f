"""Which loops of the hot kernels the compiler has vectorised, read from its optimised output."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from unittest import mock

from llvmlite import binding as llvm

from benchmarks import released
from gumption.core.rows import all_below, due_rows
from gumption.expressions.machine import compute_function, run_in_chunks
from gumption.expressions.view import _publish
from gumption.native.compiler import backend, frontend
from gumption.native.compiler.targets import host
from gumption.native.kernel import ENTRY_POINTS

# A loop is known by what it does to vectors of doubles. Those that look alike are counted.
LOOPS = {
    run_in_chunks: {
        "fill": (1, ""),
        "copy": (1, "load"),
        "add": (1, "load fadd"),
        "subtract": (1, "load fsub"),
        "multiply": (1, "load fmul"),
        "divide": (1, "load fdiv"),
        "affine": (1, "load fmul fadd"),
        "min, max, clamp, 3 comparisons and 4 picks": (10, "load fcmp select"),
        "compensate": (1, "load fsub fmul fadd"),
        "abs": (1, "load fabs"),
        "floor": (1, "load floor"),
        "sqrt": (1, "load sqrt"),
    },
    compute_function: {
        "exp, log, power, sin, cos, tanh and atan2": (7, "load fmul fadd bitcast ..."),
        "draw": (1, "load fptosi fmul ..."),
    },
    _publish: {"copy": (1, "load")},
    all_below: {"count": (1, "load fcmp")},
    due_rows: {"count": (1, "load fcmp")},
}
_OPERATION = re.compile(r"^ +%\S+ = (?:.*@llvm\.)?(\w+).* x double>", re.MULTILINE)


def optimised_ir(kernel: Any) -> str:
    """What the build turns into the kernel's object file, for the best processor of this machine's family."""
    target, bitcode = host(), frontend.bitcode_of(ENTRY_POINTS[kernel], bounds=False)
    with mock.patch.object(llvm.TargetMachine, "emit_object") as emit:
        backend.object_of(bitcode, target, len(target.processors) - 1)
    return str(emit.call_args.args[0])


def vector_loops(kernel: Any) -> Counter[frozenset[str]]:
    blocks = optimised_ir(kernel).split("\n\n")
    loops = (block for block in blocks if block.startswith("vector.body") and " x double>" in block)
    return Counter(frozenset(_OPERATION.findall(loop)) for loop in loops)


def run() -> Iterator[str]:
    # Kernels can be compiled only in a process where their names stand for their source.
    with mock.patch.dict(os.environ, GUMPTION_COMPILING="1"):
        yield from released.python(released.PRESENT, "-m", __name__).splitlines()


def verdicts() -> Iterator[str]:
    for kernel, wanted in LOOPS.items():
        found, scalar = vector_loops(kernel), []
        for name, (count, written) in wanted.items():
            operations, among_others = set(written.split()) - {"..."}, written.endswith("...")
            alike = (
                n for one, n in found.items() if one == operations or (among_others and one > operations)
            )
            if sum(alike) < count:
                scalar.append(name)
        verdict = f"MISSED: {'; '.join(scalar)}" if scalar else "all vectorised"
        title = ENTRY_POINTS[kernel].function.__name__
        yield f"{title:<40} loops checked: {sum(n for n, _ in wanted.values()):<3} {verdict}"


if __name__ == "__main__":
    print("\n".join(verdicts()))
