"""Methods that give a world its inputs and step it."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

from gumption.core.errors import CallbackError
from gumption.core.events import Events
from gumption.engine.commands.base import Ids, about, untyped
from gumption.server.errors import CALLBACK_FAILED, RpcError
from gumption.server.events import list_events
from gumption.server.method import Call, Fields, InWorld, Params, method
from gumption.server.methods.commands import FRAME_COMMANDS, FRAME_FIELDS
from gumption.server.methods.entities import Creation, Read, Table, Update, check_read, group_of, table_of
from gumption.world.entity import Group


class EventFilter(Params, kw_only=True):
    """An event must match both lists, where they are given."""

    types: list[str] | None = None
    names: list[str] | None = None


class StepParams(InWorld, kw_only=True):
    ticks: Annotated[int, about("How many ticks to run.", ge=0)] = 1
    only: Annotated[
        Any, untyped("The ids of the only agents to think and move.", "array", "object", "integer", "string")
    ] = None
    events: Annotated[bool | EventFilter, about("All events, none, or those that match.")] = True


class _FrameWrites(StepParams, kw_only=True):
    create: Annotated[list[Creation], about("Entities to spawn. They may name each other.")] = []
    update: Annotated[list[Update], about("Columns to write.")] = []
    remove: Ids = None


_WithCommands: Any = msgspec.defstruct("_WithCommands", FRAME_FIELDS, bases=(_FrameWrites,), kw_only=True)


class FrameParams(_WithCommands, kw_only=True):  # type: ignore[misc, call-arg]
    globals: Fields = {}
    read: Annotated[list[Read], about("Columns to read after the step.")] = []
    checksum: Annotated[bool, about("Whether to give the checksum.")] = False


class Event(TypedDict):
    """`status` is there only for a tick that ran again after a rollback."""

    type: str
    tick: int
    entity: int | str
    name: str
    target: NotRequired[Any]
    data: NotRequired[dict[str, Any]]
    run: NotRequired[int]
    status: NotRequired[Literal["repeated", "withdrawn"]]


class Stepped(TypedDict):
    """`events_dropped` counts those beyond the limit on events."""

    tick: int
    events: list[Event]
    events_dropped: NotRequired[int]


class Framed(Stepped):
    """`read` leaves out entities that the step removed."""

    read: list[Table]
    checksum: NotRequired[str]


@method("step", Stepped)
def step(call: Call, params: StepParams) -> dict[str, Any]:
    """Run some ticks, and give what has happened since the last step."""
    call.limits.require("ticks", params.ticks)
    return _run(call, params, None if params.only is None else group_of(call, params.only))


@method("frame", Framed)
def frame(call: Call, params: FrameParams) -> dict[str, Any]:
    """A whole frame in one round trip: `create`, `update`, `remove`, `signals`, `noises`, `finish` and
    `globals` in that order, then the step, then `read`. All of it is checked before any is applied.
    """
    call.limits.require("ticks", params.ticks)
    edits = call.edits()
    created = [edits.expect(one.kind, one.ids) for one in params.create]
    for members, creation in zip(created, params.create, strict=True):
        edits.create(members, creation.columns)
    for update in params.update:
        edits.update(edits.members(update.ids, update.kind), update.columns)
    if params.remove is not None:
        edits.remove(params.remove)
    for key, command in FRAME_COMMANDS.items():
        for given in getattr(params, key):
            edits.add(command, given)
    if params.globals:
        edits.set_globals(params.globals)
    only = None if params.only is None else edits.members(params.only)
    reads = [(check_read(edits, read), read) for read in params.read]
    call.world.prepare()

    edits.apply()
    answer = _run(call, params, None if only is None else edits.group(only))
    answer["read"] = [table_of(call, edits, *read) for read in reads]
    if params.checksum:
        answer["checksum"] = call.world.checksum()
    return answer


def _run(call: Call, params: StepParams, only: Group | None) -> dict[str, Any]:
    try:
        return _report(call, params, call.world.step(params.ticks, only=only))
    except CallbackError as error:
        if not isinstance(events := getattr(error, "events", None), Events):
            raise
        raise RpcError(CALLBACK_FAILED, str(error), _report(call, params, events)) from error


def _report(call: Call, params: StepParams, events: Events) -> dict[str, Any]:
    answer: dict[str, Any] = {"tick": call.world.tick, "events": []}
    served = call.served
    if params.events is not False:
        wanted = EventFilter() if params.events is True else params.events
        answer |= list_events(events, served.ids, call.binary, wanted.types, wanted.names, call.limits.events)
    served.ids.forget_dead(sum(served.counts.values()))
    return answer
