"""Choose the importer for a file. Importers are imported on demand, to keep start-up short."""

from __future__ import annotations

from pathlib import Path

from gumption.core.errors import Problem, mistake, suggest
from gumption.documents import files
from gumption.documents.doc import Doc
from gumption.documents.read import parse_document, read_document
from gumption.documents.schemas import ReadContext
from gumption.documents.text import read_source

XML_EXTENSIONS = (".xml", ".scxml", ".btproj")
# The first line of an edited copy in memory that is YAML, whatever the extension of its file.
CONVERTED = "# Converted to YAML for editing.\n"

_NATIVE_KEYS = {"kind", "scenario", "action_set", "brain"}
_GOAP_AI_KEYS = {"max_depth", "algorithm", "solution", "plan", "state", "goals", "actions"}


def open_definition(path: Path, context: ReadContext) -> Doc:
    if (files.in_memory(path) or b"").startswith(CONVERTED.encode()):
        return parse_document(read_source(path), "yaml")
    if path.suffix.lower() in XML_EXTENSIONS:
        return _open_xml(path, context)
    return translate(read_document(path), context)


def _open_xml(path: Path, context: ReadContext) -> Doc:
    from gumption.documents.xml_reader import read_xml

    repairs: list[Problem] = []
    root = read_xml(path, repairs)
    # Only BehaviorTree.CPP accepts a bare & or <, so any other file is read again strictly.
    if repairs and root.tag != "root":
        root = read_xml(path)
    context.warnings += repairs
    if root.tag == "scxml":
        from gumption.engine.formats.scxml import translation as scxml

        return scxml.translate(root, context)
    if root.tag == "root":
        from gumption.engine.formats.btcpp import translation

        return translation.translate(root, context)
    hint = suggest(root.tag, ("scxml", "root"), "The known roots are")
    raise mistake(root.at, f"no known format has the root element <{root.tag}>", hint)


def translate(doc: Doc, context: ReadContext) -> Doc:
    """Recognise a format by its top-level keys. A native or unknown document is returned unchanged."""
    if not isinstance(doc.value, dict) or _NATIVE_KEYS & (keys := set(doc.value)):
        return doc
    if "goal" in keys and keys & {"actions", "state"}:
        from gumption.engine.formats.goap_classic import translate as importer
    # Cranium's sets have `actions` too, and a `name`.
    elif len(keys & _GOAP_AI_KEYS) > 1 and ("goals" in keys or "name" not in keys):
        from gumption.engine.formats.goap_ai import translate as importer
    elif "actions" in keys:
        from gumption.engine.formats.cranium import translate as importer
    elif "definition" in keys:
        from gumption.engine.formats.saddle import translate as importer
    else:
        return doc
    return importer(doc, context)
