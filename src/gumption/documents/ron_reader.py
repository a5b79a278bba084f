"""Rusty Object Notation.

Records and maps become dicts, tuples become lists, and the name before either becomes its tag. A bare
identifier is text tagged with itself. `Some(x)` is `x`, and `None` is None.
"""

from __future__ import annotations

import re

from gumption.core.errors import Location, Source
from gumption.documents import counting
from gumption.documents.doc import Doc
from gumption.documents.reader import Reader

_SPACE = re.compile(r"(?:[ \t\n\v\f\x85\u200e\u200f\u2028\u2029]++|//[^\n]*+)*+")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_IDENTIFIER = re.compile(r"r#(?P<raw>[\w.+-]+)|[^\W\d]\w*")
_NUMBER_LIKE = re.compile(r"[0-9+.-][\w.+-]*|(?:inf|NaN)(?:f32|f64)?\b")
_INTEGER = re.compile(
    r"(?P<digits>[+-]?(?:0x_*[0-9a-fA-F][0-9a-fA-F_]*|0o_*[0-7][0-7_]*|0b_*[01][01_]*|[0-9][0-9_]*))"
    r"(?:(?P<kind>[iu])(?P<bits>8|16|32|64|128))?"
)
_FLOAT = re.compile(
    r"(?P<digits>[+-]?(?:inf|NaN|(?:[0-9][0-9_]*+(?:\.[0-9_]*+)?|\.[0-9][0-9_]*+)"
    r"(?:[eE][+-]?_*[0-9][0-9_]*+)?))(?:f32|f64)?"
)
_BASES = {"0x": 16, "0o": 8, "0b": 2}
_RAW_OPENING = re.compile(r'b?r(#*)"')
_QUOTE_OPENING = re.compile(r"""(b?)(["'])""")
_QUOTED = {quote: re.compile(rf"((?:[^{quote}\\]++|\\.)*+){quote}", re.DOTALL) for quote in "\"'"}
_ESCAPE = re.compile(
    r"\\(?:x(?P<byte>[0-9a-fA-F]{2})|u(?P<code>\{[0-9a-fA-F]{1,6}\}|[0-9a-fA-F]{4})|(?P<fold>\n\s*)|.)"
)
_ESCAPES = dict(zip("'\"\\/nrtbf0", b"'\"\\/\n\r\t\b\f\0", strict=True))
_CONSTANTS = {"true": True, "false": False, "None": None}


def parse(source: Source) -> Doc:
    return _RonReader(source).document()


