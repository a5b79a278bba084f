"""Makes an edit in a document's text, and leaves the rest of the text as it is.

Each way of writing an edit is read back, and the first that gives the edited values is taken.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gumption.core.errors import DefinitionError
from gumption.documents.edits import Edit, KeyPath, Step, destination, edited, has, value_at
from gumption.documents.outline import Entry, Outline
from gumption.documents.write import dump, inline

_COMMA = re.compile(r"\s*,")
_ONLY_COMMENT = re.compile(r"[ \t]*(#.*)?")
_MARK = "the-wrapped-value"


def spliced(text: str, syntax: str, edit: Edit) -> str | None:
    """None if the layout cannot hold the edit, as when TOML would need a null or its tables rearranged."""
    outline = Outline(text, syntax)
    old = outline.root.plain()
    new = edited(old, edit)
    if _same(old, new):
        return text
    changed = _changed_path(old, edit)
    # What is written once and used through aliases changes wherever it is used.
    compared = changed if outline.has_aliases() else []
    for candidate in _ways(outline, edit, new, changed):
        with suppress(DefinitionError, LookupError, TypeError):
            if _same(Outline(candidate, syntax).doc(compared).plain(), value_at(new, compared)):
                return candidate
    return None


def _same(one: Any, other: Any) -> bool:
    """Unlike `==`, it tells 1 from true and minds the order of keys."""
    return json.dumps(one) == json.dumps(other)


def _changed_path(value: Any, edit: Edit) -> list[Step]:
    """The innermost value that is there before and after the edit, and holds all that changes."""
    path = edit.path if edit.op in ("set", "wrap", "unwrap") else edit.path[:-1]
    found: list[Step] = []
    for step in path:
        beside = edit.op == "move" and (edit.to or [])[:-1][len(found) : len(found) + 1] != [step]
        if beside or not has(value, step):
            break
        value = value[step]
        found.append(step)
    return found


def _ways(outline: Outline, edit: Edit, new: Any, changed: list[Step]) -> Iterator[str]:
    with suppress(DefinitionError, LookupError, ValueError):
        yield from _smallest_ways(outline, edit, new, changed)
    # Writing out more than the changed value would lose comments that have nothing to do with the edit.
    for depth in range(len(changed), -1, -1):
        with suppress(LookupError, ValueError):
            start, end = outline.span(outline.doc(changed[:depth]))
            is_replaced = edit.op == "set" and depth == len(edit.path)
            if is_replaced or "#" not in outline.text[start:end]:
                yield _replaced(outline, changed[:depth], value_at(new, changed[:depth]))


def _smallest_ways(outline: Outline, edit: Edit, new: Any, changed: list[Step]) -> Iterator[str]:
    path = edit.path
    if edit.op == "remove":
        yield _removed(outline, path)
    elif edit.op == "rename" and (at := outline.doc(path).key_at):
        start = outline.offset(at)
        yield _splice(outline, start, start + at.extent, _key(str(edit.key), outline.syntax))
    elif edit.op == "wrap":
        yield _wrapped(outline, edit)
    elif edit.op == "unwrap":
        yield _unwrapped(outline, path, [*path, *(edit.at or ())])
    elif edit.op == "move":
        rest = Outline(_removed(outline, path), outline.syntax)
        to = destination(edit)
        place = _changed_path(rest.root.plain(), Edit("insert", to))
        yield _added(rest, place, to, new, edit.index, (outline, path))
        yield _added(rest, place, to, new, edit.index)
    elif changed != path:
        yield _added(outline, changed, path, new, edit.index)


def _splice(outline: Outline, start: int, end: int, text: str) -> str:
    return outline.text[:start] + text + outline.text[end:]


def _key(key: str, syntax: str) -> str:
    return key if syntax == "toml" and re.fullmatch(r"[A-Za-z0-9_-]+", key) else _one_line(key, syntax)


def _label(step: Step, syntax: str) -> str:
    return "" if isinstance(step, int) else _key(step, syntax) + (" = " if syntax == "toml" else ": ")


def _one_line(value: Any, syntax: str, in_brackets: bool = True) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_label(k, syntax) + _one_line(v, syntax) for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_one_line(item, syntax) for item in value) + "]"
    if syntax == "toml" and value is None:
        raise ValueError("TOML has no null")
    return inline(value, in_brackets) if syntax == "yaml" else dump(value, "json").rstrip()


def _shifted(text: str, by: int) -> str:
    """Moves every line but the first."""
    if by >= 0:
        return re.sub(r"\n(?=[^\n])", "\n" + " " * by, text)
    return re.sub(rf"\n {{0,{-by}}}", "\n", text)


def _block(step: Step, value: Any, syntax: str, column: int) -> str:
    """An entry outside brackets."""
    if syntax == "toml":
        return _label(step, syntax) + _one_line(value, syntax)
    return _shifted(dump([value] if isinstance(step, int) else {step: value}, syntax).rstrip("\n"), column)


def _entry(outline: Outline, path: KeyPath) -> Entry:
    return {entry.step: entry for entry in outline.entries(outline.doc(path[:-1]))}[path[-1]]


def _is_block(outline: Outline, path: KeyPath) -> bool:
    doc = outline.doc(path)
    return isinstance(doc.value, dict | list) and not outline.in_brackets(doc)


def _replaced(outline: Outline, path: KeyPath, value: Any) -> str:
    doc, syntax = outline.doc(path), outline.syntax
    start, end = outline.span(doc)
    if syntax == "json" and "\n" in outline.text[start:end]:
        line = outline.before(start)
        written = _shifted(dump(value, syntax).rstrip(), len(line) - len(line.lstrip()))
        return _splice(outline, start, end, written)
    if syntax == "toml" and _is_block(outline, path):
        raise ValueError("a table with a header has no one place")
    if not path:
        return _splice(outline, start, end, dump(value, syntax).rstrip("\n"))
    holder = outline.doc(path[:-1])
    in_block = syntax == "yaml" and not outline.in_brackets(holder)
    written = _one_line(value, syntax, not in_block)
    quote = outline.text[start : start + 1]
    if (
        isinstance(value, str)
        and value.isprintable()
        and quote in ("'", '"')
        and not {quote, "\\"} & {*value}
    ):
        written = quote + value + quote
    entry = next((one for one in outline.entries(holder) if one.step == path[-1]), None)
    if entry is None:
        return _splice(outline, start, end, written)
    fits = outline.in_brackets(doc) and outline.column(start) + len(written) <= 120
    if in_block and (_is_block(outline, path) or (isinstance(value, dict | list) and not fits)):
        block = _block(entry.step, value, syntax, outline.column(entry.start))
        return _splice(outline, entry.start, entry.end, block)
    if start < entry.head or start == end:
        gap = " " if in_block or isinstance(entry.step, str) else ""
        return _splice(outline, entry.head, entry.end, gap + written)
    return _splice(outline, start, end, written)


def _removed(outline: Outline, path: KeyPath) -> str:
    holder, entry, text = outline.doc(path[:-1]), _entry(outline, path), outline.text
    entries = outline.entries(holder)
    index, starts_line = entries.index(entry), not outline.before(entry.start).strip()
    if len(holder.value) == 1 and outline.syntax != "toml":
        return _replaced(outline, path[:-1], type(holder.value)())
    if not outline.in_brackets(holder):
        if not starts_line:  # It shares its line with a dash.
            return _splice(outline, entry.start, _past_line(outline, entry.end), "")
        return _splice(outline, outline.comments_start(entry), outline.line_end(entry.end) + 1, "")
    comma = _COMMA.match(text, entry.end)
    end = comma.end() if comma else entry.end
    if starts_line and _ONLY_COMMENT.fullmatch(text, end, outline.line_end(end)):
        rest = _splice(outline, outline.comments_start(entry), outline.line_end(end) + 1, "")
        if not comma and index and (earlier := _COMMA.match(text, entries[index - 1].end)):
            return rest[: earlier.end() - 1] + rest[earlier.end() :]
        return rest
    if entry is not entries[-1] and index + 1 < len(entries):
        return _splice(outline, entry.start, len(text) - len(text[end:].lstrip(" ")), "")
    return _splice(outline, entries[index - 1].end if index else entry.start, entry.end, "")


def _past_line(outline: Outline, offset: int) -> int:
    """The first character after this line that is not a space."""
    return len(outline.text) - len(outline.text[outline.line_end(offset) :].lstrip())


def _added(
    outline: Outline,
    place: list[Step],
    path: KeyPath,
    new: Any,
    index: int | None,
    origin: tuple[Outline, KeyPath] | None = None,
) -> str:
    """Adds the entry that leads from `place` towards `path`. With `origin`, its text is taken from there."""
    holder, step, syntax = outline.doc(place), path[len(place)], outline.syntax
    value, is_whole = value_at(new, [*place, step]), len(place) + 1 == len(path)
    if not holder.value:
        text = _replaced(outline, place, value_at(new, place))
        if origin is None or syntax != "yaml" or not _is_block(origin[0], origin[1][:-1]):
            return text
        return _with_written_value(_as_block(Outline(text, syntax), path), path, origin)
    entries = outline.entries(holder)
    if syntax == "toml" and not outline.in_brackets(holder):
        entries = [one for one in entries if outline.text[one.head - 1] == "="]
    position = step if isinstance(step, int) else index if is_whole and index is not None else len(entries)
    beside, is_last = entries[min(position, len(entries) - 1)], position >= len(entries)
    indent = outline.before(beside.start)
    if outline.in_brackets(holder):
        written = _one_line(value, syntax)
        if syntax == "json" and not indent.strip():
            written = _shifted(dump(value, syntax).rstrip(), len(indent))
        if origin and is_whole and not _is_block(*origin):
            start, end = origin[0].span(origin[0].doc(origin[1]))
            written = origin[0].text[start:end]
        written, gap = _label(step, syntax) + written, " " if indent.strip() else f"\n{indent}"
        if not is_last:
            return _splice(outline, beside.start, beside.start, f"{written},{gap}")
        end = outline.line_end(beside.end)
        if gap == " " or not _ONLY_COMMENT.fullmatch(outline.text, beside.end, end):
            end = beside.end
        return _splice(outline, beside.end, end, f",{outline.text[beside.end : end]}{gap}{written}")
    column = 0 if syntax == "toml" and indent.strip() else len(indent)
    written = _block(step, value, syntax, column)
    if origin and is_whole and syntax == "yaml" and _is_block(origin[0], origin[1][:-1]):
        if step != origin[1][-1] and str in (type(step), type(origin[1][-1])):
            text = _added(outline, place, path, new, index)
            return _with_written_value(Outline(text, syntax), path, origin)
        written = _lines_of(*origin, column)
    if is_last:
        end = outline.line_end(beside.end)
        return _splice(outline, end, end, f"\n{' ' * column}{written}")
    start = beside.start if indent.strip() else outline.comments_start(beside) + column
    return _splice(outline, start, start, f"{written}\n{' ' * column}")


def _lines_of(outline: Outline, path: KeyPath, column: int) -> str:
    """An entry outside brackets with its comments, as it would stand in another column."""
    entry = _entry(outline, path)
    start = entry.start if outline.before(entry.start).strip() else outline.comments_start(entry)
    lines = outline.text[start : outline.line_end(entry.end)].lstrip(" ")
    return _shifted(lines, column - outline.column(entry.start))


def _as_block(outline: Outline, path: KeyPath) -> Outline:
    """With no brackets round the collections that lead to a path, unless they hold other entries too."""
    for depth in range(1, len(path)):
        doc = outline.doc(path[:depth])
        if outline.in_brackets(doc) and _is_block(outline, path[: depth - 1]) and len(doc.value) == 1:
            entry, (step,) = _entry(outline, path[:depth]), [one.step for one in outline.entries(doc)]
            column = outline.column(entry.start) + 2
            gap = " " if isinstance(entry.step, int) else "\n" + " " * column
            block = gap + _block(step, doc.value[step].plain(), "yaml", column)
            outline = Outline(_splice(outline, entry.head, entry.end, block), "yaml")
    return outline


def _with_written_value(outline: Outline, path: KeyPath, origin: tuple[Outline, KeyPath]) -> str:
    """Puts the very text of another document's value at a path, so that it keeps its layout and comments."""
    source, doc = origin[0], origin[0].doc(origin[1])
    (start, end), entry = source.span(doc), _entry(outline, path)
    if not _is_block(*origin):
        gap = " " if entry.head > entry.start else ""
        shift = outline.column(entry.start) + 2 if "\n" in source.text[start:end] else 0
        return _splice(outline, entry.head, entry.end, gap + _shifted(source.text[start:end], min(shift, 2)))
    column = outline.column(entry.start) + 2
    gap = " " if isinstance(entry.step, int) else "\n" + " " * column
    lead = source.text[_entry(*origin).head if origin[1] else start : start]
    gap += "".join(f"{comment}\n{' ' * column}" for comment in re.findall("#.*", lead))
    written = _shifted(source.text[start:end], column - source.column(start))
    return _splice(outline, entry.head, entry.end, gap + written)


