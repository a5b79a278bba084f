"""Methods that give a world its inputs and step it."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from gumption.core.errors import CallbackError
from gumption.core.events import Events
from gumption.core.status import Status
from gumption.server.errors import CALLBACK_FAILED, RpcError
from gumption.server.events import list_events
from gumption.server.method import Call, Fields, Id, Ids, InWorld, Name, Params, Point, about, loose, method
from gumption.server.methods.entities import Creation, Read, Table, Update, check_read, table_of
from gumption.world.entity import Group

SignalName = Annotated[Name, about("The signal's name.")]
Radius = Annotated[float, about("How far it can be heard.")]
Run = Annotated[int, about("The `run` of the `action_started` event.")]
Outcome = Annotated[Literal["success", "failure"], about("How it ended.")]


class Signal(Params, kw_only=True):
    """The parameters of `signal`."""

    ids: Ids
    name: SignalName


class Noise(Params, kw_only=True):
    """The parameters of `noise`."""

    pos: Point
    radius: Radius
    source: Id = None


class Finish(Params, kw_only=True):
    """The parameters of `action.finish`."""

    run: Run
    status: Outcome = "success"


class Signalling(InWorld, kw_only=True):
    ids: Ids
    name: SignalName


class Sounding(InWorld, kw_only=True):
    pos: Point
    radius: Radius
    source: Id = None


class Finishing(InWorld, kw_only=True):
    run: Run
    status: Outcome = "success"


class EventFilter(Params, kw_only=True):
    """An event must match both lists, where they are given."""

    types: list[str] | None = None
    names: list[str] | None = None


class Step(InWorld, kw_only=True):
    ticks: Annotated[int, about("How many ticks to run.", ge=0)] = 1
    only: Annotated[
        Any, loose("The ids of the only agents to think and move.", "array", "object", "integer", "string")
    ] = None
    events: Annotated[bool | EventFilter, about("All events, none, or those that match.")] = True


class Frame(Step, kw_only=True):
    create: Annotated[list[Creation], about("Entities to spawn. They may name each other.")] = []
    update: Annotated[list[Update], about("Columns to write.")] = []
    remove: Ids = None
    signals: Annotated[list[Signal], about("Signals to send.")] = []
    noises: Annotated[list[Noise], about("Noises to make.")] = []
    finish: Annotated[list[Finish], about("Runs of external actions to end.")] = []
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


@method("signal", bool)
def signal(call: Call, params: Signalling) -> bool:
    """Send a signal, which waits until each agent next thinks."""
    edits = call.edits()
    edits.signal(edits.members(params.ids), params.name)
    edits.apply()
    return True


@method("noise", bool)
def noise(call: Call, params: Sounding) -> bool:
    """Make a noise, which agents within the radius hear when they next sense. Its source does not."""
    edits = call.edits()
    edits.noise(params.pos, params.radius, params.source)
    edits.apply()
    return True


@method("action.finish", bool)
def finish(call: Call, params: Finishing) -> bool:
    """End a run of an external action. One that is already over is left alone, and gives false."""
    return call.world.finish(params.run, Status.SUCCESS if params.status == "success" else Status.FAILURE)


@method("step", Stepped)
def step(call: Call, params: Step) -> dict[str, Any]:
    """Run some ticks, and give what has happened since the last step."""
    call.limits.require("ticks", params.ticks)
    edits = call.edits()
    return _run(call, params, None if params.only is None else edits.group(edits.members(params.only)))


@method("frame", Framed)
def frame(call: Call, params: Frame) -> dict[str, Any]:
    """A whole frame in one round trip: `create`, `update`, `remove`, `signals`, `noises`, `finish` and
    `globals` in that order, then the step, then `read`. All of it is checked before any is applied.
    """
    call.limits.require("ticks", params.ticks)
    edits = call.edits()
    newcomers = [edits.expect(one.kind, one.ids) for one in params.create]
    for members, creation in zip(newcomers, params.create, strict=True):
        edits.create(members, creation.columns)
    for update in params.update:
        edits.update(edits.members(update.ids, update.kind), update.columns)
    if params.remove is not None:
        edits.remove(edits.members(params.remove))
    for sent in params.signals:
        edits.signal(edits.members(sent.ids), sent.name)
    for sound in params.noises:
        edits.noise(sound.pos, sound.radius, sound.source)
    if params.globals:
        edits.set_globals(params.globals)
    only = None if params.only is None else edits.members(params.only)
    reads = [(check_read(edits, read), read) for read in params.read]
    call.world.prepare()

    edits.apply()
    for ending in params.finish:
        finish.handler(call, ending)
    answer = _run(call, params, None if only is None else edits.group(only))
    answer["read"] = [table_of(call, edits, *read) for read in reads]
    if params.checksum:
        answer["checksum"] = call.world.checksum()
    return answer


def _run(call: Call, params: Step, only: Group | None) -> dict[str, Any]:
    try:
        return _report(call, params, call.world.step(params.ticks, only=only))
    except CallbackError as error:
        if not isinstance(events := getattr(error, "events", None), Events):
            raise
        raise RpcError(CALLBACK_FAILED, str(error), _report(call, params, events)) from error


def _report(call: Call, params: Step, events: Events) -> dict[str, Any]:
    answer: dict[str, Any] = {"tick": call.world.tick, "events": []}
    served = call.served
    if params.events is not False:
        wanted = EventFilter() if params.events is True else params.events
        answer |= list_events(events, served.ids, call.binary, wanted.types, wanted.names, call.limits.events)
    served.ids.forget_dead(sum(served.counts.values()))
    return answer
