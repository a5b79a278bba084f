"""Edits that a world runs on but that no file holds yet."""

from __future__ import annotations

from dataclasses import dataclass

from gumption.documents.merging import encoded_like, merged, text_of
from gumption.engine.formats.importers import CONVERTED

# The name under which a load has the draft of the structure that it was given.
STRUCTURE = ""


@dataclass(frozen=True)
class Draft:
    """`data` is read in place of a file that held `on_disk`, and `unedited` is its text without the edits."""

    on_disk: bytes
    unedited: str
    data: bytes

    @property
    def is_converted(self) -> bool:
        return self.data.startswith(CONVERTED.encode())

    def following(self, on_disk: bytes) -> tuple[Draft | None, list[str]]:
        """The draft for what the file holds now, and the edited lines that had to give way to it."""
        if on_disk == self.on_disk:
            return self, []
        if self.is_converted:
            return None, self.edited_lines()
        text, lost = merged(self.unedited, text_of(self.data), unedited := text_of(on_disk))
        return None if text == unedited else Draft(on_disk, unedited, encoded_like(on_disk, text)), lost

    def edited_lines(self) -> list[str]:
        old, new = self.unedited.split("\n"), text_of(self.data).split("\n")
        added = [line.strip() for line in new if line not in old]
        return added or [f"the removal of {line.strip()}" for line in old if line not in new]
