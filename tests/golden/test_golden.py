import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from golden.checksums import baked_level, checksums
from golden.second_python import PYTHON
from support import unavailable

from gumption.demos import scenarios

HERE = Path(__file__).parent
GOLDEN = json.loads((HERE / "checksums.json").read_text())


def printed_by(python, **environment):
    done = subprocess.run([python, HERE / "checksums.py"], env=os.environ | environment, capture_output=True)
    assert not done.returncode, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.mark.parametrize("threads", [1, 2, 4])
@pytest.mark.parametrize("demo", scenarios())
def test_a_demo_reaches_its_checksums_on_any_number_of_threads(demo, threads):
    assert checksums(demo, threads) == GOLDEN[demo]


def test_a_level_bakes_to_its_checksum():
    assert baked_level() == GOLDEN["baked level"]


def test_the_processors_features_and_the_hash_seed_make_no_difference():
    assert printed_by(sys.executable, GUMPTION_CPU="baseline", PYTHONHASHSEED="12345") == GOLDEN


def test_a_second_version_of_python_agrees_with_the_same_wheel():
    if not PYTHON.exists():
        unavailable("`make test` found no second version of Python")
    assert not list(PYTHON.parents[1].glob("lib/*/site-packages/numba"))
    assert printed_by(PYTHON, PYTHONPATH="") == GOLDEN
