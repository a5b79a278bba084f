"""Edits the documents of a running world, with undo and redo."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from gumption.core.errors import UsageError
from gumption.documents import files
from gumption.documents.doc import from_python
from gumption.documents.edits import Edit, edited, path_text
from gumption.documents.merging import encoded_like, merged
from gumption.documents.outline import Outline
from gumption.documents.splicing import spliced
from gumption.engine import reloading
from gumption.engine.definitions.drafts import STRUCTURE, Draft
from gumption.engine.formats.importers import CONVERTED
from gumption.inspector.documents import Document, Documents, converted
from gumption.inspector.replay import Replay
from gumption.world.view import control_of, view_of
from gumption.world.world import World

_UNDO_STEPS = 200


class _Change(NamedTuple):
    document: str
    label: str
    before: str
    after: str


class Editor:
    """The edits themselves are drafts in the world's loads, so they outlast a reload."""

    def __init__(self, world: World) -> None:
        self._view, self._simulation = view_of(world), control_of(world).simulation
        self._documents: Documents | None = None
        self._done: list[_Change] = []
        self._undone: list[_Change] = []
        self.replay: Replay | None = None  # One that is under way.
        self.count = 0  # Of edits, undos and redos.
        self.map_has_changed = False  # In a file that only a new world reads.
        self._first_loads = self._view.catalog.sources

    @property
    def documents(self) -> Documents:
        if self._documents is None or self._documents.catalog is not self._view.catalog:
            self._documents = Documents(self._view.catalog)
        return self._documents

    def unsaved(self) -> list[tuple[Document, Draft]]:
        if not any(load.drafts for load in self._view.catalog.sources):
            return []
        return [(one, one.draft) for one in self.documents.all.values() if one.draft]

    def awaiting_start(self) -> list[str]:
        """The scenario's keys that have changed, and that only a new world takes up."""
        keys = reloading.edited_setup(self._first_loads, self._view.catalog.sources)
        return sorted({*keys, *(["map"] if self.map_has_changed else [])})

    def status(self) -> dict[str, Any]:
        notes = [note for load in self._view.catalog.sources for note in load.lost_edits]
        if waiting := self.awaiting_start():
            notes.append(f"Changes to {', '.join(waiting)} take effect at the next start.")
        return {
            "undo": self._done[-1].label if self._done else None,
            "redo": self._undone[-1].label if self._undone else None,
            "unsaved": [Path(document.id).name for document, _ in self.unsaved()],
            "count": self.count,
            "notes": list(dict.fromkeys(notes)),
        }

    def changed_lines(self) -> list[dict[str, Any]]:
        return [
            line for one, draft in self.unsaved() for line in changed_lines(one.id, draft.unedited, one.text)
        ]

    def edit(self, id_: str, edits: Sequence[Edit], label: str | None = None) -> None:
        document = self.documents.get(id_)
        text, syntax = document.text, document.syntax
        for edit in edits:
            from_python(edit.value, "<edit>")  # Refuses what nests too deeply.
            if (after := spliced(text, syntax, edit)) is None and syntax == "toml":
                after, syntax = converted(edited(Outline(text, syntax).root.plain(), edit)), "yaml"
            if after is None:
                raise UsageError(
                    f"{id_}: this edit at {path_text(edit.path)} cannot be written without rewriting other "
                    "parts, as when it removes an anchor that is in use. Make it in the file."
                )
            text = after
        self.rewrite(document, text, label or f"{edits[0].op} {path_text(edits[0].path)}")

    def rewrite(self, document: Document, text: str, label: str) -> None:
        """One step that can be undone."""
        if text != document.text:
            self._adopt(document, text)
            self._done = [*self._done[1 - _UNDO_STEPS :], _Change(document.id, label, document.text, text)]
            self._undone.clear()

    def undo(self) -> None:
        self._reverse(self._done, self._undone, "undo")

    def redo(self) -> None:
        self._reverse(self._undone, self._done, "redo")

    def _reverse(self, source: list[_Change], target: list[_Change], verb: str) -> None:
        if not source:
            raise UsageError(f"there is nothing to {verb}")
        id_, label, before, after = source[-1]
        document = self.documents.all.get(id_)
        # The file may have been changed since, and those changes stay.
        text, lost = merged(after, before, document.text if document else "")
        if document is None or lost:
            source.pop()
            raise UsageError(f'cannot {verb} "{label}", as that part of {id_} has changed since')
        self._adopt(document, text)
        source.pop()
        target.append(_Change(id_, label, after, before))

    def _adopt(self, document: Document, text: str) -> None:
        if (old := document.draft) is None:
            old = Draft(document.load.contents.get(document.name, b""), document.text, b"")
        as_it_is = document.name == STRUCTURE or text.startswith(CONVERTED)
        data = text.encode() if as_it_is else encoded_like(old.on_disk, text)
        if text == old.unedited and document.name != STRUCTURE:
            data = old.on_disk
        self._simulation.require_idle("edit")
        # What a page sends must never lead to a file being read.
        with files.confined(None):
            draft = Draft(old.on_disk, old.unedited, data)
            reloading.redraft(self._simulation, document.load, document.name, draft)
        self.count += 1


def changed_lines(file: str, before: str, after: str) -> Iterator[dict[str, Any]]:
    """`line` counts in the new text."""
    old, new = before.split("\n"), after.split("\n")
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        was, now = old[start:end], new[new_start:new_end]
        if len(was) != len(now):
            was, now = ["\n".join(was)], ["\n".join(now)]
        for line, pair in enumerate(zip(was, now, strict=True), new_start + 1) if change != "equal" else ():
            yield {"file": file, "line": line, "before": pair[0], "after": pair[1]}
