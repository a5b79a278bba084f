"""One client's messages, answered in order, with pings let through while a call takes long.

The thread that reads a message also runs it, since a hand-over between threads costs more than a small frame
does. Only when a call turns out to be slow does a second thread take over the reading.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Protocol

from gumption.server.errors import RpcError
from gumption.server.rpc import Caller, Dispatcher, Message

SLOW = 0.02
BACKLOG = 1_000


class Transport(Protocol):
    # Whether a message can be read before the last one has been answered.
    duplex: bool

    def messages(self) -> Iterator[tuple[bytes | RpcError, bool]]:
        """Each message, or why it was refused, and whether it is binary."""

    def send(self, answer: bytes | None, binary: bool) -> None: ...

    def finish(self) -> None: ...


class Conversation:
    def __init__(
        self, transport: Transport, dispatcher: Dispatcher, trusted: bool, hang_up: Callable[[], None]
    ) -> None:
        self.caller = Caller(dispatcher, trusted)
        self.transport, self._hang_up = transport, hang_up
        self._messages = transport.messages()
        self._most_bytes = dispatcher.limits.message_bytes
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._backlog: deque[Message] = deque()
        self._backlog_bytes = 0
        self._readers = 1
        self._gone = False
        # When the reading thread turned to a call, if nobody has read since.
        self._unattended: float | None = None
        self.busy = False

    def run(self) -> None:
        """Return when the client's input has ended and every message is answered."""
        self._read()
        with self._lock:
            self._changed.wait_for(lambda: not self._readers)

    def replace_busy_reader(self) -> None:
        """Called now and then from another thread."""
        with self._lock:
            if self._unattended is not None and time.monotonic() - self._unattended > SLOW:
                with suppress(RuntimeError):  # No thread can be started, so pings wait in the queue.
                    threading.Thread(target=self._read, name="gumption-client", daemon=True).start()
                    self._unattended = None
                    self._readers += 1

    def _read(self) -> None:
        try:
            while not (self._gone or self.caller.rejected) and (received := next(self._messages, None)):
                message = self.caller.read(*received)
                if message.is_ping and self.busy and self.caller.trusted:
                    self._answer(message)
                elif self._begin(message) and self._work(message):
                    return
        except OSError:
            self._give_up()
        finally:
            with self._lock:
                self._readers -= 1
                self._changed.notify_all()

    def _begin(self, message: Message) -> bool:
        """Whether this thread is to run the message. If not, the thread that is busy will."""
        with self._lock:
            while len(self._backlog) >= BACKLOG or self._backlog_bytes > self._most_bytes:
                self._changed.wait()
            if self.busy:
                self._backlog.append(message)
                self._backlog_bytes += message.size
                return False
            self.busy = True
            self._unattended = time.monotonic() if self.transport.duplex else None
            return True

    def _work(self, message: Message) -> bool:
        """Answer this and the backlog, and tell whether another thread has become the reader."""
        while True:
            self._answer(message)
            with self._lock:
                if not self._backlog:
                    relieved = self.transport.duplex and self._unattended is None
                    self.busy, self._unattended = False, None
                    return relieved
                message = self._backlog.popleft()
                self._backlog_bytes -= message.size
                self._changed.notify_all()

    def _answer(self, message: Message) -> None:
        if not self._gone:
            try:
                self.transport.send(self.caller.answer(message), message.binary)
            except OSError:
                self._give_up()

    def _give_up(self) -> None:
        self._gone = True
        self._hang_up()
