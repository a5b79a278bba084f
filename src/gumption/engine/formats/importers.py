"""Tells which tool a file is from."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from gumption.core.errors import Problem, mistake, suggest
from gumption.documents.doc import Doc
from gumption.documents.read import read_document
from gumption.documents.schemas import ReadContext

# Modules are named, not imported, so that a game pays only for the formats that it uses.

_GOAP_AI_KEYS = {"max_depth", "algorithm", "solution", "plan", "state", "goals", "actions"}

# For formats in YAML, JSON, TOML or RON: a test of the top-level keys, and a module with `translate(doc, reading)`.
_BY_KEYS: list[tuple[Callable[[set[str]], bool], str]] = [
    (lambda keys: "goal" in keys and bool(keys & {"actions", "state"}), "goap_classic"),
    # Cranium's sets have `actions` too, and a `name`.
    (lambda keys: len(keys & _GOAP_AI_KEYS) > 1 and ("goals" in keys or "name" not in keys), "goap_ai"),
    (lambda keys: "actions" in keys, "cranium"),
    (lambda keys: "definition" in keys, "saddle"),
]
# For formats in XML: the root element's tag, and a module with `translate(element, reading)`.
_BY_ROOT = {"scxml": "scxml", "root": "btcpp.translation"}
# Their own tools accept a bare & or <, so their users write them.
_LAX_ROOTS = {"root"}
XML_EXTENSIONS = (".xml", ".scxml", ".btproj")
# For formats with a syntax of their own: a module with `read(path, reading)`.
_BY_EXTENSION: dict[str, str] = {}

_OUR_KEYS = {"kind", "scenario", "action_set", "brain"}


def open_definition(path: Path, reading: ReadContext) -> Doc:
    if (module := _BY_EXTENSION.get(path.suffix.lower())) is not None:
        return import_module(f"gumption.engine.formats.{module}").read(path, reading)  # type: ignore[no-any-return]
    if path.suffix.lower() in XML_EXTENSIONS:
        return _open_xml(path, reading)
    return translate(read_document(path), reading)


def _open_xml(path: Path, reading: ReadContext) -> Doc:
    from gumption.documents.xml_reader import read_xml

    repairs: list[Problem] = []
    root = read_xml(path, repairs)
    if repairs and root.tag not in _LAX_ROOTS:
        root = read_xml(path)
    reading.warnings += repairs
    if (module := _BY_ROOT.get(root.tag)) is None:
        hint = suggest(root.tag, _BY_ROOT, "The known roots are")
        raise mistake(root.at, f"no known format has the root element <{root.tag}>", hint)
    return import_module(f"gumption.engine.formats.{module}").translate(root, reading)  # type: ignore[no-any-return]


def translate(doc: Doc, reading: ReadContext) -> Doc:
    if isinstance(doc.value, dict) and not _OUR_KEYS & (keys := set(doc.value)):
        for matches, module in _BY_KEYS:
            if matches(keys):
                return import_module(f"gumption.engine.formats.{module}").translate(doc, reading)  # type: ignore[no-any-return]
    return doc
