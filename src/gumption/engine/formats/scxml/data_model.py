"""A chart's variables: their fields, their types, and the texts that they may hold."""

from __future__ import annotations

import dataclasses
import json
import keyword
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from gumption.documents.doc import Doc
from gumption.documents.schemas import ReadContext
from gumption.documents.xml_reader import Element
from gumption.engine.formats.scxml.syntax import NAME, Syntax, Unsupported, parse
from gumption.expressions.fields import RESERVED

NUMBER, BOOLEAN, TEXT = "number", "boolean", "text"
EQUALITIES = ("==", "!=", "===", "!==")
UNSET = {NUMBER: math.nan, BOOLEAN: False, TEXT: ""}
_TAKEN = (*RESERVED, "pos", "lod", "pawn", "signal", "inf")
_EXPRESSIONS = ("cond", "expr", "eventexpr", "delayexpr", "sendidexpr")
_HINT = "An expression has numbers, booleans, texts, operators, variables, In(), _event.name and _event.data."


@dataclasses.dataclass(eq=False)
class Variable:
    """`values` has all that the chart ever gives it."""

    field: str
    element: Element
    type: str | None = None
    starts_unset: bool = True
    values: list[Syntax] = dataclasses.field(default_factory=list)


def signal_key(name: str) -> str:
    """The name under which a signal carries a <param>."""
    key = re.sub(r"\W", "_", name)
    return f"{key}_" if key in ("name", "sender") or keyword.iskeyword(key) else key


def _literal_in(text: str) -> Syntax:
    if text.startswith(("[", "{")):
        raise Unsupported("it is an array or an object")
    if text in ("true", "false") or re.fullmatch(
        r'-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?|".*"', text
    ):
        try:
            return Syntax("literal", json.loads(text, parse_int=float))
        except ValueError:
            pass
    elif text == "null":
        raise Unsupported('it has "null"')
    return Syntax("literal", " ".join(text.split()))


