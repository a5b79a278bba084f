"""The errors that a call can be answered with."""

from __future__ import annotations

from typing import Any

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

REFUSED = -32000
UNAUTHORIZED = -32001
LIMIT_EXCEEDED = -32002
NOT_FOUND = -32003
BAD_DEFINITION = -32004
CALLBACK_FAILED = -32005
BAD_SAVE = -32006

# Each code's `data.type`, and what it means.
MEANINGS = {
    PARSE_ERROR: ("parse_error", "The message is not JSON or MessagePack."),
    INVALID_REQUEST: ("invalid_request", "The message is not a JSON-RPC 2.0 request."),
    METHOD_NOT_FOUND: ("method_not_found", "There is no such method."),
    INVALID_PARAMS: ("invalid_params", "A parameter or a field is unknown, missing or of the wrong type."),
    INTERNAL_ERROR: ("internal_error", "A fault in the server, which logs the details."),
    REFUSED: ("refused", "The call is well formed, but cannot be done as things stand."),
    UNAUTHORIZED: ("unauthorized", "The token is missing or wrong."),
    LIMIT_EXCEEDED: ("limit_exceeded", "The call goes over the limit that `data.limit` names."),
    NOT_FOUND: ("not_found", "There is no such world, entity or snapshot."),
    BAD_DEFINITION: ("bad_definition", "A definition or map has mistakes, which `data.problems` lists."),
    CALLBACK_FAILED: (
        "callback_failed",
        "A plugin's function raised. A step's `data` has `tick` and `events`.",
    ),
    BAD_SAVE: ("bad_save", "A save cannot be written or resumed."),
}


class RpcError(Exception):
    """`data` always has the `type` that goes with the code."""

    def __init__(self, code: int, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code, self.message = code, message
        self.data: dict[str, Any] = {"type": MEANINGS.get(code, ("error",))[0]} | (data or {})
