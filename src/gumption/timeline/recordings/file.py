"""A recording's file: a signature, and then chunks that each stand alone, so that any prefix can be read.

Format 2 starts with `_MAGIC` and the format's number in 4 bytes. Numbers are little-endian. A chunk is a
header and a body of MessagePack that is compressed with zlib. The header has:

    1 byte   the type
    8, 8     the tick that the chunk arrives at, and the world's checksum there
    8, 8, 8  the body's size, its size when decompressed, and its XXH3 hash
    4        the CRC-32 of the header so far

By type, the body is:

    W  the release, the world's settings and the map; it comes first
    D  the definitions from here on, and the keys and signatures of the game's functions
    S  a snapshot, as in a save, from which play starts afresh; it replaces all later ticks before it
    P  one tick: `texts` that are new, and the journal's `entries`, each a depth, a verb and arguments
    K  a snapshot of what the tick before it left
    E  nothing: the recorder was closed

In entries, extension type 1 is an array as `[dtype, shape, bytes]`, and type 2 a list of a fetcher's targets.
Format 1 differs in that its snapshots are those of a save of format 1.
"""

from __future__ import annotations

import os
import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np
import xxhash

from gumption.core.errors import ReplayError, reason_of
from gumption.documents.frames import LARGEST_FRAME, DamageError
from gumption.documents.plain import or_none, pack_array, unpack_array, unpack_value
from gumption.timeline.recordings.limits import Allowance

FORMAT = 2
WORLD, DEFINITIONS, START, KEYFRAME, TICK, END = b"W", b"D", b"S", b"K", b"P", b"E"

_MAGIC = b"\x89GUMREC\n"
_SIGNATURE = struct.Struct("<8sI")
_HEADER = struct.Struct("<cqQQQQ")  # Type, tick, world's checksum, stored size, full size, hash of the body.
_CRC = struct.Struct("<I")

_ARRAY, _OBJECTS = 1, 2


class Chunk(NamedTuple):
    """`checksum` is that of the world at `tick`, once the chunk has had its effect."""

    type: bytes
    tick: int
    checksum: str
    stored: int
    size: int
    hash: int
    offset: int


def signature() -> bytes:
    return _SIGNATURE.pack(_MAGIC, FORMAT)


def encode_chunk(type_: bytes, content: Any, tick: int = 0, checksum: str = "0") -> bytes:
    plain = msgspec.msgpack.encode(content, enc_hook=_encode_value)
    body = zlib.compress(plain, 1)
    header = _HEADER.pack(
        type_, tick, int(checksum, 16), len(body), len(plain), xxhash.xxh3_64_intdigest(body)
    )
    return header + _CRC.pack(zlib.crc32(header)) + body


def list_chunks(path: Path) -> list[Chunk]:
    """Those that were written whole. Only their headers are read."""
    try:
        with open(path, "rb") as file:
            _check_signature(path, file.read(_SIGNATURE.size))
            chunks, length = [], os.fstat(file.fileno()).st_size
            while (chunk := _next_chunk(path, file)) is not None and chunk.offset + chunk.stored <= length:
                chunks.append(chunk)
                file.seek(chunk.offset + chunk.stored)
            return chunks
    except (OSError, ValueError) as error:
        raise unusable("read", path, error) from None


def read_chunk(path: Path, chunk: Chunk, allowance: Allowance | None = None) -> Any:
    allowance = allowance or Allowance()
    allowance.require_bytes(max(chunk.stored, chunk.size))
    try:
        with open(path, "rb") as file:
            file.seek(chunk.offset)
            body = file.read(chunk.stored)
    except OSError as error:
        raise unusable("read", path, error) from None
    if xxhash.xxh3_64_intdigest(body) != chunk.hash or not 0 < chunk.size <= LARGEST_FRAME:
        raise ReplayError(f"{path} is damaged near byte {chunk.offset:,}, or has changed since it was opened")
    allowance.require_decodable(plain := zlib.decompressobj().decompress(body, chunk.size))
    return msgspec.msgpack.decode(plain, ext_hook=_decode_value)


def unusable(operation: str, path: Path, error: Exception) -> ReplayError:
    return ReplayError(f"cannot {operation} {path}: {reason_of(error)}")


def _check_signature(path: Path, start: bytes) -> None:
    if len(start) < _SIGNATURE.size or not start.startswith(_MAGIC):
        raise ReplayError(f"{path} is not a recording. `gumption run --record FILE` makes one.")
    if not 1 <= (format_ := _SIGNATURE.unpack(start)[1]) <= FORMAT:
        raise ReplayError(
            f"{path} is a recording of format {format_}, and this release reads formats 1 to {FORMAT}. "
            "Upgrade Gumption to play it."
        )


def _next_chunk(path: Path, file: BinaryIO) -> Chunk | None:
    header, crc = file.read(_HEADER.size), file.read(_CRC.size)
    if len(crc) < _CRC.size:
        return None
    if crc != _CRC.pack(zlib.crc32(header)):
        start = file.tell() - _HEADER.size - _CRC.size
        # After a power cut, a file may end in zeros where its last blocks were to be.
        if any(header + crc) or any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 20), b"")):
            raise ReplayError(f"{path} is damaged near byte {start:,}")
        return None
    type_, tick, checksum, stored, size, hash_ = _HEADER.unpack(header)
    return Chunk(type_, tick, f"{checksum:016x}", stored, size, hash_, file.tell())


def _encode_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        if value.dtype == object:  # A fetcher's targets, which the engine only carries.
            return msgspec.msgpack.Ext(_OBJECTS, msgspec.msgpack.encode(list(map(or_none, value))))
        return msgspec.msgpack.Ext(_ARRAY, msgspec.msgpack.encode(pack_array(value)))
    for plain in (float, int, str):
        if isinstance(value, plain):
            return plain(value)
    raise TypeError(f"a recording cannot hold a {type(value).__name__}")


def _decode_value(code: int, data: memoryview) -> Any:
    if code == _OBJECTS:
        return np.fromiter(map(unpack_value, msgspec.msgpack.decode(data)), object)
    if code != _ARRAY:
        raise DamageError("a value is of an unknown type")
    return unpack_array(msgspec.msgpack.decode(data))


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False
