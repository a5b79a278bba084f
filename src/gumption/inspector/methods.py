"""The methods that the page calls."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby
from typing import Annotated, Any, Literal

from gumption.inspector import agents, filtering, map_data, world_data
from gumption.inspector.declaring import (
    Data,
    KindName,
    KindParams,
    Methods,
    Tick,
    TickParams,
    map_revision,
    status_of,
)
from gumption.inspector.diagram_data import diagram_of
from gumption.inspector.edit_methods import EDIT_METHODS
from gumption.inspector.session import Session
from gumption.inspector.tunables import curve_samples, tunables
from gumption.server.method import Method, Params, about
from gumption.server.methods import housekeeping
from gumption.world.view import view_of

EntityId = Annotated[int, about("An entity's id.", gt=0, lt=2**53)]
Filter = Annotated[
    str, about("An expression, or words: ids and parts of kinds, states and choices.", max_length=200)
]

_METHODS = Methods()


class FrameParams(TickParams, kw_only=True):
    view: Annotated[list[float], about("x0, y0, x1 and y1.", min_length=4, max_length=4)] | None = None
    selected: EntityId | None = None
    filter: Filter = ""
    layers: Annotated[tuple[str, ...], about("The layers of debug shapes.")] = ("cones", "paths", "game")
    influence: Annotated[str | None, about("An influence map's name.")] = None
    fog: Annotated[str | None, about("The faction whose fog of war to give.")] = None
    floor: Annotated[
        float | None, about("The height to show of a baked mesh, if not the selected entity's.")
    ] = None


class AgentListParams(TickParams, kw_only=True):
    filter: Filter = ""
    offset: Annotated[int, about("How many to skip.", ge=0, lt=2**31)] = 0
    limit: Annotated[int, about("How many to give.", ge=0, lt=2**31)] = 100


class EntityParams(Params, kw_only=True):
    entity: EntityId


class AgentParams(EntityParams, kw_only=True):
    tick: Tick = None


class SetParams(EntityParams, kw_only=True):
    field: str
    value: Any


class BrainParams(KindParams, kw_only=True):
    tick: Tick = None


class PlayParams(Params, kw_only=True):
    speed: Annotated[float, about("1 is real time.", ge=0.01, le=100)] | None = None


class StepParams(Params, kw_only=True):
    ticks: Annotated[int, about("How many.", ge=1, le=10_000)] = 1


class RewindParams(Params, kw_only=True):
    tick: int


class ScanParams(Params, kw_only=True):
    start: int
    end: int


class BreakParams(Params, kw_only=True):
    type: Literal["state", "action", "expression"]
    value: Annotated[str, about("The name or the expression.", min_length=1)]
    kind: KindName | None = None
    entity: EntityId | None = None


class UnbreakParams(Params, kw_only=True):
    id: int


def methods_for(session: Session) -> dict[str, Method]:
    """No other method of the server is there, so a page cannot load files or shut down."""

    def bound(one: Method) -> Method:
        handler: Any = one.handler
        return replace(one, handler=lambda _, params: session.run(lambda: handler(session, params)))

    table = [housekeeping.ping, housekeeping.discover, *map(bound, [*_METHODS, *EDIT_METHODS])]
    return {one.name: one for one in table}


@_METHODS.declare("scene")
def scene(session: Session, params: Params) -> Data:
    """What stays the same until `revision` changes."""
    session.refresh()
    about_it = {"title": session.title, "source": session.source, "revision": session.revision}
    return about_it | world_data.scene(session.world_at(None))


@_METHODS.declare("status")
def status(session: Session, params: Params) -> Data:
    """The range of ticks, whether it is playing, and its breakpoints, problems and edits."""
    return status_of(session)


@_METHODS.declare("map", Data | None)
def map_(session: Session, params: TickParams) -> Data | None:
    """The map, with the edits that it had at that tick."""
    return map_data.map_of(session.world_at(params.tick))


@_METHODS.declare("frame")
def frame(session: Session, params: FrameParams) -> Data:
    """Every entity's place and label, the debug shapes, an influence map and a fog of war."""
    world = session.world_at(params.tick)
    floor = world_data.floor_shown(world, params.floor, params.selected)
    return {
        "tick": world.tick,
        "map_revision": map_revision(world),
        "floor": floor,
        "casts": world_data.entities_by_kind(world, floor, params.filter),
        "shapes": world_data.shapes(world, params.layers, params.view, params.selected, floor),
        "influence": world_data.influence(world, params.influence, floor) if params.influence else None,
        "fog": map_data.packed(world.visible(params.fog), "u1") if params.fog else None,
    }


