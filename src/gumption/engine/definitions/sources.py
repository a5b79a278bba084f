"""A catalog's sources as plain data, from which it is made again with no file at hand."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from gumption.brains.host import Host
from gumption.brains.public import AnyCurve
from gumption.core.errors import DefinitionError, Location, Problem, Source, mistake
from gumption.core.layout import Layout
from gumption.core.state import State
from gumption.documents.doc import from_python
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.loads import SETUP_KEYS, Load, Role
from gumption.engine.definitions.reading import new_reading


class _PackedLoad(msgspec.Struct):
    """Structures travel as JSON text, which has no limit on whole numbers."""

    role: Role
    given: str
    fields: str
    replaces: bool
    files: list[tuple[str, bytes]]


class _Packed(msgspec.Struct):
    loads: list[_PackedLoad]
    curves: dict[str, str]
    granted: dict[str, list[str]]


def pack_sources(catalog: Catalog) -> dict[str, Any]:
    """Dicts, lists, text and bytes. Files are named relative to the one that was loaded."""
    return {
        "loads": [_pack(load) for load in catalog.sources],
        "curves": {
            key: json.dumps(catalog.written_curves.get(key, curve.name))
            for key, curve in catalog.curves.items()
        },
        "granted": {kind: sorted(names) for kind, names in sorted(catalog.granted.items())},
    }


def catalog_from(packed: Any, host: Host) -> Catalog:
    """The catalog that was packed, ready to adopt. Anything wrong with the data is a `DefinitionError`."""
    try:
        checked = msgspec.convert(packed, _Packed)
        unread = [_unpack(load) for load in checked.loads]
        written = {key: json.loads(text) for key, text in checked.curves.items()}
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise mistake(Location(Source("<stored definitions>")), f"they are damaged: {error}") from None
    loads, problems = [], []
    for load in unread:
        loads.append(load.read(reading := new_reading()))
        problems += reading.problems
    reading = new_reading()
    curves = {
        key: AnyCurve().read(from_python(one, f"<curve {key}>"), reading) for key, one in written.items()
    }
    catalog = assemble(loads, host.state, problems)
    if problems or reading.problems:
        raise DefinitionError([*problems, *reading.problems])
    granted = {kind: frozenset(names) for kind, names in checked.granted.items()}
    return replace(catalog, curves=curves, written_curves=written, granted=granted)


def assemble(loads: Sequence[Load], state: State, problems: list[Problem]) -> Catalog:
    """The catalog of a world that has made these loads, and nothing else."""
    catalog = Catalog(state.settings.point, Layout())
    newest = {kind.name: kind for load in loads if load.replaces for kind in load.bundle.kinds}
    for load in loads:
        bundle = load.bundle
        # What a replaced kind declared goes with it, or its globals would clash with its successor's.
        gone = [kind.record for kind in bundle.kinds if newest.get(kind.name, kind) is not kind]
        parts = {
            id(part)
            for record in gone
            for key in ("globals", "action_sets", "attitudes")
            for part in record[key]
        }
        bundle = replace(
            bundle,
            globals=tuple(one for one in bundle.globals if id(one) not in parts),
            attitudes=tuple(one for one in bundle.attitudes if id(one) not in parts),
            action_sets=tuple(one for one in bundle.action_sets if id(one) not in parts),
        )
        catalog = catalog.plus(bundle, state, problems, load.replaces)
    return replace(catalog, sources=tuple(loads))


def _pack(load: Load) -> dict[str, Any]:
    folders: dict[Path, Path] = {}  # From this machine's to the packed ones.

    def portable(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: portable(item) for key, item in value.items()}
        if isinstance(value, list):
            return [portable(item) for item in value]
        if isinstance(value, str):
            path = Path(value.replace("\\", "/"))
            if path.is_absolute() and path.as_posix() in load.contents:
                return (folders.setdefault(path.parent, Path(f"@{len(folders)}")) / path.name).as_posix()
        return value

    given = load.given
    if isinstance(given, Path):
        folders[given.parent], given = Path(), given.name
    elif load.role == "scenario":
        given = portable({key: value for key, value in given.items() if key not in SETUP_KEYS})
        given.setdefault("kinds", [])
    elif load.role == "definition":
        given = portable(given)
    return {
        "role": load.role,
        "given": json.dumps(given),
        "fields": json.dumps(load.fields),
        "replaces": load.replaces,
        "files": [
            [name, data] for path, data in load.contents.items() for name in _names(Path(path), folders, load)
        ],
    }


def _names(path: Path, folders: dict[Path, Path], load: Load) -> list[str]:
    """Every name by which the packed definition may ask for a file."""
    within = [folder for folder in folders if path.is_relative_to(folder) and path.anchor == folder.anchor]
    names = [folders[folder] / path.relative_to(folder) for folder in within]
    # A path that a file spells out in full is in the contents already.
    spelt_out = path.is_absolute() and any(
        os.fsencode(folder.as_posix()) in data for folder in within for data in load.contents.values()
    )
    return [name.as_posix() for name in ([*names, path] if spelt_out or not names else names)]


def _unpack(packed: _PackedLoad) -> Load:
    given, fields = json.loads(packed.given), json.loads(packed.fields)
    if not isinstance(fields, dict | None):
        raise ValueError("fields must be a mapping")
    if packed.role != "globals" and not isinstance(given, dict):
        if not isinstance(given, str):
            raise ValueError("a definition must be a mapping or the name of a file")
        given = Path(given)
    return Load(packed.role, given, fields, packed.replaces, contents=dict(packed.files))
