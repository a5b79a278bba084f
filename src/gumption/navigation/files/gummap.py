"""`.gummap` files: a map as it was made, which opens with no baking.

A file is a header and one MessagePack value. It is not compressed, since builds of zlib give different bytes.
"""

from __future__ import annotations

import os
import struct
from pathlib import Path

import msgspec
import xxhash

from gumption.core.arguments import require
from gumption.core.errors import DefinitionError, UsageError, mistake, reason_of
from gumption.documents import files
from gumption.documents.frames import DamageError
from gumption.documents.writing import write_atomically
from gumption.navigation.base import Map
from gumption.navigation.files.levels import whole_file
from gumption.navigation.files.packed import pack_as_it_is, unpack_map

SUFFIX = ".gummap"
FORMAT = 1

_MAX_BYTES = 2**30
_MAGIC = b"\x89GUMMAP\n"
_HEADER = struct.Struct("<8sIQQ")  # The magic, the format, and the size and hash of the rest.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def save_map(map: Map, path: str | os.PathLike[str]) -> None:
    """Write a map as it is now to a `.gummap` file, which `load_map` opens with no baking."""
    require(isinstance(map, Map), "save_map takes a map, and then a path", map)
    is_named = isinstance(path, str | os.PathLike) and Path(path).suffix.lower() == SUFFIX
    require(is_named, f"the path must end in {SUFFIX}", path)
    try:
        body = msgspec.msgpack.encode(pack_as_it_is(map))
        if len(body) + _HEADER.size > _MAX_BYTES:
            raise ValueError(f"the map takes more than {_MAX_BYTES:,} bytes")
        write_atomically(path, _HEADER.pack(_MAGIC, FORMAT, len(body), xxhash.xxh3_64_intdigest(body)) + body)
    except (OSError, ValueError, OverflowError) as error:
        raise UsageError(f"cannot write {path}: {reason_of(error)}") from None


def read(path: Path) -> Map:
    data = files.read_bytes(path, whole_file(path), _MAX_BYTES)
    if not data.startswith(_MAGIC):
        hint = "`gumption bake` and `gp.save_map` make one. Copy it as a binary file, not as text."
        raise mistake(whole_file(path), "this is not a saved map", hint)
    if len(data) < _HEADER.size:
        raise _damaged(path, "it is cut short")
    _, format_, size, hash_ = _HEADER.unpack_from(data)
    if format_ != FORMAT:
        message = f"this is a map of format {format_}, and this release reads format {FORMAT}"
        raise mistake(whole_file(path), message, "Upgrade Gumption, or bake the level again.")
    if len(body := memoryview(data)[_HEADER.size :]) < size:
        raise _damaged(path, "it is cut short")
    if len(body) > size or xxhash.xxh3_64_intdigest(body) != hash_:
        raise _damaged(path, "its checksum does not match its contents")
    try:
        return unpack_map(msgspec.msgpack.decode(body))
    except (DefinitionError, UsageError, DamageError) as error:
        raise _damaged(path, str(error)) from None
    except (msgspec.DecodeError, *_MALFORMED) as error:
        raise _damaged(path, f"its contents are malformed ({type(error).__name__}: {error})") from None


def _damaged(path: Path, why: str) -> DefinitionError:
    return mistake(whole_file(path), f"the map is damaged: {why}", "Bake or save it again.")
