"""The wheels under Wine, QEMU and Node. `make platforms` installs them and gives this file to pytest."""

import json
import os
import subprocess

import pytest
from support import ROOT

from gumption.demos import scenarios

GUESTS = ["windows", "arm", "nehalem"]
# The parts of the suite that reach the kernels or the file system, and need no other program.
SUITE = [
    "core",
    "expressions",
    "movement",
    "senses",
    "world",
    "navigation/test_navmesh.py",
    "timeline/test_recordings.py",
    "timeline/test_release_fixtures.py",
    "timeline/test_save_files.py",
    "timeline/test_saves.py",
]
# These import Shapely or the command line, so Pyodide would skip them whole. It has time for the brains instead.
NOT_IN_PYODIDE = {"navigation/test_navmesh.py", "timeline/test_recordings.py", "timeline/test_saves.py"}
PARTS = {
    "windows": SUITE,
    "arm": SUITE,
    "pyodide": [*(part for part in SUITE if part not in NOT_IN_PYODIDE), "charts", "planners", "utility"],
}


def run(platform, *arguments, cwd=ROOT):
    # No guest has Numba, so the tests that compile a kernel of their own must be free to skip, even in CI.
    settings = {name: value for name, value in os.environ.items() if name not in ("CI", "PYTHONPATH")}
    command = [ROOT / "build/platforms" / platform / "run", *arguments]
    done = subprocess.run(
        command, cwd=cwd, env=settings, input="", capture_output=True, text=True, errors="replace"
    )
    assert not done.returncode, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("platform", GUESTS)
def test_the_golden_checksums(platform):
    golden = json.loads((ROOT / "tests/golden/checksums.json").read_text())
    assert json.loads(run(platform, "tests/golden/checksums.py")) == golden


def test_a_processor_without_avx_gets_the_baseline_build():
    ask = "from gumption.native._kernels import addresses; print(addresses(True) == addresses(False))"
    assert run("nehalem", "-c", ask).strip() == "True"


@pytest.mark.parametrize(
    ("writer", "reader"), [("linux", "windows"), ("windows", "linux"), ("linux", "arm"), ("arm", "linux")]
)
def test_saves_and_recordings_play_on_another_platform(writer, reader, tmp_path):
    script = ROOT / "tests/platforms/exchange.py"
    written = json.loads(run(writer, script, "write", ".", cwd=tmp_path))
    assert written.keys() == scenarios().keys()
    assert json.loads(run(reader, script, "read", ".", cwd=tmp_path)) == written


@pytest.mark.parametrize(
    ("platform", "part"), [(platform, part) for platform in PARTS for part in PARTS[platform]]
)
def test_part_of_the_suite(platform, part):
    printed = run(platform, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--capture=sys", f"tests/{part}")
    print(platform, part, printed.splitlines()[-1])
