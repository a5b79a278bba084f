"""BehaviorTree.CPP's scripts, as native conditions and nodes.

Some mistakes show only at run time, where the original throws. Here a fraction that meets a bit operator or an
int entry has no value, and an int entry other than 0 or 1 counts as true.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gumption.documents.doc import Doc, wrap
from gumption.engine.formats.btcpp import script_parser
from gumption.engine.formats.btcpp.script_translator import ScriptTranslator
from gumption.engine.formats.btcpp.script_types import TypeInference


def parse_script(doc: Doc) -> Script:
    return Script(doc, script_parser.parse_statements(doc))


@dataclass(frozen=True, eq=False)
class Script:
    """`field_of` gives the field that holds an entry. An entry that `types` lacks is taken for a float."""

    doc: Doc
    statements: list[script_parser.ScriptNode]

    def _nodes(self) -> Iterator[script_parser.ScriptNode]:
        return (node for statement in self.statements for node in statement.walk())

    def names(self) -> set[str]:
        """The entries that it mentions, as they are written."""
        return {node.entry for node in self._nodes() if node.entry}

    def assigned(self) -> set[str]:
        return {node.operands[0].entry for node in self._nodes() if node.op in script_parser.ASSIGNMENTS}

    def infer(self, types: dict[str, str]) -> bool:
        """Add to `types`, and say whether anything changed. Repeat over all scripts until nothing does.

        A type that the caller put there stays. One that a script only suggested may be replaced by another
        type of number.
        """
        inference = TypeInference(self.doc, types)
        for node in self._nodes():
            inference.learn(node)
        if (last := self.statements[-1]).entry not in types and last.entry:
            inference.suggest(last, "bool")
        return inference.changed

    def as_condition(self, field_of: Callable[[str], str], types: Mapping[str, str]) -> Doc:
        """An expression for the truth of the last value."""
        for node in self._nodes():
            if node.op in script_parser.ASSIGNMENTS:
                hint = "Write == to compare, or move the assignment to a Script node."
                message = f"an assignment ({node.op}) in a condition is not supported"
                raise script_parser.script_error(self.doc, node.token, message, hint)
        translator = ScriptTranslator(self.doc, field_of, types)
        values = [translator.statement(node) for node in self.statements]
        return wrap(translator.truth(self.statements[-1].token, values[-1]).text, self.doc.at)

    def as_node(self, field_of: Callable[[str], str], types: Mapping[str, str], test: bool = False) -> Doc:
        """A node that makes the assignments in order. With `test`, it fails unless the last value is true."""
        translator = ScriptTranslator(self.doc, field_of, types)
        values = [translator.statement(node) for node in self.statements]
        nodes: list[dict[str, Any]] = []
        for entry, field, value in translator.writes:
            if not nodes or field in nodes[-1]["set"]:
                nodes.append({"set": {}})
            at = script_parser.token_location(self.doc, entry)
            nodes[-1]["set"][field] = Doc(value.text, at, key_at=at)
        if test:
            nodes.append({"check": translator.truth(self.statements[-1].token, values[-1]).text})
        if len(nodes) > 1:
            return wrap({"sequence": nodes}, self.doc.at)
        return wrap(nodes[0] if nodes else {"check": True}, self.doc.at)
