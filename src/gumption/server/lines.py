"""The transport of TCP and stdio: a JSON text on a line, or MessagePack after its length."""

from __future__ import annotations

import threading
from collections.abc import Iterator

from gumption.server.encodings import too_large
from gumption.server.errors import RpcError
from gumption.server.limits import Limits
from gumption.server.streams import Stream

# Neither UTF-8 nor MessagePack ever uses this byte.
BINARY_MARK = b"\xc1"
HEADER = 5


class Lines:
    duplex = True

    def __init__(self, stream: Stream, limits: Limits) -> None:
        self._stream, self._limits = stream, limits
        self._buffer = bytearray()
        self._sending = threading.Lock()

    def messages(self) -> Iterator[tuple[bytes | RpcError, bool]]:
        """One that is too large is refused as soon as that is known, and then skipped."""
        while self._fill(1, begun=False):
            yield from self._frame() if self._buffer.startswith(BINARY_MARK) else self._line()

    def send(self, answer: bytes | None, binary: bool) -> None:
        if answer is not None:
            framed = BINARY_MARK + len(answer).to_bytes(4, "big") + answer if binary else answer + b"\n"
            with self._sending:
                self._stream.send(framed)

    def finish(self) -> None:
        pass

    def _frame(self) -> Iterator[tuple[bytes | RpcError, bool]]:
        if not self._fill(HEADER):
            self._buffer.clear()
            return
        size = int.from_bytes(self._take(HEADER)[1:], "big")
        if size > self._limits.message_bytes:
            yield too_large(self._limits), True
            while size and self._fill(1):
                size -= len(self._take(size))
        elif self._fill(size):
            yield self._take(size), True
        else:
            self._buffer.clear()

    def _line(self) -> Iterator[tuple[bytes | RpcError, bool]]:
        buffer, most, searched = self._buffer, self._limits.message_bytes, 0
        while (end := buffer.find(b"\n", searched)) < 0:
            searched = len(buffer)
            if searched > most or not self._fill(searched + 1):
                end = searched
                break
        if end > most:
            yield too_large(self._limits), False
            while (end := buffer.find(b"\n")) < 0:
                buffer.clear()
                if not self._fill(1):
                    return
            del buffer[: end + 1]
        elif not (line := self._take(end + 1)).isspace():
            yield line, False

    def _fill(self, size: int, begun: bool = True) -> bool:
        while len(self._buffer) < size:
            if not (data := self._stream.receive(begun and not self._buffer.isspace())):
                return False
            self._buffer += data
        return True

    def _take(self, size: int) -> bytes:
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken
