"""The tiles of a Tiled layer, from every encoding."""

from __future__ import annotations

import base64
import sys
import zlib

import numpy as np

from gumption.core.arguments import int_if_whole
from gumption.native.arrays import Ints
from gumption.navigation.files.tiled_records import EditorObject

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_CELLS = 4096 * 4096
_FAR = -(2**31)


def chunks_of(layer: EditorObject) -> list[tuple[EditorObject, int, int, int, int]]:
    """Each block of tiles with its x, y, width and height. A finite layer is one block."""
    chunks = layer.records("chunks")
    if not chunks and layer.has("chunks"):
        return []
    return [
        (part, part.whole("x", 0, _FAR), part.whole("y", 0, _FAR), part.whole("width"), part.whole("height"))
        for part in chunks or [layer]
    ]


def tiles_of(layer: EditorObject, infinite: bool) -> tuple[Ints, Ints]:
    """The (column, row) of each tile, and its global id with the flip flags still in it."""
    cells, gids = [np.empty((0, 2), np.int64)], [np.empty(0, np.int64)]
    for chunk, x, y, width, height in chunks_of(layer):
        if infinite and chunk is layer and not str(layer.data.get("data") or "").strip():
            continue
        found = _decoded(layer, chunk, width * height)
        if len(found) != width * height:
            count = "more" if len(found) > width * height else f"{len(found):,}"
            name = layer.text("name")
            raise chunk.error(f'the layer "{name}" needs {width} x {height} tiles here, and has {count}')
        used = np.flatnonzero(found)
        cells.append(np.stack([used % max(width, 1) + x, used // max(width, 1) + y], axis=1))
        gids.append(found[used])
    return np.concatenate(cells), np.concatenate(gids)


def _decoded(layer: EditorObject, chunk: EditorObject, count: int) -> Ints:
    encoding, data = layer.text("encoding"), chunk.data.get("data")
    if encoding not in ("", "csv", "base64"):
        raise layer.error(
            f'the encoding "{encoding}" is not known', "Save the layers as CSV or Base64.", "encoding"
        )
    if isinstance(data, str) and encoding == "base64":
        return np.frombuffer(_unpacked(layer, chunk, count * 4), "<u4").astype(np.int64)
    if isinstance(data, str):
        data = data.replace(",", " ").split()
    elif isinstance(data, list) and float in set(map(type, data)):
        data = list(map(int_if_whole, data))
    try:
        if isinstance(data, list) and set(map(type, data)) <= {int, str}:
            gids = np.fromiter(map(int, data), np.int64, len(data))
            if not (gids >> 32).any():
                return gids
    except (ValueError, OverflowError):
        pass
    raise chunk.error(f"the tiles must be whole numbers from 0 to {2**32 - 1:,}", key="data")


def _unpacked(layer: EditorObject, chunk: EditorObject, size: int) -> bytes:
    compression = layer.text("compression")
    if compression not in ("", "zlib", "gzip", "zstd"):
        raise layer.error(
            f'the compression "{compression}" is not known', "Use zlib, gzip or zstd.", "compression"
        )
    try:
        data = base64.b64decode("".join(chunk.text("data").split()), validate=True)
        complete = True
        if compression:
            # 47 accepts both zlib's and gzip's header. One tile too many is enough to detect excess data.
            stream = zstd.ZstdDecompressor() if compression == "zstd" else zlib.decompressobj(47)
            data = stream.decompress(data, size + 4)
            complete = stream.eof or len(data) > size
    except (ValueError, zlib.error, zstd.ZstdError) as error:
        raise chunk.error(f"the tiles are damaged: {error}", key="data") from None
    if not complete or len(data) % 4:
        raise chunk.error("the tiles are cut short", key="data")
    return data
