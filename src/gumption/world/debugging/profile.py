"""Where the time of some ticks went: by phase, by kind and by node."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from gumption.core.errors import printable

PHASES = ("intake", "sense", "think", "commit", "move")
GAME = "@game"  # No node's id is this.
_MOST_NODES, _WIDEST_NAME = 20, 56


@dataclass(slots=True)
class Timing:
    """A node of the call tree. `seconds` includes its children's."""

    label: str = ""
    calls: int = 0
    agents: int = 0
    seconds: float = 0.0
    children: dict[str, Timing] = field(default_factory=dict)

    @property
    def own(self) -> float:
        return max(self.seconds - sum(child.seconds for child in self.children.values()), 0.0)

    def descendants(self) -> Iterator[tuple[str, Timing]]:
        for key, child in self.children.items():
            yield key, child
            yield from child.descendants()


class Profile:
    """What `world.profile()` gives. Print it, or read `as_data()`. Times are totals over the ticks so far.

    A `when` counts towards its node, considerations and transitions' conditions towards their `utility` or
    `chart`, and a halt towards the node that halts. Bodies of all kinds move together, so `move`, which
    includes path searches, is not split by kind. `other` is mostly the copy of the fields that agents read of
    one another. Keeping a history, recording and the sync test happen between ticks, and are not counted.
    """

    def __init__(self) -> None:
        self._tick = Timing()
        self._parts: dict[tuple[str, str | None], Timing] = defaultdict(Timing)  # By phase and kind.

    @property
    def ticks(self) -> int:
        return self._tick.calls

    def as_data(self) -> dict[str, Any]:
        """`phases` are in the order of a tick, and `kinds` and `nodes` with the costliest first.

        Beside them are `ticks` and `total_ms`. A phase has `phase` and `total_ms`. A kind has `kind`,
        `total_ms`, `intake_ms`, `sense_ms` and `think_ms`. A node has `kind`, `node`, `label`, `self_ms`,
        `game_ms`, `total_ms`, `calls` and `agents`.
        """
        phases = dict.fromkeys(PHASES, 0.0)
        kinds: dict[str, dict[str, Any]] = {}
        for (phase, kind), timing in self._parts.items():
            phases[phase] += timing.seconds * 1e3
            if kind is not None and timing.calls:
                blank = {"kind": kind, "total_ms": 0.0, "intake_ms": 0.0, "sense_ms": 0.0, "think_ms": 0.0}
                row = kinds.setdefault(kind, blank)
                row[f"{phase}_ms"] += timing.seconds * 1e3
                row["total_ms"] += timing.seconds * 1e3
        total = self._tick.seconds * 1e3
        phases["other"] = max(total - sum(phases.values()), 0.0)
        return {
            "ticks": self.ticks,
            "total_ms": total,
            "phases": [{"phase": phase, "total_ms": spent} for phase, spent in phases.items()],
            "kinds": sorted(kinds.values(), key=lambda row: -row["total_ms"]),
            "nodes": sorted(self._nodes(), key=lambda row: -row["self_ms"]),
        }

    def __str__(self) -> str:
        if not self.ticks:
            return "Profile of no ticks"
        data, count = self.as_data(), self.ticks

        def each(row: dict[str, Any], *keys: str) -> list[str]:
            return [f"{row[f'{key}_ms'] / count * 1e3:,.1f}" for key in keys]

        def share(spent: float) -> str:
            return f"{spent / (data['total_ms'] or 1):.1%}"

        phases = [[row["phase"], *each(row, "total"), share(row["total_ms"])] for row in data["phases"]]
        kinds = [[row["kind"], *each(row, "total", *PHASES[:3])] for row in data["kinds"]]
        nodes = [
            [
                row["node"],
                *each(row, "self", "game", "total"),
                *(f"{row[key] / count:,.2f}" for key in ("calls", "agents")),
            ]
            for row in data["nodes"][:_MOST_NODES]
        ]
        lines = [
            f"Profile of {count:,} tick{'s' * (count != 1)}: {each(data, 'total')[0]} microseconds a tick"
        ]
        lines += _table(["Phase", "total", "share"], phases)
        lines += _table(["Kind", "total", *PHASES[:3]], kinds)
        lines += _table(["Node", "self", "game", "total", "calls", "agents"], nodes)
        if (more := len(data["nodes"]) - _MOST_NODES) > 0:
            lines.append(f"and {more:,} more that cost less")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Profile of {self.ticks:,} ticks>"

    def _nodes(self) -> list[dict[str, Any]]:
        rows: dict[str, dict[str, Any]] = {}
        for (_, kind), part in self._parts.items():
            for node, timing in part.descendants():
                if node == GAME:
                    continue
                game = timing.children[GAME].own if GAME in timing.children else 0.0
                amounts = {
                    "self_ms": (timing.own + game) * 1e3,
                    "game_ms": game * 1e3,
                    "total_ms": timing.seconds * 1e3,
                    "calls": timing.calls,
                    "agents": timing.agents,
                }
                row = rows.setdefault(node, {"kind": kind, "node": node, "label": timing.label})
                row.update({key: row.get(key, 0) + amount for key, amount in amounts.items()})
        return list(rows.values())


def timings_of(profile: Profile) -> tuple[Timing, dict[tuple[str, str | None], Timing]]:
    """For the profiler to fill: the whole tick's timing, and those of its parts by phase and kind."""
    return profile._tick, profile._parts  # noqa: SLF001


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [head, *([_shortened(name), *rest] for name, *rest in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells]
    return ["", *lines] if rows else []


def _shortened(name: str) -> str:
    """The start of a node's id names its kind, and the end tells it from its siblings."""
    name = printable(name)
    return name if len(name) <= _WIDEST_NAME else f"{name[:14]}...{name[17 - _WIDEST_NAME :]}"
