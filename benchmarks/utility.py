"""8 actions of 3 considerations; the time is for one agent's decision.

Gumption compensates the product and utilitai does not. With equal counts that changes no winner.
"""

from collections.abc import Callable, Iterator

from benchmarks.harness import Agent, Ours, Peer, faster, race, random_inputs

ACTIONS = {
    "attack": (("hp", "linear"), ("dist", "inverse_linear"), ("ammo", "logistic")),
    "snipe": (("hp", "logistic"), ("dist", "quadratic"), ("ammo", "linear")),
    "melee": (("hp", "quadratic"), ("dist", "inverse_linear"), ("ammo", "inverse_linear")),
    "flee": (("hp", "inverse_linear"), ("dist", "inverse_linear"), ("noise", "logistic")),
    "heal": (("hp", "inverse_linear"), ("dist", "logistic"), ("noise", "inverse_linear")),
    "reload": (("ammo", "inverse_linear"), ("dist", "linear"), ("noise", "inverse_linear")),
    "investigate": (("noise", "quadratic"), ("dist", "linear"), ("hp", "linear")),
    "ambush": (("noise", "inverse_linear"), ("dist", "inverse_linear"), ("ammo", "quadratic")),
}


class Utilitai(Peer):
    def __init__(self, count: int) -> None:
        from utilitai import ToConsider, curves

        def scorer(considerations: tuple[tuple[str, str], ...]) -> Callable[[Agent], float]:
            (x, f), (y, g), (z, h) = ((field, getattr(curves, curve)) for field, curve in considerations)
            return lambda a: f(getattr(a, x) / 100) * g(getattr(a, y) / 100) * h(getattr(a, z) / 100)

        super().__init__(count)
        self.options = ToConsider()
        for name, considerations in ACTIONS.items():
            self.options.add(name)(scorer(considerations))

    def tick(self) -> None:
        self.chosen = list(map(self.options.consider, self.crowd))

    def result(self) -> list[int]:
        return list(map(list(ACTIONS).index, self.chosen))


def run() -> Iterator[str]:
    for count, ticks, goal in ((30, 400, None), (10_000, 30, 100)):
        times = race(
            {"ours": Ours("utility.yaml", count), "peer": Utilitai(count)}, random_inputs(count, ticks)
        )
        yield faster(f"{count:,} agents", times["ours"] / count, "utilitai", times["peer"] / count, goal)
