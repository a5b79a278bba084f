"""How another process asks a serving command to stop."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# Windows ends a process without delivering SIGTERM. What it can deliver is Ctrl-Break, as SIGBREAK.
_SIGNALS = ("SIGTERM", "SIGBREAK")


@contextmanager
def on_stop_signal(stop: Callable[[], object]) -> Iterator[None]:
    with ExitStack() as stack:
        for number in (getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop()))
        yield
