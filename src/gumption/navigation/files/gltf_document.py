"""The parts of a glTF 2 file that say where its triangles are, and the buffers that hold them."""

from __future__ import annotations

import base64
import json
import re
import struct
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec

from gumption.core.arguments import int_if_whole
from gumption.core.errors import DefinitionError, Location, Source, mistake
from gumption.documents import files
from gumption.documents.text import normalise
from gumption.navigation.files.levels import MAX_BYTES, whole_file

Index = Annotated[int, msgspec.Meta(ge=0)]

_GLB = struct.Struct("<4sII")
_CHUNK = struct.Struct("<I4s")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:")
_AGAIN = "Export it again."


class Part(msgspec.Struct, rename="camel", omit_defaults=True):
    pass


class Asset(Part):
    version: str


class Buffer(Part):
    uri: str | None = None


class View(Part):
    """Its offsets, and an accessor's, are only passed on to trimesh."""

    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Annotated[int, msgspec.Meta(ge=4, le=252)] | None = None


class Accessor(Part):
    component_type: int
    count: Index
    type: str
    buffer_view: Index | None = None
    byte_offset: Index = 0
    sparse: Any = None


class Primitive(Part):
    attributes: dict[str, Index]
    indices: Index | None = None
    mode: int = 4


class Mesh(Part):
    primitives: list[Primitive]


class Node(Part):
    name: str = ""
    children: tuple[Index, ...] = ()
    mesh: Index | None = None
    camera: Index | None = None
    matrix: Annotated[list[float], msgspec.Meta(min_length=16, max_length=16)] | None = None
    translation: tuple[float, float, float] = (0.0, 0.0, 0.0)
    rotation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[float, float, float] = (1.0, 1.0, 1.0)
    extensions: dict[str, Any] | None = None
    extras: Any = None


class Scene(Part):
    nodes: tuple[Index, ...] = ()


class Document(Part):
    asset: Asset
    scene: Index = 0
    scenes: tuple[Scene, ...] = ()
    nodes: tuple[Node, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    buffer_views: tuple[View, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    extensions_required: tuple[str, ...] = ()


class GltfFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        data = files.read_bytes(path, whole_file(path), MAX_BYTES)
        header, self._binary = self._chunks(data) if data.startswith(b"glTF") else (data, None)
        try:
            text = normalise(header.decode(json.detect_encoding(header)))
            self.document = msgspec.convert(
                json.loads(text, parse_float=lambda word: int_if_whole(float(word))), Document
            )
        except UnicodeDecodeError:
            raise self.error("this is not glTF, which is UTF-8 text or a .glb file") from None
        except json.JSONDecodeError as error:
            at = Location(Source(str(path), text, path), error.lineno, error.colno)
            at = at if header is data and "\0" not in text else whole_file(path)
            raise mistake(at, f"this is not glTF, since its JSON is broken: {error.msg}", _AGAIN) from None
        except (msgspec.ValidationError, ValueError, RecursionError) as error:
            raise self.error(f"this is not glTF 2: {error}") from None
        if not self.document.asset.version.startswith("2."):
            raise self.error(f'only glTF 2 is read, and this is version "{self.document.asset.version[:20]}"')

    def error(self, message: str, hint: str = _AGAIN) -> DefinitionError:
        return mistake(whole_file(self.path), message, hint)

    def item(self, what: str, items: tuple[Any, ...], index: int) -> Any:
        if index >= len(items):
            raise self.error(f"it refers to {what} {index}, which it does not have")
        return items[index]

    def buffer(self, index: int) -> bytes:
        uri = self.item("buffer", self.document.buffers, index).uri
        if uri is None:
            if index or self._binary is None:
                raise self.error(f"buffer {index} has no data")
            return self._binary
        if uri.startswith("data:"):
            try:
                return base64.b64decode(uri.partition(";base64,")[2], validate=True)
            except ValueError:
                raise self.error(f"the data of buffer {index} is not base64") from None
        name = PurePosixPath(unquote(uri).replace("\\", "/"))
        file = self.path.parent / name
        if (
            _SCHEME.match(str(name))
            or name.is_absolute()
            or ".." in name.parts
            or not files.identity(file).is_relative_to(files.identity(self.path.parent))
        ):
            message = f'buffer {index} is at "{uri[:200]}", which is outside the folder of this file'
            raise self.error(message, "Put it in that folder, or export one .glb file.")
        return files.read_bytes(file, whole_file(file), MAX_BYTES)

    def _chunks(self, data: bytes) -> tuple[bytes, bytes | None]:
        if len(data) < _GLB.size or len(data) < (length := _GLB.unpack_from(data)[2]):
            raise self.error("the file is cut short")
        chunks: dict[bytes, bytes] = {}
        start = _GLB.size
        while start + _CHUNK.size <= length and len(chunks) < 2:
            size, type_ = _CHUNK.unpack_from(data, start)
            start += _CHUNK.size + size
            if start > length or type_ in chunks:
                raise self.error("the file is damaged")
            chunks[type_] = data[start - size : start]
        if b"JSON" not in chunks:
            raise self.error("this is not glTF 2, since it has no JSON part")
        return chunks[b"JSON"], chunks.get(b"BIN\0")
