"""Write plain values as YAML or JSON that is easy to edit and reads back the same."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from gumption.core.errors import UsageError, suggest
from gumption.documents.doc import from_python
from gumption.documents.lookalikes import composed
from gumption.documents.yaml_mistakes import lookalike_in
from gumption.documents.yaml_scalars import scalar_type

_WIDTH = 100
# YAML limits how far a colon may stand from the start of its key, unless "?" announces the key.
_LONGEST_SIMPLE_KEY = 1000
_NEEDS_QUOTES = re.compile(r"""^(?:[-?:,\[\]{}#&*!|>'"%@` ]|\.\.\.|<<$)|: | #|[: ]$""")
_NEEDS_QUOTES_IN_FLOW = re.compile(r"""[,:?\[\]{}()'"]""")


def dump(structure: Any, syntax: str) -> str:
    """The text of a "yaml" or "json" file that holds `structure`."""
    if syntax not in ("yaml", "json"):
        raise UsageError(f'cannot write "{syntax}". {suggest(syntax, ["yaml", "json"])}')
    value = from_python(structure).plain()
    if syntax == "json":
        return _json(value, "", 0) + "\n"
    return "\n".join(_yaml_block(value, "") if _has_items(value) else [inline(value)]) + "\n"


def _has_items(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _is_leaf(value: Any) -> bool:
    """A collection of scalars, where a mapping may also hold lists of scalars, such as a position."""
    if isinstance(value, dict):
        return all(not _has_items(v) or (isinstance(v, list) and _is_leaf(v)) for v in value.values())
    return not any(map(_has_items, value))


def _json(value: Any, indent: str, used: int) -> str:
    if not _has_items(value):
        # JSON has no word for infinity, but every parser rounds this number to it.
        if isinstance(value, float) and math.isinf(value):
            return "1e999" if value > 0 else "-1e999"
        return _json_scalar(value)
    inner, parts = indent + "  ", []
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        label = _json_scalar(key) + ": " if isinstance(key, str) else ""
        parts.append(label + _json(item, inner, len(inner + label)))
    if _is_leaf(value) and used + len(line := opener + ", ".join(parts) + closer) < _WIDTH:
        return line
    return f"{opener}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{closer}"


def _json_scalar(value: Any) -> str:
    """Reading joins a separate accent to its letter, unless it is escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return text if composed(text) == text else json.dumps(value)


def _yaml_block(value: Any, indent: str) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        label = inline(key) + ":" if isinstance(key, str) else "-"
        if len(label) > _LONGEST_SIMPLE_KEY:
            yield f"{indent}? {label[:-1]}"
            label = ":"
        if not _has_items(item):
            yield f"{indent}{label} {inline(item)}"
        elif _is_leaf(item) and len(line := f"{indent}{label} {inline(item)}") <= _WIDTH:
            yield line
        else:
            lines = _yaml_block(item, indent + "  ")
            yield f"{indent}- {next(lines)[len(indent) + 2 :]}" if label == "-" else indent + label
            yield from lines


def inline(value: Any, in_flow: bool = False) -> str:
    """YAML on one line. With `in_flow`, it may stand between brackets."""
    if isinstance(value, dict):
        entries = (f"{inline(key, True)}: {inline(item, True)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, True) for item in value) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", ".inf").replace("nan", ".nan")
    if not isinstance(value, str):
        return json.dumps(value)
    special = _NEEDS_QUOTES.search(value) or (in_flow and _NEEDS_QUOTES_IN_FLOW.search(value))
    changes = composed(value) != value or lookalike_in(value, in_flow) is not None
    if value.isprintable() and scalar_type(value) == "str" and not special and not changes:
        return value
    text = "".join(map(_escaped, value))
    if composed(text) != text:
        text = "".join(c if c.isascii() else _code_escape(ord(c)) for c in text)
    return f'"{text}"'


def _escaped(character: str) -> str:
    if character.isprintable() and character not in '"\\':
        return character
    return json.dumps(character)[1:-1] if character < "\x7f" else _code_escape(ord(character))


def _code_escape(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
