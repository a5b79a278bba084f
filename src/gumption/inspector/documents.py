"""The documents that a world's definitions were read from, and where in them each node is written."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from gumption import demos
from gumption.core.errors import Location, UsageError, suggest
from gumption.documents import files
from gumption.documents.doc import Doc, from_python
from gumption.documents.edits import Step
from gumption.documents.merging import text_of
from gumption.documents.read import EXTENSIONS, read_document
from gumption.documents.schemas import ReadContext
from gumption.documents.write import dump
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.drafts import STRUCTURE, Draft
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.loads import Load
from gumption.engine.definitions.reading import new_reading
from gumption.engine.formats.importers import CONVERTED, open_definition, translate

_PACKAGED = Path(demos.__file__).resolve().parent
# By load, each document's name, its value, and whether an importer translated it.
_READ: WeakKeyDictionary[Load, dict[str, tuple[Doc, bool]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Document:
    """`name` is that of a load's file, or `STRUCTURE`. What is imported or has no file is edited as YAML."""

    id: str
    load: Load
    name: str
    doc: Doc
    imported: bool

    @property
    def draft(self) -> Draft | None:
        return self.load.drafts.get(self.name)

    @property
    def file(self) -> Path | None:
        return None if self.name == STRUCTURE or self.load.folder is None else self.load.folder / self.name

    @property
    def is_converted(self) -> bool:
        return self.imported or self.load.contents.get(self.name, b"").startswith(CONVERTED.encode())

    @property
    def syntax(self) -> str:
        if self.is_converted or self.name == STRUCTURE:
            return "yaml"
        return EXTENSIONS[Path(self.name).suffix.lower()]

    @cached_property
    def text(self) -> str:
        if self.draft is not None:
            return text_of(self.draft.data)
        if self.name == STRUCTURE:
            return dump(self.doc.plain(), "yaml")
        return converted(self.doc.plain()) if self.imported else text_of(self.load.contents[self.name])

    @property
    def why_only_a_copy(self) -> str | None:
        if self.file is None:
            return "It was not loaded from a file on this machine."
        if self.is_converted:
            return "Its own format cannot hold these edits, so the copy is converted to YAML."
        return "It is one of the demos." if self.file.resolve().is_relative_to(_PACKAGED) else None

    @cached_property
    def located(self) -> dict[Location, list[tuple[list[Step], Doc]]]:
        found: dict[Location, list[tuple[list[Step], Doc]]] = {}
        for path, doc in _walk(self.doc, []):
            found.setdefault(doc.at, []).append((path, doc))
        return found


def converted(value: Any) -> str:
    return CONVERTED + dump(value, "yaml")


def _walk(doc: Doc, path: list[Step]) -> Iterator[tuple[list[Step], Doc]]:
    yield path, doc
    if isinstance(doc.value, dict | list):
        for step, item in doc.value.items() if isinstance(doc.value, dict) else enumerate(doc.value):
            yield from _walk(item, [*path, step])


def _read(load: Load) -> dict[str, tuple[Doc, bool]]:
    """Reads the load again from its copies, as an importer needs the fields of the kind that names its file."""
    if load in _READ:
        return _READ[load]
    found = {}
    if not isinstance(load.given, Path):
        found[STRUCTURE] = load.built or from_python(load.given), False

    def open_(path: Path, reading: ReadContext) -> Doc:
        name, syntax = path.as_posix(), EXTENSIONS.get(path.suffix.lower())
        is_draft = load.contents.get(name, b"").startswith(CONVERTED.encode())
        if is_draft or syntax in (None, "ron"):
            doc, imported = open_definition(path, reading), not is_draft
        else:
            doc = translate(written := read_document(path), reading)
            imported = doc is not written
        # The reader may add keys at the top.
        found[name] = replace(doc, value=dict(doc.value)) if isinstance(doc.value, dict) else doc, imported
        return doc

    with files.reading_from(load.contents):
        replace(load, folder=None).read(replace(new_reading(), open=open_))
    return _READ.setdefault(load, found)


class Documents:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.all: dict[str, Document] = {}
        for load in catalog.sources:
            for name, (doc, imported) in _read(load).items() if load.role != "globals" else ():
                id_ = name or (load.subject[1] if load.subject else "scenario")
                earlier = self.all.get(id_)
                document = Document(id_, load, name, doc, imported)
                if earlier is not None and name and earlier.file != document.file:
                    document = replace(document, id=str(document.file))
                self.all[document.id] = document

    def get(self, id_: str) -> Document:
        if id_ not in self.all:
            hint = suggest(id_, self.all, "The documents are")
            raise UsageError(f'this world has loaded no document "{id_[:200]}". {hint}')
        return self.all[id_]

    def place(self, kind: Kind, doc: Doc) -> tuple[Document, list[Step]] | None:
        """Where a part of a kind is written."""
        inner = doc.value.get("sequence") if isinstance(doc.value, dict) else None
        if inner is not None and inner.at is doc.at and not self._has_sequence_key(doc):
            doc = inner  # A list that stands for a sequence.
        line = [self.catalog.written[name] for name in (kind.name, *kind.definition.ancestors)]

        def remoteness(document: Document) -> int:
            return next((i for i, one in enumerate(line) if one in document.load.bundle.kinds), len(line))

        # Structures share their locations, and so do the values that an importer makes of one element.
        found = [
            (document, path, other)
            for document in sorted(self.all.values(), key=remoteness)
            for path, other in document.located.get(doc.at, ())
            if type(other.value) is type(doc.value)
        ]
        if len(found) > 1:
            value = doc.plain()
            found.sort(key=lambda one: one[2].plain() != value)
        return found[0][:2] if found else None

    def _has_sequence_key(self, doc: Doc) -> bool:
        written = (other for one in self.all.values() for _, other in one.located.get(doc.at, ()))
        return any(isinstance(other.value, dict) and "sequence" in other.value for other in written)

    def definition(self, kind: Kind) -> dict[str, Any]:
        parts = [(kind.definition.record.doc, kind.name)]
        parts += [part for node in kind.nodes for part in node.written_parts()]
        places = {id_: place for doc, id_ in parts if (place := self.place(kind, doc))}
        return {
            "documents": {
                one.id: {
                    "name": Path(one.id).name,
                    "value": one.doc.plain(),
                    "saving": "copy" if one.why_only_a_copy else "file",
                }
                for one, _ in places.values()
            },
            "places": {id_: {"document": one.id, "path": path} for id_, (one, path) in places.items()},
        }
