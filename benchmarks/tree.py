"""A reactive select of 19 nodes; the time is for one agent's tick."""

import operator
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Agent, Ours, Peer, faster, race, random_inputs

BRANCHES = [
    ([("hp", "lt", 15.0)], 1),
    ([("dist", "lt", 10.0), ("ammo", "gt", 5.0)], 2),
    ([("dist", "lt", 30.0), ("ammo", "le", 5.0)], 3),
    ([("dist", "lt", 30.0)], 4),
    ([("noise", "gt", 80.0)], 5),
    ([], 6),
]


class Bonsai(Peer):
    def __init__(self, count: int) -> None:
        import bonsai_bt as bt

        success, failure = (bt.Status.Success, 0.0), (bt.Status.Failure, 0.0)

        def compare(field: str, op: str, limit: float) -> Any:
            holds = getattr(operator, op)
            return bt.Action(lambda a: success if holds(getattr(a, field), limit) else failure)

        def branch(tests: list[tuple[str, str, float]], act: int) -> Any:
            def set_act(a: Agent) -> Any:
                a.act = act
                return success

            leaves = [*(compare(*test) for test in tests), bt.Action(set_act)]
            return bt.Sequence(leaves, memory=False) if tests else leaves[0]

        super().__init__(count)
        root = bt.Select([branch(*b) for b in BRANCHES], memory=False)
        self.trees = [bt.BT(root, agent) for agent in self.crowd]

    def tick(self) -> None:
        for tree in self.trees:
            tree.tick(0.0, _dispatch)
            tree.reset_bt()  # A finished tree does not tick again until it is reset.


def _dispatch(arguments: Any, agent: Agent) -> Any:
    return arguments.action(agent)


def run() -> Iterator[str]:
    for count, ticks, goal in ((30, 400, 1), (10_000, 30, 100)):
        times = race({"ours": Ours("tree.yaml", count), "peer": Bonsai(count)}, random_inputs(count, ticks))
        yield faster(f"{count:,} agents", times["ours"] / count, "bonsai-bt", times["peer"] / count, goal)
