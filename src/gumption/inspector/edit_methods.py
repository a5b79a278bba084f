"""The methods by which the page edits definitions and saves them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

from gumption.brains.vocabulary import FUNCTIONS, NODE_TYPES
from gumption.core.errors import GumptionError
from gumption.documents.edits import Edit
from gumption.engine.definitions.schema import json_schema
from gumption.expressions.compiler import BUILT_IN_NAMES
from gumption.inspector import tunables
from gumption.inspector.editor import Editor, changed_lines
from gumption.inspector.session import Session
from gumption.server.method import Method, Params, about, method
from gumption.world.view import control_of, view_of

Data = dict[str, Any]
Token = Annotated[str, about("What follows `#save=` in the page's address.")]

EDIT_METHODS: list[Method] = []


class DefinitionParams(Params, kw_only=True):
    kind: Annotated[str, about("A kind's name.")]


class TuneParams(DefinitionParams, kw_only=True):
    id: Annotated[str, about("One of the brain's tunables.")]
    value: Any


class EditParams(Params, kw_only=True):
    document: Annotated[str, about("One of a definition's documents.")]
    edits: Annotated[list[Edit], about("Made in order, as one step.", min_length=1, max_length=200)]
    label: Annotated[str, about("What undo calls the step.", max_length=200)] | None = None


class PreviewParams(Params, kw_only=True):
    token: Token = ""


class SaveParams(PreviewParams, kw_only=True):
    versions: Annotated[dict[str, str], about("From each document to the version in its preview.")]


def _method(name: str) -> Callable[[Any], Any]:
    def declare(handler: Any) -> Any:
        EDIT_METHODS.append(method(f"inspect.{name}", Data)(handler))
        return handler

    return declare


def _editor(session: Session) -> Editor:
    if session.editor is None or not session.can["tune"]:
        why = "until its mistakes are mended" if session.source == "scenario" else "from the inspector"
        raise GumptionError(f"this {session.source} cannot be changed {why}")
    return session.editor


def _status(session: Session) -> Data:
    session.refresh()
    return session.status()


@_method("definition")
def definition(session: Session, params: DefinitionParams) -> Data:
    """A kind's documents, the place in them of each node and action, and the names for its expressions."""
    world = session.world_at(None)
    kind = view_of(world).kind(params.kind)
    registry = control_of(world).simulation.registry
    names = [
        *((name, "field", str(cells.type)) for name, cells in kind.layout.fields.items()),
        *((name, "global", str(one.type)) for name, one in view_of(world).catalog.globals.fields.items()),
        *((name, "function", "the game's") for name in registry.functions),
        *((name, "function", one.about) for name, one in FUNCTIONS.items()),
        *((name, "word", "") for name in (*BUILT_IN_NAMES, "and", "or", "not")),
    ]
    listed = [
        {"name": name, "type": type_, "about": text} for name, type_, text in names if name.isidentifier()
    ]
    return _editor(session).documents.definition(kind) | {"names": listed}


@_method("declarations")
def declarations(session: Session, params: Params) -> Data:
    """What each node is for, and the JSON Schema of its keys."""
    nodes = {key: {"about": one.about, "schema": one.schema.json_schema()} for key, one in NODE_TYPES.items()}
    return {"nodes": nodes, "defs": json_schema()["$defs"]}


@_method("edit")
def edit(session: Session, params: EditParams) -> Data:
    """Change a document of the running world. If the result has a mistake, nothing changes."""
    _editor(session).edit(params.document, params.edits, params.label)
    return _status(session)


@_method("tune")
def tune(session: Session, params: TuneParams) -> Data:
    """Edit a number, curve or expression, and give the first line that changed."""
    editor, kind = _editor(session), view_of(session.world_at(None)).kind(params.kind)
    document, change, label = tunables.edit_of(editor.documents, kind, params.id, params.value)
    editor.edit(document.id, [change], label)
    lines = changed_lines(document.id, document.text, editor.documents.get(document.id).text)
    return {"edit": next(lines, None)}


@_method("undo")
def undo(session: Session, params: Params) -> Data:
    """Take back the latest edit."""
    _editor(session).undo()
    return _status(session)


@_method("redo")
def redo(session: Session, params: Params) -> Data:
    """Make the edit that was last taken back."""
    _editor(session).redo()
    return _status(session)


@_method("preview")
def preview(session: Session, params: PreviewParams) -> Data:
    """For each edited document, its diff, a copy, and the reason if it cannot be saved."""
    return {"documents": session.saving.preview(_editor(session), params.token)}


@_method("save")
def save(session: Session, params: SaveParams) -> Data:
    """Write edited documents to their files."""
    session.saving.save(_editor(session), params.token, params.versions)
    return _status(session)
