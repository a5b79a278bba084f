"""Messages as JSON or MessagePack."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from gumption.server.errors import LIMIT_EXCEEDED, PARSE_ERROR, RpcError
from gumption.server.limits import Limits

_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_BRACKETS = bytes.maketrans(b"{}", b"[]")
_OTHERS = bytes(set(range(256)) - set(b'[]{}"'))
_CONTAINERS = frozenset((dict, list))
_UTF8_MARK = b"\xef\xbb\xbf"


def encode(value: Any, binary: bool) -> bytes:
    return msgspec.msgpack.encode(value) if binary else msgspec.json.encode(value)


def decode(data: bytes, binary: bool, limits: Limits) -> Any:
    try:
        return msgspec.msgpack.decode(data) if binary else msgspec.json.decode(data.removeprefix(_UTF8_MARK))
    except RecursionError:
        raise too_deep(limits) from None
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError) as error:
        name = "MessagePack" if binary else "JSON"
        raise RpcError(PARSE_ERROR, f"the message cannot be read as {name}: {error}") from None


def too_deep(limits: Limits) -> RpcError:
    message = f"the limit on nesting is {limits.nesting} levels, and the message has more"
    return RpcError(LIMIT_EXCEEDED, message, {"limit": "nesting", "most": limits.nesting})


def too_large(limits: Limits) -> RpcError:
    message = f"the limit on a message is {limits.message_bytes:,} bytes, and this one has more"
    return RpcError(LIMIT_EXCEEDED, message, {"limit": "message_bytes", "most": limits.message_bytes})


def nests_beyond(levels: int, data: bytes, value: Any, binary: bool) -> bool:
    """`value` is what `data` decoded to."""
    if len(data) <= levels:
        return False
    return _value_nests_beyond(levels, value) if binary else _text_nests_beyond(levels, data)


def _text_nests_beyond(levels: int, text: bytes) -> bool:
    # A crowd's columns are thousands of lists, which are quicker to see in the text than to visit.
    if b"\\" in text:
        text = _ESCAPE.sub(b"", text)
    brackets = b"".join(text.translate(_BRACKETS, _OTHERS).split(b'"')[::2])
    while brackets and len(brackets) > 2 * levels:
        if not levels:
            return True
        brackets, levels = brackets.replace(b"[]", b""), levels - 1
    return False


def _value_nests_beyond(levels: int, value: Any) -> bool:
    level = [value] if type(value) in _CONTAINERS else []
    while level and levels:
        levels -= 1
        level = [
            item
            for one in level
            for item in (one.values() if type(one) is dict else one)
            if type(item) in _CONTAINERS
        ]
    return bool(level)
