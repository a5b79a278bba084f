"""Builds a chart's model from its records. Invalid parts are reported and left out, so the model is valid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from gumption.brains.chart.model import SILENT, ChartModel, State, Transition
from gumption.core.errors import Location, suggest
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, ReadContext, Record, key_location

_STATE_KEYS = ("history", "final", "transient", "enter", "exit", "run", "min_time", "exit_when")
_TRIGGERS = ("after", "signal", "done", "result")
_TRANSITION_KEYS = (
    *("after", "done", "result", "when", "score", "min_score", "priority"),
    *("interrupt", "cooldown", "debounce", "mode", "local", "run"),
)


def assemble(chart: Record, reading: ReadContext) -> Any:
    """Gives the ChartModel, or BAD for a chart without states."""
    return _ModelBuilder(chart, reading).model()


class _ModelBuilder:
    def __init__(self, chart: Record, reading: ReadContext) -> None:
        self.chart, self.reading, self.report = chart, reading, reading.report
        self.states: dict[str, State] = {}
        self.records: dict[State, Record] = {}
        self.left_out: set[str] = set()  # References to these are not reported again.

    def model(self) -> Any:
        root = self._add(State("", SILENT, key_location(self.chart.doc), silent=True), self.chart)
        self._fill(root, self.chart)
        for state, record in self.records.items():
            state.initial = self._initial(state, record)
        for state in self.records:
            self._check_recall_ends(state)
        transitions = self._transitions()
        return ChartModel(root, self.states, transitions, self.chart) if root.children else BAD

    def _add(self, state: State, record: Record) -> State:
        state.order, state.doc = len(self.states), record.doc
        self.states[state.key], self.records[state] = state, record
        if (parent := state.parent) is not None:
            state.depth = parent.depth + (not state.silent)
            (parent.recalls if state.recall else parent.children).append(state)
        return state

    def _fill(self, owner: State, record: Record) -> None:
        states = record["states"] or {}
        regions = None if owner.silent and owner.parent else record["regions"]
        if regions is not None and states:
            hint = "Move the states into a region."
            self.report(_key(record, "states"), "`states` and `regions` do not go together", hint)
            self.left_out.update(_names_in(record.doc.value["states"]))
            states = {}
        owner.parallel = regions is not None or (not owner.silent and record["parallel"])
        for name, region in (regions or {}).items():
            if self._admit(name, SILENT + name, region, "region"):
                added = State(name, SILENT + name, key_location(region.doc), silent=True, parent=owner)
                self._fill(self._add(added, region), region)
        has_history = owner.parent is not None and any(not one["recall"] for one in states.values())
        for name, child in states.items():
            if child["recall"] and not has_history:
                hint = "Put it beside the children of the state whose history it recalls."
                message = f'"{name}" has no history to recall here'
                self.report(child.place("recall"), message, hint, "invalid_history_mode")
                self.left_out.add(name)
            elif self._admit(name, name, child, "state"):
                self._state(name, child, owner)
        if not owner.children:
            self._check_empty(owner, record, written=bool(states or regions))

    def _admit(self, name: str, key: str, record: Record, what: str) -> bool:
        at = key_location(record.doc)
        if not name.strip() or name.startswith(SILENT):
            self.report(at, f"a {what}'s name cannot be blank or start with a null character")
        elif key in self.states:
            hint = f"The first is at {self.states[key].at}. Names are unique in the whole chart."
            self.report(at, f'there are two {what}s "{name}"', hint, f"duplicate_{what}_name")
        else:
            return True
        self.left_out.update(_names_in(record.doc))
        return False

    def _state(self, name: str, record: Record, parent: State) -> None:
        state = self._add(
            State(name, name, key_location(record.doc), parent=parent, recall=record["recall"]), record
        )
        if state.recall:
            for key in ("states", "regions", "parallel", "transitions", "tags", *_STATE_KEYS):
                if record[key]:
                    message = f"a state with `recall` is never active, so it cannot have `{key}`"
                    code = "unexpected_child_region" if key in ("states", "regions") else ""
                    self.report(_key(record, key), message, "It may only have `initial`.", code)
            self.left_out.update(_names_in(record.doc))
            return
        for key in _STATE_KEYS:
            setattr(state, key, record[key])
        state.tags = tuple(dict.fromkeys(record["tags"] or ()))
        self._fill(state, record)
        for key in ("final", "transient"):
            if state.children and record[key]:
                message = f'the {key} state "{name}" cannot have children'
                self.report(_key(record, key), message, code="unexpected_child_region")
                state.final, state.transient = None, False

    def _check_empty(self, owner: State, record: Record, written: bool) -> None:
        unread = any(
            _given(record, key) and not isinstance(record.doc.value[key].value, dict)
            for key in ("states", "regions")
        )
        if not written and not unread:
            hint = "Add `states`, as in states: {Idle: {}}."
            if owner.parent is None:
                self.report(owner.at, "the chart has no states", hint, "missing_root_region")
            elif owner.parallel:
                message = f'the parallel state "{owner.name}" has no regions'
                self.report(owner.at, message, hint, "missing_child_region")
            elif owner.silent or record.has("states"):
                self.reading.warn(owner.at, f'"{owner.name}" has no states', hint, "empty_region")
        if owner.history and not written and not unread:
            message = f'"{owner.name}" has no children, so it has no history'
            self.report(record.place("history"), message, code="invalid_history_mode")
        for recall in owner.recalls:
            del self.states[recall.key], self.records[recall]
            self.left_out.add(recall.name)
        owner.parallel, owner.history, owner.recalls = False, None, []

    def _resolve(self, names: Sequence[Doc], code: str) -> tuple[State, ...] | None:
        """States that can be entered together, or None after a mistake."""
        found = [self._find(name, code) for name in names]
        states = tuple(state for state in found if state)
        if len(states) < len(found):
            return None
        for (_, one), (name, other) in combinations(zip(names, states, strict=True), 2):
            if not _in_sibling_regions(one, other):
                message = f'"{one.name}" and "{other.name}" cannot be entered together'
                self.report(
                    name.at, message, "Each must lie in a different region of a parallel state.", code
                )
                return None
        return states

    def _find(self, name: Doc, code: str) -> State | None:
        state = self.states.get(name.value)
        if state is not None and not state.silent:
            return state
        if SILENT + name.value in self.states:
            self.report(name.at, f'"{name.value}" is a region, not a state', "Name one of its states.", code)
        elif name.value not in self.left_out:
            known = [one.name for one in self.states.values() if not one.silent]
            hint = suggest(name.value, known, "The states are")
            self.report(name.at, f'there is no state "{name.value}"', hint, code)
        return None

    def _initial(self, state: State, record: Record) -> tuple[State, ...]:
        names, code = record["initial"] or (), "invalid_initial_state"
        targets, owner = self._resolve(names, code), _place_of(state)
        if targets is None:
            return ()
        for name, target in zip(names, targets, strict=True):
            if target is owner or not owner.contains(target):
                inside = [
                    one.name for one in self.states.values() if owner in one.lineage()[1:] and not one.silent
                ]
                self.report(
                    name.at, f'"{target.name}" is not inside "{owner.name}"', suggest("", inside), code
                )
                return ()
            if state.recall and target in owner.recalls:
                self.report(name.at, "one `recall` cannot fall back on another of the same state", code=code)
                return ()
        return targets

    def _check_recall_ends(self, state: State) -> None:
        """Without history, the default entry and such a recall would refer to each other for ever."""
        for target in state.initial:
            if target in state.recalls and not target.initial:
                if not _given(self.records[target], "initial"):
                    message = f'"{target.name}" is where "{state.name}" starts, so it needs its own `initial`'
                    hint = "Name the state to enter while there is no history."
                    self.report(target.at, message, hint, "invalid_initial_state")
                state.initial = ()

    def _transitions(self) -> list[Transition]:
        transitions: list[Transition] = []
        taken: dict[str, Location] = {}
        for source, record in self.records.items():
            if source.recall or (source.silent and source.parent):
                continue
            for written in record["any" if source.silent else "transitions"] or ():
                name = written["name"] or ""
                if name in taken:
                    hint = f"The first is at {taken[name]}."
                    message = f'there are two transitions "{name}"'
                    self.report(written.place("name"), message, hint, "duplicate_transition_name")
                    name = ""
                elif name:
                    taken[name] = written.place("name")
                if transition := self._transition(name, source, written, len(transitions)):
                    transitions.append(transition)
                    source.transitions.append(transition)
        for route in _transient_cycles(list(self.records)):
            names = " -> ".join([*(step.source.name for step in route), route[0].source.name])
            message = f"these transient states never come to rest: {names}"
            self.report(route[-1].at, message, "Give one of the transitions a `when`.", "transient_cycle")
            if route[-1] in transitions:
                transitions.remove(route[-1])
                route[-1].source.transitions.remove(route[-1])
        _name(transitions)
        return transitions

    def _transition(self, name: str, source: State, record: Record, index: int) -> Transition | None:
        valid, targets = self._check_trigger(source, record), self._targets(source, record)
        if not valid or targets is None:
            return None
        return Transition(
            name,
            source,
            record.at,
            targets,
            operation="pop" if record["pop"] else "push" if record["push"] else "replace",
            signals=tuple(dict.fromkeys(record["signal"] or ())),
            order=(float(index) if record["order"] is None else record["order"], index),
            doc=record.doc,
            **{key: record[key] for key in _TRANSITION_KEYS},
        )

    def _check_trigger(self, source: State, record: Record) -> bool:
        mistakes = len(self.reading.problems)
        triggers = [key for key in _TRIGGERS if _given(record, key) and record[key] is not False]
        if len(triggers) > 1:
            message = f"a transition has one trigger, not both `{triggers[0]}` and `{triggers[1]}`"
            self.report(_key(record, triggers[1]), message, "Write one for each.", "several_triggers")
        if record.has("signal") and record.doc.value["signal"].value in (None, []):
            self.report(_key(record, "signal"), "`signal` needs a name")
        if record["after"] and source.silent:
            hint, code = "Move it to the state whose time it counts.", "after_on_any_state"
            self.report(_key(record, "after"), "a transition from any state cannot have `after`", hint, code)
        if record["done"] and (source.silent or not source.children):
            hint = "To wait for a state's `run`, write result: any."
            code = "done_requires_compound_or_parallel_source"
            self.report(_key(record, "done"), "`done` needs a source that has children", hint, code)
        if record["result"] and source.run is None:
            hint, code = "To wait for final states, write done: true.", "result_requires_run"
            self.report(_key(record, "result"), "`result` needs a source that has a `run`", hint, code)
        return len(self.reading.problems) == mistakes and all(record[key] for key in triggers)

    def _targets(self, source: State, record: Record) -> tuple[State, ...] | None:
        keys = [key for key in ("to", "push") if record.has(key)]
        if not keys:
            return ()
        key, at = keys[-1], _key(record, keys[-1])
        if record["pop"]:
            self.report(at, "a pop has no target", "It returns to the pushed states.", "pop_has_target")
        elif len(keys) > 1:
            hint = "`push` takes the target itself, as in push: Stunned."
            self.report(at, "a transition cannot have both `to` and `push`", hint, "several_operations")
        elif record.doc.value[key].value in (None, []):
            self.report(at, f"`{key}` needs the name of a state", code="missing_target")
        elif targets := self._resolve(record[key], "invalid_transition_target"):
            if key == "push" or self.chart["scope"] == "parent":
                return targets
            if not (across := [target for target in targets if _in_sibling_regions(source, target)]):
                return targets
            message = f'"{source.name}" and "{across[0].name}" lie in regions that are active together'
            hint = "Raise a signal for the other region to follow."
            self.report(record.place(key), message, hint, "unsupported_cross_region_transition")
        return None


def _given(record: Record, key: str) -> bool:
    return record.has(key) and record.doc.value[key].value is not None


def _key(record: Record, key: str) -> Location:
    return key_location(record.doc.value[key])


def _names_in(doc: Doc) -> Iterator[str]:
    """Every key at any depth, and so every state's name."""
    if isinstance(doc.value, dict):
        for key, item in doc.value.items():
            yield key
            yield from _names_in(item)


