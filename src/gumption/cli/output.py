"""Writing to a terminal or a pipe. Names come from files, so their control characters are escaped."""

from __future__ import annotations

import io
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from gumption.core.errors import log, printable


def print_text(text: str, stream: TextIO | None = None) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=stream)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def announce(text: str, data: dict[str, Any], as_json: bool, stream: TextIO) -> None:
    """Say on one line where a server is. Whoever started it may be waiting for that line."""
    print_text(json.dumps({"ok": True, **data}, separators=(",", ":")) if as_json else text, stream)
    stream.flush()


def write_utf8(text: str) -> None:
    """For definitions and diagrams, which are read as UTF-8 whatever the system's code page is."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(text)


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar replaces the stream while it is shown.
        given = record.args if isinstance(record.args, tuple) else ()
        # A problem and an error have lines of their own. Any other text among the arguments is a name or a path.
        spelt = tuple(printable(one) if isinstance(one, str | os.PathLike) else one for one in given)
        print_text(str(record.msg) % spelt if spelt else record.getMessage(), sys.stderr)


@contextmanager
def streams() -> Iterator[None]:
    """Escape characters that a console's encoding lacks, and send the engine's log to standard error."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    handler = _StderrHandler()
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def discard_stdout() -> None:
    """Call after a broken pipe, so that Python's flush at exit does not raise again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
