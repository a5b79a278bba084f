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


def symlink(link, target):
    try:
        link.symlink_to(target, target_is_directory=target.is_dir())
    except OSError:
        if os.name != "nt":
            raise
    if not link.is_symlink():  # Wine reports success, and makes none.
        unavailable("this account may not make symbolic links")
