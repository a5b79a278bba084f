"""An SCXML document, as a kind whose brain is a chart."""

from __future__ import annotations

from typing import Any

from gumption.core.errors import mistake, suggest
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import Choice, ReadContext
from gumption.documents.xml_reader import Element
from gumption.engine.formats.scxml.actions import ActionWriter, never_failing, one_or_list, only_if
from gumption.engine.formats.scxml.data_model import DataModel
from gumption.engine.formats.scxml.default_entries import DefaultEntries
from gumption.engine.formats.scxml.elements import (
    NAMESPACE,
    STATES,
    children,
    descendants,
    keep_supported,
    words,
)
from gumption.engine.formats.scxml.expressions import CONDITION, ExpressionWriter
from gumption.engine.formats.scxml.syntax import Unsupported

_SETTINGS = {
    "chain": "all",
    "signals": "queued",
    "match": "prefix",
    "scope": "parent",
    "conflicts": "earliest",
    "finishes": False,
    "max_steps": 1000,
}


def translate(root: Element, context: ReadContext) -> Doc:
    if root.namespace not in (NAMESPACE, ""):
        raise mistake(root.at, f'"{root.namespace}" is not the namespace of SCXML', f"It is {NAMESPACE}.")
    keep_supported(root, context)
    return _ScxmlTranslator(root, context).kind()


def _substates(element: Element) -> list[Element]:
    return children(element, "state", "parallel", "final")


def _descriptors(transition: Element) -> list[str]:
    """`foo`, `foo.` and `foo.*` all mean the same."""
    names = (word.removesuffix(".*").removesuffix(".") or "*" for word in words(transition, "event"))
    return list(dict.fromkeys(names))


