"""SCXML's executable content, as nodes."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from gumption.core.errors import mistake, suggest
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import ReadContext
from gumption.documents.xml_reader import Element
from gumption.engine.formats.scxml.data_model import TEXT, DataModel, signal_key
from gumption.engine.formats.scxml.elements import children, descendants, words
from gumption.engine.formats.scxml.expressions import CONDITION, ExpressionWriter
from gumption.engine.formats.scxml.syntax import Unsupported

NOTHING = {"force": "success"}
_DELAY = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,15})?|\.[0-9]{1,15})(ms|s|m|h|d)")
_SECONDS: dict[str, Decimal | int] = {"ms": Decimal("0.001"), "s": 1, "m": 60, "h": 3600, "d": 86400}
_OWN_PROCESSOR = ("scxml", "http://www.w3.org/TR/scxml/#SCXMLEventProcessor")
_TO_THE_GAME = "qt:signal"
_MAX_BRANCHES = 60  # Each nests the rest one level deeper.


def one_or_list(nodes: list[Any]) -> Any:
    return nodes[0] if len(nodes) == 1 else nodes


def only_if(test: str, nodes: list[Any]) -> dict[str, Any]:
    return {"if": test, "then": one_or_list(nodes), "else": NOTHING}


def never_failing(nodes: list[Any]) -> list[Any]:
    return [{**NOTHING, "run": one_or_list(nodes)}] if nodes else []


class ActionWriter:
    """A delayed <send> that some <cancel> names waits as its due tick, in a list that `timers` watch."""

    def __init__(
        self, elements: Sequence[Element], data: DataModel, writer: ExpressionWriter, context: ReadContext
    ) -> None:
        self._data, self._writer, self._context = data, writer, context
        self._texts: dict[tuple[Element, str], list[str]] = {}
        cancelled = {name for one in elements if one.tag == "cancel" for name in self._options(one, "sendid")}
        self._lists: dict[tuple[Element, str], str] = {}
        self._lists_by_id: dict[str, list[str]] = {}
        self.timers: list[Any] = []
        for send in elements:
            id_ = "".join(words(send, "id"))
            if send.tag == "send" and id_ in cancelled and send.attributes.keys() & {"delay", "delayexpr"}:
                for event in self._options(send, "event"):
                    due = data.new_field(f"due_{id_}_{len(self._lists)}", {"type": "list", "of": "float"})
                    self._lists[send, event] = due
                    self._lists_by_id.setdefault(id_, []).append(due)
                    sending = [{"signal": event}, {"remove": {due: f"min({due})"}}]
                    self.timers.append(wrap(only_if(f"min({due}) <= tick + 1", sending), send.at))

    def blocks(self, *blocks: Element) -> list[Any]:
        """Missing event data ends the block that reads it, and no other."""
        nodes = []
        for block in blocks:
            own = self._nodes(block.children, 0)
            nodes += never_failing(own) if self._reads_event_data(block) else own
        return nodes

    def _reads_event_data(self, block: Element) -> bool:
        values = filter(None, map(self._data.syntax, descendants(block)))
        return any(part.form == "event data" for value in values for part in value.walk())

    def _nodes(self, elements: Sequence[Element], depth: int) -> list[Any]:
        nodes = (self._node(element, depth) for element in elements)
        return [wrap(node, element.at) for node, element in zip(nodes, elements, strict=True) if node]

    def _node(self, element: Element, depth: int) -> Any:
        match element.tag:
            case "raise":
                return self._by_text(element, "event", lambda event: {"raise": event})
            case "send":
                return self._send(element)
            case "cancel":
                return self._by_text(element, "sendid", self._cancel)
            case "assign":
                return self._assign(element)
            case "if":
                return self._if(element, depth)
        return None

    def _assign(self, element: Element) -> Any:
        name = " ".join(words(element, "location"))
        if (variable := self._data.variables.get(name)) is None:
            hint = suggest(name, self._data.variables, "The variables are") or "Declare it with <data>."
            self._context.report(element.at, f'the location "{name[:60]}" of <assign> is no variable', hint)
            return None
        if "expr" not in element.attributes and not element.text.strip():
            self._context.report(element.at, '<assign> needs "expr"')
        return {"set": {variable.field: self._writer.write(element, "expr", variable.type)}}

    def _if(self, element: Element, depth: int) -> Any:
        branches: list[tuple[Element, list[Element]]] = [(element, [])]
        for child in element.children:
            if child.tag not in ("elseif", "else"):
                branches[-1][1].append(child)
            elif branches[-1][0].tag == "else":
                self._context.report(child.at, f"<{child.tag}> cannot follow <else>")
            else:
                branches.append((child, []))
        if depth + len(branches) > _MAX_BRANCHES:
            raise mistake(element.at, f"this <if> has more than {_MAX_BRANCHES} branches", "Split it.")
        rest: Any = NOTHING
        for place, (head, body) in reversed(list(enumerate(branches, depth + 1))):
            then = one_or_list(self._nodes(body, place)) or NOTHING
            if head.tag == "else":
                rest = then
                continue
            if "cond" not in head.attributes:
                self._context.report(head.at, f'<{head.tag}> needs "cond"')
            rest = wrap(
                {"if": self._writer.write(head, "cond", CONDITION), "then": then, "else": rest}, head.at
            )
        return rest

    def _cancel(self, id_: str) -> Any:
        lists = self._lists_by_id.get(id_)
        return {"set": dict.fromkeys(lists, "[]")} if lists else NOTHING

    def _send(self, element: Element) -> Any:
        given, report = element.attributes, self._context.report
        type_, target = (given[key].value if key in given else None for key in ("type", "target"))
        delay = given.get("delay") or given.get("delayexpr")
        values, hint = self.values(element), "A chart can send only to itself."
        if type_ not in (None, _TO_THE_GAME, *_OWN_PROCESSOR):
            report(given["type"].at, f'the send type "{type_}" is not supported', hint)
        if target not in (None, "#_internal"):
            report(given["target"].at, f'the send target "{target}" is not supported', hint)
        elif delay and target:
            report(delay.at, '"delay" is not allowed with the target "#_internal"')
        elif delay and type_ == _TO_THE_GAME:
            report(delay.at, f'"delay" is not supported with the type "{_TO_THE_GAME}"')
        verb = "emit" if type_ == _TO_THE_GAME else "raise" if target else "signal"

        def sent(event: str) -> Any:
            node = {verb: event, **({"with": values} if values else {})}
            if not delay:
                return node
            if (due := self._lists.get((element, event))) and values:
                hint = "Keep the values in variables instead."
                report(element.at, "a <send> that a <cancel> names cannot carry data", hint)
            return self._by_text(element, "delay", lambda text: _delayed(node, text, due, delay))

        return self._by_text(element, "event", sent)

    def values(self, element: Element) -> dict[str, Any]:
        """What a <send> or a <donedata> carries."""
        values: dict[str, Any] = {}
        for name in words(element, "namelist"):
            if variable := self._data.variables.get(name):
                values[signal_key(name)] = variable.field
            else:
                self._context.report(element.attributes["namelist"].at, f'there is no variable "{name}"')
        for child in children(element, "param", "content"):
            names = words(child, "name") if child.tag == "param" else ["data"]
            if child.tag == "param" and (
                len(names) != 1 or len(child.attributes.keys() & {"expr", "location"}) != 1
            ):
                self._context.report(child.at, '<param> needs "name", and either "expr" or "location"')
            elif (key := signal_key(names[0])) in values:
                self._context.report(child.at, f'the value "{names[0]}" is given twice')
            elif self._data.syntax(child):
                values[key] = self._writer.write(child, "expr", None)
        return values

    def _by_text(self, element: Element, attribute: str, build: Callable[[str], Any]) -> Any:
        """A node for the attribute's text, or for each that its twin ending in `expr` may give."""
        nodes = {text: build(text) for text in self._options(element, attribute)}
        syntax = self._data.syntax(element, f"{attribute}expr")
        if syntax is None or syntax.form == "literal" or not nodes:
            return next(iter(nodes.values()), None)
        cases = [{"is": repr(text), "run": node} for text, node in nodes.items()]
        node = {"switch": self._writer.write(element, f"{attribute}expr", TEXT), "cases": cases}
        return {**node, "default": NOTHING} if element.tag == "cancel" else node

    def _options(self, element: Element, attribute: str) -> list[str]:
        if (element, attribute) not in self._texts:
            self._texts[element, attribute] = self._valid_texts(element, attribute)
        return self._texts[element, attribute]

    def _valid_texts(self, element: Element, attribute: str) -> list[str]:
        plain, computed = element.attributes.get(attribute), element.attributes.get(f"{attribute}expr")
        if plain and computed:
            self._context.report(computed.at, f'"{attribute}" and "{attribute}expr" cannot both be given')
        texts = [plain.value.strip()] if plain else []
        if computed:
            syntax = self._data.syntax(element, f"{attribute}expr")
            if syntax is None:
                return []
            try:
                texts = self._data.texts(syntax)
            except Unsupported as error:
                self._data.refuse(element, f"{attribute}expr", error)
                return []
        pattern = _DELAY if attribute == "delay" else re.compile(r"\S+")
        if valid := list(filter(pattern.fullmatch, texts)):
            return valid
        if attribute == "delay" and (given := plain or computed):
            self._context.expected(given, "a delay such as 2s or 250ms")
        else:
            self._context.report(element.at, f'<{element.tag}> needs "{attribute}", with one name')
        return []


def _delayed(node: dict[str, Any], text: str, due: str | None, given: Doc) -> dict[str, Any]:
    number, unit = _DELAY.findall(text)[0]
    if not (seconds := Decimal(number) * _SECONDS[unit]):
        return node
    if due:
        # The small amount keeps rounding errors from adding a tick.
        return {"append": {due: f"tick + max(1, ceil({seconds:f} / dt - 1e-9))"}}
    return {**node, "after": Doc(f"{Decimal(number):f}ms" if unit == "ms" else f"{seconds:f}s", given.at)}
