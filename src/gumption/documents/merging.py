"""Joins two sets of changes to one text, and turns changed text back into a file's bytes."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from gumption.documents.text import normalise

_LINES = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_WORDS = re.compile(r"[\w.]+|[ \t]+|.", re.DOTALL)


class Merged(NamedTuple):
    """`lost` has our version of each part that both sides changed. There `text` has theirs."""

    text: str
    lost: list[str]


def _encoding(data: bytes) -> str:
    """One that treats a byte order mark as a character, and so keeps it."""
    found = json.detect_encoding(data).removesuffix("-sig")
    return found + ("-le" if data[0] == 0xFF else "-be") if found in ("utf-16", "utf-32") else found


def text_of(data: bytes) -> str:
    return normalise(data.decode(_encoding(data), errors="replace"))


def encoded_like(original: bytes, text: str) -> bytes:
    """Each line that the original has too keeps its bytes. Others get its encoding and its first line ending."""
    raw = original.decode(encoding := _encoding(original), errors="replace")
    body = raw.lstrip("\ufeff").removesuffix("\x1a")
    ending = found[0] if (found := re.search(r"\r\n|\r|\n", body)) else "\n"
    old, new = _LINES.findall(body), _LINES.findall(text)
    lines = [line.replace("\n", ending) for line in new]
    for start, to, size in SequenceMatcher(None, [*map(normalise, old)], new, False).get_matching_blocks():
        lines[to : to + size] = old[start : start + size]
    head = raw[: len(raw) - len(raw.lstrip("\ufeff"))]
    return (head + "".join(lines) + raw[len(head) + len(body) :]).encode(encoding)


def merged(base: str, ours: str, theirs: str) -> Merged:
    """By lines, and by words within lines that both have changed."""
    return _merged(base, ours, theirs, _LINES)


def _merged(base: str, ours: str, theirs: str, parts: re.Pattern[str]) -> Merged:
    old = parts.findall(base)
    changes = sorted(
        (*change, side)
        for side, text in enumerate((ours, theirs))
        for change in _changes(old, parts.findall(text))
    )
    text, lost, done = "", [], 0
    while changes:
        group = [changes.pop(0)]
        start, end = group[0][:2]
        while changes and (changes[0][0] < end or changes[0][:2] == (start, end)):
            end = max(end, changes[0][1])
            group.append(changes.pop(0))
        was = "".join(old[start:end])
        mine, other = (
            _applied(old, start, end, [one[:3] for one in group if one[3] == side]) for side in (0, 1)
        )
        if other in (was, mine):
            other = mine
        elif mine != was:
            if parts is _WORDS:
                lost.append(mine)
            elif not was:
                other += mine
            else:
                other, clashes = _merged(was, mine, other, _WORDS)
                lost += [mine.strip() or f"the removal of {was.strip()}"] if clashes else []
        text, done = text + "".join(old[done:start]) + other, end
    return Merged(text + "".join(old[done:]), lost)


def _changes(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, str]]:
    opcodes = SequenceMatcher(None, old, new, False).get_opcodes()
    return [(start, end, "".join(new[a:b])) for change, start, end, a, b in opcodes if change != "equal"]


def _applied(old: Sequence[str], start: int, end: int, changes: list[tuple[int, int, str]]) -> str:
    text = ""
    for first, last, new in changes:
        text, start = text + "".join(old[start:first]) + new, last
    return text + "".join(old[start:end])
