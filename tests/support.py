"""What several test modules share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def unavailable(reason):
    """Skip on a developer's machine, but never let CI pass without the test."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    """A path under ../shared, which holds the examples and other people's files."""
    path = SHARED / relative
    if not path.exists():
        unavailable(f"../shared/{relative} is absent")
    return path
