"""What scripts reveal about the types of their entries."""

from __future__ import annotations

from gumption.documents.doc import Doc
from gumption.engine.formats.btcpp.script_parser import ASSIGNMENTS, BITWISE, Part, refusal

NUMBERS = ("bool", "int", "float")
LITERALS: dict[type, str] = {bool: "bool", int: "int", float: "float", str: "text"}


class Guess(str):
    """A type that only an entry's uses suggest. Another use may widen it, and `:=` overrules it.

    The mark travels with the type, so the order in which scripts are read does not decide.
    """

    __slots__ = ()


def _widest(*types: str | None) -> str | None:
    known = [type_ for type_ in types if type_]
    if not known or any(type_ not in NUMBERS for type_ in known):
        return next((type_ for type_ in known if type_ not in NUMBERS), None)
    widest = max(known, key=NUMBERS.index)
    return Guess(widest) if None in types or any(isinstance(type_, Guess) for type_ in known) else widest


class Inference:
    def __init__(self, doc: Doc, types: dict[str, str]) -> None:
        self.doc, self.types = doc, types
        self.changed = False

    def type_of(self, part: Part) -> str | None:
        sign = part.sign
        if not sign:
            return self.types.get(part.entry) if part.entry else LITERALS[type(part.literal)]
        if part.links or sign in ("!", "&&", "||"):
            return "bool"
        if sign in ASSIGNMENTS:
            return self.type_of(part.operands[0])
        if sign == "?":
            return _widest(*map(self.type_of, part.operands[1:]))
        if sign == "+":
            either = _widest(*map(self.type_of, part.operands))
            return "float" if either in NUMBERS else either
        return "text" if sign == ".." else "float"

    def suggest(self, part: Part, type_: str | None, firm: bool = False) -> None:
        if type_ is None:
            return
        if part.sign == "?" or (part.sign == "+" and self.type_of(part) is None):
            for operand in part.operands[-2:]:
                self.suggest(operand, "float" if part.sign == "+" and type_ in NUMBERS else type_)
        if not part.entry:
            return
        old = self.types.get(part.entry)
        if old is not None and old != type_ and not (old in NUMBERS and type_ in NUMBERS):
            message = f'the entry "{part.entry}" is used as {type_} here, but its type is {old}'
            raise refusal(self.doc, part.token, message, "An entry keeps one type.")
        if type_ not in NUMBERS:
            if old is not None:
                return
        elif old is None or isinstance(old, Guess):
            if not firm and old is not None and NUMBERS.index(type_) <= NUMBERS.index(old):
                return
            type_ = type_ if firm else Guess(type_)
        else:
            return
        self.types[part.entry] = type_
        self.changed = True

    def learn(self, part: Part) -> None:
        """From this operator alone, and not from those inside its operands."""
        sign, operands = part.sign, part.operands
        if part.links:
            for link, left, right in zip(part.links, operands, operands[1:], strict=False):
                for one, other in ((left, right), (right, left)):
                    type_ = self.type_of(other)
                    ordered = link.text not in ("==", "!=") and type_ != "text"
                    self.suggest(one, "float" if ordered and self.type_of(one) != "text" else type_)
        elif sign in (":=", "="):
            entry, value = operands
            type_ = self.type_of(value)
            self.suggest(entry, type_, firm=sign == ":=" and not isinstance(type_, Guess))
            if type_ is None:
                self.suggest(value, self.type_of(entry))
        elif sign in ("+", "+="):
            either = _widest(*map(self.type_of, operands))
            for operand in operands:
                self.suggest(operand, "float" if either in NUMBERS else either)
        elif sign == "?":
            self.suggest(operands[0], "bool")
            for branch in operands[1:]:
                if self.type_of(branch) is None:
                    self.suggest(branch, self.type_of(part))
        elif sign != "..":
            wanted = "bool" if sign in ("!", "&&", "||") else "int" if sign in (*BITWISE, "~") else "float"
            for operand in operands:
                self.suggest(operand, wanted)
