"""The result of a run, for a person to read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gumption.cli.output import counted
from gumption.core.errors import printable

_BAR_WIDTH = 30


def show(result: dict[str, Any], kinds: dict[str, int]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    played = f"{result['ticks'] / result['tick_rate']:,.1f} s of game time"
    facts = f": {counted(result['ticks'], 'tick')} ({played}), seed {result['seed']}"
    console.print(Text.assemble((printable(result["scenario"]), "bold"), facts))
    counts = [(kind, f"{count:,}") for kind, count in kinds.items()]
    _section(console, counted(result["entities"], "entity", "entities"), counts)
    block = "#" if console.options.ascii_only else "█"
    for group, key, missing, title in (
        ("states", "state", "(no state)", "Which state each {} was in, on average"),
        ("choices", "action", "(no choice)", "How each {} spent its time, on average"),
    ):
        for kind, shares in result[group].items():
            rows = [
                (one[key] or missing, f"{one['share']:.1%}", block * round(one["share"] * _BAR_WIDTH))
                for one in shares
            ]
            _section(console, title.format(kind), rows)
    events = [
        (f"{one['name']} ({one['type'].replace('_', ' ')})", f"{one['count']:,}") for one in result["events"]
    ]
    _section(console, "Events", events)
    _section(console, "Globals", [(name, _value(value)) for name, value in result["globals"].items()])
    _section(console, f"What a tick cost, on {counted(result['threads'], 'thread')}", _costs(result))
    if depth := result.get("sync_test"):
        how = f", going back {counted(depth, 'tick')} after each. The costs include that."
        console.print(Text.assemble("\n", ("Sync test passed", "bold"), how))
    console.print(Text.assemble("\n", ("Checksum ", "bold"), result["checksum"]))


def _costs(result: dict[str, Any]) -> list[tuple[str, ...]]:
    timing = result["timing"]
    if timing["median_ms"] is None:
        return []
    share = timing["median_ms"] / 1e3 * result["tick_rate"]
    rows: list[tuple[str, ...]] = [
        ("median", f"{timing['median_ms']:,.3f} ms", f"{share:.1%} of a frame at {result['tick_rate']:g} Hz"),
        ("99th percentile", f"{timing['p99_ms']:,.3f} ms"),
    ]
    if timing["per_agent_us"] is not None:
        rows.append(("mean per agent", f"{timing['per_agent_us'] * 1e3:,.0f} ns"))
    return rows


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return f"{value:,}" if isinstance(value, int) else f"{value:.10g}" if isinstance(value, float) else value


def _section(console: Console, title: str, rows: Sequence[Sequence[str]]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold", min_width=16)
    table.add_column(overflow="fold", min_width=10, justify="right")
    if any(len(row) > 2 for row in rows):  # An empty column would make Rich fold the longest name.
        table.add_column(overflow="fold", style="cyan")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if table.row_count:
        console.print(Text("\n" + printable(title), "bold"))
        console.print(Padding(table, (0, 0, 0, 2), expand=False))
