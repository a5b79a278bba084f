"""Infer the types of blackboard entries from scripts."""

from __future__ import annotations

from gumption.documents.doc import Doc
from gumption.engine.formats.btcpp.script_parser import ASSIGNMENTS, BITWISE, ScriptNode, script_error

NUMBERS = ("bool", "int", "float")
LITERALS: dict[type, str] = {bool: "bool", int: "int", float: "float", str: "text"}
_TEXT_AND_NUMBER = [{"text", number} for number in NUMBERS]


class TentativeType(str):
    """A type that only an entry's uses suggest. Another use may widen it, and `:=` overrules it.

    It stays tentative when copied to another entry, so the result does not depend on the order of scripts.
    """

    __slots__ = ()


def _widest(*types: str | None) -> str | None:
    known = [type_ for type_ in types if type_]
    if not known or any(type_ not in NUMBERS for type_ in known):
        return next((type_ for type_ in known if type_ not in NUMBERS), None)
    widest = max(known, key=NUMBERS.index)
    return (
        TentativeType(widest)
        if None in types or any(isinstance(type_, TentativeType) for type_ in known)
        else widest
    )


class TypeInference:
    def __init__(self, doc: Doc, types: dict[str, str]) -> None:
        self.doc, self.types = doc, types
        self.changed = False

    def type_of(self, node: ScriptNode) -> str | None:
        op = node.op
        if not op:
            return self.types.get(node.entry) if node.entry else LITERALS[type(node.literal)]
        if node.links or op in ("!", "&&", "||"):
            return "bool"
        if op in ASSIGNMENTS:
            return self.type_of(node.operands[0])
        if op == "?":
            return _widest(*map(self.type_of, node.operands[1:]))
        if op == "+":
            either = _widest(*map(self.type_of, node.operands))
            return "float" if either in NUMBERS else either
        return "text" if op == ".." else "float"

    def suggest(self, node: ScriptNode, type_: str | None, definite: bool = False) -> None:
        if type_ is None:
            return
        if node.op == "?" or (node.op == "+" and self.type_of(node) is None):
            for operand in node.operands[-2:]:
                self.suggest(operand, "float" if node.op == "+" and type_ in NUMBERS else type_)
        if not node.entry:
            return
        old = self.types.get(node.entry)
        if old is not None and old != type_ and not (old in NUMBERS and type_ in NUMBERS):
            message = f'the entry "{node.entry}" is used as {type_} here, but its type is {old}'
            raise script_error(self.doc, node.token, message, "An entry keeps one type.")
        if type_ not in NUMBERS:
            if old is not None:
                return
        elif old is None or isinstance(old, TentativeType):
            if not definite and old is not None and NUMBERS.index(type_) <= NUMBERS.index(old):
                return
            type_ = type_ if definite else TentativeType(type_)
        else:
            return
        self.types[node.entry] = type_
        self.changed = True

    def learn(self, node: ScriptNode) -> None:
        """Infer types from this operator alone, without descending into its operands."""
        op, operands = node.op, node.operands
        if node.links:
            for link, left, right in zip(node.links, operands, operands[1:], strict=False):
                for one, other in ((left, right), (right, left)):
                    type_, own = self.type_of(other), self.type_of(one)
                    if {type_, own} in _TEXT_AND_NUMBER:
                        continue
                    ordered = link.text not in ("==", "!=") and type_ != "text"
                    self.suggest(one, "float" if ordered and own != "text" else type_)
        elif op in (":=", "="):
            entry, value = operands
            type_ = self.type_of(value)
            self.suggest(entry, type_, definite=op == ":=" and not isinstance(type_, TentativeType))
            if type_ is None:
                self.suggest(value, self.type_of(entry))
        elif op in ("+", "+="):
            either = _widest(*map(self.type_of, operands))
            for operand in operands:
                self.suggest(operand, "float" if either in NUMBERS else either)
        elif op == "?":
            self.suggest(operands[0], "bool")
            for branch in operands[1:]:
                if self.type_of(branch) is None:
                    self.suggest(branch, self.type_of(node))
        elif op != "..":
            wanted = "bool" if op in ("!", "&&", "||") else "int" if op in (*BITWISE, "~") else "float"
            for operand in operands:
                self.suggest(operand, wanted)
