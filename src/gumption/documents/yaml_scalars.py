"""What an unquoted scalar means under the YAML 1.2 core schema."""

from __future__ import annotations

import re

_CORE = re.compile(
    r"(?P<null>~|null|Null|NULL|)"
    r"|(?P<bool>true|True|TRUE|false|False|FALSE)"
    r"|(?P<int>[-+]?[0-9]++|0o[0-7]++|0x[0-9a-fA-F]++)"
    r"|(?P<float>[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
)


def scalar_type(text: str) -> str:
    """One of "null", "bool", "int", "float" and "str"."""
    found = _CORE.fullmatch(text)
    return str(found.lastgroup) if found else "str"
