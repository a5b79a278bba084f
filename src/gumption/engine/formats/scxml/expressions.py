"""Write a parsed ECMAScript expression in Gumption's language, with the same meaning."""

from __future__ import annotations

from collections.abc import Callable

from gumption.core.errors import suggest
from gumption.documents.doc import Doc
from gumption.documents.xml_reader import Element
from gumption.engine.formats.scxml.data_model import (
    BOOLEAN,
    EQUALITIES,
    NUMBER,
    TEXT,
    UNSET,
    DataModel,
    Variable,
    signal_key,
)
from gumption.engine.formats.scxml.syntax import MAX_LENGTH, Syntax, Unsupported

CONDITION = "condition"
_MATH = {"floor": "float(floor({}))", "ceil": "float(ceil({}))", "round": "float(floor({} + 0.5))"}
_TYPE_HINT = "A variable keeps one type, and texts can only be copied and compared with texts for equality."


class ExpressionWriter:
    """`in_state` writes the test for a state's id."""

    def __init__(self, data: DataModel, in_state: Callable[[str], str]) -> None:
        self._data, self._in_state = data, in_state

    def write(self, element: Element, attribute: str, wanted: str | None) -> Doc:
        """`wanted` is a type, CONDITION, or None for any type. A mistake is reported, and gives a stand-in."""
        at = element.attributes[attribute].at if attribute in element.attributes else element.at
        if syntax := self._data.syntax(element, attribute):
            try:
                text = self._truth(syntax) if wanted == CONDITION else self._value(syntax, wanted)
                return Doc(_bare(text), at)
            except Unsupported as error:
                self._data.refuse(element, attribute, error)
        return Doc({NUMBER: "0", TEXT: "''"}.get(wanted or "", "false"), at)

    def _variable(self, name: str) -> Variable:
        if name not in self._data.variables:
            hint = suggest(name, self._data.variables, "The variables are") or "Declare it with <data>."
            raise Unsupported(f'there is no variable "{name}"', hint)
        return self._data.variables[name]

    def _truth(self, syntax: Syntax) -> str:
        if syntax.form in ("&&", "||"):
            return f"({(' and ' if syntax.form == '&&' else ' or ').join(map(self._truth, syntax.parts))})"
        if syntax.form == "?":
            return "({1} if {0} else {2})".format(*map(self._truth, syntax.parts))
        type_ = self._data.type_of(syntax) or BOOLEAN
        # Unlike `!= 0`, this is false for NaN.
        return {NUMBER: "(abs({}) > 0)", TEXT: "({} != '')", BOOLEAN: "{}"}[type_].format(
            self._value(syntax, type_)
        )

    def _number(self, syntax: Syntax) -> str:
        if self._data.type_of(syntax) == BOOLEAN:
            self._refuse_unset(syntax)
            return f"float({self._value(syntax, BOOLEAN)})"
        return self._value(syntax, NUMBER)

    def _value(self, syntax: Syntax, wanted: str | None) -> str:
        type_ = self._data.type_of(syntax)
        if wanted and type_ and type_ != wanted:
            raise Unsupported(f"it has a {type_} where a {wanted} is needed", _TYPE_HINT)
        if not (wanted or type_) and self._data.sent_type(syntax) in (TEXT, BOOLEAN):
            raise Unsupported("nothing here gives the event's data a type", "Assign it to a variable first.")
        if len(text := self._written(syntax, wanted or type_)) > MAX_LENGTH:
            raise Unsupported("it is too long")
        return text

    def _written(self, syntax: Syntax, type_: str | None) -> str:
        value, parts = syntax.value, syntax.parts
        match syntax.form:
            case "literal":
                return str(value).lower() if isinstance(value, bool) else repr(value)
            case "variable":
                return self._variable(value).field
            case "In":
                return self._in_state(value)
            case "event name":
                return "signal.name"
            case "event data":
                return f"signal.{signal_key(value)}"
            case "Math" if value == "pow":
                return "(({}) ** {})".format(*map(self._number, parts))
            case "Math":
                return _MATH.get(value, f"{value}({{}})").format(", ".join(map(self._number, parts)))
            case "!":
                return f"(not {self._truth(parts[0])})"
            case "&&" | "||" if type_ == BOOLEAN:
                left, right = (self._value(part, type_) for part in parts)
                return f"({left} {'and' if syntax.form == '&&' else 'or'} {right})"
            case "&&" | "||" | "?":
                if syntax.form != "?" and any(
                    part.value == "random" for part in parts[0].walk() if part.form == "Math"
                ):
                    raise Unsupported(
                        f"it has Math.random before {syntax.form}", "Assign it to a variable first."
                    )
                chosen, other = parts[::-1] if syntax.form == "&&" else parts[-2:]
                return f"({self._value(chosen, type_)} if {self._truth(parts[0])} else {self._value(other, type_)})"
            case form if form in EQUALITIES:
                return self._equality(form, *parts)
            case "%":
                return self._remainder(*parts)
        numbers = list(map(self._number, parts))
        return (
            f"({syntax.form}{numbers[0]})"
            if len(parts) == 1
            else f"({numbers[0]} {syntax.form} {numbers[1]})"
        )

    def _remainder(self, left: Syntax, right: Syntax) -> str:
        """It has the sign of its left side."""
        if any(part.form == "Math" and part.value == "random" for part in left.walk()):
            raise Unsupported("it has Math.random before %", "Assign it to a variable first.")
        return "(sign({0}) * (abs({0}) % abs({1})))".format(self._number(left), self._number(right))

    def _equality(self, mark: str, left: Syntax, right: Syntax) -> str:
        first, second = self._data.type_of(left), self._data.type_of(right)
        if first and second and first != second:
            if len(mark) == 3:
                self._value(left, first), self._value(right, second)  # They may have mistakes of their own.
                return "false" if mark == "===" else "true"
            return f"({self._number(left)} {mark} {self._number(right)})"
        type_ = first or second
        for one, other in ((left, right), (right, left)):
            if type_ in (TEXT, BOOLEAN) and other.form == "literal" and other.value == UNSET[type_]:
                self._refuse_unset(one)
        return f"({self._value(left, type_)} {mark[:2]} {self._value(right, type_)})"

    def _refuse_unset(self, syntax: Syntax) -> None:
        """For a place in which `undefined` would not act as the false or empty text that stands for it."""
        if syntax.form == "variable" and self._variable(syntax.value).starts_unset:
            raise Unsupported(f'"{syntax.value}" may be undefined', "Give its <data> an expr.")


def _bare(text: str) -> str:
    """Whatever `ExpressionWriter` starts with a parenthesis, it ends with the matching one."""
    return text[1:-1] if text.startswith("(") else text
