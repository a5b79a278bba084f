"""Methods of the server itself."""

from dataclasses import asdict
from typing import Annotated, Any, TypedDict

import gumption
from gumption.engine.commands.base import about
from gumption.server.method import Call, Params, method
from gumption.server.openrpc import describe


class Auth(Params):
    token: Annotated[str | None, about("The token that the server was started with.")] = None


class ServerInfo(TypedDict):
    version: str
    limits: dict[str, int]
    files: bool


@method("ping", str)
def ping(call: Call, params: Params) -> str:
    """Answer "pong" at once, even during a long step."""
    return "pong"


@method("auth", bool)
def auth(call: Call, params: Auth) -> bool:
    """The first call on a TCP or WebSocket connection, if the server has a token. It is harmless otherwise."""
    return True


@method("server.info", ServerInfo)
def info(call: Call, params: Params) -> ServerInfo:
    """The version, the limits, and whether there is a folder for files."""
    files = call.service.folder is not None
    return {"version": gumption.__version__, "limits": asdict(call.limits), "files": files}


@method("rpc.discover", dict[str, Any])
def discover(call: Call, params: Params) -> dict[str, Any]:
    """These methods as an OpenRPC document."""
    return describe(list(call.service.methods.values()))


@method("shutdown", bool)
def shutdown(call: Call, params: Params) -> bool:
    """Stop the server."""
    call.service.stopping = True
    return True