def _place_of(state: State) -> State:
    """A history pseudo-state may enter anything in its parent, so it stands for the whole of it."""
    return state.parent if state.recall and state.parent else state


def _in_sibling_regions(one: State, other: State) -> bool:
    one, other = _place_of(one), _place_of(other)
    above = set(other.lineage())
    shared = next(state for state in one.lineage() if state in above)
    return shared.parallel and shared is not one and shared is not other


def _transient_cycles(states: Sequence[State]) -> list[list[Transition]]:
    """Removing the last transition of each leaves no cycle."""

    def steps(state: State) -> Iterator[tuple[Transition, State]]:
        for step in state.transitions if state.transient else ():
            if step.automatic and step.when is None and step.min_score is None:
                yield from ((step, target) for target in step.targets)

    cycles: list[list[Transition]] = []
    seen: set[State] = set()
    for start in states:
        path = {} if start in seen else {start: steps(start)}
        route: list[Transition] = []
        while path:
            state = next(reversed(path))
            seen.add(state)
            step, target = next(path[state], (None, state))
            if step is None:
                del path[state], route[-1:]
            elif target in path:
                cycles.append([*route[list(path).index(target) :], step])
            elif target not in seen:
                path[target] = steps(target)
                route.append(step)
    return cycles


def _name(transitions: Sequence[Transition]) -> None:
    taken = {transition.name for transition in transitions}
    repeats: Counter[str] = Counter()
    for transition in transitions:
        source = "any" if transition.source.silent else transition.source.name
        target = "pop" if transition.operation == "pop" else ",".join(one.name for one in transition.targets)
        stem = f"{source}->{target}"
        while not transition.name:
            repeats[stem] += 1
            if (name := stem if repeats[stem] == 1 else f"{stem}#{repeats[stem]}") not in taken:
                transition.name = name
                taken.add(name)
