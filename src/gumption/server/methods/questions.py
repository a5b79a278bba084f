"""Methods that ask, and change nothing."""

from typing import Annotated, Any, Literal, TypedDict

from gumption.core.explanation import Explanation
from gumption.engine.commands.base import Point, about
from gumption.movement.formations.shapes import Shape
from gumption.planning.plan import PlanStatus
from gumption.server.columns import Writer
from gumption.server.ids import checked_id, no_entity
from gumption.server.method import Call, InWorld, Params, Source, method
from gumption.server.methods.entities import OneEntity, SomeEntities, entity_of, group_of
from gumption.server.sources import definition_from
from gumption.world import standalone
from gumption.world.entity import Entity
from gumption.world.view import view_of

Setting = about("Replaces the outermost planner's key of this name.")


class Why(OneEntity, kw_only=True):
    tick: Annotated[
        int | None, about("A tick of the history, whose think is explained. By default, now.")
    ] = None


class FormationQuery(SomeEntities, kw_only=True):
    to: Point
    shape: Annotated[Shape, about("`keep` is the present arrangement.")] = "block"
    facing: Annotated[list[float] | None, about("A direction. By default, that of travel.")] = None
    spacing: Annotated[
        float | None, about("The gap between neighbours' edges. By default, the mean of their radii.")
    ] = None


class PlanParams(Params, kw_only=True):
    definition: Source
    state: Annotated[dict[str, Any], about("Starting values that replace the definition's.")] = {}
    dimensions: Annotated[Literal[2, 3], about("Whether positions are 2D or 3D.")] = 2
    algorithm: Annotated[str | None, Setting] = None
    solution: Annotated[str | None, Setting] = None
    beam_width: Annotated[int | None, Setting] = None
    max_depth: Annotated[int | None, Setting] = None
    max_expansions: Annotated[int | None, Setting] = None
    max_nodes: Annotated[int | None, Setting] = None
    max_steps: Annotated[int | None, Setting] = None
    backtrack: Annotated[bool | None, Setting] = None


class Decision(TypedDict):
    """`reason` says why there is no `action`. `key` is that of the action's `do`, if that is all it runs."""

    id: int | str
    action: str | None
    key: str | None
    target: Any
    score: float | str
    reason: str | None


class Reasons(TypedDict):
    """Each child has the same keys, but for `text`, which is the whole tree as it prints."""

    label: str
    verdict: str
    node: str
    role: str
    name: str
    active: bool
    decisive: bool
    facts: dict[str, Any]
    points: list[float]
    children: list[dict[str, Any]]
    text: str


class Plan(TypedDict):
    status: PlanStatus
    steps: list[str]
    cost: float | str
    discontentment: float | str | None
    goal: str | None
    targets: list[Any]
    states: list[dict[str, Any]]
    discontentments: list[float | str]
    unmet: list[str]
    expansions: int


@method("entities.decide", list[Decision])
def decide(call: Call, params: SomeEntities) -> Any:
    """What each agent's outermost utility node would choose now. Nothing is run or claimed."""
    edits, keys = call.edits(), ("action", "key", "target", "score", "reason")
    members = edits.members(params.ids)
    decisions = zip(members.ids, edits.group(members).decide(), strict=True)
    return call.writer.value(
        [{"id": id_} | {key: getattr(made, key) for key in keys} for id_, made in decisions]
    )


class Claim(TypedDict):
    """For a reservation of an `amount`, `of` names the entity's field."""

    holder: int | str
    entity: int | str
    amount: float | None
    of: str | None


@method("world.claims", list[Claim])
def claims(call: Call, params: InWorld) -> Any:
    """What agents have claimed or reserved."""
    return call.writer.records(call.world.claims())


@method("entities.formation", list[list[float]])
def formation(call: Call, params: FormationQuery) -> Any:
    """A place around `to` for each entity, in the order of `ids`, as a column that `entities.update` takes."""
    group = group_of(call, params.ids)
    return call.writer.column(group.formation(params.to, params.shape, params.facing, params.spacing))


@method("entities.slowest_speed", float | str)
def slowest_speed(call: Call, params: SomeEntities) -> Any:
    """The least `body.speed` among the entities now, for a group that is to keep together."""
    return call.writer.value(group_of(call, params.ids).slowest_speed())


@method("entity.why", Reasons)
def why(call: Call, params: Why) -> Any:
    """What an agent's brain is doing, and how it sees its options."""
    id_ = checked_id(params.id)
    if params.tick is None:
        # Not entity.why(), which a field of that name would hide.
        whole: Explanation = Entity.why(entity_of(call, params))
    else:
        past = view_of(call.world.at(params.tick))
        engine_id = float(call.served.ids.lookup([id_]).ids[0])
        # One that was spawned just before the tick is not yet in the past that `at` shows.
        if (entity := past.entity(engine_id) or view_of(call.world).entity(engine_id)) is None:
            raise no_entity(id_, f" at tick {params.tick}")
        whole = Entity.why(entity, params.tick)
    whole.label = f"{whole.node} {id_}"
    for part in whole.walk():
        part.facts = call.writer.value(part.facts)
    return call.writer.value(whole) | {"text": str(whole)}


@method("entity.plan", Plan)
def plan_of(call: Call, params: OneEntity) -> Any:
    """What an agent's outermost planner would plan now. Nothing is run or stored."""
    return call.writer.value(Entity.plan(entity_of(call, params)))


@method("plan", Plan, lane="plans")
def plan(call: Call, params: PlanParams) -> Any:
    """Plan once with no world, from a goap-ai configuration, a classic GOAP file, or a kind with a planner."""
    options = {key: getattr(params, key) for key in params.__struct_fields__ if key != "definition"}
    with definition_from(params.definition) as definition:
        found = standalone.plan(definition, setup=call.service.set_up, **options)
    return Writer(None, call.binary).value(found)


class Factions(InWorld, kw_only=True):
    of: Annotated[str, about("The faction that has the attitude.")]
    towards: Annotated[str, about("The faction that it regards.")]


@method("attitude.get", str)
def attitude(call: Call, params: Factions) -> str:
    """How one faction regards another: `hostile`, `neutral` or `friendly`."""
    return call.world.attitude(params.of, params.towards)
