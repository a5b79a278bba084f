# Made by `python docs/reference.py`. Edit the declarations, not this file.
# ruff: noqa: E501, I001
# fmt: off
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack
from gumption.brains.tree.custom_node import CustomNode
from gumption.build import types as types
from gumption.build._handwritten import (action_set as action_set, add as add, append as append, average as average,
    curve as curve, field as field, hard_leak as hard_leak, inverse as inverse, kind as kind, mirror as mirror,
    pause as pause, remove as remove, scenario as scenario, set as set, soft_leak as soft_leak, spawn as spawn,
    task as task, text as text, wait as wait)
from gumption.build.types import (Kind as Kind, Node as Node, AnyCurve, Avoid, Body, Common, Condition, Consideration,
    Duration, Expression, Fetcher, File, Function, Goal, GoapAction, Hearing, Influence, Memory, Need, Offer, Region,
    Senses, Share, Sight, State, Transition, Tree, UtilityAction, Values)
from gumption.core.registry import Action

def action(name: str, run: Tree | None = None, *, considerations: Sequence[Consideration] | None = None,
    priority: float | str | None = None, targets: Expression | Fetcher | None = None, when: Condition | None = None,
    claim: float | str | None = None, commit: bool | None = None, cooldown: Duration | Function | None = None,
    retry_after: Duration | Function | None = None, outlives_target: bool | None = None, lod_min: int | None = None,
    lod_max: int | None = None, for_: str | None = None) -> UtilityAction:
    """A utility action."""
