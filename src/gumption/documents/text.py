"""From a path to decoded text, for every reader of files."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from gumption.core.errors import DefinitionError, Location, Source, mistake
from gumption.documents import files
from gumption.documents.lookalikes import composed

MAX_BYTES = 16 * 2**20

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SAVE_AS_UTF8 = "Save the file as UTF-8."


def read_source(path: str | os.PathLike[str], limit: int = MAX_BYTES) -> Source:
    """Read a UTF-8, UTF-16 or UTF-32 file of at most `limit` bytes."""
    name, file = os.fspath(path), Path(path)
    data = files.read_bytes(file, Location(Source(name, path=file)), limit)
    encoding = _encoding(data)
    text = normalise(data.decode(encoding, errors="replace"))
    if "\0" in text or len(_CONTROL.findall(text[:4096])) > 40:
        raise mistake(Location(Source(name, path=file)), "the file is binary, not text", "Check the path.")
    source = Source(name, text, file)
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        raise _undecodable(source, data, encoding, error.start) from None
    return source


def normalise(text: str) -> str:
    """Drop byte order marks and DOS's end-of-file mark, end every line with a bare newline, compose accents."""
    return composed(text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n"))


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, the zero bytes of ASCII characters give a wide encoding away.
    head = data[:4096]
    if len(head) >= 4 and not any(head[3::4]) and any(head[0::4]) and head[2::4].count(0) * 8 > len(head):
        return "utf-32-le"
    if len(head) >= 4 and not any(head[0::4]) and any(head[3::4]) and head[1::4].count(0) * 8 > len(head):
        return "utf-32-be"
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) * 10 > len(head) and max(even, odd) > 4 * min(even, odd) and len(head) % 2 == 0:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _undecodable(source: Source, data: bytes, encoding: str, offset: int) -> DefinitionError:
    before = normalise(data[:offset].decode(encoding, errors="replace"))
    at = Location(source, before.count("\n") + 1, len(before) - before.rfind("\n"))
    if encoding != "utf-8":
        return mistake(at, f"the file is {encoding.upper()}, but is damaged or cut short here", _SAVE_AS_UTF8)
    message = f"the file is not UTF-8: byte 0x{data[offset]:02X} suggests a legacy encoding like Windows-1252"
    return mistake(at, message, _SAVE_AS_UTF8)
