"""Errors for what a host may lack: a browser has no threads, processes or sockets, and a game may omit a library."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gumption.core.errors import UsageError

IN_BROWSER = sys.platform == "emscripten"


class MissingLibraryError(UsageError, ImportError):
    """A feature needs a library that is not installed."""


def refuse_in_browser(feature: str, needs: str, hint: str) -> None:
    if IN_BROWSER:
        raise UsageError(f"{feature} needs {needs}, which Python in a browser does not have. {hint}")


@contextmanager
def importing(library: str, feature: str, hint: str = "") -> Iterator[None]:
    """Around the import of a library that a browser or a frozen game may be without."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{feature} needs {library}, which this Python does not have. {hint}"
        raise MissingLibraryError(message.rstrip()) from error
