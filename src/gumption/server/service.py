"""The worlds of a server, and the calls to them."""

from __future__ import annotations

from typing import Any

from gumption.server.errors import METHOD_NOT_FOUND, RpcError
from gumption.server.limits import Limits


class Service:
    def __init__(self, folder: Any = None, setup: Any = None, limits: Limits = Limits()) -> None:
        self.limits, self.stopping = limits, False

    def lane(self, method: str, params: Any) -> str | None:
        return None

    def call(self, method: str, params: Any, binary: bool = False) -> Any:
        if method == "ping":
            return "pong"
        if method == "shutdown":
            self.stopping = True
            return True
        raise RpcError(METHOD_NOT_FOUND, f'there is no method "{method}"')
