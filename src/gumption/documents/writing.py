"""Writes a file so that it is never half there."""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

_FILE_IN_USE = (5, 32, 33)  # Windows' codes for denied access, and for sharing and lock violations.
_RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3)  # Seconds.


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    target = Path(os.path.realpath(path))  # So that a link stays a link.
    if target.exists() and not target.is_file():
        raise OSError("it is not an ordinary file")
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(OSError):
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, target)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    with suppress(OSError):  # Windows cannot open a folder, and needs no such step.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses while another program, such as a virus scanner, has either file open."""
    for pause in _RETRY_PAUSES:
        try:
            os.replace(draft, target)
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in _FILE_IN_USE:
                raise
        time.sleep(pause)
    os.replace(draft, target)
