"""A few seeded cases of each reader. `fuzz.py` runs many more."""

import math
import warnings
from random import Random

import pytest
from fuzzing import readers
from fuzzing.fuzz import run_cases
from fuzzing.readers import READERS, Btcpp

import gumption as gp

CASES = dict.fromkeys(READERS, 6) | {"agents": 3, "saves": 2, "definitions": 1}


class FirstChoice(Random):
    def choice(self, options):
        return options[0]


@pytest.mark.parametrize("name", READERS)
def test_the_sound_file_works_and_damaged_ones_give_no_finding(name, tmp_path, monkeypatch):
    reader = READERS[name](tmp_path)
    results = run_cases(reader, tmp_path, 1, range(CASES[name]), slow=math.inf)
    assert [finding for _, _, finding in results] == [None] * CASES[name]
    # Were the sound file refused, every case would be, and nothing would be tested.
    for mutation in "array", "data", "lines", "xml":
        monkeypatch.setattr(readers, f"mutate_{mutation}", lambda _, value: value)
    suffix, data = reader.make(FirstChoice(0))
    (path := tmp_path / f"sound{suffix}").write_bytes(data)
    reader.use(reader.load(path))


def _change(world):
    world.load({"kind": "stray"})
    raise gp.UsageError("refused")


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        (lambda _: [][0], "IndexError at test_fuzz.py"),
        (lambda _: warnings.warn("overflow", RuntimeWarning, stacklevel=1), "RuntimeWarning"),
        (_change, "a refused file changed the world"),
        (lambda _: None, "a slow refusal"),
    ],
    ids=["exception", "warning", "change", "slow"],
)
def test_a_planted_fault_is_found(fault, finding, tmp_path):
    class Faulty(Btcpp):
        def load(self, path):
            fault(self.world)
            raise gp.UsageError("refused")

    slow = -1 if "slow" in finding else math.inf
    ((_, _, found),) = run_cases(Faulty(tmp_path), tmp_path, 1, [0], slow)
    assert found.startswith(finding)
