"""A client for `gumption serve`, over TCP or a child process's stdio. Copy this file into your game.

It needs only the standard library. `binary=True` needs msgspec or msgpack, and then gives numeric columns as
NumPy arrays if NumPy is installed.
"""

from __future__ import annotations

import base64
import json
import math
import socket
import struct
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import IO, Any

__all__ = ["Client", "RpcError", "connect", "launch"]

_FRAME = b"\xc1"
_STRUCT_CODES = {"f8": "d", "f4": "f", "i8": "q", "i4": "i", "u1": "B"}


class RpcError(Exception):
    """The server's refusal of a call. `type` names its sort, as in "not_found"."""

    def __init__(self, code: int, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.data = code, message, data or {}
        self.type = self.data.get("type")


def connect(
    host: str = "127.0.0.1",
    port: int = 7733,
    *,
    token: str | None = None,
    binary: bool = False,
    timeout: float | None = None,
) -> Client:
    """Connect to a running server. `timeout` is the seconds that a call waits for its answer."""
    codec = _message_pack() if binary else None
    link = socket.create_connection((host, port), timeout)
    link.settimeout(None)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def hang_up() -> None:
        with suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)
        link.close()

    client = Client(link.makefile("rb"), link.sendall, hang_up, codec, timeout)
    if token is not None:
        try:
            client.call("auth", token=token)
        except BaseException:
            client.close()
            raise
    return client


def launch(
    *arguments: str,
    program: Sequence[str] = ("gumption",),
    binary: bool = False,
    timeout: float | None = None,
) -> Client:
    """Start `gumption serve --stdio` with these arguments. It ends when the client is closed."""
    codec = _message_pack() if binary else None
    command = [*program, "serve", "--stdio", *arguments]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    pipe, answers = child.stdin, child.stdout
    assert pipe and answers

    def write(data: bytes) -> None:
        pipe.write(data)
        pipe.flush()

    def hang_up() -> None:
        with suppress(OSError):
            pipe.close()
        try:
            child.wait(5)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()

    return Client(answers, write, hang_up, codec, timeout)


_Codec = tuple[Callable[[Any], bytes], Callable[[bytes], Any]]


