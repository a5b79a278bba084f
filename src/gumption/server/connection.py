"""A client's socket, whose first bytes tell which transport it speaks."""

from __future__ import annotations

import re
import threading
import time
from contextlib import suppress

from gumption.server.conversation import Conversation, Transport
from gumption.server.errors import PARSE_ERROR, RpcError
from gumption.server.http import Http, Pages
from gumption.server.lines import Lines
from gumption.server.rpc import Dispatcher, failure
from gumption.server.streams import SocketStream
from gumption.server.websocket import WebSocket

_UNDECIDED = re.compile(rb"[A-Z]{0,16}")
_HTTP = re.compile(rb"[A-Z]+ ")
# A page can put lines of its own inside a TLS or STUN handshake, and these begin with such a byte.
_FOREIGN = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Connection(threading.Thread):
    def __init__(
        self, stream: SocketStream, dispatcher: Dispatcher, pages: Pages, refusal: RpcError | None = None
    ) -> None:
        super().__init__(name="gumption-client", daemon=True)
        self.stream, self.refusal = stream, refusal
        self._dispatcher, self._pages = dispatcher, pages
        self._opened = time.monotonic()
        self._http: Http | None = None
        self.conversation: Conversation | None = None

    def run(self) -> None:
        try:
            with suppress(OSError):
                self._serve()
        finally:
            self.stream.close()

    def overdue(self, patience: float) -> bool:
        """Whether the client has held a connection for too long without authenticating."""
        if self.refusal is None and not self._dispatcher.guards.needs_token:
            return False
        talk, http = self.conversation, self._http
        if talk is not None and (http.authorized if http else talk.caller.trusted):
            return False
        return time.monotonic() - self._opened > patience

    def _serve(self) -> None:
        start, limits = b"", self._dispatcher.limits
        while _UNDECIDED.fullmatch(start):
            if not (data := self.stream.receive(midway=True)):
                return
            start += data
        self.stream.unread(start)
        if _HTTP.match(start):
            self._serve_http()
        elif self.refusal is not None:
            Lines(self.stream, limits).send(failure(self.refusal), False)
        elif _FOREIGN.match(start):
            error = RpcError(PARSE_ERROR, "expected JSON lines, MessagePack frames or HTTP, without TLS")
            Lines(self.stream, limits).send(failure(error), False)
        else:
            self._converse(Lines(self.stream, limits), trusted=False)

    def _serve_http(self) -> None:
        http = Http(self.stream, self._dispatcher.limits, self._dispatcher.guards, self._pages)
        if self.refusal is not None:
            http.refuse(self.refusal)
            return
        self._http = http
        self._converse(http, trusted=True)
        if http.upgraded:
            self._http = None
            self._converse(WebSocket(self.stream, self._dispatcher.limits), trusted=http.authorized)

    def _converse(self, transport: Transport, trusted: bool) -> None:
        self.conversation = Conversation(transport, self._dispatcher, trusted, self.stream.hang_up)
        try:
            self.conversation.run()
            transport.finish()
        finally:
            self.conversation = None
