"""Shows what saving would change, and writes the edits to their files."""

from __future__ import annotations

import hmac
import os
import secrets
from collections.abc import Mapping
from difflib import unified_diff
from pathlib import Path
from typing import Any

import xxhash

from gumption.core.errors import GumptionError
from gumption.documents.writing import write_atomically
from gumption.engine.definitions.drafts import Draft
from gumption.engine.formats.importers import CONVERTED
from gumption.inspector.documents import Document
from gumption.inspector.editor import Editor


class Saving:
    """`token` is None unless files may be written, and `why_not` then says why."""

    def __init__(self, why_not: str | None) -> None:
        self.why_not = why_not
        self.token = None if why_not else secrets.token_urlsafe(18)

    def preview(self, editor: Editor, token: str) -> list[dict[str, Any]]:
        return [self._described(document, draft, token) for document, draft in editor.unsaved()]

    def save(self, editor: Editor, token: str, versions: Mapping[str, str]) -> None:
        """Writes the documents whose diffs were seen. If any is refused, none is written."""
        unsaved = {document.id: (document, draft) for document, draft in editor.unsaved()}
        for id_, version in versions.items():
            editor.documents.get(id_)
            if id_ not in unsaved or version != _version(unsaved[id_][1]):
                raise GumptionError(f"{id_} was not saved. Its edits are no longer those that were shown.")
            if refusal := self._refusal(*unsaved[id_], token):
                raise GumptionError(f"{id_} was not saved. {refusal}")
        for document, draft in map(unsaved.__getitem__, versions):
            assert document.file is not None
            try:
                write_atomically(document.file, draft.data)
            except OSError as error:
                raise GumptionError(f"{document.id} was not saved: {error.strerror or error}") from None
            for load in editor.documents.catalog.sources:
                for name in [name for name, one in load.drafts.items() if one == draft]:
                    if load.folder is not None and (load.folder / name).resolve() == document.file.resolve():
                        del load.drafts[name]

    def _described(self, document: Document, draft: Draft, token: str) -> dict[str, Any]:
        before, text = (one.removeprefix(CONVERTED) for one in (draft.unedited, document.text))
        name = Path(Path(document.id).name)
        renamed = document.is_converted or not document.name
        return {
            "document": document.id,
            "version": _version(draft),
            "diff": list(unified_diff(before.split("\n"), text.split("\n"), n=2, lineterm=""))[2:],
            "refusal": self._refusal(document, draft, token),
            "copy": {"name": str(name.with_suffix(".yaml") if renamed else name), "text": text},
        }

    def _refusal(self, document: Document, draft: Draft, token: str) -> str | None:
        if reason := document.why_only_a_copy or self.why_not:
            return reason
        assert self.token is not None
        assert document.file is not None
        if not hmac.compare_digest(token.encode(errors="replace"), self.token.encode()):
            return "This page has no token. Open the whole address that the inspector gave."
        try:
            if document.file.read_bytes() != draft.on_disk:
                return (
                    "The file has changed since it was loaded. Once it loads again, its changes join these."
                )
        except OSError as error:
            return f"The file cannot be read: {error.strerror}."
        return None if os.access(document.file, os.W_OK) else "The file is read-only."


def _version(draft: Draft) -> str:
    return xxhash.xxh3_64_hexdigest(draft.on_disk + b"\0" + draft.data)