class _RonReader(Reader):
    def find_excess(self) -> int | None:
        return counting.excess(counting.RON, self.text, self.max_values)

    def document(self) -> Doc:
        self.skip()
        while self.peek() == "#":
            self.header()
        return self.only_value(self.skip, self.value)

    def header(self) -> None:
        """Extensions only change how values meet Rust's types, so they are read and dropped."""
        hint = "A header looks like #![enable(implicit_some)], and a comment starts with //."
        for mark in "#![":
            self.expect(mark, hint)
        if not self.match(_IDENTIFIER):
            raise self.unexpected('"enable"', hint)
        self.skip()
        if not self.take("=") and self.peek() != "(":
            raise self.unexpected('"("', hint)
        self.skip()
        self.value(0)
        self.expect("]", hint)

    def skip(self) -> None:
        self.match(_SPACE)
        while self.text.startswith("/*", self.offset):
            open_comments = 0
            for edge in _COMMENT_EDGE.finditer(self.text, self.offset):
                open_comments += 1 if edge[0] == "/*" else -1
                if not open_comments:
                    break
            else:
                at = self.at(self.offset, self.offset + 2)
                raise self.error(at, "the comment is never closed", 'Comments nest: each "/*" needs a "*/".')
            self.offset = edge.end()
            self.match(_SPACE)

    def expect(self, mark: str, hint: str) -> None:
        self.skip()
        if not self.take(mark):
            raise self.unexpected(f'"{mark}"', hint)
        self.skip()

    def more(self, start: int, closer: str) -> bool:
        """Move to the next item of the collection opened at `start`, or past its end."""
        first = self.offset == start + 1
        self.skip()
        separated = first or self.take(",")
        self.skip()
        if self.take(closer):
            return False
        if not separated or not self.peek():
            raise self.unclosed(start, closer)
        return True

    def value(self, depth: int) -> Doc:
        start = self.offset
        self.count_value(depth, start)
        if self.take("["):
            items = []
            while self.more(start, "]"):
                items.append(self.value(depth + 1))
            return Doc(items, self.at(start, self.offset))
        if self.take("{"):
            return Doc(self.map(start, depth), self.at(start, self.offset))
        if self.peek() == "(":
            return Doc(self.parenthesised(depth), self.at(start, self.offset))
        if literal := self.raw_string() or self.quoted() or self.number():
            return literal
        found = self.match(_IDENTIFIER)
        if not found:
            raise self.unexpected("a value", "Write a number, a name, text in double quotes or a collection.")
        name, at = found["raw"] or found[0], self.at(start, self.offset)
        if found[0] in _CONSTANTS:
            return Doc(_CONSTANTS[name], at)
        self.skip()
        if self.peek() != "(":
            return Doc(name, at, tag=name)
        contents = self.parenthesised(depth)
        if found[0] != "Some":
            return Doc(contents, self.at(start, self.offset), tag=name)
        if isinstance(contents, dict) or len(contents) != 1:
            hint = "A record or tuple inside it needs its own brackets: Some((a: 1))."
            raise self.error(at, '"Some" holds exactly one value', hint)
        return contents[0]

    def map(self, start: int, depth: int) -> dict[str, Doc]:
        mapping: dict[str, Doc] = {}
        while self.more(start, "}"):
            key_start = self.offset
            key = self.value(depth + 1)
            name = key.value if isinstance(key.value, str) else self.text[key_start : self.offset].strip()
            self.expect(":", "Write each entry of a map as key: value.")
            self.put(mapping, name, key.at, self.value(depth + 1))
        return mapping

    def parenthesised(self, depth: int) -> dict[str, Doc] | list[Doc]:
        """A record if it starts with `name:`, and otherwise a tuple."""
        start = self.offset
        self.offset += 1
        self.skip()
        named = self.match(_IDENTIFIER)
        self.skip()
        is_record = named and self.peek() == ":"
        self.offset = start + 1
        if not is_record:
            items = []
            while self.more(start, ")"):
                items.append(self.value(depth + 1))
                self.skip()
                if self.peek() in (":", "="):
                    hint = 'Write a record as (name: 1) and a map as {"name": 1}. Name all fields or none.'
                    raise self.unexpected('"," or ")"', hint)
            return items
        record: dict[str, Doc] = {}
        hint = "Write each field of a record as name: value."
        while self.more(start, ")"):
            key = self.match(_IDENTIFIER)
            if not key:
                raise self.unexpected("a field's name", hint)
            self.expect(":", hint)
            self.put(record, key["raw"] or key[0], self.at(*key.span()), self.value(depth + 1))
        return record

    def number(self) -> Doc | None:
        found = self.match(_NUMBER_LIKE)
        if not found:
            return None
        at = self.at(*found.span())
        if whole := _INTEGER.fullmatch(found[0]):
            digits = whole["digits"].replace("_", "")
            value = self.integer(digits, _BASES.get(digits.lstrip("+-")[:2], 10), at)
            if whole["kind"]:
                count = 2 ** int(whole["bits"])
                lowest = -count // 2 if whole["kind"] == "i" else 0
                if not lowest <= value < lowest + count:
                    hint = f"The suffix allows {lowest} to {lowest + count - 1}."
                    raise self.error(at, f"the number does not fit {whole['kind']}{whole['bits']}", hint)
            return Doc(value, at)
        if real := _FLOAT.fullmatch(found[0]):
            return Doc(float(real["digits"].replace("_", "")), at)
        hint = "Write numbers like 7, -0.5, 1e3 or 0xFF, and put text in double quotes."
        raise self.error(at, f'"{found[0][:30]}" is not a number', hint)

    def raw_string(self) -> Doc | None:
        opening = self.match(_RAW_OPENING)
        if not opening:
            return None
        closer = '"' + opening[1]
        end = self.text.find(closer, self.offset)
        if end < 0:
            raise self.error(self.at(*opening.span()), "the text is never closed", f"End it with {closer}.")
        self.offset = end + len(closer)
        return Doc(self.text[opening.end() : end], self.at(opening.start(), self.offset))

    def quoted(self) -> Doc | None:
        """A string, char, byte string or byte. Bytes that are not UTF-8 become one character each."""
        opening = self.match(_QUOTE_OPENING)
        if not opening:
            return None
        is_bytes, quote = opening.groups()
        body = self.match(_QUOTED[quote])
        if not body:
            raise self.error(self.at(*opening.span()), "the text is never closed", f"End it with {quote}.")
        at = self.at(opening.start(), self.offset)
        data = self.unescape(*body.span(1), at)
        try:
            value = data.decode()
        except UnicodeDecodeError:
            if not is_bytes:
                hint = r"Write the character itself, or like \u{e9}."
                raise self.error(at, "the text's byte escapes are not UTF-8", hint) from None
            value = data.decode("latin-1")
        if quote == '"':
            return Doc(value, at)
        if len(data if is_bytes else value) != 1:
            raise self.error(at, "single quotes hold exactly one character", "Put text in double quotes.")
        return Doc(data[0] if is_bytes else value, at)

    def unescape(self, start: int, end: int, at: Location) -> bytes:
        data = bytearray()
        for escape in _ESCAPE.finditer(self.text, start, end):
            data += self.join_surrogates(self.text[start : escape.start()], at).encode()
            start = escape.end()
            code = int(escape["code"].strip("{}"), 16) if escape["code"] else -1
            if escape["byte"]:
                data.append(int(escape["byte"], 16))
            elif 0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF:
                data += chr(code).encode()
            elif escape[0][1] in _ESCAPES:
                data.append(_ESCAPES[escape[0][1]])
            elif not escape["fold"]:
                hint = r'Write a backslash as \\, or use a raw string: r"...".'
                raise self.error(self.at(*escape.span()), f'"{escape[0]}" is not a valid escape', hint)
        return bytes(data + self.join_surrogates(self.text[start:end], at).encode())
