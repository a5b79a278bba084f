"""SCXML without scripts, as a kind whose brain is a chart."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from gumption.core.errors import mistake
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import Choice, ReadContext
from gumption.documents.xml_reader import Element
from gumption.engine.formats.scxml_conditions import condition
from gumption.engine.formats.scxml_elements import NAMESPACE, STATES, keep_supported

_SETTINGS = {
    "chain": "all",
    "signals": "queued",
    "match": "prefix",
    "scope": "parent",
    "finishes": False,
    "max_steps": 1000,
}
_DELAY = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,15})?|\.[0-9]{1,15})(ms|s|m|h|d)")
_SECONDS = {"m": 60, "h": 3600, "d": 86400}
_OWN_PROCESSOR = ("scxml", "http://www.w3.org/TR/scxml/#SCXMLEventProcessor")


def translate(root: Element, context: ReadContext) -> Doc:
    if root.namespace not in (NAMESPACE, ""):
        raise mistake(root.at, f'"{root.namespace}" is not the namespace of SCXML', f"It is {NAMESPACE}.")
    keep_supported(root, context)
    return _ScxmlTranslator(root, context).kind()


def _children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element.children if child.tag in tags]


def _substates(element: Element) -> list[Element]:
    return _children(element, "state", "parallel", "final")


def _descendants(element: Element) -> Iterator[Element]:
    for child in element.children:
        yield child
        yield from _descendants(child)


def _words(element: Element, attribute: str) -> list[str]:
    return element.attributes[attribute].value.split() if attribute in element.attributes else []


def _descriptors(transition: Element) -> list[str]:
    """`foo`, `foo.` and `foo.*` all mean the same."""
    names = (word.removesuffix(".*").removesuffix(".") or "*" for word in _words(transition, "event"))
    return list(dict.fromkeys(names))


class _ScxmlTranslator:
    def __init__(self, root: Element, context: ReadContext) -> None:
        self.root, self.context = root, context
        elements = list(_descendants(root))
        self.parents = {child: parent for parent in (root, *elements) for child in parent.children}
        self.handled_events = {
            name for item in elements if item.tag == "transition" for name in _descriptors(item)
        }
        self.states: dict[str, Element] = {}
        self.name_states([element for element in elements if element.tag in STATES])
        self.names = {state: name for name, state in self.states.items()}
        # One flag for each region, so that when several finish together, only the last finishes their parent.
        self.flags: dict[Element, str] = {}
        for name, state in self.states.items():
            if state.tag == "parallel" and self.listens_for(f"done.state.{name}"):
                for region in self.regions(state):
                    self.flags.setdefault(region, f"region_{len(self.flags)}_done")

    def name_states(self, states: list[Element]) -> None:
        for state in states:
            # An id has no spaces, so this cannot be another state's.
            name = f"{state.tag} {len(self.states)}"
            if (given := state.attributes.get("id")) is None:
                pass
            elif len(words := _words(state, "id")) != 1:
                self.context.expected(given, "an id without spaces")
            elif first := self.states.get(words[0]):
                hint = f"The first is on line {first.at.line}."
                self.context.report(
                    given.at, f'two states have the id "{words[0]}"', hint, "duplicate_state_name"
                )
            else:
                name = words[0]
            self.states[name] = state

    def kind(self) -> Doc:
        fields = {"fields": dict.fromkeys(self.flags.values(), False)} if self.flags else {}
        chart = {**_SETTINGS, **self.initial(self.root), "states": self.members(self.root)}
        return wrap({**fields, "brain": {"chart": chart}}, self.root.at)

    def members(self, parent: Element) -> dict[str, Doc]:
        return {self.names[child]: self.state(child) for child in _children(parent, *STATES)}

    def state(self, element: Element) -> Doc:
        if element.tag == "history":
            depth = self.choice(element, "type", "shallow", "deep")
            return wrap({"recall": depth, **self.default_target(element)}, element.at)
        enter = self.actions(*_children(element, "onentry"))
        leave = self.actions(*_children(element, "onexit"))
        if element.tag == "final":
            enter += self.done_events(self.parents[element])
            if flag := self.flags.get(self.parents[element]):
                leave.insert(0, {"set": {flag: False}})
        parts = {
            "parallel": element.tag == "parallel",
            "final": element.tag == "final",
            **self.initial(element),
            "enter": _one_or_list(enter),
            "exit": _one_or_list(leave),
            "transitions": [self.transition(child) for child in _children(element, "transition")],
            "states": self.members(element),
        }
        return wrap({key: part for key, part in parts.items() if part}, element.at)

    def initial(self, state: Element) -> dict[str, Any]:
        elements, named = _children(state, "initial"), "initial" in state.attributes
        if len(elements) + named > 1:
            self.context.report(elements[-1].at, "the initial state is given twice", "Keep one of them.")
        if elements:
            return self.default_target(elements[0])
        return {"initial": self.targets(state, "initial")} if named else {}

    def default_target(self, element: Element) -> dict[str, Any]:
        if element.tag == "history" and not element.children:
            return {}
        if len(element.children) != 1 or not _words(element.children[0], "target"):
            self.context.report(element.at, f"<{element.tag}> needs one <transition> with a target")
            return {}
        transition, where = element.children[0], f"in the transition of <{element.tag}>"
        for name in ("event", "cond"):
            if name in transition.attributes:
                self.context.report(transition.attributes[name].at, f'"{name}" is not allowed {where}')
        for action in _children(transition, "raise", "send"):
            hint = "Move it to an <onentry>."
            self.context.report(action.at, f"<{action.tag}> is not supported {where}", hint)
        return {"initial": self.targets(transition, "target")}

    def targets(self, element: Element, attribute: str) -> Doc:
        names = list(dict.fromkeys(_words(element, attribute)))
        return wrap(_one_or_list(names), element.attributes[attribute].at)

    def choice(self, element: Element, attribute: str, *names: str) -> str:
        """The first of `names` is the default."""
        given = element.attributes.get(attribute)
        return str(given.value) if given and Choice(*names).read(given, self.context) in names else names[0]

    def transition(self, element: Element) -> Doc:
        parts: dict[str, Any] = {}
        if targets := _words(element, "target"):
            parts["to"] = self.targets(element, "target")
        if events := _descriptors(element):
            at = element.attributes["event"].at
            parts["signal"] = wrap(_one_or_list(events), at)
        if _words(element, "cond"):
            parts["when"] = condition(element.attributes["cond"], self.states, self.context)
        source = self.parents[element]
        # "internal" counts only from a compound state to its own descendants.
        if self.choice(element, "type", "external", "internal") == "internal" and source.tag == "state":
            inside = set(_descendants(source))
            if targets and all(self.states.get(name) in inside for name in targets):
                parts["local"] = True
        if actions := self.actions(element):
            parts["run"] = _one_or_list(actions)
        return wrap(parts, element.at)

    def actions(self, *blocks: Element) -> list[Any]:
        nodes = (self.action(child) for block in blocks for child in _children(block, "raise", "send"))
        return [node for node in nodes if node is not None]

    def action(self, element: Element) -> Doc | None:
        given, report = element.attributes, self.context.report
        if len(names := _words(element, "event")) != 1:
            if "eventexpr" not in given:
                report(element.at, f'<{element.tag}> needs "event", with one name')
            return None
        event = Doc(names[0], given["event"].at)
        if element.tag == "raise":
            return wrap({"raise": event}, element.at)
        hint = "A chart can send only to itself."
        if "type" in given and given["type"].value not in _OWN_PROCESSOR:
            report(given["type"].at, f'the send type "{given["type"].value}" is not supported', hint)
        if target := given.get("target"):
            if target.value != "#_internal":
                report(target.at, f'the send target "{target.value}" is not supported', hint)
            elif "delay" in given:
                report(given["delay"].at, '"delay" is not allowed with the target "#_internal"')
            return wrap({"raise": event}, element.at)
        return wrap({"signal": event, **(self.delay(given["delay"]) if "delay" in given else {})}, element.at)

    def delay(self, given: Doc) -> dict[str, Doc]:
        if not (found := _DELAY.fullmatch(given.value.strip())):
            self.context.expected(given, "a delay such as 2s or 250ms")
            return {}
        amount, unit = Decimal(found[1]), found[2]
        if unit in _SECONDS:
            amount, unit = amount * _SECONDS[unit], "s"
        return {"after": Doc(f"{amount:f}{unit}", given.at)} if amount else {}

    def listens_for(self, event: str) -> bool:
        parts = event.split(".")
        return not self.handled_events.isdisjoint(
            ["*", *(".".join(parts[: n + 1]) for n in range(len(parts)))]
        )

    def regions(self, state: Element) -> list[Element]:
        """The states that must each be in a final state for this one to be done."""
        if state.tag != "parallel":
            return [state]
        return [region for child in _substates(state) for region in self.regions(child)]

    def done_events(self, parent: Element) -> list[Any]:
        """The nodes to run after entering a final state of `parent`."""
        if parent is self.root:
            return []
        nodes: list[Any] = [{"set": {self.flags[parent]: True}}] if parent in self.flags else []
        if self.listens_for(event := f"done.state.{self.names[parent]}"):
            nodes.append({"raise": event})
        above = self.parents[parent]
        if above.tag == "parallel" and self.listens_for(event := f"done.state.{self.names[above]}"):
            finished = " and ".join(self.flags[region] for region in self.regions(above))
            nodes.append({"when": finished, "raise": event})
        return nodes


def _one_or_list(nodes: list[Any]) -> Any:
    return nodes[0] if len(nodes) == 1 else nodes
