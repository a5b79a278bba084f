"""One load of definitions, kept so that it can be read again."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from gumption.core.collector import collector_paused
from gumption.core.errors import DefinitionError, Location, Source, UsageError
from gumption.documents import files
from gumption.documents.doc import Doc, from_python
from gumption.documents.schemas import BAD, ReadContext
from gumption.engine.definitions.drafts import Draft
from gumption.engine.definitions.reading import SCENARIO, Bundle, Definition, category, opened, read_bundle
from gumption.expressions.fields import Fields

Role = Literal["definition", "scenario", "globals"]

# What a scenario says about the start of a world. It is no part of the catalog.
SETUP_KEYS = ("seed", "tick_rate", "dimensions", "up", "map", "path_budget", "spawn")


@dataclass(frozen=True, eq=False)
class Load:
    """`given` is a path or a plain structure, and `contents` holds every file that reading it opened.

    `folder` is where relative paths started, or None if the files are not on this disk.
    The kinds of a load that `replaces` take the place of earlier ones of their names.
    """

    role: Role
    given: Any
    fields: Any = None
    replaces: bool = False
    folder: Path | None = None
    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    bundle: Bundle = field(default_factory=Bundle, repr=False)
    setup: Mapping[str, Any] = field(default_factory=dict, repr=False)
    built: Doc | None = field(default=None, repr=False)  # `given`, with the lines of Python that built it.
    drafts: dict[str, Draft] = field(default_factory=dict, repr=False)  # By the names in `contents`.
    lost_edits: tuple[str, ...] = ()  # A message for each draft that gave way to its file.

    @staticmethod
    @collector_paused()
    def of(role: Role, definition: Definition | Doc, fields: Any = None) -> Load:
        """One that has yet to be read. A structure is copied, as the game may go on to change it."""
        given: Any
        if isinstance(definition, str | os.PathLike) and role != "globals":
            given = Path(definition)
        elif isinstance(definition, Mapping | Doc) or role == "globals":
            given = from_python(definition, "<globals>" if role == "globals" else "<definition>").plain()
        else:
            raise UsageError(f"a definition is a path or a dict, not a {type(definition).__name__}")
        if fields is not None:
            fields = from_python({"fields": fields}, "<load>").plain()["fields"]
        built = definition if isinstance(definition, Doc) else None
        return Load(role, given, fields, folder=files.start_folder(), built=built)

    @property
    def subject(self) -> tuple[str, str] | None:
        """The category and name of the one definition that was loaded."""
        if self.role != "definition" or not (found := self.bundle.kinds or self.bundle.action_sets):
            return None
        return "kind" if self.bundle.kinds else "action set", found[0].name

    @property
    def paths(self) -> list[Path]:
        return [] if self.folder is None else [self.folder / name for name in self.contents]

    @collector_paused()
    def read(self, reading: ReadContext) -> Load:
        """The same load, with what its source says now."""
        with self._source(), files.capturing() as contents:
            if self.role == "scenario":
                bundle, setup = self._read_scenario(reading)
            else:
                read = self._read_globals if self.role == "globals" else self._read_definition
                bundle, setup = read(reading), {}
        return replace(self, contents=contents, bundle=bundle, setup=setup)

    def is_current(self) -> bool:
        """Whether its files are as they were, which is much quicker to learn than what they say."""
        with self._source(), files.capturing():
            try:
                return all(
                    files.read_bytes(Path(name), Location(Source(name)), len(data)) == data
                    for name, data in self.contents.items()
                )
            except DefinitionError:
                return False

    def _source(self) -> AbstractContextManager[None]:
        if self.folder is not None:
            return files.starting_at(self.folder)
        if not self.contents and files.start_folder() is None:  # It has no copies yet, but its caller does.
            return nullcontext()
        return files.reading_from(self.contents)

    def _read_globals(self, reading: ReadContext) -> Bundle:
        fields = Fields().read(from_python(self.given, "<globals>"), reading)
        return Bundle(globals=() if fields is BAD else fields)

    def _read_definition(self, reading: ReadContext) -> Bundle:
        # An importer finds the fields as it finds those of a kind that names the file.
        declared = None if self.fields is None else from_python({"fields": self.fields}, "<load>")
        reading.root = declared
        with opened(self.built or self.given, reading) as doc:
            if declared is not None and isinstance(doc.value, dict):
                own = doc.value["fields"].value if "fields" in doc.value else None
                if isinstance(own, dict | None):
                    doc.value["fields"] = Doc((own or {}) | declared.value["fields"].value, doc.at)
            return read_bundle(doc, reading)

    def _read_scenario(self, reading: ReadContext) -> tuple[Bundle, dict[str, Any]]:
        with opened(self.built or self.given, reading) as doc:
            if not isinstance(doc.value, dict) or (doc.value and category(doc) not in ("scenario", None)):
                reading.report(doc.at, "this is no longer a scenario")
                return Bundle(), {}
            rest = {key: value for key, value in doc.value.items() if key != "map"}
            record = SCENARIO.read(replace(doc, value=rest), reading)
        return Bundle.of(record["kinds"], record), setup_of(doc)


def setup_of(scenario: Doc) -> dict[str, Any]:
    return {key: scenario.value[key].plain() for key in ("scenario", *SETUP_KEYS) if key in scenario.value}


def scenario_name(loads: Iterable[Load]) -> str | None:
    return next((str(name) for load in loads if (name := load.setup.get("scenario"))), None)
