"""Checks the ids and links of a `.fsm.ron` file, and finds the tree that they describe."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.core.errors import Location, mistake
from gumption.documents.doc import Doc
from gumption.documents.schemas import ReadContext, Record

_MAX_DEPTH = 40  # A state takes four levels of a converted file, which must stay readable.


class MachineGraph:
    """`regions_of` (None is the top) and `states_of` hold the valid links, so they form a tree."""

    def __init__(self, definition: Record, context: ReadContext) -> None:
        self.context = context
        self.states: Sequence[Record] = definition["states"]
        self.regions: Sequence[Record] = definition["regions"]
        self.names: dict[Record, str] = {}
        self.regions_of: dict[Record | None, list[Record]] = {}
        self.states_of: dict[Record, list[Record]] = {}
        self.initial_of: dict[Record, Record] = {}
        self._check_list(self.states, "state")
        self._check_list(self.regions, "region")
        self._check_list(definition["transitions"], "transition")
        self._check_list(definition["blackboard_schema"], "blackboard key")
        self._link_roots(definition)
        for state in self.states:
            self._link_state(state)
        for region in self.regions:
            self._link_region(region)
        self._check_cycles()
        self.reachable = self._reach()
        for state in self.states:
            if state not in self.reachable:
                self._report(state.at, f'no root region contains "{state["name"]}"', "unreachable_state")

    def state(self, reference: Doc | None, code: str) -> Record | None:
        return self._find(self.states, "state", reference, code)

    def _region(self, reference: Doc | None, code: str) -> Record | None:
        return self._find(self.regions, "region", reference, code)

    def _find(self, items: Sequence[Record], what: str, reference: Doc | None, code: str) -> Record | None:
        if reference is not None and reference.value >= len(items):
            hint = f"The ids go from 0 to {len(items) - 1}." if items else ""
            self.context.report(reference.at, f"there is no {what} {reference.value}", hint, code)
        return _item(items, reference)

    def _report(self, at: Location, message: str, code: str) -> None:
        self.context.report(at, message, code=code)

    def _check_list(self, items: Sequence[Record], what: str) -> None:
        code, taken = what.replace(" ", "_"), set()
        for position, item in enumerate(items):
            if (id_ := item["id"]).value != position:
                message = f"this {what} has the id {id_.value}, but is at position {position} of its list"
                self._report(id_.at, message, f"invalid_{code}_id")
            if what == "transition":
                continue
            if (name := item["name"]) in taken:
                self._report(item.place("name"), f'two {what}s are named "{name}"', f"duplicate_{code}_name")
                name = f"{name} ({position})"  # So that the rest of it is still checked.
            taken.add(name)
            self.names[item] = name

    def _link_roots(self, definition: Record) -> None:
        roots = self.regions_of[None] = []
        if not definition["root_regions"]:
            self._report(definition.place("root_regions"), "there is no root region", "missing_root_region")
        for reference in definition["root_regions"]:
            if (region := self._region(reference, "invalid_root_region")) is None:
                continue
            if region in roots:
                self._report(reference.at, f'"{region["name"]}" is listed twice', "duplicate_root_region")
            elif _item(self.states, region["parent_state"]):
                message = f'"{region["name"]}" has a parent, so it cannot be a root region'
                self._report(reference.at, message, "non_root_region_in_root_list")
            else:
                roots.append(region)

    def _link_state(self, state: Record) -> None:
        name, listed = state["name"], state["child_regions"]
        parent = self.state(state["parent_state"], "invalid_parent_state")
        parent_region = self._region(state["parent_region"], "invalid_parent_region")
        owner = parent_region and _item(self.states, parent_region["parent_state"])
        if parent_region and parent is not owner and (parent or state["parent_state"] is None):
            message = f'"{name}" and its region "{parent_region["name"]}" have different parent states'
            self._report(state.place("parent_state"), message, "inconsistent_parent_state")
        if (state["kind"] in ("Compound", "Parallel")) != bool(listed):
            needs, code = ("cannot have", "unexpected") if listed else ("needs", "missing")
            message = f'"{name}" is {state["kind"]}, so it {needs} a child region'
            self._report(state.place("child_regions"), message, f"{code}_child_region")
        regions = self.regions_of[state] = []
        for reference in listed:
            if (region := self._region(reference, "invalid_child_region")) is None:
                continue
            if region in regions:
                self._report(reference.at, f'"{region["name"]}" is listed twice', "invalid_child_region")
            elif _item(self.states, region["parent_state"]) is not state:
                message = f'"{name}" lists the region "{region["name"]}", but is not its parent_state'
                self._report(reference.at, message, "inconsistent_region_parent")
            else:
                regions.append(region)

    def _link_region(self, region: Record) -> None:
        name, listed, initial = region["name"], region["child_states"], region["initial_state"]
        self.state(region["parent_state"], "invalid_region_parent")
        states: dict[Record, None] = {}
        for reference in listed:
            if (state := self.state(reference, "invalid_region_child")) is None:
                continue
            if state in states:
                self._report(reference.at, f'"{state["name"]}" is listed twice', "invalid_region_child")
            elif _item(self.regions, state["parent_region"]) is not region:
                message = f'"{name}" lists the state "{state["name"]}", but is not its parent_region'
                self._report(reference.at, message, "inconsistent_parent_region")
            else:
                states[state] = None
        self.states_of[region] = list(states)
        if initial is None:
            if listed:
                message = f'"{name}" has no initial state'
                self._report(region.place("initial_state"), message, "missing_initial_state")
        elif all(reference.value != initial.value for reference in listed):
            message = f'state {initial.value} is not a child of "{name}"'
            self._report(initial.at, message, "invalid_initial_state")
        elif (first := _item(self.states, initial)) and first in states:
            self.initial_of[region] = first

    def _check_cycles(self) -> None:
        reached_from: dict[Record, Record] = {}
        for start in self.states:
            state: Record | None = start
            while state is not None and state not in reached_from:
                reached_from[state] = start
                state = _item(self.states, state["parent_state"])
            if state is not None and reached_from[state] is start:
                message = f'"{state["name"]}" is its own ancestor'
                self._report(state.place("parent_state"), message, "parent_cycle")

    def _reach(self) -> set[Record]:
        reached: set[Record] = set()
        regions = self.regions_of[None]
        for _ in range(_MAX_DEPTH):
            states = [state for region in regions for state in self.states_of[region]]
            regions = [region for state in states for region in self.regions_of[state]]
            reached.update(states)
        if regions:
            raise mistake(regions[0].at, f"the machine nests deeper than {_MAX_DEPTH} levels", "Flatten it.")
        return reached


def _item(items: Sequence[Record], reference: Doc | None) -> Record | None:
    return items[reference.value] if reference is not None and reference.value < len(items) else None
