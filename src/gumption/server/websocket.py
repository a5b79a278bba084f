"""The WebSocket transport, after its handshake: JSON in text messages, and MessagePack in binary ones."""

from __future__ import annotations

import threading
from collections.abc import Iterator

from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import State
from websockets.server import ServerProtocol

from gumption.server.errors import RpcError
from gumption.server.limits import Limits
from gumption.server.streams import Stream


class WebSocket:
    duplex = True

    def __init__(self, stream: Stream, limits: Limits) -> None:
        self._stream = stream
        self._protocol = ServerProtocol(state=State.OPEN, max_size=limits.message_bytes)
        self._lock = threading.Lock()

    def messages(self) -> Iterator[tuple[bytes | RpcError, bool]]:
        parts, binary = bytearray(), False
        while self._protocol.state is State.OPEN:
            if not (data := self._stream.receive(bool(parts or self._protocol.reader.buffer))):
                return
            with self._lock:
                self._protocol.receive_data(data)
                frames = self._protocol.events_received()
                self._flush()
            for frame in frames:
                if isinstance(frame, Frame) and frame.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
                    binary = binary if frame.opcode is Opcode.CONT else frame.opcode is Opcode.BINARY
                    parts += frame.data
                    if frame.fin:
                        yield bytes(parts), binary
                        parts.clear()

    def send(self, answer: bytes | None, binary: bool) -> None:
        with self._lock:
            if answer is not None and self._protocol.state is State.OPEN:
                (self._protocol.send_binary if binary else self._protocol.send_text)(answer)
                self._flush()

    def finish(self) -> None:
        with self._lock:
            if self._protocol.state is State.OPEN:
                self._protocol.send_close(CloseCode.GOING_AWAY)
                self._flush()

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            self._stream.send(data)
