"""BehaviorTree.CPP's scripts, as native conditions and nodes.

Some mistakes show only at run time, where the original throws. Here a fraction that meets a bit operator or
an int entry has no value, an assignment without a value emits `script_error` and fails, and an int entry
other than 0 or 1 counts as true.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gumption.core.errors import Location
from gumption.documents.doc import Doc, wrap
from gumption.engine.formats.btcpp import script_parser
from gumption.engine.formats.btcpp.script_translator import ScriptTranslator, may_fail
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

    def created(self) -> set[str]:
        return {node.operands[0].entry for node in self._nodes() if node.op == ":="}

    def place_of(self, entry: str) -> Location:
        return script_parser.token_location(
            self.doc, next(n.token for n in self._nodes() if n.entry == entry)
        )

    def infer(self, types: dict[str, str], comparisons: bool = True) -> bool:
        """Add to `types`, and say whether anything changed. Repeat over all scripts until nothing does.

        A type that the caller put there stays. One that a script only suggested may be replaced by another
        type of number. A text may be compared with a number, so leave `comparisons` until the rest is known.
        """
        inference = TypeInference(self.doc, types)
        for node in self._nodes():
            if comparisons or not node.links:
                inference.learn(node)
        if (last := self.statements[-1]).entry not in types and last.entry:
            inference.suggest(last, "bool")
        return inference.changed

    def as_condition(self, field_of: Callable[[str], str], types: Mapping[str, str]) -> Doc:
        """An expression for the truth of the last value. A script that assigns needs `as_node`."""
        assert not self.assigned()
        translator = ScriptTranslator(self.doc, field_of, types)
        values = [translator.statement(node) for node in self.statements]
        return wrap(translator.truth(self.statements[-1].token, values[-1]).text, self.doc.at)

    def as_node(self, field_of: Callable[[str], str], types: Mapping[str, str], test: bool = False) -> Doc:
        """A node that makes the assignments in order. With `test`, it fails unless the last value is true."""
        translator = ScriptTranslator(self.doc, field_of, types)
        values = [translator.statement(node) for node in self.statements]
        nodes: list[dict[str, Any]] = []
        for entry, field, value in translator.writes:
            at = script_parser.token_location(self.doc, entry)
            write = {field: Doc(value.text, at, key_at=at)}
            if may_fail(value):
                details = {"entry": {"text": field}, "script": {"text": self.doc.value}}
                nodes.append(
                    {"guard": {"set": write}, "on_failure": {"emit": "script_error", "with": details}}
                )
            elif nodes and "set" in nodes[-1] and field not in nodes[-1]["set"]:
                nodes[-1]["set"] |= write
            else:
                nodes.append({"set": write})
        if test:
            nodes.append({"check": translator.truth(self.statements[-1].token, values[-1]).text})
        if len(nodes) > 1:
            return wrap({"sequence": nodes}, self.doc.at)
        return wrap(nodes[0] if nodes else {"check": True}, self.doc.at)