class DataModel:
    """Making one parses every expression. `fields` also takes those that the translation itself needs."""

    def __init__(self, elements: Sequence[Element], context: ReadContext) -> None:
        self._context = context
        self.fields: dict[str, Any] = {}
        self.variables: dict[str, Variable] = {}
        self._parsed: dict[tuple[Element, str], Syntax] = {}
        self._sent: dict[str, list[Syntax]] = {}
        for element in elements:
            if element.tag != "log":
                self._parse(element)
            if element.tag == "data":
                self._declare(element)
        for element in elements:
            self._note_values(element)
        self._infer_types()

    def new_field(self, wanted: str, default: Any) -> str:
        name = re.sub(r"[^A-Za-z0-9_]" if not wanted.isidentifier() else r"\W", "_", wanted)
        name = name if name[0].isalpha() else f"data{name}"
        while name in self.fields or name in _TAKEN or keyword.iskeyword(name):
            name += "_"
        self.fields[name] = default
        return name

    def syntax(self, element: Element, attribute: str = "expr") -> Syntax | None:
        """None if it is not there, or has been refused."""
        return self._parsed.get((element, attribute))

    def refuse(self, element: Element, attribute: str, error: Unsupported) -> None:
        given = element.attributes.get(attribute) or Doc(element.text.strip(), element.at)
        reason, hint, *_ = (*error.args, _HINT)
        self._context.report(
            given.at, f'the {attribute} "{given.value[:60]}" is not supported: {reason}', hint
        )

    def _parse(self, element: Element) -> None:
        for attribute in _EXPRESSIONS:
            given = element.attributes.get(attribute)
            content = element.text.strip() if attribute == "expr" else ""
            try:
                if given and content:
                    raise Unsupported("the element has content too", "Keep one of them.")
                if given and (given.value.strip() or (element.tag, attribute) != ("transition", "cond")):
                    self._parsed[element, attribute] = parse(given.value)
                elif content and element.tag in ("data", "assign", "content"):
                    self._parsed[element, attribute] = _literal_in(content)
            except Unsupported as error:
                self.refuse(element, attribute, error)

    def _declare(self, element: Element) -> None:
        name = element.attributes["id"].value if "id" in element.attributes else ""
        if not NAME.fullmatch(name):
            self._context.report(element.at, '<data> needs an "id" that is a variable\'s name')
        elif first := self.variables.get(name):
            hint = f"The first is on line {first.element.at.line}."
            self._context.report(element.at, f'two <data> have the id "{name}"', hint)
        else:
            unset = self.syntax(element) is None
            self.variables[name] = Variable(self.new_field(name, None), element, starts_unset=unset)
            if (spelt := self.variables[name].field) != name:
                self._context.warn(element.at, f'the variable "{name}" becomes the field {spelt}')

    def _note_values(self, element: Element) -> None:
        given = {key: doc.value.strip() for key, doc in element.attributes.items()}
        if element.tag == "param" and "location" in given:
            self._parsed.setdefault((element, "expr"), Syntax("variable", given["location"]))
        for name in given.get("namelist", "").split():
            self._sent.setdefault(name, []).append(Syntax("variable", name))
        if (value := self.syntax(element)) is None:
            return
        if element.tag in ("param", "content"):
            self._sent.setdefault(given.get("name", "data"), []).append(value)
        elif variable := self.variables.get(given.get("id", given.get("location", ""))):
            variable.values.append(value)

    def _infer_types(self) -> None:
        """From the values that a variable is given, or else from what it is copied to or compared with."""
        given = [(one, value) for one in self.variables.values() for value in one.values]
        pairs = [
            (Syntax("variable", name), value) for name, one in self.variables.items() for value in one.values
        ]
        for syntax in self._parsed.values():
            pairs += [(part.parts[0], part.parts[1]) for part in syntax.walk() if part.form in EQUALITIES]
        used = [
            (self.variables[one.value], other)
            for pair in pairs
            for one, other in (pair, pair[::-1])
            if one.form == "variable" and one.value in self.variables
        ]
        for clues in (given, given + used):
            changed = True
            while changed:
                changed, clues = False, [clue for clue in clues if clue[0].type is None]
                for variable, value in clues:
                    if variable.type is None and (found := self.type_of(value) or self.sent_type(value)):
                        variable.type, changed = found, True
        for variable in self.variables.values():
            variable.type = variable.type or NUMBER
            self.fields[variable.field] = UNSET[variable.type]

    def type_of(self, syntax: Syntax) -> str | None:
        """None for an event's data, which the game may give any type."""
        match syntax.form:
            case "literal":
                return {bool: BOOLEAN, str: TEXT}.get(type(syntax.value), NUMBER)
            case "variable":
                return self.variables[syntax.value].type if syntax.value in self.variables else None
            case "event name":
                return TEXT
            case "event data":
                return None
            case "?" | "&&" | "||":
                return self.type_of(syntax.parts[-1]) or self.type_of(syntax.parts[-2])
            case "+" | "-" | "*" | "/" | "%" | "Math":
                return NUMBER
        return BOOLEAN

    def sent_type(self, syntax: Syntax) -> str | None:
        """The type of an event's data, if the chart itself sends it and always with that type."""
        values = self._sent.get(syntax.value, []) if syntax.form == "event data" else []
        types = set(map(self.type_of, values)) - {None}
        return types.pop() if len(types) == 1 else None

    def texts(self, syntax: Syntax) -> list[str]:
        """All that an expression may give. No operation builds a text, so each is written somewhere."""
        return list(dict.fromkeys(self._texts(syntax)))

    def _texts(self, syntax: Syntax) -> Iterator[str]:
        waiting, seen = [syntax], set[str]()
        for one in waiting:
            if one.form == "literal" and isinstance(one.value, str):
                yield one.value
            elif one.form in ("?", "&&", "||"):
                waiting += one.parts[-2:]
            elif one.form != "variable" or one.value not in self.variables:
                raise Unsupported("it must be one of the texts that are written in the chart")
            elif one.value not in seen:
                seen.add(one.value)
                waiting += self.variables[one.value].values
