import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from gumption.cli import main

CAMP = """\
scenario: camp
globals: {shots: {type: int, default: 0}}
kinds:
  - kind: guard
    fields: {ammo: 5}
    brain: [{do: shoot}, {add: {globals.shots: 1}}]
  - kind: tent
spawn: [{kind: guard, count: 3}, {kind: tent, count: 2}]
"""


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).write_text(text, encoding="utf-8")
        return name

    return write


@pytest.fixture
def camp(write):
    return write("camp.yaml", CAMP)


@pytest.fixture
def gumption(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def gumption(*arguments):
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return gumption


@pytest.fixture
def process():
    def process(*arguments, env=(), **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, "-m", "gumption", *arguments]
        return subprocess.run(command, env=os.environ | dict(env), timeout=600, **streams)

    return process