class _ScxmlTranslator:
    def __init__(self, root: Element, context: ReadContext) -> None:
        self.root, self.context = root, context
        elements = list(descendants(root))
        self.parents = {child: parent for parent in (root, *elements) for child in parent.children}
        self.handled_events = {
            name for item in elements if item.tag == "transition" for name in _descriptors(item)
        }
        self.states: dict[str, Element] = {}
        self.name_states([element for element in elements if element.tag in STATES])
        self.names = {state: name for name, state in self.states.items()}
        self.data = DataModel(elements, context)
        self.guards = ExpressionWriter(self.data, self.in_state)
        # A chart switches all its states at once, but content must see them go and come one by one.
        self.presence: dict[Element, str] = {}
        for element in elements:
            for attribute in ("expr", "cond", "eventexpr", "delayexpr", "sendidexpr"):
                syntax = None if element.tag == "transition" else self.data.syntax(element, attribute)
                for name in (part.value for part in syntax.walk() if part.form == "In") if syntax else ():
                    if name in self.states and self.states[name] not in self.presence:
                        self.presence[self.states[name]] = self.data.new_field(f"in_{name}", False)
        self.writer = ExpressionWriter(self.data, lambda name: self.presence[self.state_named(name)])
        self.actions = ActionWriter(elements, self.data, self.writer, context)
        self.defaults = DefaultEntries(self.states, self.parents, self.data, self.actions, context)
        self.bindings = self.bind_data()
        self.order = self.file_order(elements)
        # One flag for each region, so that when several finish together, only the last finishes their parent.
        self.flags: dict[Element, str] = {}
        for name, state in self.states.items():
            if state.tag == "parallel" and self.listens_for(f"done.state.{name}"):
                for region in self.regions(state):
                    if region not in self.flags:
                        self.flags[region] = self.data.new_field(f"region_{len(self.flags)}_done", False)

    def state_named(self, name: str) -> Element:
        if name not in self.states:
            raise Unsupported(f'there is no state "{name}"', suggest(name, self.states, "The states are"))
        return self.states[name]

    def in_state(self, name: str) -> str:
        return "false" if self.state_named(name).tag == "history" else f"in_state({name!r})"

    def bind_data(self) -> dict[Element, list[Any]]:
        """The nodes that give variables their first values: at the start, or on a state's first entry."""
        if self.data.variables and words(self.root, "datamodel") not in ([], ["ecmascript"], ["null"]):
            given = self.root.attributes["datamodel"]
            self.context.report(
                given.at, f'the data model "{given.value}" is not supported', "Use ecmascript."
            )
        late = bool(self.data.variables) and self.choice(self.root, "binding", "early", "late") == "late"
        nodes: dict[Element, list[Any]] = {}
        for variable in self.data.variables.values():
            if (syntax := self.data.syntax(variable.element)) is None:
                continue
            owner = self.parents[self.parents[variable.element]] if late else self.root
            variable.starts_unset = owner is not self.root
            if syntax.form == "literal" and owner is self.root:
                default = {"type": "text", "default": syntax.value}
                self.data.fields[variable.field] = default if isinstance(syntax.value, str) else syntax.value
            else:
                value = self.writer.write(variable.element, "expr", variable.type)
                nodes.setdefault(owner, []).extend(never_failing([{"set": {variable.field: value}}]))
        for owner in [one for one in nodes if one is not self.root]:
            bound = self.data.new_field(f"has_bound_{self.names[owner]}", False)
            nodes[owner] = [only_if(f"not {bound}", [{"set": {bound: True}}, *nodes[owner]])]
        return nodes

    def file_order(self, elements: list[Element]) -> dict[Element, int]:
        """It is empty if a chart's own order, with a state's transitions before its children's, is the same."""
        by_state = [
            one
            for state in self.states.values()
            if state.tag != "history"
            for one in children(state, "transition")
        ]
        wanted = set(by_state)
        written = [one for one in elements if one in wanted]
        if written == by_state or not any(one.tag == "parallel" for one in elements):
            return {}
        return {one: place for place, one in enumerate(written)}

    def name_states(self, states: list[Element]) -> None:
        for state in states:
            # An id has no spaces, so this cannot be another state's.
            name = f"{state.tag} {len(self.states)}"
            if (given := state.attributes.get("id")) is None:
                pass
            elif len(ids := words(state, "id")) != 1:
                self.context.expected(given, "an id without spaces")
            elif first := self.states.get(ids[0]):
                hint = f"The first is on line {first.at.line}."
                self.context.report(
                    given.at, f'two states have the id "{ids[0]}"', hint, "duplicate_state_name"
                )
            else:
                name = ids[0]
            self.states[name] = state

    def kind(self) -> Doc:
        chart = {**_SETTINGS, **self.initial(self.root), "states": self.members(self.root)}
        brain: Any = {"chart": chart}
        if self.actions.timers:
            timers = {"sequence": [*self.actions.timers, {"force": "running"}], "reactive": True}
            brain = {"parallel": [brain, timers]}
        if self.root in self.bindings:
            brain = [*self.bindings[self.root], brain]
        fields = {"fields": self.data.fields} if self.data.fields else {}
        return wrap({**fields, "brain": brain}, self.root.at)

    def members(self, parent: Element) -> dict[str, Doc]:
        return {self.names[child]: self.state(child) for child in children(parent, *STATES)}

    def state(self, element: Element) -> Doc:
        if element.tag == "history":
            depth = self.choice(element, "type", "shallow", "deep")
            return wrap({"recall": depth, **self.default_target(element)}, element.at)
        enter = self.actions.blocks(*children(element, "onentry"))
        leave = self.actions.blocks(*children(element, "onexit"))
        if element in self.defaults.on_entry:
            enter = never_failing(enter) + self.defaults.on_entry[element]
        enter[:0] = self.bindings.get(element, [])
        leave[:0] = self.defaults.on_exit.get(element, [])
        if present := self.presence.get(element):
            enter.insert(0, {"set": {present: True}})
            leave = [*never_failing(leave), {"set": {present: False}}]
        if element.tag == "final":
            enter += self.done_events(element)
            if flag := self.flags.get(self.parents[element]):
                leave.insert(0, {"set": {flag: False}})
        parts = {
            "parallel": element.tag == "parallel",
            "final": element.tag == "final",
            **self.initial(element),
            "enter": one_or_list(enter),
            "exit": one_or_list(leave),
            "transitions": [self.transition(child) for child in children(element, "transition")],
            "states": self.members(element),
        }
        return wrap({key: part for key, part in parts.items() if part}, element.at)

    def initial(self, state: Element) -> dict[str, Any]:
        elements, named = children(state, "initial"), "initial" in state.attributes
        if len(elements) + named > 1:
            self.context.report(elements[-1].at, "the initial state is given twice", "Keep one of them.")
        if elements:
            return self.default_target(elements[0])
        return {"initial": self.targets(state, "initial")} if named else {}

    def default_target(self, element: Element) -> dict[str, Any]:
        if element.tag == "history" and not element.children:
            return {}
        if len(element.children) != 1 or not words(element.children[0], "target"):
            self.context.report(element.at, f"<{element.tag}> needs one <transition> with a target")
            return {}
        transition, where = element.children[0], f"in the transition of <{element.tag}>"
        for name in ("event", "cond"):
            if name in transition.attributes:
                self.context.report(transition.attributes[name].at, f'"{name}" is not allowed {where}')
        return {"initial": self.targets(transition, "target")}

    def targets(self, element: Element, attribute: str) -> Doc:
        names = list(dict.fromkeys(words(element, attribute)))
        return wrap(one_or_list(names), element.attributes[attribute].at)

    def choice(self, element: Element, attribute: str, *names: str) -> str:
        """The first of `names` is the default."""
        given = element.attributes.get(attribute)
        return str(given.value) if given and Choice(*names).read(given, self.context) in names else names[0]

    def transition(self, element: Element) -> Doc:
        parts: dict[str, Any] = {}
        if targets := words(element, "target"):
            parts["to"] = self.targets(element, "target")
        if events := _descriptors(element):
            at = element.attributes["event"].at
            parts["signal"] = wrap(one_or_list(events), at)
        if words(element, "cond"):
            parts["when"] = self.guards.write(element, "cond", CONDITION)
        source = self.parents[element]
        # "internal" counts only from a compound state to its own descendants.
        if self.choice(element, "type", "external", "internal") == "internal" and source.tag == "state":
            inside = set(descendants(source))
            if targets and all(self.states.get(name) in inside for name in targets):
                parts["local"] = True
        if element in self.order:
            parts["order"] = self.order[element]
        if actions := self.defaults.notes(element, "local" in parts) + self.actions.blocks(element):
            parts["run"] = one_or_list(actions)
        return wrap(parts, element.at)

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

    def done_events(self, final: Element) -> list[Any]:
        """The nodes to run after entering a final state."""
        parent = self.parents[final]
        values = {
            key: value
            for one in children(final, "donedata")
            for key, value in self.actions.values(one).items()
        }
        if parent is self.root:
            return []
        nodes: list[Any] = [{"set": {self.flags[parent]: True}}] if parent in self.flags else []
        if self.listens_for(event := f"done.state.{self.names[parent]}"):
            plain = {"raise": event}
            # The event comes even if its data has no value.
            nodes.append({"select": [{**plain, "with": values}, plain]} if values else plain)
        above = self.parents[parent]
        if above.tag == "parallel" and self.listens_for(event := f"done.state.{self.names[above]}"):
            finished = " and ".join(self.flags[region] for region in self.regions(above))
            nodes.append({"when": finished, "raise": event})
        return nodes
