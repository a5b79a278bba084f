"""What can be told of each wheel without running it. `make wheels` builds them and gives this file to pytest."""

import re
import subprocess
import sys
import zipfile

import pytest
from support import ROOT

from gumption.native.clone import cache_folder
from gumption.native.compiler.targets import TARGETS

FORMATS = {
    "linux-x86_64": "elf64-x86-64",
    "linux-arm64": "elf64-littleaarch64",
    "windows-x86_64": "coff-x86-64",
    "macos-x86_64": "mach-o 64-bit x86-64",
    "macos-arm64": "mach-o arm64",
}
SYSTEM_LIBRARIES = {
    "linux": r"ld-linux[-\w]*\.so\.\d|lib[cm]\.so\.6",
    "windows": r"python3\.dll|ucrtbase\.dll|kernel32\.dll",
    "macos": r"/usr/lib/libSystem\.B\.dylib",
}

NATIVE = [name for name in TARGETS if name != "pyodide"]  # tests/web runs that one.


def objdump(*arguments):
    return subprocess.check_output(["llvm-objdump", *arguments], text=True)


def wheel_of(name):
    (wheel,) = ROOT.glob(f"dist/wheels/*-cp311-abi3-{TARGETS[name].wheel_platform}.whl")
    return wheel


@pytest.mark.parametrize("name", NATIVE)
def test_the_extension_is_for_its_platform_and_needs_only_python_and_the_c_library(name, tmp_path):
    with zipfile.ZipFile(wheel_of(name)) as wheel:
        headers = objdump("-h", "-p", wheel.extract(f"gumption/native/{TARGETS[name].file_name}", tmp_path))
    assert f"file format {FORMATS[name]}" in headers
    needed = re.findall(r"(?:NEEDED|DLL Name:|cmd LC_LOAD_DYLIB\s+cmdsize \d+\s+name) +(\S+)", headers)
    assert needed
    assert [one for one in needed if not re.fullmatch(SYSTEM_LIBRARIES[name.split("-")[0]], one)] == []
    assert all(int(minor) <= 17 for minor in re.findall(r"GLIBC_2\.(\d+)", headers))


@pytest.mark.parametrize("name", NATIVE)
def test_only_pythons_stable_abi_is_used(name):
    subprocess.run([sys.executable, "-m", "abi3audit", "--strict", "--verbose", wheel_of(name)], check=True)


@pytest.mark.parametrize("name", [name for name in TARGETS if name.endswith("x86_64")])
def test_only_the_second_build_has_avx_instructions(name):
    """The linked extension is stripped, so this reads the objects that it was linked from."""

    def has_avx(processor):
        objects = sorted(cache_folder().glob(f"*-{name}-{processor}.o"))
        assert objects
        return bool(re.search(r"^ *[0-9a-f]+:\s+v[a-z]", objdump("-d", "--no-show-raw-insn", *objects), re.M))

    assert [has_avx(processor) for processor in TARGETS[name].processors] == [False, True]
