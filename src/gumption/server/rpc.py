"""JSON-RPC 2.0: from a message to the service's calls, and from their results to one answer."""

from __future__ import annotations

import threading
import time
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from gumption.core.errors import log
from gumption.server import encodings
from gumption.server.errors import INTERNAL_ERROR, INVALID_REQUEST, REFUSED, UNAUTHORIZED, RpcError
from gumption.server.guards import Guards
from gumption.server.service import Service

_ID_TYPES = (int, str, float, type(None))
_REFUSED_ONE_BY_ONE = 10


class Message(NamedTuple):
    """A decoded request or batch. With an `error`, that is the answer to all of it."""

    body: Any
    binary: bool
    size: int = 0
    error: RpcError | None = None

    @property
    def is_ping(self) -> bool:
        return type(self.body) is dict and self.body.get("method") == "ping"


class Dispatcher:
    """Runs calls on their callers' threads, one at a time in each lane."""

    def __init__(self, service: Service, guards: Guards) -> None:
        self.service, self.guards, self.limits = service, guards, service.limits
        self.closing = False
        self.last_call = time.monotonic()
        self._lanes: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lanes_lock = threading.Lock()

    def call(self, method: str, params: Any, binary: bool) -> Any:
        try:
            if (name := self.service.lane(method, params)) is None:
                return self._call(method, params, binary)
            with self._lanes_lock:
                lane = self._lanes.setdefault(name, threading.Lock())
            with lane:
                return self._call(method, params, binary)
        finally:
            self.last_call = time.monotonic()

    def _call(self, method: str, params: Any, binary: bool) -> Any:
        if self.closing or self.service.stopping:
            raise RpcError(REFUSED, "the server is shutting down")
        return self.service.call(method, params, binary)


class Caller:
    """One client's side of the protocol."""

    def __init__(self, dispatcher: Dispatcher, trusted: bool) -> None:
        self._dispatcher, self._limits = dispatcher, dispatcher.limits
        self.trusted = trusted or not dispatcher.guards.needs_token
        self.rejected = False

    def read(self, data: bytes | RpcError, binary: bool) -> Message:
        if isinstance(data, RpcError):
            return Message(None, binary, 0, data)
        body = None
        try:
            body = encodings.decode(data, binary, self._limits)
            if encodings.nests_beyond(self._limits.nesting, data, body, binary):
                raise encodings.too_deep(self._limits)
            if type(body) is list:
                if not body:
                    raise RpcError(INVALID_REQUEST, "a batch needs at least one request")
                self._limits.require("batch", len(body))
        except RpcError as error:
            return Message(body, binary, len(data), error.with_traceback(None))
        return Message(body, binary, len(data))

    def answer(self, message: Message) -> bytes | None:
        """Nothing, if the message held only notifications."""
        body, binary, _, error = message
        if type(body) is not list or not body:
            return self._answer(body, binary, error)
        if error is not None:
            # One error for each of a million tiny requests would be far larger than the message.
            small = len(body) <= _REFUSED_ONE_BY_ONE * self._limits.batch
            if not (body := [one for one in body if _id(one) is not None] if small else []):
                return failure(error, binary)
        answers = [answer for one in body if (answer := self._answer(one, binary, error)) is not None]
        if not answers:
            return None
        if binary:
            return b"\xdd" + len(answers).to_bytes(4, "big") + b"".join(answers)
        return b"[" + b",".join(answers) + b"]"

    def _answer(self, request: Any, binary: bool, error: RpcError | None) -> bytes | None:
        if fault := _request_error(request):
            return failure(error or RpcError(INVALID_REQUEST, fault), binary, _id(request))
        try:
            if error is None:
                params = request.get("params")
                result = self._call(request["method"], {} if params in (None, []) else params, binary)
                if "id" not in request:
                    return None
                return encodings.encode({"jsonrpc": "2.0", "id": request["id"], "result": result}, binary)
        except RpcError as raised:
            return failure(raised, binary, request["id"]) if "id" in request else None
        except (Exception, SystemExit) as raised:
            log.exception("%s failed: %r", request["method"], raised)
            error = RpcError(INTERNAL_ERROR, f"the server failed with {type(raised).__name__}")
        return failure(error, binary, request["id"]) if "id" in request else None

    def _call(self, method: str, params: Any, binary: bool) -> Any:
        if method == "auth":
            token = params.get("token") if type(params) is dict else None
            if self.rejected or not self._dispatcher.guards.accepts_token(token):
                self.trusted, self.rejected = False, True
                raise RpcError(UNAUTHORIZED, "the token is wrong")
            self.trusted = True
            return True
        if not self.trusted:
            raise RpcError(UNAUTHORIZED, 'this server needs a token: first call "auth" with it')
        return self._dispatcher.call(method, params, binary)


def failure(error: RpcError, binary: bool = False, request_id: Any = None) -> bytes:
    described = {"code": error.code, "message": error.message, "data": error.data}
    answer = {"jsonrpc": "2.0", "id": request_id, "error": described}
    try:
        return encodings.encode(answer, binary)
    except (TypeError, ValueError, OverflowError):
        # The details can quote a file's name that is not Unicode.
        text = error.message.encode(errors="backslashreplace").decode()
        described.update(message=text, data={"type": error.data["type"]})
        return encodings.encode(answer, binary)


def _id(request: Any) -> Any:
    return request.get("id") if type(request) is dict and type(request.get("id")) in _ID_TYPES else None


def _request_error(request: Any) -> str | None:
    if type(request) is not dict:
        return "a request is an object with jsonrpc, method, params and id"
    if request.get("jsonrpc") != "2.0":
        return 'a request needs "jsonrpc": "2.0"'
    if type(request.get("method")) is not str:
        return "a request needs a method, as a string"
    if type(request.get("id")) not in _ID_TYPES:
        return "a request's id is a number or a string"
    if type(request.get("params")) not in (dict, list, type(None)):
        return "a request's params are an object"
    return None
