"""A frozen game's kernels, without the minutes that freezing takes. `make game` tries the real thing."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT

from gumption.native.freezing.kernels import entry_points
from gumption.native.kernel import kernel, prepare

KERNEL = """
import sys
from pathlib import Path
from gumption.native import kernel_cache
from gumption.native.kernel import kernel

@kernel("f8(f8)")
def triple(x):
    return 3 * x

kernel_cache.SHIPPED = Path(__file__).parent / "kernels"
print(triple(2.0), "loaded" if triple.stats.cache_hits else "compiled")
if "ship" in sys.argv:
    kernel_cache.SHIPPED.mkdir()
    triple._cache.ship(kernel_cache.SHIPPED)
"""


def test_shipped_kernels_load_on_another_processor_and_in_another_folder(tmp_path):
    def start(folder, *arguments, **settings):
        settings = os.environ | settings | {"GUMPTION_CACHE": str(tmp_path / f"cache of {folder}")}
        command = [sys.executable, tmp_path / folder / "game.py", *arguments]
        return subprocess.run(command, env=settings, capture_output=True, text=True, check=True)

    (tmp_path / "studio").mkdir()
    (tmp_path / "studio" / "game.py").write_text(KERNEL)
    assert start("studio", "ship", NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="").stdout == "6.0 compiled\n"
    shutil.move(tmp_path / "studio", tmp_path / "player")
    played = start("player")
    assert (played.stdout, played.stderr) == ("6.0 loaded\n", "")
    assert not (tmp_path / "cache of player").exists()

    (file,) = (tmp_path / "player" / "kernels").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert start("player").stdout == "6.0 compiled\n"


def test_a_kernel_for_this_processor_alone_is_never_shipped(tmp_path, monkeypatch):
    monkeypatch.setenv("GUMPTION_CACHE", str(tmp_path))

    @kernel("f8(f8)")
    def double(x):
        return 2 * x

    prepare([double])
    with pytest.raises(RuntimeError, match="one processor"):
        double._cache.ship(tmp_path)


def test_every_kernel_with_a_signature_is_found_for_shipping():
    sources = "\n".join(file.read_text("utf-8") for file in (ROOT / "src").rglob("*.py"))
    # An entry point's first argument is its signature. A helper has keywords at most.
    declared = re.findall(r"^ *@kernel\((?!\s*\w+=).*?^ *def (\w+)", sources, re.MULTILINE | re.DOTALL)
    assert len(declared) > 50
    assert sorted(found.py_func.__name__ for found in entry_points()) == sorted(declared)
