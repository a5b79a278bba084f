"""Read a file as text, with its encoding detected and its line endings normalised."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from gumption.core.errors import DefinitionError, Location, Source, mistake
from gumption.documents import files
from gumption.documents.lookalikes import composed

MAX_BYTES = 16 * 2**20

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SAVE_AS_UTF8 = "Save the file as UTF-8."


def read_source(path: str | os.PathLike[str], limit: int = MAX_BYTES) -> Source:
    """Read a UTF-8, UTF-16 or UTF-32 file of at most `limit` bytes."""
    name, file = os.fspath(path), Path(path)
    data = files.read_bytes(file, Location(Source(name, path=file)), limit)
    # Not a statistical detector: those misread short files and maps that are all punctuation.
    encoding = json.detect_encoding(data)
    text = normalise(data.decode(encoding, errors="replace"))
    if "\0" in text or len(_CONTROL.findall(text[:4096])) > 40:
        hint = "Check the path. If it is text, save it as UTF-8."
        raise mistake(Location(Source(name, path=file)), "the file is binary, not text", hint)
    source = Source(name, text, file)
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        raise _undecodable(source, error) from None
    return source


def normalise(text: str) -> str:
    """Drop byte order marks and DOS's end-of-file mark, end every line with a bare newline, compose accents."""
    return composed(text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n"))


def _undecodable(source: Source, error: UnicodeDecodeError) -> DefinitionError:
    before = normalise(error.object[: error.start].decode(error.encoding))
    at = Location(source, before.count("\n") + 1, len(before) - before.rfind("\n"))
    if error.encoding != "utf-8":
        return mistake(
            at, f"the file is {error.encoding.upper()}, but is damaged or cut short here", _SAVE_AS_UTF8
        )
    byte = error.object[error.start]
    message = f"the file is not UTF-8: byte 0x{byte:02X} suggests a legacy encoding like Windows-1252"
    return mistake(at, message, _SAVE_AS_UTF8)
