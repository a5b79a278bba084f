"""How much a server accepts."""

from __future__ import annotations

from dataclasses import dataclass

from gumption.server.errors import LIMIT_EXCEEDED, RpcError


@dataclass(frozen=True)
class Limits:
    """`entities`, `snapshots`, `history` and `threads` are for each world, and `ticks` for each request."""

    message_bytes: int = 32 * 2**20
    nesting: int = 128
    batch: int = 1_000
    connections: int = 256
    worlds: int = 64
    entities: int = 1_000_000
    ticks: int = 10_000
    snapshots: int = 64
    history: int = 3_600
    threads: int = 16
    events: int = 1_000_000
    inflated_save_bytes: int = 256 * 2**20
    map_cells: int = 2048 * 2048
    level_triangles: int = 1_000_000
    search_nodes: int = 2_000_000
    search_expansions: int = 10_000_000

    def require(self, limit: str, wanted: int) -> None:
        if wanted > (most := getattr(self, limit)):
            message = f"the limit on {limit.replace('_', ' ')} is {most:,}, and this needs {wanted:,}"
            raise RpcError(LIMIT_EXCEEDED, message, {"limit": limit, "most": most})
