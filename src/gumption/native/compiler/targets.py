"""The platforms that wheels are built for. The wheel's build hook reads this file by itself."""

import platform
import sys
from typing import NamedTuple


class Target(NamedTuple):
    """`processors` are LLVM's names: first one for the whole family, and then any with AVX2.

    `features` are what LLVM may use beyond them.
    """

    name: str
    llvm_triple: str
    zig_triple: str
    processors: tuple[str, ...]
    wheel_platform: str
    features: str = ""

    @property
    def file_name(self) -> str:
        return "_kernels.pyd" if self.name.startswith("windows") else "_kernels.abi3.so"


_X86 = ("x86-64", "x86-64-v3")

TARGETS = {
    target.name: target
    for target in (
        Target("linux-x86_64", "x86_64-unknown-linux-gnu", "x86_64-linux-gnu.2.17", _X86, "manylinux_2_17_x86_64"),
        Target("linux-arm64", "aarch64-unknown-linux-gnu", "aarch64-linux-gnu.2.17", ("generic",),
               "manylinux_2_17_aarch64"),
        Target("windows-x86_64", "x86_64-w64-windows-gnu", "x86_64-windows-gnu", _X86, "win_amd64"),
        Target("macos-x86_64", "x86_64-apple-macosx11.0.0", "x86_64-macos.11.0", _X86, "macosx_11_0_x86_64"),
        Target("macos-arm64", "arm64-apple-macosx11.0.0", "aarch64-macos.11.0", ("apple-m1",), "macosx_11_0_arm64"),
        # Not the relaxed SIMD instructions, whose results depend on the processor.
        Target("pyodide", "wasm32-unknown-emscripten", "wasm32-emscripten", ("generic",), "pyemscripten_2026_0_wasm32",
               "+simd128,+nontrapping-fptoint,+bulk-memory"),
    )
}  # fmt: skip


def host() -> Target:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower()
    name = f"{system}-{ {'amd64': 'x86_64', 'aarch64': 'arm64'}.get(machine, machine) }"
    if name not in TARGETS or sys.maxsize < 2**32:
        raise RuntimeError(
            f"Gumption's kernels build for 64-bit Python on {', '.join(TARGETS)}, not on {name}"
        )
    return TARGETS[name]
