import json

import pytest

from gumption.cli import main


@pytest.fixture
def demo(capsys):
    return lambda *arguments: (main(["demo", "stealth", "--ticks", "20", *arguments]), *capsys.readouterr())


def test_a_run_explains_its_last_tick_or_another(demo):
    assert "guard 4: at tick 19\n  senses" in demo("--why", "guard")[1]
    result = json.loads(demo("--why", "4@0", "--json")[1])
    assert (result["why"]["label"], result["why"]["verdict"]) == ("guard 4", "at tick 0")
    assert result["checksum"] == json.loads(demo("--json")[1])["checksum"]


@pytest.mark.parametrize(
    ("question", "wanted", "words"),
    [
        ("gaurd", 1, "guard"),
        ("999", 1, "no entity 999"),
        ("4@20", 1, "ends with tick 19"),
        ("4@x", 2, "--why"),
    ],
)
def test_a_bad_question_is_refused(demo, question, wanted, words):
    code, _, error = demo("--why", question)
    assert code == wanted and words in error
