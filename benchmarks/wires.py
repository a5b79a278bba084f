"""Thin clients of each transport, and the servers that they talk to.

Run as a module, this is the bare echo: the server's framing with no decoding. It takes a message for the
answer, and gives that answer to the next one, so that the same bytes travel each way as in a real frame.
"""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from gumption.server.guards import Guards
from gumption.server.http import Http
from gumption.server.limits import Limits
from gumption.server.lines import Lines
from gumption.server.streams import PipeStream, SocketStream
from gumption.server.websocket import WebSocket

TRANSPORTS = ("TCP", "WebSocket", "HTTP", "stdio")
SERVE = [sys.executable, "-m", "gumption", "serve"]
ECHO = [sys.executable, "-m", "benchmarks.wires"]


class Client:
    def __init__(self, transport: str, reader, write) -> None:
        self._reader, self._write = reader, write
        self.ask = {"WebSocket": self._by_websocket, "HTTP": self._by_http}.get(transport, self._by_lines)
        if transport == "WebSocket":
            self._protocol = ClientProtocol(parse_uri("ws://127.0.0.1/"), max_size=None)
            self._protocol.send_request(self._protocol.connect())
            self._exchange()

    def _by_lines(self, data: bytes, binary: bool) -> bytes:
        if not binary:
            self._write(data + b"\n")
            return self._reader.readline()[:-1]
        self._write(b"\xc1" + len(data).to_bytes(4, "big") + data)
        return self._reader.read(int.from_bytes(self._reader.read(5)[1:], "big"))

    def _by_http(self, data: bytes, binary: bool) -> bytes:
        head = b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/%s\r\nContent-Length: %d\r\n\r\n"
        self._write(head % (b"msgpack" if binary else b"json", len(data)) + data)
        size = 0
        while line := self._reader.readline().strip():
            if line.startswith(b"Content-Length:"):
                size = int(line.split()[1])
        return self._reader.read(size)

    def _by_websocket(self, data: bytes, binary: bool) -> bytes:
        (self._protocol.send_binary if binary else self._protocol.send_text)(data)
        return bytes(self._exchange().data)

    def _exchange(self):
        self._write(b"".join(self._protocol.data_to_send()))
        while not (events := self._protocol.events_received()):
            if not (data := self._reader.read1(2**16)):
                raise ConnectionError("the server has gone")
            self._protocol.receive_data(data)
        return events[0]


@contextmanager
def started(command: list[str]) -> Iterator[subprocess.Popen]:
    environment = {name: value for name, value in os.environ.items() if name != "GUMPTION_TOKEN"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def port_of(process: subprocess.Popen) -> int:
    return json.loads(process.stdout.readline())["port"]


@contextmanager
def connected(transport: str, port: int) -> Iterator[Client]:
    with (
        socket.create_connection(("127.0.0.1", port), 300) as connection,
        connection.makefile("rb", 2**16) as file,
    ):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield Client(transport, file, connection.sendall)


@contextmanager
def client_of(transport: str, echo: bool = False) -> Iterator[Client]:
    options = ["--stdio"] if transport == "stdio" else ["--port", "0", "--json"]
    with started([*ECHO, transport] if echo else SERVE + options) as process:
        if transport == "stdio":
            yield Client(transport, process.stdout, PipeStream(-1, process.stdin.fileno()).send)
        else:
            with connected(transport, port_of(process)) as client:
                yield client


def _echo(transport: str) -> None:
    if transport == "stdio":
        stream = PipeStream(0, 1)
    else:
        with socket.create_server(("127.0.0.1", 0)) as listening:
            print(json.dumps({"port": listening.getsockname()[1]}), flush=True)
            stream = SocketStream(listening.accept()[0], 300)
    wire = Lines(stream, Limits()) if transport in ("TCP", "stdio") else Http(stream, Limits(), Guards(), {})
    if transport == "WebSocket":
        list(wire.messages())
        wire = WebSocket(stream, Limits())
    answer = b""
    for number, (data, binary) in enumerate(wire.messages()):
        if number % 2 == 0:
            answer = data if binary else data.rstrip()
        wire.send(answer, binary)


if __name__ == "__main__":
    _echo(sys.argv[1])
