"""Kinds that extend others: each is completed from its parent, once that has been loaded."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from gumption.core.errors import Problem, suggest
from gumption.documents.doc import Doc
from gumption.documents.schemas import Record
from gumption.engine.definitions.overrides import merged, merged_fields
from gumption.engine.definitions.reading import MERGED_KEYS, KindDefinition, KindSchema, new_reading

_REPLACED_KEYS = ("brain", "offers")


class Families(NamedTuple):
    """`waiting` has each kind that lacks an ancestor, with the problem to report if that is never loaded."""

    kinds: Mapping[str, KindDefinition]
    waiting: Mapping[str, Problem]
    cycles: tuple[Problem, ...]


def families_of(written: Mapping[str, KindDefinition]) -> Families:
    kinds: dict[str, KindDefinition] = {}
    waiting, cycles = {}, []
    for name, kind in written.items():
        line = [name]
        while (parent := kind.parent) is not None and parent in written and parent not in line:
            line.append(parent)
            kind = written[parent]
        if parent is None:
            for heir in reversed(line[:-1]):
                kind = _completed(written[heir], kind)
            kinds[name] = kind
        elif parent not in written:
            message = f'"{kind.name}" extends "{parent}", and there is no such kind'
            near = suggest(parent, written.keys() - set(line))
            hint = near if near.startswith("Did") else "Load the file that defines it."
            waiting[name] = Problem(kind.record.place("extends"), message, hint)
        elif parent == name == min(line):
            message = f"a kind cannot extend itself: {' -> '.join([*line, name])}"
            cycles.append(Problem(written[name].record.place("extends"), message, "Remove one of the links."))
    return Families(kinds, waiting, tuple(cycles))


def attributed(
    problems: Mapping[str, Iterable[Problem]], kinds: Mapping[str, KindDefinition]
) -> list[Problem]:
    """The kinds' mistakes, each once. One that only an heir has says so, as it may stand in the parent's file."""
    found = {name: list(listed) for name, listed in problems.items()}
    told = []
    for name, listed in found.items():
        kind = kinds[name]
        inherited = {problem for ancestor in kind.ancestors for problem in found.get(ancestor, ())}
        for problem in listed:
            if not kind.ancestors:
                told.append(problem)
            elif problem not in inherited:
                note = f'This is in "{name}", which extends "{kind.parent}".'
                told.append(replace(problem, hint=f"{problem.hint} {note}".strip()))
    return told


def _completed(child: KindDefinition, parent: KindDefinition) -> KindDefinition:
    """The very same definition for the same two, so that an unchanged heir is not built again."""
    if parent not in child.completed:
        child.completed[parent] = _inherit(child, parent)
    return child.completed[parent]


def _inherit(child: KindDefinition, parent: KindDefinition) -> KindDefinition:
    own, theirs, reading = child.record, parent.record, new_reading()
    values = {key: own[key] for key in KindSchema.record.keys}
    docs: dict[str, Doc] = dict(own.doc.value)
    for key in (*MERGED_KEYS, *_REPLACED_KEYS, "tasks"):
        inherited = theirs.doc.value.get(key)
        if key not in docs:
            values[key] = theirs[key]
            docs |= {} if inherited is None else {key: inherited}
        elif docs[key].value is None:
            del docs[key]
        elif key == "tasks" and isinstance(restated := docs[key].value, dict):
            kept = {name: task for name, task in theirs[key].items() if name not in restated}
            values[key] = kept | own[key]
            every = (inherited.value if theirs[key] else {}) | restated
            docs[key] = replace(docs[key], value={name: every[name] for name in values[key]})
        elif key in MERGED_KEYS:
            docs[key] = (merged_fields if key == "fields" else merged)(inherited, docs[key])
            values[key] = KindSchema.record.read(Doc({key: docs[key]}, own.at), reading)[key]
    values["tags"] = tuple(dict.fromkeys((*own["tags"], parent.name, *theirs["tags"])))
    return KindDefinition(
        child.name,
        Record(replace(own.doc, value=docs), values),
        child.at,
        ancestors=(parent.name, *parent.ancestors),
        problems=tuple(reading.problems),
        warnings=tuple(reading.warnings),
    )
