"""Finds where a text has too many values, far more quickly than reading it. No count here is too high."""

from __future__ import annotations

import re
from itertools import islice

_DOUBLE = r'"(?:[^"\\]++|\\.)*+"?'
_SINGLE = r"'[^']*+'?"


def _marks(mark: str, starts: str, skipped: str) -> re.Pattern[str]:
    """Matches up to the next `mark`, of which a value has at most one. `starts` may begin either pattern."""
    return re.compile(rf"(?:[^{starts}]++|{skipped}|(?!{mark}).)*+(?:({mark})|\Z)", re.DOTALL)


JSON = _marks(r",|[\[{](?!\s*+[\]}])", r'",\[{', _DOUBLE)
# A raw text or a nested comment ends the count.
RON = _marks(
    ",",
    "\"',/r",
    rf"""{_DOUBLE}|'(?:\\.|.)'|//[^\n]*+|/\*(?:(?!/\*|\*/).)*+(?:\*/|.*+)|(?<!\w)r#*+".*+""",
)
TOML = _marks(
    r"[,=]|\n(?=[\w.-]++ *+=)",
    r"\"',=#\n",
    rf"""\"\"\"(?:[^"\\]++|\\.|"(?!""))*+"{{0,5}}|'''(?:[^']++|'(?!''))*+'{{0,5}}|{_DOUBLE}|{_SINGLE}|#[^\n]*+""",
)

_QUOTED = rf"{_DOUBLE}|(?:{_SINGLE})++"
_LINE = re.compile(
    r"(?:[ \t]*+(?:#[^\n]*+)?\n)*+(?P<indent> *+)(?P<dashes>(?:-(?: ++|(?=\n)))*+)"
    rf"(?P<key>(?:{_QUOTED}|[^\s\[{{#|>?\"'](?:[^\n:#]++|:(?=\S))*+) *+:(?!\S))?"
    r"[ \t]*+(?:[&!]\S*+[ \t]*+|---(?!\S)[ \t]*+)*+"
    rf"(?:(?P<flow>[\[{{])|(?:{_QUOTED})[^\n]*+\n?|(?P<text>[^\n#])?[^\n]*+\n?)",
    re.DOTALL,
)
_INDENT = re.compile(r"(?:[ \t]*+\n)*+( *+)[^\n]*+\n?")
_FLOW = re.compile(
    r"(?:[\s,:?]++|#[^\n]*+|[&!][^\s,\[\]{}]*+)*+"
    rf"(?:([\[{{])|([\]}}]|\Z)|{_QUOTED}|(?:[^,\[\]{{}}:#]++|:(?=[^\s,\[\]{{}}])|(?<!\s)#)++)",
    re.DOTALL,
)


def excess(marks: re.Pattern[str], text: str, limit: int) -> int | None:
    """The offset by which there are more values than the limit, if that is certain."""
    found = next(islice(marks.finditer(text), limit, None), None)
    return found.end() if found and found[1] else None


def yaml_excess(text: str, limit: int) -> int | None:
    offset = count = 0
    # The column of the latest key or dash. A text goes on in the lines that are indented further.
    parent = -1
    while offset < len(text) and (line := _LINE.match(text, offset)):
        offset, (indent, dashes, key, flow, words) = line.end(), line.groups()
        if key:
            count, parent = count + 2, len(indent) + len(dashes)
        elif dashes:
            parent = len(indent) + dashes.rindex("-")
        if (count := count + dashes.count("-")) > limit:
            return line.end("indent")
        while (
            words and offset < len(text) and (more := _INDENT.match(text, offset)) and len(more[1]) > parent
        ):
            offset = more.end()
        depth = 1
        for token in _FLOW.finditer(text, offset) if flow else ():
            if token.lastindex == 2:
                if not (depth := depth - 1) or not token[2]:
                    offset = token.end()
                    break
            elif (count := count + 1) > limit:
                return token.end()
            elif token.lastindex:
                depth += 1
    return None
