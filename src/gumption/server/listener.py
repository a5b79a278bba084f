"""Listens for clients, enforces their time-outs, and stops the server."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from gumption.core.errors import GumptionError
from gumption.server.connection import Connection
from gumption.server.conversation import SLOW, Conversation
from gumption.server.errors import RpcError
from gumption.server.guards import Guards
from gumption.server.http import Pages
from gumption.server.lines import Lines
from gumption.server.rpc import Dispatcher
from gumption.server.service import Service
from gumption.server.streams import LINGER, PipeStream, SocketStream

# Seconds for which a stopping server waits for the calls that are running.
GRACE = 5.0


class Server:
    """Serves TCP lines, HTTP and WebSocket on one port. `pages` maps paths to a content type and content.

    A client has `patience` seconds to begin, to give the token, to go on with a message,
    and to take some of each answer.

    Pages are served by GET with the usual checks of `Host` and `Origin`, but without the token. Such a page
    may call the server, and may load scripts and styles from it alone. The host in an absolute target, as in
    `POST http://localhost:7733/rpc`, is checked in place of `Host`.
    """

    def __init__(
        self,
        service: Service,
        host: str = "127.0.0.1",
        port: int = 7733,
        token: str | None = None,
        origins: Iterable[str] = (),
        pages: Pages | None = None,
        *,
        idle_timeout: float | None = None,
        patience: float = 30.0,
    ) -> None:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise GumptionError(f'"{host}" is not an address or a known name') from None
        found.sort(key=lambda one: one[0] != socket.AF_INET)
        self._family, self._address = found[0][0], found[0][4]
        self.host, self.port = str(self._address[0]), port
        self._dispatcher = Dispatcher(service, Guards(host, self.host, token, origins))
        self._pages, self._idle_timeout, self._patience = pages or {}, idle_timeout, patience
        self._socket: socket.socket | None = None
        self._thread: threading.Thread | None = None
        self._connections: list[Connection] = []

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def listen(self) -> int:
        """Take the port, and give its number. Clients wait until `run` or `start`."""
        if self._socket is None:
            try:
                self._socket = socket.create_server(self._address, family=self._family)
            except OSError as error:
                reason = str(error.strerror).partition(" (while")[0]
                raise GumptionError(f"cannot listen on port {self.port} of {self.host}: {reason}") from None
            self._socket.settimeout(SLOW)
            self.port = self._socket.getsockname()[1]
        return self.port

    def start(self) -> int:
        """Serve in the background, and give the port."""
        self.listen()
        if self._thread is None:
            self._thread = threading.Thread(target=self.run, name="gumption-server", daemon=True)
            self._thread.start()
        return self.port

    def stop(self) -> None:
        self._dispatcher.closing = True
        if self._thread is not None:
            self._thread.join()

    def run(self) -> None:
        """Serve until `stop`, a client's `shutdown` or the idle time-out."""
        self.listen()
        assert self._socket is not None
        try:
            with self._socket:
                while _keeps_running(self._dispatcher, self._watch(), self._idle_timeout):
                    self._accept(self._socket)
        finally:
            self._close()

    def _accept(self, listening: socket.socket) -> None:
        try:
            accepted, _ = listening.accept()
        except TimeoutError:
            return
        except OSError:  # Out of file descriptors, until a client leaves.
            time.sleep(SLOW)
            return
        limits, refusal = self._dispatcher.limits, None
        try:
            limits.require(
                "connections", 1 + sum(c.refusal is None and c.is_alive() for c in self._connections)
            )
        except RpcError as error:
            refusal = error
        # Telling a client that there is no room takes a thread too.
        if refusal is None or len(self._connections) < 2 * limits.connections:
            with suppress(OSError, RuntimeError):
                stream = SocketStream(accepted, self._patience)
                connection = Connection(stream, self._dispatcher, self._pages, refusal)
                connection.start()
                self._connections.append(connection)
                return
        accepted.close()

    def _watch(self) -> list[Conversation]:
        self._connections = [connection for connection in self._connections if connection.is_alive()]
        for connection in self._connections:
            if connection.overdue(self._patience if connection.refusal is None else LINGER):
                connection.stream.hang_up()
        return [talk for connection in self._connections if (talk := connection.conversation)]

    def _close(self) -> None:
        self._dispatcher.closing = True
        end = time.monotonic() + GRACE
        for connection in self._connections:
            connection.stream.stop_reading()
        for connection in self._connections:
            connection.join(max(0, end - time.monotonic()))
            connection.stream.hang_up()


def serve_pipes(service: Service, source: int, sink: int, idle_timeout: float | None = None) -> None:
    """Serve one client on two file descriptors, until its input ends, a `shutdown` or the idle time-out."""
    dispatcher, stream = Dispatcher(service, Guards()), PipeStream(source, sink)
    conversation = Conversation(Lines(stream, service.limits), dispatcher, True, stream.hang_up)
    thread = threading.Thread(target=conversation.run, name="gumption-client", daemon=True)
    thread.start()
    while thread.is_alive() and _keeps_running(dispatcher, [conversation], idle_timeout):
        thread.join(SLOW)
    dispatcher.closing, end = True, time.monotonic() + GRACE
    thread.join(SLOW)
    while conversation.busy and time.monotonic() < end:
        thread.join(SLOW)


def _keeps_running(
    dispatcher: Dispatcher, conversations: list[Conversation], idle_timeout: float | None
) -> bool:
    for conversation in conversations:
        conversation.replace_busy_reader()
    if dispatcher.closing or dispatcher.service.stopping:
        return False
    if idle_timeout is None or any(talk.busy and talk.caller.trusted for talk in conversations):
        return True
    return time.monotonic() - dispatcher.last_call < idle_timeout
