"""Bytes to and from a client, over a socket or a pair of pipes."""

from __future__ import annotations

import os
import socket
import time
from contextlib import suppress
from typing import Protocol

CHUNK = 2**16
LINGER = 1.0
# These find a vanished peer in two minutes, where the system's defaults take two hours. macOS has the second name.
_KEEPALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}


class Stream(Protocol):
    def receive(self, midway: bool = False) -> bytes:
        """The next bytes, or none at the end. `midway` through a message, a long silence raises OSError."""

    def send(self, data: bytes) -> None: ...

    def hang_up(self) -> None:
        """Wake the threads that wait on the stream. Any thread may call this."""


class SocketStream:
    """A client that takes none of an answer, or sends no more of a message, for `patience` seconds is given up."""

    def __init__(self, connection: socket.socket, patience: float) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in _KEEPALIVE.items():
            with suppress(AttributeError, OSError):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
        connection.settimeout(patience)
        self._socket, self._unread = connection, b""
        # `recv` would allocate a whole chunk and shrink it each time, which fragments the heap.
        self._chunk = memoryview(bytearray(CHUNK))

    def receive(self, midway: bool = False) -> bytes:
        if self._unread:
            data, self._unread = self._unread, b""
            return data
        while True:
            try:
                return bytes(self._chunk[: self._socket.recv_into(self._chunk)])
            except OSError as error:
                # A game may be paused for as long as it likes. The system's own time-outs have a number.
                if not isinstance(error, TimeoutError) or error.errno is not None:
                    return b""
                if midway:
                    raise

    def unread(self, data: bytes) -> None:
        self._unread = data + self._unread

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._socket.send(rest) :]

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def stop_reading(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RD)

    def close(self) -> None:
        """Closing over unread bytes resets the connection, which can cost the client its last answer."""
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
            self._socket.settimeout(LINGER)
            end = time.monotonic() + LINGER
            while self._socket.recv(CHUNK) and time.monotonic() < end:
                pass


class PipeStream:
    """Unbuffered, since Python cannot exit while a thread waits inside a buffered file."""

    def __init__(self, source: int, sink: int) -> None:
        self._source, self._sink = source, sink

    def receive(self, midway: bool = False) -> bytes:
        return os.read(self._source, CHUNK)

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._sink, rest) :]

    def hang_up(self) -> None:
        pass
