"""Methods for agents' revisions and charts, and for moving one agent to another world."""

import io
from typing import Annotated, Literal, TypedDict

import numpy as np

from gumption.core.handles import live_row, table_of
from gumption.engine.commands.base import about
from gumption.server.errors import REFUSED, RpcError
from gumption.server.ids import checked_id
from gumption.server.method import Call, method
from gumption.server.methods.entities import OneEntity, SomeEntities, entity_of, group_of
from gumption.timeline.saves import agent_files

_SETTINGS = "active", "evaluate", "max_steps", "max_stack", "enabled_regions", "min_scores"


class ChartSettings(SomeEntities, kw_only=True):
    active: Annotated[bool | None, about("False freezes the chart with its timers.")] = None
    evaluate: Annotated[Literal["every_tick", "on_change"] | None, about("Overrides the chart's.")] = None
    max_steps: Annotated[int | None, about("Overrides the chart's.")] = None
    max_stack: Annotated[int | None, about("Overrides the chart's, which it cannot exceed.")] = None
    enabled_regions: Annotated[list[str] | None, about("If any, only these get a default entry.")] = None
    min_scores: Annotated[dict[str, float] | None, about("Least scores by transition name.")] = None


class ChartState(TypedDict):
    """Each has an item for each id."""

    active: list[bool]
    evaluate: list[str]
    max_steps: list[int]
    max_stack: list[int]
    enabled_regions: list[list[str]]
    min_scores: list[dict[str, float]]
    waiting: list[str | None]
    stack: list[list[list[str]]]


class SavedAgent(TypedDict):
    """`data` is base64 in JSON, and bin in MessagePack."""

    data: bytes
    left_out: list[str]


class AgentToRestore(OneEntity, kw_only=True):
    data: Annotated[bytes, about("What `entity.save` gave.")]


@method("entities.revisions", list[int])
def revisions(call: Call, params: SomeEntities) -> list[int]:
    """For each entity, a number that differs whenever the values of its fields do."""
    return group_of(call, params.ids).revisions.tolist()  # type: ignore[no-any-return]


@method("entities.chart", ChartState)
def chart(call: Call, params: ChartSettings) -> ChartState:
    """Change the given settings of some agents' outermost charts, and read them all."""
    control = group_of(call, params.ids).chart
    control.set(**{name: value for name in _SETTINGS if (value := getattr(params, name)) is not None})
    return {name: getattr(control, name) for name in ChartState.__annotations__}  # type: ignore[return-value]


@method("entity.save", SavedAgent)
def save(call: Call, params: OneEntity) -> SavedAgent:
    """Give one agent with its running brain as `data`. It stays in the world."""
    agent, served, buffer = entity_of(call, params), call.served, io.BytesIO()

    def host_ids(ids: list[int]) -> agent_files.HostNames:
        pairs = zip(ids, served.ids.of(ids), strict=True)
        living = (pair for pair in pairs if served.simulation.state.entity(float(pair[0])) is not None)
        return [(engine, host) for engine, host in living if host != -engine]

    kind = served.simulation.definitions.kinds[table_of(agent).name]
    report = agent_files.save_agent(served.simulation, kind, live_row(agent), buffer, host_ids)
    return {"data": buffer.getvalue(), "left_out": report.left_out}


@method("entity.restore", bool)
def restore(call: Call, params: AgentToRestore) -> bool:
    """Add a saved agent under a free id. It refers to whichever entities now have the ids that it knew."""
    served, id_ = call.served, checked_id(params.id)
    simulation = served.simulation
    simulation.require_idle("entity.restore")
    call.limits.require("entities", sum(served.counts.values()) + 1)
    if (isinstance(id_, int) and id_ < 0) or served.ids.lookup([id_]).alive[0]:
        raise RpcError(REFUSED, "a restored agent needs an id that is free and not negative", {"id": id_})

    def links(known: agent_files.HostNames) -> dict[int, float]:
        group = served.ids.lookup([host for _, host in known])
        found = zip(known, group.ids.tolist(), group.alive.tolist(), strict=True)
        return {old: float(new) for (old, _), new, alive in found if alive}

    agent = agent_files.restore_agent(
        simulation, io.BytesIO(params.data), links, call.limits.inflated_save_bytes
    )
    served.ids.bind([id_], simulation.state.group_of(table_of(agent), np.array([live_row(agent)], np.uint32)))
    return True
