"""What the examples of other loops claim, beyond running at all."""

import os
import re
import subprocess
import sys

from support import ROOT


def run(name, *arguments, typed=""):
    command = [sys.executable, ROOT / "examples" / name / "main.py", *arguments]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, input=typed, capture_output=True, text=True, env=environment, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_hero_who_only_waits_is_killed():
    assert "You die" in run("08_roguelike", "--play", typed="wa" + "." * 60)


def test_peers_agree_on_state_and_events_over_a_link_slower_than_their_window():
    output = run("09_rollback", "--ticks", "300", "--lag", "20", "--loss", "0.4")
    results = re.findall(r"checksum (\w+), ([1-9]\d*) bites", output)
    assert len(results) == 3
    assert len(set(results)) == 1
    assert "after 0 rollbacks" not in output