def arrive(target: Expression, /, *, slow_within: Expression | None = None, within: Expression | None = None,
    speed: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Heads straight for a point or an entity, and slows as it nears."""
def attack(target: Expression, /, *, range: Expression, windup: Duration | Function | None = None,
    active: Duration | Function | None = None, cooldown: Duration | Function | None = None, tokens: int | None = None,
    on_hit: Tree | None = None, **common: Unpack[Common]) -> Node:
    """Winds up and strikes at an entity, hitting at most once. Fails if it is out of reach or no token is free."""
def avoid(*, horizon: Duration | None = None, range: float | None = None, neighbours: int | None = None) -> Avoid:
    """How a body steers round others."""
def body(speed: Expression, *, moved_by: Literal["engine", "game", "player"] | None = None, radius: float | None = None,
    acceleration: float | None = None, turn_rate: float | None = None, avoid: bool | Avoid | None = None,
    mass: float | None = None, patience: Duration | None = None, costs: Mapping[str, float] | None = None,
    layer: str | None = None, repath: Duration | None = None, search_limit: int | None = None) -> Body:
    """Lets the entities move."""
def chart(*, states: Mapping[str, State] | None = None, regions: Mapping[str, Region] | None = None,
    initial: str | Sequence[str] | None = None, any: Sequence[Transition] | None = None,
    evaluate: Literal["every_tick", "on_change"] | None = None, max_steps: int | None = None,
    max_stack: int | None = None, hysteresis: float | None = None, finishes: bool | None = None,
    chain: Literal["transient", "all"] | None = None, signals: Literal["together", "queued"] | None = None,
    match: Literal["exact", "prefix"] | None = None, scope: Literal["region", "parent"] | None = None,
    conflicts: Literal["deepest", "earliest"] | None = None, **common: Unpack[Common]) -> Node:
    """A statechart. It runs until its root regions are final."""
def chase(target: Expression, /, *, within: Expression | None = None, speed: Expression | None = None,
    on_link: Mapping[str, Tree] | None = None, partial: bool | None = None, **common: Unpack[Common]) -> Node:
    """Runs after an entity, by paths. Fails if the entity is gone or out of reach."""
def check(condition: Condition, /, **common: Unpack[Common]) -> Node:
    """Succeeds if the condition holds, and fails otherwise."""
def consideration(input: Expression | None = None, *, function: str | Function | None = None, min: float | None = None,
    max: float | None = None, curve: AnyCurve | None = None) -> Consideration:
    """Scores an input."""
def cooldown(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Fails for this time after its child has succeeded, been halted, or failed or been skipped after running. The time
    passes whether or not the node is visited."""
def delay(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Waits for this time and then runs its child. With 0 the child starts at once."""
def despawn(entity: Expression, /, **common: Unpack[Common]) -> Node:
    """Halts and removes an entity, a list of them or nearby(tag, radius) when thinking has ended. It fails if there is
    none."""
def do(action: str | Function | Action, /, *, target: Expression | None = None, with_: Values | None = None,
    **common: Unpack[Common]) -> Node:
    """Runs the game's action of this key."""
def emit(event: str, /, *, target: Expression | None = None, with_: Values | None = None,
    **common: Unpack[Common]) -> Node:
    """Gives the game an `emitted` event, with `with` as its data."""
def evade(threat: Expression, /, *, safe: Expression, every: Duration | Function | None = None,
    speed: Expression | None = None, look_ahead: Duration | Function | None = None, **common: Unpack[Common]) -> Node:
    """Runs from where an entity is going to be until it is safe."""
def face(target: Expression, /, *, turn_rate: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Turns on the spot towards a point or an entity, and succeeds when it faces it."""
def fetcher(fetcher: str | Function, *,
    type: Literal["float", "int", "bool", "text", "vec2", "vec3", "entity"] | None = None) -> Fetcher:
    """Lists targets."""
def fill_slot(slot: str, /, *, task: str, **common: Unpack[Common]) -> Node:
    """Puts a task in the agent's slot of this name. It fails if the slot is already filled."""
def find_position(field: str, /, *, around: Expression | None = None, radius: Expression | None = None,
    min_radius: Expression | None = None, points: int | None = None,
    pattern: Literal["rings", "grid", "random"] | None = None, when_point: Condition | None = None,
    considerations: Sequence[Consideration] | None = None, **common: Unpack[Common]) -> Node:
    """Scores points that the agent can reach, and writes the best to this field. Fails if none is left."""
def flee(threat: Expression, /, *, safe: Expression, every: Duration | Function | None = None,
    speed: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Runs from a point or an entity until it is safe."""
def flock(tag: str, /, *, radius: Expression, separation: Expression | None = None, alignment: Expression | None = None,
    cohesion: Expression | None = None, speed: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Moves with the others nearby that have this tag or kind, until it is halted."""
def for_each(items: Expression, /, run: Tree, *, into: str, consume: bool | None = None,
    if_empty: Literal["success", "failure", "skipped", "running"] | None = None, **common: Unpack[Common]) -> Node:
    """Runs its child for each item of a list, at most one item a tick, until the child fails. Without `consume`, it
    goes through the list as it was at the start. Entities that are gone are passed over. A list from one of the game's
    functions may have 64 items."""
def force(result: Literal["success", "failure", "skipped", "running"], /, run: Tree | None = None,
    **common: Unpack[Common]) -> Node:
    """Gives this result when its child finishes, or at once if it has no child."""
def formation(leader: Expression, /, *, slot: Expression | None = None,
    shape: Literal["line", "column", "wedge", "circle"] | None = None, spacing: Expression | None = None,
    slots: int | None = None, offset: Expression | None = None, speed: Expression | None = None,
    **common: Unpack[Common]) -> Node:
    """Keeps a place beside a leader, which turns as the leader does. Fails if the leader is gone."""
def goal(name: str, want: Condition, *, priority: Expression | None = None, when: Condition | None = None) -> Goal:
    """A condition to plan for."""
def goap(*, goals: Sequence[Goal] | None = None, needs: Mapping[str, Need] | None = None,
    actions: Sequence[GoapAction] | None = None, offers_within: Expression | None = None,
    max_targets: int | None = None, replan: Literal["on_change", "on_failure", "each_step"] | None = None,
    algorithm: Literal["Traditional", "Efficient", "Hybrid"] | None = None,
    solution: Literal["Fast", "Best"] | None = None, beam_width: int | None = None, max_depth: int | None = None,
    max_expansions: int | None = None, max_nodes: int | None = None, budget: int | None = None,
    **common: Unpack[Common]) -> Node:
    """Finds the actions that meet a goal or ease its needs, and runs them. It fails if there is no plan."""
def goap_action(name: str, run: Tree | None = None, *, when: Condition | None = None, effects: Values | None = None,
    expects: Values | None = None, deltas: Values | None = None, cost: Expression | None = None,
    targets: Expression | Fetcher | None = None, walk: bool | None = None, for_: str | None = None) -> GoapAction:
    """A GOAP action."""
def guard(child: Tree, /, *, fail_if: Condition | None = None, succeed_if: Condition | None = None,
    skip_if: Condition | None = None, while_: Condition | None = None, on_success: Tree | None = None,
    on_failure: Tree | None = None, on_halt: Tree | None = None, **common: Unpack[Common]) -> Node:
    """Runs its child, with conditions before it and hooks after it."""
def hearing(range: float | str | None = None, *, running_speed: float | None = None,
    running_factor: float | None = None, muffling: float | None = None) -> Hearing:
    """Lets an entity hear."""
def htn(root: Tree, /, *, replan: Literal["on_change", "on_request"] | None = None,
    backtrack: Literal["local", "full"] | None = None, max_depth: int | None = None, max_steps: int | None = None,
    max_expansions: int | None = None, budget: int | None = None, **common: Unpack[Common]) -> Node:
    """Plans by decomposing `select`, `sequence` and `use`, and runs the other nodes as the plan's steps."""
def if_(test: Condition | Tree, /, then: Tree, *, else_: Tree | None = None, reactive: bool | None = None,
    **common: Unpack[Common]) -> Node:
    """Runs `then` if a condition holds or a node succeeds, and otherwise `else`. While the node in a reactive `if` is
    running, the branches are left alone. If it is skipped, so is the `if`."""
def influence(*, strength: Expression | None = None, radius: float,
    falloff: Literal["linear", "quadratic", "none"] | None = None, trail: Duration | None = None) -> Influence:
    """A source in a kind's `influence`."""
def invert(child: Tree, /, **common: Unpack[Common]) -> Node:
    """Exchanges its child's success and failure."""
def memory(*, forget: Duration | None = None, slots: int | None = None) -> Memory:
    """How much is kept, and for how long."""
def move_to(target: Expression, /, *, within: Expression | None = None, speed: Expression | None = None,
    on_link: Mapping[str, Tree] | None = None, partial: bool | None = None, **common: Unpack[Common]) -> Node:
    """Walks to a point or an entity, following it if it moves. Fails if the entity is gone or out of reach."""
def need(target: Expression, kind: Literal["GreaterThanOrEqualTo", "LessThanOrEqualTo", "EqualTo"], *,
    weight: Expression | None = None) -> Need:
    """A value to approach."""
def node(key: str | type[CustomNode], /, *, children: Sequence[Tree] | None = None, with_: Values | None = None,
    **common: Unpack[Common]) -> Node:
    """Runs the node type that the game has registered under this key."""
def noise(radius: Expression, /, **common: Unpack[Common]) -> Node:
    """Makes a noise that is heard within this radius, including its edge. Fails if the radius is negative or has no
    value."""
def offer(action_set: str, *, for_: str | None = None) -> Offer:
    """Offers an action set."""
def once(child: Tree, /, *, skip: bool | None = None, **common: Unpack[Common]) -> Node:
    """Runs its child until it has finished once, and gives that result from then on. A halt or a skip is not finishing,
    and nothing clears the result."""
def orbit(target: Expression, /, *, radius: Expression, clockwise: bool | None = None, speed: Expression | None = None,
    **common: Unpack[Common]) -> Node:
    """Circles a point or an entity until it is halted."""
def parallel(*children: Tree, successes: Expression | None = None, failures: Expression | None = None,
    reactive: bool | None = None, finish_all: bool | None = None, **common: Unpack[Common]) -> Node:
    """Runs its children side by side, until enough have succeeded or failed. A skipped child is ticked again on the
    next tick. It counts as a success only while `successes` is negative, and otherwise the node is skipped if every
    child was."""
def patrol(route: Expression, /, *, mode: Literal["loop", "back_and_forth"] | None = None,
    pause: Duration | Function | None = None, within: Expression | None = None, speed: Expression | None = None,
    **common: Unpack[Common]) -> Node:
    """Walks a list of points or entities until it is halted, and later resumes where it was."""
def pipeline(*children: Tree, **common: Unpack[Common]) -> Node:
    """A sequence that keeps ticking its earlier children while a later one runs. Any failure fails it. A leaf that
    succeeded after running for more than one tick keeps that result, and only its `when` is still tested. Any other
    child that has finished starts again on the next tick."""
def pursue(target: Expression, /, *, look_ahead: Duration | Function | None = None, within: Expression | None = None,
    speed: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Heads straight for where an entity is going to be."""
def raise_(signal: str, /, *, with_: Values | None = None, **common: Unpack[Common]) -> Node:
    """Has the enclosing chart handle a signal in this tick's chain."""
def rate_limit(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Starts its child at most once in this time, and in between gives the child's last result. A running child is
    ticked as usual. A halt keeps the time and the last result, which is failure until there is one."""
def recover(child: Tree, /, *, by: Tree, retries: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Runs a node, and when it fails, runs `by` and then tries again. Both happen in the same tick, up to 100 times,
    after which it goes on in the next."""
def region(*, states: Mapping[str, State] | None = None, initial: str | Sequence[str] | None = None) -> Region:
    """A region. Its name is its key in `regions`."""
def repeat(times: int | str | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Succeeds when its child has succeeded this many times, and fails as soon as it fails. 0 succeeds without ticking
    the child, and a negative count never ends. A skip keeps the count."""
def reserve(target: Any | Sequence[Any], /, run: Tree, **common: Unpack[Common]) -> Node:
    """Holds all of these entities while its child runs, so that no other agent can. Fails if it cannot have them
    all."""
def retry(times: int | str | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Fails when its child has failed this many times, and succeeds as soon as it succeeds. 0 fails without ticking the
    child, and a negative count has no limit. A skip keeps the count."""
def round_robin(*children: Tree, wrap: bool | None = None, **common: Unpack[Common]) -> Node:
    """Tries its children in turn until one succeeds, and starts next time from the one after it. Finishing the last
    child rewinds and fails, whatever its result. A halt of a running child also rewinds."""
def seek(target: Expression, /, *, within: Expression | None = None, speed: Expression | None = None,
    **common: Unpack[Common]) -> Node:
    """Heads straight for a point or an entity at full speed."""
def select(*children: Tree, reactive: bool | None = None, yields: bool | None = None, random: bool | None = None,
    weights: Sequence[Expression] | None = None, **common: Unpack[Common]) -> Node:
    """Tries its children in order until one succeeds."""
def senses(*, attitudes: Mapping[str, Literal["hostile", "neutral", "friendly"]] | None = None,
    notices: Literal["hostile", "neutral", "friendly"] | Sequence[Literal["hostile", "neutral", "friendly"]] | None = None,
    sight: Sight | None = None, eye_height: float | None = None, hearing: Hearing | None = None,
    memory: Memory | None = None, share: Share | None = None, aggression: str | None = None,
    threat_margin: float | None = None, every: Duration | None = None) -> Senses:
    """Lets the entities see, hear and remember."""
def sequence(*children: Tree, reactive: bool | None = None, yields: bool | None = None, memory: bool | None = None,
    **common: Unpack[Common]) -> Node:
    """Runs its children in order until one fails. A bare list is a sequence."""
def set_attitude(attitude: Literal["hostile", "neutral", "friendly"], /, *, towards: Expression,
    of: Expression | None = None, mutual: bool | None = None, **common: Unpack[Common]) -> Node:
    """Sets the attitude between two factions when thinking has ended. It fails if either is missing."""
def set_terrain(terrain: str, /, *, at: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Gives a cell of the grid this terrain when thinking has ended. It fails if the point is off the map."""
def share(range: float | None = None, *, delay: Duration | None = None) -> Share:
    """Shares sightings in a squad."""
def sight(range: float | str, *, cone: float | str | None = None, build: Duration | None = None,
    fade: Duration | None = None) -> Sight:
    """Lets an entity see."""
def signal(signal: str, /, *, to: Expression | None = None, after: Duration | Function | None = None,
    with_: Values | None = None, **common: Unpack[Common]) -> Node:
    """Sends a signal, which arrives when its agent next thinks."""
def slot(slot: str, /, *, tasks: Sequence[str] | None = None, **common: Unpack[Common]) -> Node:
    """In `htn`: the task that the game has put in the agent's slot of this name. An empty slot fails."""
def spawn_node(kind: str, /, *, with_: Values | None = None, into: str | None = None, limit: int | None = None,
    **common: Unpack[Common]) -> Node:
    """Makes an entity of this kind when thinking has ended. It fails if a value is missing, or at its `limit`."""
def state(*, states: Mapping[str, State] | None = None, regions: Mapping[str, Region] | None = None,
    parallel: bool | None = None, initial: str | Sequence[str] | None = None,
    history: Literal["shallow", "deep"] | None = None, final: bool | Literal["success", "failure"] | None = None,
    transient: bool | None = None, recall: Literal["shallow", "deep"] | None = None, enter: Tree | None = None,
    exit: Tree | None = None, run: Tree | None = None, transitions: Sequence[Transition] | None = None,
    min_time: Duration | None = None, exit_when: Condition | None = None,
    tags: str | Sequence[str] | None = None) -> State:
    """A state. Its name is its key in `states`."""
def switch(value: Expression, /, *, cases: Mapping[Any, Tree], default: Tree | None = None,
    reactive: bool | None = None, **common: Unpack[Common]) -> Node:
    """Runs the first of its `cases` that equals the value."""
def throttle(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """In a running `pipeline`, waits this long after each success before it runs its child again. It is running
    meanwhile. Only `use`, `when` and `guard` may stand between it and the pipeline."""
def timeout(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Halts its child and fails if the child is still running after this time. With 3 ticks from tick 10, the child is
    halted on 13. It always has its first tick."""
def transition(to: str | Sequence[str] | None = None, *, push: str | Sequence[str] | None = None,
    pop: bool | None = None, after: Duration | Function | None = None, signal: str | Sequence[str] | None = None,
    done: bool | None = None, result: Literal["success", "failure", "any"] | None = None, when: Condition | None = None,
    score: Expression | None = None, min_score: Expression | None = None, priority: float | None = None,
    order: float | None = None, interrupt: bool | None = None, cooldown: Duration | Function | None = None,
    debounce: Duration | None = None, mode: Literal["immediate", "pending", "force"] | None = None,
    local: bool | None = None, run: Tree | None = None, name: str | None = None) -> Transition:
    """A transition of a chart."""
def try_(child: Tree, /, *, catch: Tree, catch_on_halt: bool | None = None, **common: Unpack[Common]) -> Node:
    """Runs a sequence. If that fails, it runs `catch` to its end and then fails."""
def until(ending: Condition, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Keeps running its child until it gives this result, or a condition holds. A child that ends otherwise or is
    skipped starts again on the next tick. A condition is tested first on every tick, and halts the child and succeeds
    when it holds."""
def use(task: File, /, *, with_: Values | None = None, **common: Unpack[Common]) -> Node:
    """Runs one of the kind's `tasks`, or the tree in another file."""
def utility(*actions: UtilityAction, sets: Sequence[str] | None = None, offers_within: Expression | None = None,
    every: Duration | None = None, momentum: float | None = None, margin: float | None = None,
    min_score: float | None = None, pick: Literal["best", "first", "weighted"] | None = None, band: float | None = None,
    default: str | None = None, compensation: Literal["product", "each", "none"] | None = None,
    **common: Unpack[Common]) -> Node:
    """Scores its actions and runs the best. It gives that action's result, or fails if it has no choice."""
def wander(distance: Expression, /, *, every: Duration | Function | None = None, speed: Expression | None = None,
    **common: Unpack[Common]) -> Node:
    """Walks to one point after another, each this far away in a random direction, until it is halted."""
def written(field: str, /, **common: Unpack[Common]) -> Node:
    """Succeeds if the field was written, even with the same value, since this node last looked. The field is the
    agent's own. `set`, `add`, `each_tick`, the `into` of a `for_each`, a value given at spawn and a write from Python
    count. A default, a body's movement and `consume` do not."""
