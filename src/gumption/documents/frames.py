"""Plain data as checksummed, compressed frames. Reading one never takes more memory than it declares."""

from __future__ import annotations

import struct
import zlib
from typing import IO, Any

import msgspec
import xxhash

from gumption.core.errors import GumptionError

LARGEST_FRAME = 1 << 31
_HEAD = struct.Struct("<QQQ")  # Bytes stored, bytes once inflated, and the hash of those two and the body.
_CHUNK = 1 << 20


class DamageError(GumptionError):
    """Stored data is not what its format says. The reader of a file adds which file, and raises its own error."""


class CutShortError(DamageError):
    """The data ends inside a frame."""


def frame(data: Any) -> bytes:
    raw = msgspec.msgpack.encode(data)
    body = zlib.compress(raw, 1)
    return _HEAD.pack(len(body), len(raw), _hash(len(body), len(raw), body)) + body


def read_frame(file: IO[bytes], limit: int = LARGEST_FRAME) -> Any:
    """The next frame's data. At the end of the file it raises `EOFError`."""
    if not (head := read_up_to(file, _HEAD.size)):
        raise EOFError
    if len(head) < _HEAD.size:
        raise CutShortError("it is cut short")
    stored, size, expected = _HEAD.unpack(head)
    if not 0 < size <= limit or stored > 2 * size + 64:
        raise DamageError(f"a part of it gives a size that is not possible, or is above {limit:,} bytes")
    if len(body := read_up_to(file, stored)) < stored:
        raise CutShortError("it is cut short")
    if _hash(stored, size, body) != expected:
        raise DamageError("its checksum does not match its contents")
    inflater = zlib.decompressobj()
    try:
        raw = inflater.decompress(body, size + 1)
        if len(raw) != size or not inflater.eof or inflater.unused_data:
            raise DamageError("a part of it does not have the size that it gives")
        return msgspec.msgpack.decode(raw)
    except (zlib.error, msgspec.DecodeError, RecursionError, TypeError, ValueError, OverflowError) as error:
        raise DamageError(f"its contents cannot be decoded ({error})") from None


def read_up_to(file: IO[bytes], size: int) -> bytes:
    """In pieces, since `read(n)` sets n bytes aside however few there are, and a stream may give fewer."""
    pieces = []
    while size and (piece := file.read(min(size, _CHUNK))):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _hash(stored: int, size: int, body: bytes) -> int:
    digest = xxhash.xxh3_64(struct.pack("<QQ", stored, size))
    digest.update(body)
    return digest.intdigest()
