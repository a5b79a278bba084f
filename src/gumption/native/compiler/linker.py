"""Links the kernels' objects and the C runtime, with Zig's compiler, which needs nothing from the system."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from gumption.native.compiler.symbols import in_build, symbol_of
from gumption.native.compiler.targets import Target

_HERE = Path(__file__).parent


def link(target: Target, objects: Mapping[str, Sequence[Path]]) -> bytes:
    """`objects` has each entry point's object files, one for each of the target's processors."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "table.c").write_text(_table(list(objects), len(target.processors)), "utf-8")
        inputs = [*sorted(_HERE.glob("*.c")), folder / "table.c", *(path for paths in objects.values() for path in paths)]
        # In a file, because Windows limits the length of a command.
        (folder / "inputs").write_text("\n".join(f'"{path.resolve().as_posix()}"' for path in inputs), "utf-8")
        flags = ["-shared", "-O2", "-s", "-Wall", "-Werror", "-fvisibility=hidden", f"-I{_HERE}"]
        flags += _system_flags(target, folder)
        _zig(folder, "cc", "-target", target.zig_triple, *flags, "@inputs", "-o", target.file_name)
        return (folder / target.file_name).read_bytes()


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
    exports = (name if follows == "(" else f"{name} DATA" for name, follows in declared)
    (folder / "python3.def").write_text("\n".join(["LIBRARY python3.dll", "EXPORTS", *exports, ""]), "ascii")
    _zig(folder, "dlltool", "-m", "i386:x86-64", "-d", "python3.def", "-l", "python3.lib")
    return ["python3.lib"]


def _zig(folder: Path, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "ziglang", *arguments], cwd=folder, check=True, stdout=sys.stderr)
