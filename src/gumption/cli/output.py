"""Writing to a terminal or a pipe. Names come from files, so none of them may steer the terminal."""

from __future__ import annotations

import io
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any, TextIO

import typer

from gumption.core.errors import Problem, log

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, for errors too.")]


def printable(text: object) -> str:
    """One line, with control characters spelt out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def problem_text(problem: Problem) -> str:
    return str(replace(problem, message=printable(problem.message), hint=printable(problem.hint)))


def print_text(text: str, stream: TextIO | None = None) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=stream)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar replaces the stream while it is shown.
        print_text(record.getMessage(), sys.stderr)


@contextmanager
def streams() -> Iterator[None]:
    """Spell out what a console's encoding lacks, and send the engine's notices to standard error."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    handler = _Notices()
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def discard_stdout() -> None:
    """After the reader has gone, so that Python's last flush does not complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
