"""The HTTP transport: calls by POST, pages by GET, and the way in to a WebSocket."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus

from gumption.core.hosting import importing
from gumption.server.encodings import too_large
from gumption.server.errors import INVALID_REQUEST, UNAUTHORIZED, RpcError
from gumption.server.guards import Guards
from gumption.server.limits import Limits
from gumption.server.rpc import failure
from gumption.server.streams import SocketStream

with importing("h11 and websockets", "the server", "It also needs sockets, which a browser does not have."):
    import h11
    from websockets.datastructures import Headers
    from websockets.http11 import Request
    from websockets.server import ServerProtocol

Pages = Mapping[str, tuple[str, bytes]]

JSON, MSGPACK = "application/json", "application/msgpack"
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Allow-Private-Network": "true",
    "Access-Control-Max-Age": "600",
}
_ABSOLUTE = re.compile(r"http://([^/?#]*)/?(.*)", re.IGNORECASE)


class _Refusal(Exception):
    def __init__(self, status: int, error: RpcError | str, headers: Mapping[str, str] | None = None) -> None:
        self.status, self.headers = status, headers or {}
        self.error = RpcError(INVALID_REQUEST, error) if isinstance(error, str) else error


class Http:
    """`messages` gives only what has passed the guards. It ends with `upgraded` set if a WebSocket follows."""

    duplex = False

    def __init__(self, stream: SocketStream, limits: Limits, guards: Guards, pages: Pages) -> None:
        self._stream, self._limits, self._guards, self._pages = stream, limits, guards, pages
        self._protocol = h11.Connection(h11.SERVER)
        self._origin: str | None = None
        self._method = b""
        self.upgraded = self.authorized = False

    def messages(self) -> Iterator[tuple[bytes | RpcError, bool]]:
        binary = False
        try:
            while isinstance(request := self._next(), h11.Request):
                headers = _headers(request)
                binary = "msgpack" in headers.get("content-type", "").lower()
                self._method = request.method
                authority, path = _target(request)
                self._admit(headers, authority)
                if request.method == b"GET" and headers.get("upgrade", "").lower() == "websocket":
                    self._upgrade(request, headers)
                    return
                if self._route(request, path, headers):
                    yield self._body(headers), binary
                if self._protocol.our_state is not h11.DONE or self._protocol.their_state is not h11.DONE:
                    return
                self._protocol.start_next_cycle()
                self._origin, self._method = None, b""
        except _Refusal as refusal:
            headers = {"Content-Type": MSGPACK if binary else JSON, "Connection": "close", **refusal.headers}
            self._respond(refusal.status, headers, failure(refusal.error, binary))

    def send(self, answer: bytes | None, binary: bool) -> None:
        if answer is None:
            self._respond(HTTPStatus.NO_CONTENT, {})
        else:
            self._respond(HTTPStatus.OK, {"Content-Type": MSGPACK if binary else JSON}, answer)

    def finish(self) -> None:
        pass

    def refuse(self, error: RpcError) -> None:
        headers = {"Content-Type": JSON, "Connection": "close"}
        self._respond(HTTPStatus.SERVICE_UNAVAILABLE, headers, failure(error))

    def _admit(self, headers: dict[str, str], authority: str | None) -> None:
        """The host of an absolute target replaces the `Host` header, as RFC 9112 says."""
        host, origin = headers.get("host") if authority is None else authority, headers.get("origin")
        if not self._guards.accepts_host(host):
            message = f'"{host}" is not a name of this server: use localhost or 127.0.0.1'
            raise _Refusal(HTTPStatus.FORBIDDEN, RpcError(UNAUTHORIZED, message))
        if not self._guards.accepts_origin(origin, host):
            message = (
                f'the origin "{origin}" is not allowed: start the server with --allow-origin and that text'
            )
            raise _Refusal(HTTPStatus.FORBIDDEN, RpcError(UNAUTHORIZED, message))
        self._origin = origin
        self.authorized = self._guards.accepts_bearer(headers.get("authorization", ""))

    def _route(self, request: h11.Request, path: str, headers: dict[str, str]) -> bool:
        """Whether the request holds calls. Any other is answered here."""
        if request.method in (b"GET", b"HEAD") and path in self._pages:
            self._body(headers)
            kind, content = self._pages[path]
            self._respond(HTTPStatus.OK, {"Content-Type": kind, **PAGE_HEADERS}, content)
            return False
        if path not in ("/", "/rpc"):
            raise _Refusal(HTTPStatus.NOT_FOUND, "there is nothing here: POST calls to /rpc")
        if request.method == b"OPTIONS":
            self._body(headers)
            self._respond(HTTPStatus.NO_CONTENT, PREFLIGHT_HEADERS)
            return False
        if request.method != b"POST":
            message = "this is a Gumption server: POST calls of JSON-RPC 2.0 to it"
            raise _Refusal(HTTPStatus.METHOD_NOT_ALLOWED, message, {"Allow": "POST, OPTIONS"})
        if not self.authorized:
            error = RpcError(UNAUTHORIZED, 'this server needs its token, as "Authorization: Bearer TOKEN"')
            raise _Refusal(HTTPStatus.UNAUTHORIZED, error, {"WWW-Authenticate": "Bearer"})
        return True

    def _body(self, headers: dict[str, str]) -> bytes:
        body, most = bytearray(), self._limits.message_bytes
        if int(headers.get("content-length", 0)) <= most:
            if self._protocol.they_are_waiting_for_100_continue:
                go_on = h11.InformationalResponse(status_code=100, headers=[], reason="Continue")
                self._stream.send(self._protocol.send(go_on))
            while len(body) <= most:
                if not isinstance(event := self._next(), h11.Data):
                    return bytes(body)
                body += event.data
        raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, too_large(self._limits))

    def _upgrade(self, request: h11.Request, headers: dict[str, str]) -> None:
        self._body(headers)
        wanted = Headers(
            {name: value for name, value in headers.items() if value.isascii() and value.isprintable()}
        )
        response = ServerProtocol().accept(Request(request.target.decode("latin-1"), wanted))
        self._stream.send(response.serialize())
        self._stream.unread(self._protocol.trailing_data[0])
        self.upgraded = response.status_code == HTTPStatus.SWITCHING_PROTOCOLS

    def _next(self) -> object:
        try:
            while (event := self._protocol.next_event()) is h11.NEED_DATA:
                midway = self._protocol.their_state is not h11.IDLE or bool(self._protocol.trailing_data[0])
                self._protocol.receive_data(self._stream.receive(midway))
        except h11.RemoteProtocolError as error:
            raise _Refusal(error.error_status_hint, f"the request is not valid HTTP: {error}") from None
        return event

    def _respond(self, status: int, headers: Mapping[str, str], body: bytes = b"") -> None:
        listed = list(headers.items())
        if status != HTTPStatus.NO_CONTENT:
            listed.append(("Content-Length", str(len(body))))
        if self._origin is not None:
            listed += [("Access-Control-Allow-Origin", self._origin), ("Vary", "Origin")]
        send = self._protocol.send
        head = send(h11.Response(status_code=status, headers=listed, reason=HTTPStatus(status).phrase))
        content = send(h11.Data(body)) if body and self._method != b"HEAD" else b""
        self._stream.send(head + content + send(h11.EndOfMessage()))


def _target(request: h11.Request) -> tuple[str | None, str]:
    """The host, if the target is absolute, and the path."""
    target = request.target.decode("latin-1").partition("?")[0]
    return (found[1], f"/{found[2]}") if (found := _ABSOLUTE.fullmatch(target)) else (None, target)


def _headers(request: h11.Request) -> dict[str, str]:
    """A repeated header is joined, so that no guard sees only one of its values."""
    headers: dict[str, str] = {}
    for key, raw in request.headers:
        name, value = key.decode(), raw.decode(errors="replace")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers
