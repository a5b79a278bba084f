"""The supported subset of SCXML. Any other element or attribute is reported by name."""

from __future__ import annotations

from gumption.core.errors import mistake, suggest
from gumption.documents.schemas import ReadContext, key_location
from gumption.documents.xml_reader import Element

NAMESPACE = "http://www.w3.org/2005/07/scxml"
STATES = ("state", "parallel", "final", "history")
_MAX_DEPTH = 64  # A state takes two levels of a converted file, which must stay readable.

_ACTIONS = ("raise", "send", "log")
_IN_A_STATE = ("onentry", "onexit", "transition", "state", "parallel", "history", "datamodel")
# Each element's attributes and children.
_ELEMENTS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "scxml": (
        ("initial", "name", "version", "datamodel", "binding"),
        ("state", "parallel", "final", "datamodel"),
    ),
    "state": (("id", "initial"), (*_IN_A_STATE, "initial", "final")),
    "parallel": (("id",), _IN_A_STATE),
    "final": (("id",), ("onentry", "onexit")),
    "history": (("id", "type"), ("transition",)),
    "initial": (("id",), ("transition",)),
    "transition": (("event", "cond", "target", "type"), _ACTIONS),
    "onentry": ((), _ACTIONS),
    "onexit": ((), _ACTIONS),
    "raise": (("event",), ()),
    "send": (("event", "delay", "target", "type", "id"), ()),
    "log": (("label", "expr"), ()),
    "datamodel": ((), ()),
}
_NO_DATA = "There is no data model. Convert the chart without it, then add fields and expressions."
_UNSUPPORTED = {
    **dict.fromkeys(("data", "assign", "script", "foreach", "donedata", "param", "content"), _NO_DATA),
    **dict.fromkeys(("if", "elseif", "else"), "Use several transitions, each with a cond."),
    **dict.fromkeys(("invoke", "finalize"), "Convert the chart without it, then give the state a `run`."),
    "cancel": "Convert the chart without it, then use a transition with `after`, which ends with its state.",
}
_DATA_ATTRIBUTES = ("eventexpr", "targetexpr", "typeexpr", "delayexpr", "idlocation", "namelist")
_INCLUDE = "http://www.w3.org/2001/XInclude"


def keep_supported(element: Element, context: ReadContext, depth: int = 0) -> None:
    """Report and remove unsupported markup. An editor's own markup is removed silently."""
    if depth > _MAX_DEPTH:
        raise mistake(element.at, f"the chart nests deeper than {_MAX_DEPTH} levels", "Flatten it.")
    attributes, children = _ELEMENTS[element.tag]
    for name, value in element.attributes.items():
        if name not in attributes and (name.startswith(f"{{{NAMESPACE}}}") or not name.startswith("{")):
            hint = _NO_DATA if name in _DATA_ATTRIBUTES else suggest(name, attributes, "It may have")
            message = f'the attribute "{name}" of <{element.tag}> is not supported'
            context.report(key_location(value), message, hint)
    if text := element.text.strip():
        context.report(element.at, f'<{element.tag}> cannot hold the text "{text[:40]}"', "Is a < missing?")
    kept = []
    for child in element.children:
        if child.namespace not in (NAMESPACE, ""):
            # Among actions, a foreign element is a custom action. Qt's editor puts its notes there too.
            if child.namespace == _INCLUDE or (children == _ACTIONS and child.tag != "editorinfo"):
                context.report(child.at, f'<{child.tag}> of "{child.namespace}" is not supported')
        elif child.tag in _UNSUPPORTED:
            context.report(child.at, f"<{child.tag}> is not supported", _UNSUPPORTED[child.tag])
        elif child.tag not in children:
            hint = suggest(child.tag, children, "It may hold")
            context.report(child.at, f"<{child.tag}> is not supported inside <{element.tag}>", hint)
        else:
            keep_supported(child, context, depth + 1)
            kept.append(child)
    element.children = kept
