"""Methods that make worlds and give them definitions."""

from typing import Annotated, Any, Literal, TypedDict

from gumption.core.errors import UsageError
from gumption.engine.commands.base import about
from gumption.engine.definitions.reading import new_reading
from gumption.server.method import Call, Fields, InWorld, MapSource, Params, Source, method
from gumption.server.sources import definition_from, map_from
from gumption.world.scenario import define_world, populate
from gumption.world.view import view_of
from gumption.world.world import World

_SETTINGS = ("seed", "tick_rate", "dimensions", "up", "history", "threads", "path_budget", "globals")


class NewWorld(InWorld, kw_only=True):
    seed: Annotated[int | None, about("The seed of every random draw: the scenario's, or 0.")] = None
    tick_rate: Annotated[float | None, about("Ticks a second: the scenario's, or 60.")] = None
    dimensions: Annotated[Literal[2, 3] | None, about("The scenario's, or 2.")] = None
    up: Annotated[Literal["y", "z"] | None, about("In 3D, the axis that points up.")] = None
    history: Annotated[int, about("How many ticks `world.rollback` can undo.", ge=0)] = 0
    threads: Annotated[int, about("Threads for a tick.", ge=1)] = 1
    path_budget: Annotated[int | None, about("The steps of path search that a tick may take.")] = None
    globals: Annotated[dict[str, Any] | None, about("Fields of the world, declared as in a file.")] = None
    map: MapSource = None
    scenario: Source = None
    counts: Annotated[dict[str, int], about("By kind, how many the scenario spawns.")] = {}
    replace: Annotated[bool, about("Take the place of a world of this name.")] = False


class LoadParams(InWorld, kw_only=True):
    definition: Source
    fields: Annotated[dict[str, Any] | None, about("More fields of the kind, declared as in a file.")] = None


class ReloadParams(InWorld, kw_only=True):
    definition: Source = None


class ExternalAction(InWorld, kw_only=True):
    key: Annotated[str, about("The key that `do` names.", min_length=1)]


class GlobalNames(InWorld, kw_only=True):
    fields: Annotated[list[str] | None, about("Which to read. By default, all.")] = None


class GlobalValues(InWorld, kw_only=True):
    fields: Fields


class WorldInfo(TypedDict):
    world: str
    tick: int
    checksum: str
    seed: int
    tick_rate: float
    dimensions: int
    kinds: list[str]
    entities: int
    counts: dict[str, int]
    fields: dict[str, dict[str, str]]
    history: int
    snapshots: list[int]
    map: str | None


class Loaded(TypedDict):
    name: str


class Reloaded(TypedDict):
    changed: bool
    kinds: list[str]
    added: list[str]
    removed: list[str]
    reset: list[str]
    halted: list[list[int | str]]
    ignored: list[str]


@method("world.create", WorldInfo, makes_world=True)
def create(call: Call, params: NewWorld) -> Any:
    """Make a world, empty or from a scenario. The server's plugins set it up before anything is spawned."""
    service = call.service
    service.worlds.require_room(params.world, params.replace)
    call.limits.require("history", params.history)
    call.limits.require("threads", params.threads)
    options = {key: value for key in _SETTINGS if (value := getattr(params, key)) is not None}
    if params.map is not None:
        options["map"] = map_from(params.map)

    def before_spawning(count: int) -> None:
        call.limits.require("entities", count)
        service.set_up(world)

    if params.scenario is not None:
        with definition_from(params.scenario) as scenario:
            world, record, _ = define_world(scenario, new_reading(), options)
        populate(world, record, params.counts, before_spawning)
    elif params.counts:
        raise UsageError("`counts` needs a scenario")
    else:
        world = World(**options)
        before_spawning(0)
    call.served = service.worlds.add(params.world, world, params.replace)
    return info.handler(call, params)


@method("world.list", list[str])
def list_worlds(call: Call, params: Params) -> list[str]:
    """The names of the worlds."""
    return call.service.worlds.names()


@method("world.info", WorldInfo)
def info(call: Call, params: InWorld) -> WorldInfo:
    """A world's settings and state. `fields` has each kind's types, and `history` the ticks that can be undone."""
    world, counts = call.world, call.served.counts
    tables = view_of(world).tables
    fields = {kind: tables[kind].layout.fields for kind in world.kinds}
    return {
        "world": params.world,
        "tick": world.tick,
        "checksum": world.checksum(),
        "seed": world.seed,
        "tick_rate": world.tick_rate,
        "dimensions": world.dimensions,
        "kinds": world.kinds,
        "entities": sum(counts.values()),
        "counts": counts,
        "fields": {
            kind: {name: str(cells.type) for name, cells in own.items() if name.isidentifier()}
            for kind, own in fields.items()
        },
        "history": max(len(world.history) - 1, 0),
        "snapshots": list(call.served.snapshots),
        "map": None if world.map is None else type(world.map).__name__,
    }


@method("world.delete", bool)
def delete(call: Call, params: InWorld) -> bool:
    """Drop a world and its snapshots."""
    call.service.worlds.remove(params.world)
    return True


@method("world.load", Loaded)
def load(call: Call, params: LoadParams) -> Loaded:
    """Load a kind or an action set, in any format that the engine reads."""
    with definition_from(params.definition) as definition:
        return {"name": call.world.load(definition, fields=params.fields)}


@method("world.reload", Reloaded)
def reload(call: Call, params: ReloadParams) -> Any:
    """Take up an edited definition, or by default every edited file. `halted` has pairs of an id and a key."""
    with definition_from(params.definition, call.world) as definition:
        report = call.world.reload(definition)
    answer = {key: call.writer.value(getattr(report, key)) for key in Reloaded.__annotations__}
    return answer | {"halted": [[*call.served.ids.of([entity]), key] for entity, key in report.halted]}


@method("world.external_action", bool)
def external_action(call: Call, params: ExternalAction) -> bool:
    """Declare an action that the host performs. Each `action_started` event has a `run` for `action.finish`."""
    call.world.external_action(params.key)
    return True


@method("world.checksum", str)
def checksum(call: Call, params: InWorld) -> str:
    """Sixteen hex digits that are equal wherever the same inputs have run. The host's ids play no part."""
    return call.world.checksum()


@method("globals.get", dict[str, Any])
def get_globals(call: Call, params: GlobalNames) -> Any:
    """The world's own fields, by name."""
    held = call.world.globals
    return call.writer.value(
        {name: held[name] for name in (held if params.fields is None else params.fields)}
    )


@method("globals.set", bool)
def set_globals(call: Call, params: GlobalValues) -> bool:
    """Write some of the world's own fields."""
    edits = call.edits()
    edits.set_globals(params.fields)
    edits.apply()
    return True
