"""The methods by which the page edits definitions and globals, tries the edits and saves them."""

from __future__ import annotations

from typing import Annotated, Any

from gumption.brains.vocabulary import FUNCTIONS, NODE_TYPES
from gumption.core.errors import UsageError
from gumption.core.handles import field_of
from gumption.core.plain import plain
from gumption.core.types import OBJECT
from gumption.documents.edits import Edit
from gumption.engine.definitions.schema import json_schema
from gumption.expressions.compiler import BUILT_IN_NAMES
from gumption.inspector import tunables
from gumption.inspector.declaring import Data, KindParams, Methods, TickParams, status_of
from gumption.inspector.editor import Editor, changed_lines
from gumption.inspector.replay import Replay
from gumption.inspector.session import Session
from gumption.server.columns import read_value
from gumption.server.method import Params, about
from gumption.world.view import control_of, view_of

Token = Annotated[str, about("What follows `#save=` in the page's address.")]

_REPLAYED_SECONDS = 10
EDIT_METHODS = Methods()


class CompareParams(Params, kw_only=True):
    tick: Annotated[int | None, about("A tick from `first` to `last`.")] = None


class GlobalParams(Params, kw_only=True):
    field: str
    value: Any


class CurveParams(Params, kw_only=True):
    curve: Annotated[Any, about("As a file would give it.")]


class TuneParams(KindParams, kw_only=True):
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


def _editor(session: Session) -> Editor:
    session.require("tune")
    assert session.editor is not None
    return session.editor


@EDIT_METHODS.declare("definition")
def definition(session: Session, params: KindParams) -> Data:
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


@EDIT_METHODS.declare("declarations")
def declarations(session: Session, params: Params) -> Data:
    """What each node is for, and the JSON Schema of its keys."""
    nodes = {key: {"about": one.about, "schema": one.schema.json_schema()} for key, one in NODE_TYPES.items()}
    return {"nodes": nodes, "defs": json_schema()["$defs"]}


@EDIT_METHODS.declare("edit")
def edit(session: Session, params: EditParams) -> Data:
    """Change a document of the running world. If the result has a mistake, nothing changes."""
    _editor(session).edit(params.document, params.edits, params.label)
    return status_of(session)


@EDIT_METHODS.declare("tune")
def tune(session: Session, params: TuneParams) -> Data:
    """Edit a number, curve or expression, and give the first line that changed."""
    editor, kind = _editor(session), view_of(session.world_at(None)).kind(params.kind)
    document, change, label = tunables.edit_of(editor.documents, kind, params.id, params.value)
    editor.edit(document.id, [change], label)
    lines = changed_lines(document.id, document.text, editor.documents.get(document.id).text)
    return {"edit": next(lines, None)}


@EDIT_METHODS.declare("undo")
def undo(session: Session, params: Params) -> Data:
    """Take back the latest edit."""
    _editor(session).undo()
    return status_of(session)


@EDIT_METHODS.declare("redo")
def redo(session: Session, params: Params) -> Data:
    """Make the edit that was last taken back."""
    _editor(session).redo()
    return status_of(session)


@EDIT_METHODS.declare("preview")
def preview(session: Session, params: PreviewParams) -> Data:
    """For each edited document, its diff, a copy, and the reason if it cannot be saved."""
    return {"documents": session.saving.preview(_editor(session), params.token)}


@EDIT_METHODS.declare("save")
def save(session: Session, params: SaveParams) -> Data:
    """Write edited documents to their files."""
    session.saving.save(_editor(session), params.token, params.versions)
    return status_of(session)


@EDIT_METHODS.declare("compare")
def compare(session: Session, params: CompareParams) -> Data:
    """Replay from a tick with the edits, and say where that first differs from what happened.

    The default is ten seconds ago. Each call does a part of the work, so call it until it is `done`.
    """
    editor, world = _editor(session), session.world_at(None)
    if (first := params.tick) is None:
        first = max(session.ticks[0], world.tick - round(_REPLAYED_SECONDS * world.tick_rate))
    replay = editor.replay
    if replay is None or replay.catalog is not view_of(world).catalog or replay.first != first:
        replay = Replay(world, session.world_at, first)
    editor.replay = None
    if not (answer := replay.advance())["done"]:
        editor.replay = replay
    return answer


@EDIT_METHODS.declare("globals")
def globals_(session: Session, params: TickParams) -> Data:
    """The world's own fields."""
    world = session.world_at(params.tick)
    fields = [
        {
            "name": name,
            "type": cells.type.name,
            "value": plain(world.globals[name]),
            "names": cells.type.names,
        }
        for name, cells in view_of(world).catalog.globals.fields.items()
        if name.isidentifier() and cells.type != OBJECT
    ]
    return {"fields": fields}


@EDIT_METHODS.declare("set_global")
def set_global(session: Session, params: GlobalParams) -> Data:
    """Write one of the world's own fields at the present tick."""
    session.require("tune")
    world = session.world_at(None)
    if (type_ := field_of(control_of(world).state.globals, params.field).type) == OBJECT:
        raise UsageError(f'"{params.field}" holds an object of the game, which only the game can set')
    world.globals[params.field] = read_value(type_, params.value, world.entity)  # type: ignore[arg-type]
    return status_of(session)


@EDIT_METHODS.declare("curve")
def curve(session: Session, params: CurveParams) -> Data:
    """A curve's heights from 0 to 1, or none if it is one of the game's functions."""
    written = view_of(session.world_at(None)).catalog.written_curves
    return {"samples": tunables.samples_of(params.curve, written)}
