"""Explains an agent: as it is now, or as it thought while a tick is played again."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from gumption.brains.lod import Lod
from gumption.brains.tracing import Tracer, mark_decisive, row_kept, tapped
from gumption.core.errors import UsageError
from gumption.core.explanation import Explanation
from gumption.core.layout import ID
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats, Rows


def explain(simulation: Simulation, kind_name: str, row: int) -> Explanation:
    def ask() -> Explanation:
        whole = _explain_agent(simulation, simulation.definitions.kinds[kind_name], row)
        _mark_running(whole)
        return whole

    return simulation.query(ask)  # type: ignore[no-any-return]


def explain_tick(simulation: Simulation, entity: float, play: Callable[[], None]) -> Explanation:
    """`play` plays one tick in the simulation, which must be a shadow."""
    number = simulation.state.tick
    found: list[Explanation] = []

    def tick(run: Callable[[Floats | None], None], only: Floats | None = None) -> None:
        with ExitStack() as taps:
            for kind, rows in simulation.living(np.array([entity])):
                if only is not None and entity not in only:
                    found.append(explain(simulation, kind.name, int(rows[0])))
                    found[0].verdict += ", not its turn"
                    continue

                def think(
                    run: Callable[..., None], *given: object, kind: Kind = kind, rows: Rows = rows
                ) -> None:
                    found.append(_witnessed(simulation, kind, int(rows[0]), lambda: run(*given)))

                taps.enter_context(tapped(kind, "think", think))
            run(only)

    with tapped(simulation, "tick", tick):
        play()
    if not found:
        raise UsageError(f"entity {int(entity)} did not exist when tick {number} began")
    return found[0]


def _witnessed(simulation: Simulation, kind: Kind, row: int, think: Callable[[], None]) -> Explanation:
    before = explain(simulation, kind.name, row)
    running = {part.node for part in before.walk() if part.active}
    with Tracer(simulation, kind.table, row, running) as tracer:
        for node in dict.fromkeys(kind.nodes):
            tracer.watch(node)
        think()
        if kind.root not in tracer.visits:
            before.verdict += ", did not think" if kind.root else ""
            return before
        whole = _explain_agent(simulation, kind, row)
    # What it perceived is from before it acted.
    whole.children[:-1] = before.children[:-1]
    mark_decisive(whole.children[-1:])
    whole.active = True
    return whole


def _explain_agent(simulation: Simulation, kind: Kind, row: int) -> Explanation:
    cells, rows = kind.table.data[:, row], np.array([row], np.uint32)
    label = f"{kind.name} {abs(int(cells[ID]))}"
    whole = Explanation(label, f"at tick {simulation.state.tick}", node=kind.name, role="agent")
    whole.children += filter(None, (one.explain(rows) for one in kind.sensors))
    if kind.root is None:
        whole.verdict = "has no brain"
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
