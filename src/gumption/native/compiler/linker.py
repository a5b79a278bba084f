"""Links the kernels' objects and the C runtime, with Zig's compiler, which needs nothing from the system."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import ziglang

from gumption.native.compiler.symbols import in_build, symbol_of
from gumption.native.compiler.targets import Target

_HERE = Path(__file__).parent
_HEADERS = Path(ziglang.__file__).parent / "lib/libc/include"
# What Emscripten calls a side module: it takes its memory, Python and the C library from Pyodide when it is loaded.
_SIDE_MODULE_LINKER = [
    "wasm-ld",
    "--shared",
    "--experimental-pic",
    "-Bsymbolic",
    "--unresolved-symbols=import-dynamic",
    "--no-export-dynamic",
    "--export=PyInit__kernels",
    "--strip-all",
]
# What the runtime and LLVM's code may call. On Windows, any other function fails the link.
_C_FUNCTIONS = (
    "calloc",
    "ceil",
    "floor",
    "fmod",
    "free",
    "malloc",
    "memcpy",
    "memmove",
    "memset",
    "sqrt",
    "strlen",
    "trunc",
)

# In place of MinGW's start-up code: an entry point, and the directory that gives each thread its own variables.
_WINDOWS_START = """
int DllMainCRTStartup(void) { return 1; }
unsigned long _tls_index;
__attribute__((section(".tls"))) char _tls_start = 0;
__attribute__((section(".tls$ZZZ"))) char _tls_end = 0;
__attribute__((section(".rdata$T"))) const struct {
    void *start, *end, *index, *callbacks;
    unsigned zero_fill, characteristics;
} _tls_used = {&_tls_start, &_tls_end, &_tls_index};
"""


def link(target: Target, objects: Mapping[str, Sequence[Path]]) -> bytes:
    """`objects` has each entry point's object files, one for each of the target's processors."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "table.c").write_text(_table(list(objects), len(target.processors)), "utf-8")
        inputs = [
            *sorted(_HERE.glob("*.c")),
            folder / "table.c",
            *(path for paths in objects.values() for path in paths),
        ]
        compiler = [
            "cc",
            "-target",
            target.zig_triple,
            "-O2",
            "-Wall",
            "-Werror",
            "-fvisibility=hidden",
            f"-I{_HERE}",
        ]
        if target.name == "pyodide":
            inputs = [
                _wasm_object(compiler, path, folder) if path.suffix == ".c" else path for path in inputs
            ]
            command = _SIDE_MODULE_LINKER
        else:
            command = [*compiler, "-shared", "-s", *_system_flags(target, folder)]
        # In a file, because Windows limits the length of a command.
        (folder / "inputs").write_text(
            "\n".join(f'"{path.resolve().as_posix()}"' for path in inputs), "utf-8"
        )
        _zig(folder, *command, "@inputs", "-o", target.file_name)
        return (folder / target.file_name).read_bytes()


def _wasm_object(compiler: Sequence[str], source: Path, folder: Path) -> Path:
    """Zig lacks Emscripten's headers. WASI's declare the same few functions, which Pyodide has."""
    headers = (f"-isystem{_HEADERS / name}" for name in ("wasm-wasi-musl", "generic-musl"))
    built = folder / f"{source.stem}.o"
    # Zig's default processor has extended constants, which Node 20 lacks.
    _zig(folder, *compiler, *headers, "-mcpu=generic", "-fPIC", "-c", str(source), "-o", built.name)
    return built


def _table(names: Sequence[str], builds: int) -> str:
    symbols = {name: [in_build(symbol_of(name), number) for number in range(builds)] for name in names}
    lines = ['#include "runtime.h"']
    lines += (f"int32_t {symbol}(int64_t *);" for each in symbols.values() for symbol in each)
    rows = (f'{{"{name}", {each[0]}, {each[-1]}}},' for name, each in symbols.items())
    return "\n".join([*lines, "const EntryPoint gumption_entry_points[] = {", *rows, "{0}};\n"])


def _system_flags(target: Target, folder: Path) -> list[str]:
    """Python's functions are left for the loader to find. Windows must be told that they are in python3.dll."""
    if target.name.startswith("macos"):
        return ["-undefined", "dynamic_lookup"]
    if target.name.startswith("linux"):
        (folder / "exports").write_text("{ global: PyInit__kernels; local: *; };", "ascii")
        return ["-Wl,--version-script=exports", "-lm"]
    header = (_HERE / "python_abi.h").read_text("utf-8")
    declared = re.findall(r"^PYTHON_API [^(;]*?(\w+)([(;])", header, re.MULTILINE)
    python = [name if follows == "(" else f"{name} DATA" for name, follows in declared]
    # Zig would first compile all of MinGW's library, which takes longer than the kernels do.
    (folder / "start.c").write_text(_WINDOWS_START, "ascii")
    libraries = [
        _import_library(folder, "python3", python),
        _import_library(folder, "ucrtbase", _C_FUNCTIONS),
        _import_library(folder, "kernel32", ["SwitchToThread"]),
    ]
    return ["-nostdlib", "-isystem", str(_HEADERS / "any-windows-any"), "start.c", *libraries]


def _import_library(folder: Path, dll: str, exports: Sequence[str]) -> str:
    (folder / f"{dll}.def").write_text("\n".join([f"LIBRARY {dll}.dll", "EXPORTS", *exports, ""]), "ascii")
    _zig(folder, "dlltool", "-m", "i386:x86-64", "-d", f"{dll}.def", "-l", f"{dll}.lib")
    return f"{dll}.lib"


def _zig(folder: Path, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "ziglang", *arguments], cwd=folder, check=True, stdout=sys.stderr)
