"""Explains an agent: as it is now, or as it thought while a tick is played again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gumption.brains.lod import Lod
from gumption.brains.tracing import Tracer, mark_decisive, row_kept
from gumption.core.errors import UsageError
from gumption.core.events import Events, batches_of
from gumption.core.explanation import Explanation, Result
from gumption.core.layout import ID
from gumption.core.summary import summary
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.engine.tick import Phase
from gumption.movement.legs import in_walls
from gumption.native.arrays import Floats, Rows


class NotThereError(UsageError):
    """The entity took no part in the tick. `removal` says if it went just before, and `is_new` if it came in it."""

    removal, is_new = "", False


def explain(simulation: Simulation, kind_name: str, row: int) -> Explanation:
    def ask() -> Explanation:
        whole = _explain_agent(simulation, simulation.definitions.kinds[kind_name], row)
        _mark_running(whole)
        _settle_results(whole, "running")
        whole.summary = summary(whole)
        return whole

    return simulation.query(ask)  # type: ignore[no-any-return]


def explain_tick(simulation: Simulation, entity: float, play: Callable[[], None]) -> Explanation:
    """`play` plays one tick in the simulation, which must be a shadow."""
    number, watcher = simulation.state.tick, _Watcher(simulation, entity)
    existed, known = any(simulation.living(np.array([entity]))), len(simulation.state.events)
    simulation.observe(watcher)
    try:
        play()
    finally:
        simulation.observe(None)
    exists = any(simulation.living(np.array([entity])))
    if watcher.found is None:
        error = NotThereError(f"entity {int(entity)} did not exist when tick {number} began")
        error.is_new = exists
        if existed and not exists:
            error.removal = f"The game removed it before tick {number}"
        raise error
    if not exists:
        events = Events(simulation.state, simulation.state.events[known:])
        watcher.found.details["removed"] = _removal(simulation, events, entity, number)
    return watcher.found


def _removal(simulation: Simulation, events: Events, entity: float, tick: int) -> str:
    for batch in batches_of(events.of("despawned")):
        for place in np.flatnonzero(batch.ids == entity).tolist():
            assert batch.targets is not None
            if (asker := batch.targets.cells[0, place]) == entity:
                return f"It removed itself on tick {tick}, with a `despawn` node"
            who = next((kind.name for kind, _ in simulation.living(np.array([asker]))), "entity")
            return f"It was removed on tick {tick} by a `despawn` node of {who} {int(asker)}"
    return f"The game removed it on tick {tick}"


class _Watcher:
    """Traces one agent's think."""

    def __init__(self, simulation: Simulation, entity: float) -> None:
        self._simulation, self._entity = simulation, entity
        self._place: tuple[Kind, int, bool] | None = None  # With whether the game asked for its turn.
        self.found: Explanation | None = None

    def around_tick(self, only: Floats | None, run: Callable[[], None]) -> None:
        for kind, rows in self._simulation.living(np.array([self._entity])):
            if only is None or self._entity in only:
                self._place = kind, int(rows[0]), only is not None
            else:
                self.found = explain(self._simulation, kind.name, int(rows[0]))
                self.found.verdict += ", not its turn"
        run()

    def step_for(self, phase: Phase, kind: Kind | None, step: Callable[..., Any]) -> Callable[..., Any]:
        if phase != "think" or self._place is None or kind is not self._place[0]:
            return step
        kind, row, asked = self._place

        def think(rows: Rows) -> None:
            self.found = _traced(self._simulation, kind, row, lambda: kind.think(asked).run(rows))

        return think


def _traced(simulation: Simulation, kind: Kind, row: int, think: Callable[[], None]) -> Explanation:
    before = explain(simulation, kind.name, row)
    running = {part.node for part in before.walk() if part.active}
    with Tracer(simulation, kind.table, row, running) as tracer:
        kind.observe(tracer, tracer)
        tracer.callback(kind.observe, None)
        think()
        if kind.root not in tracer.visits:
            before.verdict += ", did not think" if kind.root else ""
            return before
        whole = _explain_agent(simulation, kind, row)
    # What it perceived is from before it acted.
    whole.children[:-1] = before.children[:-1]
    mark_decisive(whole.children[-1:])
    whole.active, whole.result = True, whole.children[-1].result
    _settle_results(whole, "running")
    return whole


def _explain_agent(simulation: Simulation, kind: Kind, row: int) -> Explanation:
    cells, rows = kind.table.data[:, row], np.array([row], np.uint32)
    label = f"{kind.name} {abs(int(cells[ID]))}"
    whole = Explanation(label, f"at tick {simulation.state.tick}", node=kind.name, role="agent")
    whole.children += filter(None, (one.explain(rows) for one in kind.sensors))
    if kind.root is None:
        whole.verdict = "has no brain"
    if kind.body and kind.body.navigator and len(in_walls(kind.body.navigator, rows)):
        whole.verdict += ", stepping out of a wall"
    if kind.body and (obstacle := kind.body.obstacle(cells)) is not None:
        whole.facts["blocked_by"] = obstacle
    if kind.root is None:
        return whole
    if cells[kind.layout.fields["lod"].column] >= Lod.INACTIVE:
        whole.verdict += ", inactive"
    with row_kept(simulation.state, kind.table, row):
        whole.children.append(kind.root.explain(rows))
    return whole


def _mark_running(part: Explanation) -> None:
    """A node runs if anything in it does, and a `when` that holds over a running node is why it runs."""
    for child in part.children:
        _mark_running(child)
    if part.role in ("node", "agent"):
        part.active |= part.verdict.startswith("running") or any(child.active for child in part.children)
        part.decisive |= part.active and part.verdict == "true now"
        if part.active:
            part.result = "running"


def _settle_results(part: Explanation, above: Result) -> None:
    """What a node is in shares that node's result, and nothing runs on below a part that has ended."""
    if part.active and part.role in ("state", "action", "goal", "step"):
        part.result = above
    elif part.result == "running" and above != "running":
        part.result = ""
    for child in part.children:
        _settle_results(child, part.result if part.active or part.role == "state" else above)
