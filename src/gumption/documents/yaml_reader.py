"""YAML 1.2 with the core schema, anchors and merges, built from ruamel.yaml's events."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from gumption.core.errors import DefinitionError, Location, Problem, Source, suggest
from gumption.documents import counting
from gumption.documents.doc import Doc
from gumption.documents.reader import Reader
from gumption.documents.text import MAX_BYTES
from gumption.documents.yaml_mistakes import check_lookalikes, explain, split_expression
from gumption.documents.yaml_scalars import scalar_type

MAX_ALIASED_VALUES = 1_000_000

_LONGEST_KEY = 1024  # In characters, as YAML has it.
_CORE_TAG = "tag:yaml.org,2002:"
_PROPERTIES = re.compile(r"(?:[&!][^\s\[\]{},]*+(?:\s++|#[^\n]*+)*+)*+")
_BLANKS = re.compile(r"[ \t]*")
_GAP_WITH_TAB = re.compile(r" *+\t[ \t]*+(?=[^\n])")
_TIGHT_COLON = re.compile(r"([\w.]+):(\S.*)")


def parse(source: Source) -> Doc:
    return _YamlReader(source).document()


class _Scanner(Scanner):
    """Allows tabs between words, as YAML 1.2 does, and notices expressions that flow style cuts in two."""

    def __init__(self, document: Reader, loader: YAML) -> None:
        self.document = document
        super().__init__(loader)

    # ruamel.yaml goes through the possible key of every open bracket for each token. The oldest is the first.
    def next_possible_simple_key(self) -> Any:
        for key in self.possible_simple_keys.values():
            return key.token_number
        return None

    def stale_possible_simple_keys(self) -> None:
        keys, reader = self.possible_simple_keys, self.reader
        while keys:
            level, key = next(iter(keys.items()))
            if key.line == reader.line and reader.index - key.index <= _LONGEST_KEY:
                return
            if key.required:
                super().stale_possible_simple_keys()  # It raises.
            del keys[level]

    def scan_to_next_token(self) -> Any:
        text = self.document.text
        while True:
            super().scan_to_next_token()
            index = self.reader.index
            if self.reader.peek() != "\t" or not (blanks := _BLANKS.match(text, index)):
                return None
            indents = not text[index - self.reader.column : index].strip()
            if indents and text[blanks.end() : blanks.end() + 1] not in "#\n":
                return None
            self.reader.forward(len(blanks[0]))

    def scan_plain(self) -> Any:
        token = super().scan_plain()
        start, end = token.start_mark.index, token.end_mark.index
        check_lookalikes(self.document, start, end, in_list=self.flow_context[-1:] == ["["])
        if self.flow_level:
            end = split_expression(self.document, start, end)
            # Skipping the rest of the expression lets the file's other mistakes be found too.
            self.reader.forward(max(end - self.reader.index, 0))
        return token

    def scan_plain_spaces(self, indent: Any, start_mark: Any) -> Any:
        if gap := _GAP_WITH_TAB.match(self.document.text, self.reader.index):
            self.reader.forward(len(gap[0]))
            return [gap[0]]
        return super().scan_plain_spaces(indent, start_mark)

    def scan_flow_scalar(self, style: Any) -> Any:
        try:
            return super().scan_flow_scalar(style)
        except (OverflowError, ValueError):
            mark = self.reader.get_mark()
            raise MarkedYAMLError(problem="escape beyond Unicode", problem_mark=mark) from None


class _Anchor(NamedTuple):
    """An anchored value, with the sizes that each alias of it counts against the limits."""

    doc: Doc
    written: str | None
    size: int
    height: int
    characters: int


class _YamlReader(Reader):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.events = self.read_events()
        self.anchors: dict[str, _Anchor | None] = {}
        self.values = self.aliased = self.deepest = self.characters = 0

    def find_excess(self) -> int | None:
        return counting.yaml_excess(self.text, self.max_values)

    def read_events(self) -> Iterator[Any]:
        loader = YAML(typ="safe", pure=True)
        loader.Scanner = partial(_Scanner, self)
        try:
            yield from loader.parse(self.text)
        except MarkedYAMLError as error:
            raise DefinitionError([*self.problems, explain(self, error)]) from None
        except ReaderError as error:
            message = f"YAML does not allow the character U+{error.character:04X}"
            raise self.error(self.at(error.position), message, "Delete it.") from None
        except (AssertionError, LookupError, ValueError):
            # ruamel.yaml lets these out for some malformed directives, such as an unknown version.
            hint = "Check the tags and % directives. YAML 1.2 is supported."
            raise self.error(self.at(self.offset), "invalid YAML", hint) from None

    def document(self) -> Doc:
        next(self.events)
        if isinstance(next(self.events), events.StreamEndEvent):
            raise self.empty()
        first = next(self.events)
        doc = self.value(first, 0)
        next(self.events)
        after = next(self.events)
        if not isinstance(after, events.StreamEndEvent):
            at = self.at(after.start_mark.index, after.end_mark.index)
            hint = 'Remove the "---", or give each document its own file.'
            raise self.error(at, "the file holds more than one YAML document", hint)
        if _is_blank(first):
            raise self.empty()
        return self.finish(doc)

    def value(self, event: Any, depth: int) -> Doc:
        """Read the value that `event` starts, and leave `offset` at its end."""
        start, end = event.start_mark.index, event.end_mark.index
        self.count_value(depth, start)
        if isinstance(event, events.AliasEvent):
            return self.alias(event, depth).doc
        if (event.anchor or event.tag) and (properties := _PROPERTIES.match(self.text, start)):
            start = min(properties.end(), end)
        values, deepest, characters = self.values, self.deepest, self.characters
        self.values, self.deepest = values + 1, depth
        if event.anchor:
            self.anchors[event.anchor] = None

        value: Any
        if isinstance(event, events.ScalarEvent):
            value, self.offset = self.scalar(event, self.at(start, end)), end
            self.characters += len(event.value)
        elif isinstance(event, events.SequenceStartEvent):
            self.tagged_type(event, "seq")
            # A list that is not indented under its key is marked after its first dash.
            if not event.flow_style and self.text[start : start + 1] != "-":
                start = max(self.text.rfind("-", 0, end), 0)
            value = []
            while inner := self.next_inside(event):
                value.append(self.value(inner, depth + 1))
        else:
            self.tagged_type(event, "map")
            value = self.mapping(event, depth)

        doc = Doc(value, self.at(start, self.offset))
        if event.anchor:
            written = event.value if isinstance(event, events.ScalarEvent) else None
            self.anchors[event.anchor] = _Anchor(
                doc, written, self.values - values, self.deepest - depth, self.characters - characters
            )
        self.deepest = max(deepest, self.deepest)
        return doc

    def next_inside(self, opening: Any) -> Any:
        """The next event of a collection, or None at its end."""
        event = next(self.events)
        if not isinstance(event, events.CollectionEndEvent):
            return event
        if opening.flow_style:
            self.offset = event.end_mark.index
        return None

    def mapping(self, opening: Any, depth: int) -> dict[str, Doc]:
        own: dict[str, Doc] = {}
        merged: dict[str, Doc] = {}
        merge_at: Location | None = None
        while key_event := self.next_inside(opening):
            key, key_at = self.key(key_event, depth + 1)
            key_end, event = self.offset, next(self.events)
            item = self.value(event, depth + 1)
            is_plain = isinstance(key_event, events.ScalarEvent) and not key_event.style
            if _is_blank(event):
                item, self.offset = Doc(None, key_at), key_end
                if is_plain and opening.flow_style and (tight := _TIGHT_COLON.fullmatch(key)):
                    hint = f"Write {tight[1]}: {tight[2]}"
                    self.problems.append(Problem(key_at, "a colon needs a space after it", hint))
            if key != "<<" or not is_plain:
                self.put(own, key, key_at, item)
                merged[key] = own[key]
            elif merge_at:
                self.duplicate(key, key_at, merge_at)
            else:
                merge_at = key_at
                self.merge(merged, item, key_at)
        return merged

    def merge(self, mapping: dict[str, Doc], item: Doc, at: Location) -> None:
        for base in item.value if isinstance(item.value, list) else [item]:
            if isinstance(base.value, dict):
                for key, inherited in base.value.items():
                    mapping.setdefault(key, inherited)
            else:
                hint = "Write <<: *name or <<: [*first, *second], where each anchor marks a mapping."
                self.problems.append(Problem(at, '"<<" merges mappings only', hint))

    def key(self, event: Any, depth: int) -> tuple[str, Location]:
        """A key is its text as written, whatever it would mean as a value."""
        if isinstance(event, events.AliasEvent):
            written, at = self.alias(event, depth).written, self.span(event)
        else:
            at = self.value(event, depth).at
            written = event.value if isinstance(event, events.ScalarEvent) else None
        if written is None:
            hint = "Use a name as the key. If the brackets are part of a text, put it in quotes."
            raise self.error(at, "a list or mapping cannot be a key", hint)
        return self.join_surrogates(written, at), at

    def span(self, event: Any) -> Location:
        return self.at(event.start_mark.index, event.end_mark.index)

    def alias(self, event: Any, depth: int) -> _Anchor:
        name, at = event.anchor, self.span(event)
        if name not in self.anchors:
            hint = f"{suggest(name, self.anchors)} Text that starts with * needs quotes.".strip()
            raise self.error(at, f'no anchor "&{name}" stands before this alias', hint)
        anchor = self.anchors[name]
        if anchor is None:
            raise self.error(at, f'"*{name}" stands inside its own anchor', "A value cannot contain itself.")
        self.check_depth(depth + anchor.height, event.start_mark.index)
        self.deepest = max(self.deepest, depth + anchor.height)
        self.values += anchor.size
        self.aliased += anchor.size
        self.characters += anchor.characters
        if (too_many := self.aliased > MAX_ALIASED_VALUES) or self.characters > MAX_BYTES:
            limit = f"{MAX_ALIASED_VALUES:,} values" if too_many else f"{MAX_BYTES:,} characters"
            message = f"the file's aliases expand to more than {limit}"
            raise self.error(at, message, "Use fewer aliases of values that hold aliases themselves.")
        self.offset = event.end_mark.index
        return anchor

    def tagged_type(self, event: Any, *allowed: str) -> str | None:
        """The core type that the event's tag asks for. Any other tag is a mistake."""
        if event.tag is None:
            return None
        tag = str(event.tag).replace(_CORE_TAG, "!!")
        if tag.startswith("!!") and tag[2:] in allowed:
            return tag[2:]
        hint = 'Remove it, or put text that starts with "!" in quotes. In an expression, write "not" for "!".'
        self.problems.append(Problem(self.span(event), f'the YAML tag "{tag}" is not supported here', hint))
        return None

    def scalar(self, event: Any, at: Location) -> Any:
        text: str = event.value
        wanted = self.tagged_type(event, "str", "int", "float", "bool", "null")
        kind = "str" if wanted == "str" or (event.style and not wanted) else scalar_type(text)
        if wanted and wanted != kind and (wanted, kind) != ("float", "int"):
            self.problems.append(
                Problem(at, f'the value does not fit its tag "!!{wanted}"', "Remove the tag.")
            )
        if kind == "int":
            number = self.integer(text, {"0x": 16, "0o": 8}.get(text[:2], 10), at)
            return float(number) if wanted == "float" else number
        if kind == "float":
            return float(text.replace(".", "") if text[-1].isalpha() else text)
        if kind == "bool":
            return text.lower() == "true"
        return None if kind == "null" else self.join_surrogates(text, at)


def _is_blank(event: Any) -> bool:
    return isinstance(event, events.ScalarEvent) and not (event.value or event.style or event.tag)