class Client:
    """Made by `connect` or `launch`. Threads may share one. A lost server raises `ConnectionError`."""

    def __init__(
        self,
        answers: IO[bytes],
        write: Callable[[bytes], object],
        hang_up: Callable[[], None],
        codec: _Codec | None,
        timeout: float | None,
    ) -> None:
        self.timeout = timeout
        self._write, self._hang_up, self._codec = write, hang_up, codec
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._waiting: dict[int, Future[Any]] = {}  # By the first id of each message.
        self._unread: list[RpcError] = []
        self._next_id, self._closed = 1, False
        self._reader = threading.Thread(target=self._listen, args=(answers,), daemon=True)
        self._reader.start()

    def call(self, method: str, /, **params: Any) -> Any:
        """Give the result, or raise `RpcError`. After a `TimeoutError` the server still runs the call."""
        return self.send(method, **params).result(self.timeout)

    def send(self, method: str, /, **params: Any) -> Future[Any]:
        """Call without waiting. A game loop asks the future whether it is `done()`."""
        return self._ask([(method, params)], batch=False)

    def notify(self, method: str, /, **params: Any) -> None:
        """Call, and get no answer, not even an error."""
        self._transmit(self._encode(self._request(method, params)))

    def batch(self, calls: Iterable[tuple[str, Mapping[str, Any]]]) -> list[Any]:
        """Make some calls in one round trip. Each gives its result or its `RpcError`, in order."""
        listed = list(calls)
        return self._ask(listed, batch=True).result(self.timeout) if listed else []

    def close(self) -> None:
        self._closed = True
        self._hang_up()
        if threading.current_thread() is not self._reader:
            self._reader.join()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, calls: list[tuple[str, Mapping[str, Any]]], batch: bool) -> Future[Any]:
        with self._lock:
            first, self._next_id = self._next_id, self._next_id + len(calls)
        requests = [self._request(*call) | {"id": id} for id, call in enumerate(calls, first)]
        data = self._encode(requests if batch else requests[0])
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()  # A call that has been sent cannot be cancelled.
        with self._lock:
            if self._closed:
                raise ConnectionError("the connection to the server is closed")
            self._waiting[first] = future
        # If the server hung up, the reader fails the future, and may have been told why.
        with suppress(ConnectionError):
            self._transmit(data)
        return future

    def _request(self, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        sent = _convert_columns(params, _pack) if self._codec else dict(params)
        return {"jsonrpc": "2.0", "method": method, "params": sent}

    def _encode(self, message: Any) -> bytes:
        if self._codec:
            payload = self._codec[0](message)
            return _FRAME + struct.pack(">I", len(payload)) + payload
        try:
            text = json.dumps(message, separators=(",", ":"), allow_nan=False, default=_plain)
        except ValueError:
            text = json.dumps(_spell_non_finite(message), separators=(",", ":"))
        return text.encode() + b"\n"

    def _transmit(self, data: bytes) -> None:
        try:
            with self._writing:
                self._write(data)
        except (OSError, ValueError) as error:
            raise ConnectionError("the connection to the server is closed") from error

    def _listen(self, answers: IO[bytes]) -> None:
        cause = None
        try:
            with answers:
                while first := answers.read(1):
                    if first == _FRAME and self._codec:
                        (size,) = struct.unpack(">I", answers.read(4))
                        self._deliver(self._codec[1](answers.read(size)))
                    else:
                        self._deliver(json.loads(first + answers.readline()))
        except Exception as error:  # Whatever ends the reading, nobody may be left waiting.
            cause = error
        with self._lock:
            self._closed = True
            waiting, self._waiting = self._waiting, {}
        for future in waiting.values():
            lost = ConnectionError("the connection closed before the server answered")
            lost.__cause__ = self._unread[-1] if self._unread else cause
            future.set_exception(lost)

    def _deliver(self, message: Any) -> None:
        outcome: Any
        if isinstance(message, list):
            message.sort(key=lambda answer: answer["id"])
            id, outcome = message[0]["id"], [self._outcome(answer) for answer in message]
        else:
            id, outcome = message["id"], self._outcome(message)
        settled = []
        with self._lock:
            if id in self._waiting:
                settled.append((self._waiting.pop(id), outcome))
            elif id is None and self._waiting:
                self._unread.append(outcome)
            # A message that the server could not read is refused with no id. It is the one that is left over.
            if self._unread and len(self._unread) >= len(self._waiting):
                settled += zip(self._waiting.values(), self._unread, strict=False)
                self._waiting, self._unread = {}, []
        for future, outcome in settled:
            (future.set_exception if isinstance(outcome, RpcError) else future.set_result)(outcome)

    def _outcome(self, answer: dict[str, Any]) -> Any:
        if (error := answer.get("error")) is not None:
            return RpcError(error["code"], error["message"], error.get("data"))
        result = answer["result"]
        return _convert_columns(result, _unpack) if self._codec and isinstance(result, dict) else result


def _message_pack() -> _Codec:
    with suppress(ImportError):
        from msgspec import msgpack as fast

        return partial(fast.encode, enc_hook=_plain), fast.decode
    with suppress(ImportError):
        import msgpack

        return partial(msgpack.packb, default=_plain), msgpack.unpackb
    raise ImportError("binary=True needs MessagePack: pip install msgspec")


def _plain(value: Any) -> Any:
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) or hasattr(value, "__getitem__"):  # A range, or a game library's vector.
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent to the server")


def _spell_non_finite(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else str(float(value))
    if isinstance(value, dict):
        return {key: _spell_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spell_non_finite(item) for item in value]
    return value if isinstance(value, str | int | None) else _spell_non_finite(_plain(value))


def _convert_columns(holder: Mapping[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    """Only `ids` and `columns` hold columns, so an array elsewhere, such as one position, is left alone."""
    converted = dict(holder)
    if "ids" in holder:
        converted["ids"] = convert(holder["ids"])
    if isinstance(columns := holder.get("columns"), Mapping):
        converted["columns"] = {name: convert(column) for name, column in columns.items()}
    for key in ("create", "update", "read"):
        if isinstance(parts := holder.get(key), list | tuple):
            converted[key] = [_convert_columns(p, convert) if isinstance(p, Mapping) else p for p in parts]
    return converted


def _pack(column: Any) -> Any:
    if getattr(column, "ndim", 0) not in (1, 2) or not hasattr(column, "astype"):
        return column
    dtype = column.dtype.str[1:]
    if dtype not in _STRUCT_CODES:
        return column
    data = column.astype("<" + dtype, copy=False).tobytes()
    return {"dtype": dtype, "shape": list(column.shape), "data": data}


def _unpack(column: Any) -> Any:
    if not isinstance(column, dict):
        return column
    dtype, shape, data = column["dtype"], column["shape"], column["data"]
    try:
        import numpy
    except ImportError:
        flat = list(struct.unpack(f"<{math.prod(shape)}{_STRUCT_CODES[dtype]}", data))
        return flat if len(shape) == 1 else [flat[i : i + shape[1]] for i in range(0, len(flat), shape[1])]
    return numpy.frombuffer(bytearray(data), "<" + dtype).reshape(shape)
