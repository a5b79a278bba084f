"""Edits definitions in memory and reloads them. No file is ever written."""

from __future__ import annotations

import copy
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from gumption.core.errors import Source, UsageError
from gumption.documents import files
from gumption.engine.definitions.loads import Load
from gumption.inspector.tunables import Tunable, span, tunables
from gumption.world.view import view_of
from gumption.world.world import World

_PLAIN = re.compile(r"[A-Za-z_(\d][\w .%<>=!+*/()-]*(?<! )")
_NOT_TEXT = re.compile(r"true|false|null", re.IGNORECASE)


@dataclass
class _TunedFile:
    """`source` and `on_disk` are the file as it was before any tuning."""

    source: Source
    on_disk: bytes
    text: str

    def edits(self) -> Iterator[dict[str, Any]]:
        old, new = self.source.lines, self.text.split("\n")
        for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            before, after = old[start:end], new[new_start:new_end]
            if len(before) != len(after):
                before, after = ["\n".join(before)], ["\n".join(after)]
            for line, (was, now) in enumerate(zip(before, after, strict=True), start + 1):
                if change != "equal" and was != now:
                    yield {"file": self.source.name, "line": line, "before": was, "after": now}


class Tuning:
    """A tuned file stays tuned until it changes on the disk, or the game reloads it."""

    def __init__(self, world: World) -> None:
        self._world, self._view = world, view_of(world)
        self._drafts: dict[str, _TunedFile] = {}
        self._edits: dict[tuple[str, str], dict[str, Any]] = {}  # Of definitions that have no file.

    @property
    def edits(self) -> list[dict[str, Any]]:
        self._forget_replaced()
        in_structures = (dict(edit) for edit in self._edits.values() if edit["before"] != edit["after"])
        return [*(edit for draft in self._drafts.values() for edit in draft.edits()), *in_structures]

    def _forget_replaced(self) -> None:
        loaded = self._loaded()
        for name in [name for name, draft in self._drafts.items() if loaded.get(name) != draft.text.encode()]:
            del self._drafts[name]

    def tune(self, kind: str, id_: str, value: Any) -> dict[str, Any]:
        found = next((one for one in tunables(self._view.kind(kind)) if one.id == id_), None)
        if found is None:
            raise UsageError(f'{kind} has nothing to tune with the id "{id_}"')
        _require_type(found, value)
        in_file = found.doc.at.line and not found.doc.at.trail
        # What a page sends must never lead to a file being read.
        with files.confined(None):
            edit = self._in_file(found, value) if in_file else self._in_structure(kind, found, value)
        if not in_file:
            self._edits.setdefault((kind, id_), dict(edit))["after"] = edit["after"]
        return edit

    def reload(self) -> None:
        """Reload the files that were saved, and keep the tuning of the others."""
        kept = {}
        for load in self._view.catalog.sources:
            for name, path in zip(load.contents, load.paths, strict=False):
                if (draft := self._drafts.get(name)) and _on_disk(path) == draft.on_disk:
                    kept[name] = draft.text.encode()
        with files.alongside(kept):
            self._world.reload()

    def _loaded(self) -> dict[str, bytes]:
        loads = self._view.catalog.sources
        return {name: data for load in loads for name, data in load.contents.items()}

    def _in_file(self, tunable: Tunable, value: Any) -> dict[str, Any]:
        source, loaded = tunable.doc.at.source, self._loaded()
        if source.path is None or (name := source.path.as_posix()) not in loaded:
            raise UsageError(f"{source.name} was not loaded from a file, so it cannot be tuned")
        number, after = _edited_line(tunable, value, source.path.suffix.lower())
        text = "\n".join([*source.lines[: number - 1], after, *source.lines[number:]])
        self._forget_replaced()
        with files.alongside(loaded | {name: text.encode()}):
            self._world.reload()
        self._drafts.setdefault(name, _TunedFile(source, loaded[name], text)).text = text
        return {"file": source.name, "line": number, "before": source.lines[number - 1], "after": after}

    def _in_structure(self, kind: str, tunable: Tunable, value: Any) -> dict[str, Any]:
        definition, at = self._view.kind(kind).definition, tunable.doc.at
        line = [self._view.catalog.written[name] for name in (kind, *definition.ancestors)]

        def remoteness(load: Load) -> int:
            return next((i for i, one in enumerate(line) if one in load.bundle.kinds), len(line))

        newest_first = self._view.catalog.sources[::-1]
        for load in sorted(newest_first, key=remoteness):
            given = copy.deepcopy(load.given)
            for trail, holder, key in _places(given):
                if trail == at.trail and holder[key] == tunable.doc.plain():
                    if tunable.unwritten:
                        trail, holder, key = f"{trail}.curve", holder[key], "curve"
                    holder[key] = value
                    with files.alongside(self._loaded()):
                        self._world.reload(given)
                    before, after = (f"{trail} = {one!r}" for one in (tunable.as_data()["value"], value))
                    return {"file": at.source.name, "line": 0, "before": before, "after": after}
        raise UsageError(f"{at} cannot be tuned, as it is not among the definitions that were loaded")


def _on_disk(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _places(holder: Any, trail: str = "") -> Iterator[tuple[str, Any, Any]]:
    keys = holder if isinstance(holder, dict) else range(len(holder)) if isinstance(holder, list) else ()
    for key in keys:
        below = (f"{trail}.{key}" if isinstance(holder, dict) else f"{trail}[{key}]").lstrip(".")
        yield below, holder, key
        yield from _places(holder[key], below)


def _require_type(tunable: Tunable, value: Any) -> None:
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    fits, wanted = {
        "number": (is_number, "a number"),
        "curve": (isinstance(value, str | dict), "a curve's name or mapping"),
        "text": (is_number or isinstance(value, str), "text or a number"),
    }[tunable.type]
    if not fits:
        raise UsageError(f"{tunable.label} takes {wanted}, not {json.dumps(value, default=repr)[:60]}")


def _edited_line(tunable: Tunable, value: Any, suffix: str) -> tuple[int, str]:
    doc, written = tunable.doc, _written(value, suffix)
    if not tunable.unwritten:
        start, end = span(doc) or (0, 0)
        return doc.at.line, doc.at.text[:start] + written + doc.at.text[end:]
    at = next(iter(doc.value.values())).key_at
    head, tail = at.text[: at.column - 1], at.text[at.column - 1 :]
    in_braces = doc.at.text[doc.at.column - 1 :].startswith("{")
    gap = ", " if in_braces else "\n" + " " * len(head)
    return at.line, f"{head}{_written('curve', suffix)}: {written}{gap}{tail}"


def _written(value: Any, suffix: str) -> str:
    """In the file's syntax, and in a form that also holds between braces."""
    if isinstance(value, list):
        return f"[{', '.join(_written(item, suffix) for item in value)}]"
    if isinstance(value, dict):
        sign = " = " if suffix == ".toml" else ": "
        pairs = (_written(key, suffix) + sign + _written(item, suffix) for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    plain = isinstance(value, str) and _PLAIN.fullmatch(value) and not _NOT_TEXT.fullmatch(value)
    if plain and suffix in (".yaml", ".yml"):
        return str(value)
    return json.dumps(value, ensure_ascii=not str(value).isprintable(), default=repr)
