"""The content of the transitions in <initial> and <history>, which runs after their parent's <onentry>."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from gumption.documents.schemas import ReadContext
from gumption.documents.xml_reader import Element
from gumption.engine.formats.scxml.actions import ActionWriter, only_if
from gumption.engine.formats.scxml.data_model import DataModel
from gumption.engine.formats.scxml.elements import children, words


class DefaultEntries:
    """A transition that enters such a parent on its way to a descendant leaves that descendant's id in a field."""

    def __init__(
        self,
        states: Mapping[str, Element],
        parents: Mapping[Element, Element],
        data: DataModel,
        actions: ActionWriter,
        context: ReadContext,
    ) -> None:
        self._states, self._parents = states, parents
        self._bound_for: dict[Element, str] = {}
        self.on_entry: dict[Element, list[Any]] = {}
        self.on_exit: dict[Element, list[Any]] = {}
        for name, state in states.items():
            owners = (*children(state, "initial"), *children(state, "history"))
            contents = {one: nodes for one in owners if (nodes := actions.blocks(*one.children))}
            if not contents:
                continue
            if self._is_passed_through(state):
                owner, hint = next(iter(contents)), "Move it to an <onentry>."
                where = "where an outer initial or history leads inside its state"
                context.report(owner.at, f"content in <{owner.tag}> is not supported {where}", hint)
            goal = self._bound_for[state] = data.new_field(f"entering_{name}", "")
            entry = self.on_entry[state] = []
            for owner, nodes in contents.items():
                test = f"{goal} == ''"
                if owner.tag == "history":
                    left = data.new_field(f"has_left_{name}", False)
                    self.on_exit.setdefault(state, []).append({"set": {left: True}})
                    ids = words(owner, "id") + [""] * (owner in self._initial_targets(state))
                    test = f"not {left} and ({' or '.join(f'{goal} == {id_!r}' for id_ in ids) or 'false'})"
                entry.append({"force": "success", "run": only_if(test, nodes)})
            entry.append({"set": {goal: "''"}})

    def _above(self, element: Element) -> Iterator[Element]:
        while element in self._parents:
            element = self._parents[element]
            yield element

    def _named(self, element: Element, attribute: str) -> list[Element]:
        return [self._states[name] for name in words(element, attribute) if name in self._states]

    def _initial_targets(self, state: Element) -> list[Element]:
        transitions = (one for initial in children(state, "initial") for one in initial.children)
        return self._named(state, "initial") + [
            to for one in transitions for to in self._named(one, "target")
        ]

    def _is_passed_through(self, state: Element) -> bool:
        """Whether something other than a transition may choose among its descendants."""
        for outer in (state, *self._above(state)):
            histories = children(outer, "history")
            defaults = [to for one in histories for way in one.children for to in self._named(way, "target")]
            if outer is state:
                if any(target.tag == "history" and self._parents[target] is state for target in defaults):
                    return True
            elif any(words(one, "type") == ["deep"] for one in histories) or any(
                state in self._above(target) for target in defaults + self._initial_targets(outer)
            ):
                return True
        return False

    def notes(self, transition: Element, local: bool) -> list[Any]:
        """The nodes with which a transition says where it is bound."""
        source, targets = self._parents[transition], self._named(transition, "target")
        if not self._bound_for or not targets:
            return []
        common = set.intersection(*(set(self._above(target)) for target in targets))
        holders = (one for one in self._above(source) if one.tag != "parallel" and one in common)
        domain, writes = source if local else next(holders), {}
        for target in targets:
            for state in self._above(target):
                if state is domain:
                    break
                if state in self._bound_for:
                    writes[self._bound_for[state]] = repr(words(target, "id")[0])
        return [{"set": writes}] if writes else []