def _wrapped(outline: Outline, edit: Edit) -> str:
    path, inside = edit.path, [*edit.path, *(edit.at or ())]
    # A list with a list in it is never written in brackets, so the wrapper has room for a block.
    mark = [[_MARK]] if outline.syntax == "yaml" and _is_block(outline, path) else _MARK
    wrapper = edited(mark, Edit("wrap", [], edit.value, at=edit.at))
    marked = Outline(_replaced(outline, path, wrapper), outline.syntax)
    return _with_written_value(marked, inside, (outline, path))


def _indent(outline: Outline, offset: int) -> int:
    line = outline.text[offset - len(outline.before(offset)) :]
    return len(line) - len(line.lstrip(" "))


def _unwrapped(outline: Outline, path: KeyPath, inside: KeyPath) -> str:
    """The child keeps its text. Comments that lead up to it go above the line on which its entry starts."""
    text, child = outline.text, _entry(outline, inside)
    (start, end), (first, last) = outline.span(outline.doc(path)), outline.span(outline.doc(inside))
    entry = _entry(outline, path) if path else None
    lead = text[entry.head : start] if entry else ""
    if not outline.before(child.start).strip():
        lead += "\n" + text[outline.comments_start(child) : child.start]
    comments = re.findall("#.*", f"{lead}\n{text[child.head : first]}")

    if last < end and "\n" in text[last:end]:
        beside = re.fullmatch(r"[ \t,\]}]*?([ \t]+#.*)", text[last : outline.line_end(last)])
        is_last_on_line = _ONLY_COMMENT.fullmatch(text, end, outline.line_end(end))
        if is_last_on_line and _is_block(outline, path):  # A comment there is about the wrapper.
            text = text[:end] + text[outline.line_end(end) :]
        if beside and is_last_on_line:
            text = text[:end] + beside[1] + text[end:]
        elif beside:
            comments.append(beside[1].strip())

    opening = entry.start if entry else start
    if _is_block(outline, inside):
        column = outline.column(opening) + 2 if entry else 0
        gap = "\n" + " " * column if entry and isinstance(entry.step, str) else " "
        shift = column - outline.column(first)
    else:
        gap, shift = " ", _indent(outline, opening) - _indent(outline, first)
    if entry and entry.head > entry.start:
        start = entry.head
    else:
        gap = ""
    line = opening - len(outline.before(opening))
    above = "".join(f"{' ' * _indent(outline, opening)}{comment}\n" for comment in comments)
    return text[:line] + above + text[line:start] + gap + _shifted(text[first:last], shift) + text[end:]
