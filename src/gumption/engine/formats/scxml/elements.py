"""The supported subset of SCXML. Any other element or attribute is reported by name."""

from __future__ import annotations

from collections.abc import Iterator

from gumption.core.errors import mistake, suggest
from gumption.documents.schemas import ReadContext, key_location
from gumption.documents.xml_reader import Element

NAMESPACE = "http://www.w3.org/2005/07/scxml"
STATES = ("state", "parallel", "final", "history")
_MAX_DEPTH = 64  # A state takes two levels of a converted file, which must stay readable.

_ACTIONS = ("raise", "send", "log", "assign", "if", "cancel")
_IN_A_STATE = ("onentry", "onexit", "transition", "state", "parallel", "history", "datamodel")
# Each element's attributes and children.
_ELEMENTS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "scxml": (
        ("initial", "name", "version", "datamodel", "binding"),
        ("state", "parallel", "final", "datamodel"),
    ),
    "state": (("id", "initial"), (*_IN_A_STATE, "initial", "final")),
    "parallel": (("id",), _IN_A_STATE),
    "final": (("id",), ("onentry", "onexit", "donedata")),
    "history": (("id", "type"), ("transition",)),
    "initial": (("id",), ("transition",)),
    "transition": (("event", "cond", "target", "type"), _ACTIONS),
    "onentry": ((), _ACTIONS),
    "onexit": ((), _ACTIONS),
    "raise": (("event",), ()),
    "send": (
        ("event", "eventexpr", "delay", "delayexpr", "target", "type", "id", "namelist"),
        ("param", "content"),
    ),
    "cancel": (("sendid", "sendidexpr"), ()),
    "assign": (("location", "expr"), ()),
    "if": (("cond",), (*_ACTIONS, "elseif", "else")),
    "elseif": (("cond",), ()),
    "else": ((), ()),
    "donedata": ((), ("param", "content")),
    "param": (("name", "expr", "location"), ()),
    "content": (("expr",), ()),
    "log": (("label", "expr"), ()),
    "datamodel": ((), ("data",)),
    "data": (("id", "expr"), ()),
}
_VALUES = ("data", "assign", "content")  # Their text may stand for their `expr`.
_UNSUPPORTED = {
    "script": "A file never runs code. Use <assign>, or convert the chart and call a function of the game.",
    "foreach": "The data model has numbers, booleans and texts, and no arrays.",
    **dict.fromkeys(("invoke", "finalize"), "Convert the chart without it, then give the state a `run`."),
}
_INCLUDE = "http://www.w3.org/2001/XInclude"


def keep_supported(element: Element, context: ReadContext, depth: int = 0) -> None:
    """Report and remove unsupported markup. An editor's own markup is removed silently."""
    if depth > _MAX_DEPTH:
        raise mistake(element.at, f"the chart nests deeper than {_MAX_DEPTH} levels", "Flatten it.")
    attributes, allowed = _ELEMENTS[element.tag]
    for name, value in element.attributes.items():
        if name not in attributes and (name.startswith(f"{{{NAMESPACE}}}") or not name.startswith("{")):
            hint = suggest(name, attributes, "It may have")
            message = f'the attribute "{name}" of <{element.tag}> is not supported'
            context.report(key_location(value), message, hint)
    if element.tag not in _VALUES and (text := element.text.strip()):
        context.report(element.at, f'<{element.tag}> cannot hold the text "{text[:40]}"', "Is a < missing?")
    kept = []
    for child in element.children:
        if child.namespace not in (NAMESPACE, ""):
            # Among actions, a foreign element is a custom action. Qt's editor puts its notes there too.
            matters = "raise" in allowed or element.tag in _VALUES
            if child.namespace == _INCLUDE or (matters and child.tag != "editorinfo"):
                context.report(child.at, f'<{child.tag}> of "{child.namespace}" is not supported')
        elif child.tag in _UNSUPPORTED:
            context.report(child.at, f"<{child.tag}> is not supported", _UNSUPPORTED[child.tag])
        elif child.tag not in allowed:
            hint = suggest(child.tag, allowed, "It may hold")
            context.report(child.at, f"<{child.tag}> is not supported inside <{element.tag}>", hint)
        else:
            keep_supported(child, context, depth + 1)
            kept.append(child)
    element.children = kept


def children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element.children if child.tag in tags]


def descendants(element: Element) -> Iterator[Element]:
    for child in element.children:
        yield child
        yield from descendants(child)


def words(element: Element, attribute: str) -> list[str]:
    return element.attributes[attribute].value.split() if attribute in element.attributes else []
