import json
from pathlib import Path

import pytest
from nested.play import SEEDS, digests

EXPECTED = json.loads(Path(__file__).with_name("release-0.1.0.json").read_text())


@pytest.mark.parametrize("seed", SEEDS)
def test_random_nested_brains_call_the_game_and_act_as_in_release_0_1_0(seed):
    assert digests(seed) == EXPECTED[seed]
