"""Edits to a document's values, each addressed by the keys and indexes that lead to it."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from gumption.core.errors import UsageError, suggest

Step = str | int
KeyPath = Sequence[Step]


class Edit(msgspec.Struct, forbid_unknown_fields=True):
    """`insert` takes the path that the value will have, and `move` the same as `to`, read before the removal.

    `index` is the position of a new key. `wrap` puts `value` at the path, with the old value at `at` inside
    it, and `unwrap` keeps only what is at `at`. `rename` gives the path's last key the name `key`.
    """

    op: Literal["set", "insert", "remove", "move", "wrap", "unwrap", "rename"]
    path: list[Step]
    value: Any = None
    to: list[Step] | None = None
    at: list[Step] | None = None
    key: str | None = None
    index: int | None = None


def path_text(path: KeyPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".") or "the top"


def has(holder: Any, step: Step) -> bool:
    if isinstance(holder, list):
        return isinstance(step, int) and 0 <= step < len(holder)
    return isinstance(holder, dict) and step in holder


def value_at(value: Any, path: KeyPath) -> Any:
    for depth, step in enumerate(path):
        if not has(value, step):
            hint = suggest(str(step), value) if isinstance(value, dict) else ""
            raise UsageError(f"there is nothing at {path_text(path[: depth + 1])}. {hint}".strip())
        value = value[step]
    return value


def edited(value: Any, edit: Edit) -> Any:
    """A changed copy."""
    top, path = [copy.deepcopy(value)], edit.path
    if not path and edit.op not in ("set", "wrap", "unwrap"):
        raise UsageError(f'"{edit.op}" needs a path below the top of the document')
    if edit.op in ("set", "insert"):
        _put(top, path, edit.value, edit.op == "set", edit.index)
        return top[0]
    old, holder = value_at(top[0], path), value_at(top[0], path[:-1])
    if edit.op == "remove":
        del holder[path[-1]]
    elif edit.op == "move":
        to = destination(edit)
        del holder[path[-1]]
        _put(top, to, old, False, edit.index)
    elif edit.op == "wrap":
        if not edit.at:
            raise UsageError('"wrap" needs "at", the path inside the new value at which the old one goes')
        wrapper = [copy.deepcopy(edit.value)]
        _put(wrapper, edit.at, old, isinstance(edit.at[-1], str), None)
        _put(top, path, wrapper[0], True, None)
    elif edit.op == "unwrap":
        if not edit.at:
            raise UsageError('"unwrap" needs "at", the path inside the old value of the part that stays')
        _put(top, path, value_at(top[0], [*path, *edit.at]), True, None)
    elif edit.key is None or not isinstance(holder, dict):
        raise UsageError('"rename" needs the path of a key, and the new name as "key"')
    else:
        index = list(holder).index(path[-1])
        del holder[path[-1]]
        _put(top, [*path[:-1], edit.key], old, False, index)
    return top[0]


def destination(move: Edit) -> list[Step]:
    """Where a value goes once it has been taken out."""
    path, to = move.path, list(move.to or ())
    if not to:
        raise UsageError('"move" needs "to", the path that the value goes to')
    if len(to) > len(path) and to[: len(path)] == path:
        raise UsageError(f"{path_text(path)} cannot be moved into itself")
    depth = len(path) - 1
    if len(to) > depth and to[:depth] == path[:depth]:
        here, there = path[depth], to[depth]
        if isinstance(here, int) and isinstance(there, int) and there > here:
            to[depth] = there - 1
    return to


def _put(top: list[Any], path: KeyPath, value: Any, replaces: bool, index: int | None) -> None:
    """Lists and mappings that are missing on the way are made."""
    holder: Any = top
    last: Step = 0
    for depth, step in enumerate(path):
        if isinstance(holder, list) and not has(holder, last):
            raise UsageError(f"there is nothing at {path_text(path[:depth])}")
        if not has(holder, last) or holder[last] is None:
            holder[last] = [] if isinstance(step, int) else {}
        holder, last = holder[last], step
        if not isinstance(holder, list if isinstance(step, int) else dict):
            wanted = "list" if isinstance(step, int) else "mapping"
            raise UsageError(f"{path_text(path[:depth])} is not a {wanted}")
    if replaces and has(holder, last):
        holder[last] = value
    elif isinstance(last, int):
        if replaces or not 0 <= last <= len(holder):
            raise UsageError(f"{path_text(path)} is outside a list of {len(holder)}")
        holder.insert(last, value)
    elif last in holder:
        raise UsageError(f"there is already a value at {path_text(path)}")
    else:
        pairs = list(holder.items())
        pairs.insert(len(pairs) if index is None else max(index, 0), (last, value))
        holder.clear()
        holder.update(pairs)
