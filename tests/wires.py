"""Plain clients of each transport, and a service with calls that a test controls."""

import http.client
import socket
import threading
from contextlib import ExitStack, closing

import msgspec
from websockets.sync.client import connect

from gumption.server.limits import Limits
from gumption.server.service import Service

WAIT = 30


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({} if id is None else {"id": id})


def codec(binary):
    return msgspec.msgpack if binary else msgspec.json


class Rigged(Service):
    """Adds `echo`, `big`, `crash`, and `hold`, which occupies a world until the test sets `release`."""

    def __init__(self, **limits):
        super().__init__(None, None, Limits(**limits))
        self.holding, self.release, self.heard = threading.Event(), threading.Event(), []

    def lane(self, method, params):
        own = method in ("echo", "big", "crash", "hold")
        return params.get("world", "default") if own else super().lane(method, params)

    def call(self, method, params, binary):
        if method == "hold":
            self.holding.set()
            self.release.wait(2 * WAIT)
        elif method == "big":
            self.holding.set()
            return "x" * 2**25
        elif method == "crash":
            raise ZeroDivisionError
        elif method != "echo":
            return super().call(method, params, binary)
        self.heard.append(params)
        return params


class Wire(ExitStack):
    def send(self, message, binary=False):
        self.send_bytes(message if isinstance(message, bytes) else codec(binary).encode(message), binary)

    def ask(self, message, binary=False):
        self.send(message, binary)
        return self.receive(binary)

    def receive(self, binary=False):
        return codec(binary).decode(self.receive_bytes(binary))


class Tcp(Wire):
    def __init__(self, port):
        super().__init__()
        self.socket = self.enter_context(socket.create_connection(("127.0.0.1", port), WAIT))
        self.file = self.enter_context(self.socket.makefile("rb"))

    def send_bytes(self, data, binary):
        self.socket.sendall(b"\xc1" + len(data).to_bytes(4, "big") + data if binary else data + b"\n")

    def receive_bytes(self, binary):
        if not binary:
            return self.file.readline()
        assert self.file.read(1) == b"\xc1"
        return self.file.read(int.from_bytes(self.file.read(4), "big"))


class Http(Wire):
    def __init__(self, port, headers=None):
        super().__init__()
        self.connection = self.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port, WAIT)))
        self.headers = headers or {}

    def send_bytes(self, data, binary):
        kind = {"Content-Type": "application/msgpack"} if binary else {}
        self.connection.request("POST", "/rpc", data, self.headers | kind)

    def receive_bytes(self, binary):
        self.response = self.connection.getresponse()
        return self.response.read()


class WebSocket(Wire):
    def __init__(self, port, **options):
        super().__init__()
        self.socket = self.enter_context(connect(f"ws://127.0.0.1:{port}/any", proxy=None, **options))

    def send_bytes(self, data, binary):
        self.socket.send(data, text=not binary)

    def receive_bytes(self, binary):
        answer = self.socket.recv(WAIT)
        assert isinstance(answer, bytes) == binary
        return answer
