"""glTF 2 files, `.gltf` and `.glb`.

trimesh decodes the triangles, and is given only their bytes, so it opens no file or address. Nodes are placed here,
without matrix products from BLAS, whose last bits differ between processors.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import Marker
from gumption.navigation.files.gltf_document import Accessor, GltfFile, Node, Primitive, View
from gumption.navigation.files.levels import MAX_BYTES, Level, reader, require_triangles

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_FLOAT, _INDEX_TYPES = 5126, (5121, 5123, 5125)
_HARMLESS = ("KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "EXT_lights_")
_INSTANCES = "EXT_mesh_gpu_instancing"
_PLAINLY = "Export it without compression, quantisation, sparse accessors or GPU instances."
_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def read_level(path: Path, up: str) -> Level:
    """glTF is always y-up, so for `up="z"` it is turned as Blender and Panda3D turn it."""
    file = GltfFile(path)
    for name in file.document.extensions_required:
        if not name.startswith(_HARMLESS):
            raise file.error(f'it needs the extension "{name[:80]}", which is not read', _PLAINLY)
    placed: list[tuple[Primitive, Floats]] = []
    markers, count = [], 0
    with np.errstate(all="ignore"):
        for index, node, matrix in _walk(file, _Y_UP_TO_Z_UP if up == "z" else np.eye(4)):
            if node.mesh is not None:
                for primitive in file.item("mesh", file.document.meshes, node.mesh).primitives:
                    require_triangles(count := count + _size(file, primitive), path)
                    if primitive.mode in (_TRIANGLES, _STRIP, _FAN) and "POSITION" in primitive.attributes:
                        placed.append((primitive, matrix))
            elif node.name and not node.children and node.camera is None and not _is_light(node):
                markers.append(_marker(index, node, matrix))
        return Level(*_joined(file, placed), markers)


read = reader(read_level)


def _walk(file: GltfFile, world: Floats) -> Iterator[tuple[int, Node, Floats]]:
    """The nodes of the scene, parents first, each with its matrix in the world."""
    document = file.document
    if document.scenes:
        roots = list(file.item("scene", document.scenes, document.scene).nodes)
    else:
        children = {child for node in document.nodes for child in node.children}
        roots = [index for index in range(len(document.nodes)) if index not in children]
    stack, seen = [(index, world) for index in reversed(roots)], set()
    while stack:
        index, parent = stack.pop()
        node = file.item("node", document.nodes, index)
        if index in seen:
            raise file.error(f"node {index} has two parents, or is its own ancestor")
        if _INSTANCES in (node.extensions or ()):
            raise file.error(f'node {index} uses "{_INSTANCES}", which is not read', _PLAINLY)
        seen.add(index)
        matrix = _product(parent, _matrix(node))
        if not np.isfinite(matrix).all():
            raise file.error(f"the transform of node {index} is not finite")
        yield index, node, matrix
        stack += [(child, matrix) for child in reversed(node.children)]


def _matrix(node: Node) -> Floats:
    if node.matrix is not None:
        return np.array(node.matrix).reshape(4, 4).T
    x, y, z, w = node.rotation
    s = 2 / (x * x + y * y + z * z + w * w or 1.0)
    matrix = np.eye(4)
    matrix[:3, :3] = [
        [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
        [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
        [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
    ]
    matrix[:3, :3] *= node.scale
    matrix[:3, 3] = node.translation
    return matrix


def _product(a: Floats, b: Floats) -> Floats:
    return sum((a[:, k, None] * b[k] for k in range(len(b))), np.zeros((len(a), b.shape[1])))


def _is_light(node: Node) -> bool:
    return "KHR_lights_punctual" in (node.extensions or ())


def _marker(index: int, node: Node, matrix: Floats) -> Marker:
    """Blender names copies `spawn.001`, `spawn.002` and so on, and they are all called `spawn` here."""
    properties = dict(node.extras) if isinstance(node.extras, dict) else {}
    stem, _, number = node.name.rpartition(".")
    type_ = properties.pop("type") if isinstance(properties.get("type"), str) else ""
    name = stem if stem and len(number) == 3 and number.isdigit() else node.name
    return Marker(name, type_, (tuple(matrix[:3, 3].tolist()),), properties=properties, id=index)


def _size(file: GltfFile, primitive: Primitive) -> int:
    """In triangles, or in threes of vertices if those are more. It is known before anything is decoded."""
    vertices, corners = (
        0 if index is None else file.item("accessor", file.document.accessors, index).count
        for index in (primitive.attributes.get("POSITION"), primitive.indices)
    )
    corners = corners or vertices
    return max(corners if primitive.mode in (_STRIP, _FAN) else corners // 3, vertices // 3, 1)


def _joined(file: GltfFile, placed: list[tuple[Primitive, Floats]]) -> tuple[Floats, Ints]:
    decoder = _Decoder(file)
    vertices, triangles, count = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0
    for primitive, matrix in placed:
        points, corners = decoder.decode(primitive.attributes["POSITION"], primitive.indices, primitive.mode)
        vertices.append(_product(points, matrix[:3, :3].T) + matrix[:3, 3])
        triangles.append(corners + count)
        count += len(points)
    return np.concatenate(vertices), np.concatenate(triangles)


class _Decoder:
    def __init__(self, file: GltfFile) -> None:
        try:
            from trimesh.exchange.gltf import load_gltf
        except ImportError:
            hint = "Install it with: pip install trimesh. An .obj file needs nothing more."
            raise file.error("reading glTF needs the package trimesh", hint) from None
        self._file, self._bytes_read = file, 0
        self._load: Any = load_gltf
        self.decode, self._buffer = cache(self._decode), cache(self._read_buffer)

    def _read_buffer(self, index: int) -> memoryview:
        data = self._file.buffer(index)
        self._bytes_read += len(data)
        if self._bytes_read > MAX_BYTES:
            raise self._file.error(f"its buffers hold more than {MAX_BYTES:,} bytes", "Export less of it.")
        return memoryview(data)

    def _decode(self, position: int, indices: int | None, mode: int) -> tuple[Floats, Ints]:
        file, accessors, views, buffers = self._file, [], [], {}
        forms = [(position, "VEC3", (_FLOAT,)), (indices, "SCALAR", _INDEX_TYPES)]
        for place, (index, shape, types) in enumerate(forms[: 1 + (indices is not None)]):
            assert index is not None
            accessor: Accessor = file.document.accessors[index]
            if accessor.buffer_view is None or accessor.sparse is not None:
                raise file.error(f"accessor {index} is sparse or compressed", _PLAINLY)
            if accessor.type != shape or accessor.component_type not in types:
                raise file.error(f"accessor {index} has the wrong type for its use", _PLAINLY)
            view: View = file.item("buffer view", file.document.buffer_views, accessor.buffer_view)
            buffers[str(place)] = self._buffer(view.buffer)
            views.append(msgspec.structs.replace(view, buffer=place))
            accessors.append(msgspec.structs.replace(accessor, buffer_view=place))
        # trimesh skips fans, so the positions and the corners are each decoded as a list of points.
        attributes = {"POSITION": 0} | ({} if indices is None else {"_CORNERS": 1})
        lone = {
            "asset": {"version": "2.0"},
            "buffers": [{"uri": name} for name in buffers],
            "bufferViews": views,
            "accessors": accessors,
            "meshes": [
                {"primitives": [{"attributes": {"POSITION": n}, "mode": 0} for n in attributes.values()]}
            ],
        }
        try:
            loaded = self._load(io.BytesIO(msgspec.json.encode(lone)), resolver=buffers, skip_materials=True)
            points, *listed = (part["vertices"] for part in loaded["geometry"].values())
        except (AssertionError, ValueError, OverflowError):
            raise file.error(f"the data of the mesh with accessor {position} is cut short") from None
        corners = np.array(listed[0], np.int64).reshape(-1) if listed else np.arange(len(points))
        if corners.max(initial=-1) >= len(points):
            raise file.error(f"accessor {indices} names vertex {corners.max()}, of only {len(points):,}")
        if not np.isfinite(points).all():
            raise file.error(f"accessor {position} has a vertex that is not finite")
        return np.array(points, np.float64), _triangles(corners, mode)


def _triangles(corners: Ints, mode: int) -> Ints:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    i = np.arange(max(len(corners) - 2, 0))
    places = (i + 1, i + 2, 0 * i) if mode == _FAN else (i, i + 1 + i % 2, i + 2 - i % 2)
    return corners[np.stack(places, axis=1)]