@_METHODS.declare("agents")
def list_agents(session: Session, params: AgentListParams) -> Data:
    """Some of the entities that match a filter, and how many do."""
    return filtering.listed(session.world_at(params.tick), params.filter, params.offset, params.limit)


@_METHODS.declare("agent")
def agent(session: Session, params: AgentParams) -> Data:
    """An entity's fields, states, memories, plan and trace, and why it does what it does."""
    return agents.account(session, params.entity, params.tick)


@_METHODS.declare("brain")
def brain(session: Session, params: BrainParams) -> Data:
    """A kind's brain as a diagram, what can be tuned in it, and the built-in curves."""
    kind = view_of(session.world_at(params.tick)).kind(params.kind)
    found = [one.as_data() for one in tunables(kind)]
    return {"diagram": diagram_of(kind), "tunables": found, "curves": curve_samples()}


@_METHODS.declare("timeline")
def timeline(session: Session, params: EntityParams) -> Data:
    """An agent's innermost states, or else its choices, and its events. A span includes `from` and not `to`."""
    spans = [span for span in _spans(session.labels(params.entity)) if span["label"]]
    marks, complete = session.marks(params.entity)
    return {"spans": spans, "marks": marks, "complete": complete}


def _spans(labels: list[tuple[int, str | None]]) -> list[Data]:
    runs = ((label, list(run)) for label, run in groupby(labels, lambda pair: pair[1]))
    return [{"from": run[0][0], "to": run[-1][0] + 1, "label": label} for label, run in runs]


@_METHODS.declare("play")
def play(session: Session, params: PlayParams) -> Data:
    """Run until a pause or a breakpoint."""
    session.require("play")
    session.play(params.speed)
    return status_of(session)


@_METHODS.declare("pause")
def pause(session: Session, params: Params) -> Data:
    """Run no more ticks."""
    session.pause()
    return status_of(session)


@_METHODS.declare("step")
def step(session: Session, params: StepParams) -> Data:
    """Run some ticks and pause. A game runs them in its next steps."""
    session.require("play")
    session.step(params.ticks)
    return status_of(session)


@_METHODS.declare("rewind")
def rewind(session: Session, params: RewindParams) -> Data:
    """Make an earlier tick the present. A scenario forgets what came after, and keeps its edits."""
    session.require("rewind")
    session.rewind(params.tick)
    return status_of(session)


@_METHODS.declare("break")
def break_(session: Session, params: BreakParams) -> Data:
    """Pause when an agent enters a state, starts an action or makes an expression true."""
    world = session.world_at(None)
    return {"id": session.breakpoints.add(world, params.type, params.value, params.kind, params.entity)}


@_METHODS.declare("scan")
def scan(session: Session, params: ScanParams) -> Data:
    """Check the breakpoints on the past ticks after `start`, as far as `end`, a hit or what is quick to reach."""
    reached = session.scan(params.start, params.end)
    return {"reached": reached, "hit": session.hit}


@_METHODS.declare("unbreak")
def unbreak(session: Session, params: UnbreakParams) -> Data:
    """Remove a breakpoint."""
    session.breakpoints.remove(params.id)
    return status_of(session)


@_METHODS.declare("set")
def set_(session: Session, params: SetParams) -> Data:
    """Write a field at the present tick."""
    session.require("tune")
    agents.write(session.world_at(None), params.entity, params.field, params.value)
    return status_of(session)
