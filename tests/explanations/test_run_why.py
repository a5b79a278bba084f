import json
import subprocess
import sys

import pytest


def demo(*arguments):
    command = [sys.executable, "-m", "gumption", "demo", "stealth", "--ticks", "20", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_run_explains_its_last_tick_or_another():
    assert "guard 4: at tick 19\n  senses" in demo("--why", "guard").stdout
    result = json.loads(demo("--why", "4@0", "--json").stdout)
    assert (result["why"]["label"], result["why"]["verdict"]) == ("guard 4", "at tick 0")


@pytest.mark.parametrize(
    ("question", "code", "words"),
    [("gaurd", 1, "guard"), ("4@20", 1, "ends with tick 19"), ("4@x", 2, "--why")],
)
def test_a_bad_question_is_refused(question, code, words):
    done = demo("--why", question)
    assert done.returncode == code and words in done.stderr and "Traceback" not in done.stderr
