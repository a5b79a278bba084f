"""How much a server accepts."""

from __future__ import annotations

from dataclasses import dataclass

from gumption.server.errors import LIMIT_EXCEEDED, RpcError


@dataclass(frozen=True)
class Limits:
    """`entities`, `snapshots`, `history` and `threads` are for each world, and `ticks` for each request.

    - Over `message_bytes`, TCP and stdio skip the message, HTTP answers 413, and a WebSocket closes with 1009.
    - `nesting` counts levels of arrays and objects in a message.
    - None of a batch over `batch` runs. Beyond ten times the limit, one error answers all of it.
    - Over `connections`, HTTP answers 503.
    - `map_cells` is for a grid or a bake. An edit counts 16 for each link and each corner of an area, and 256
      for each obstacle. A mesh that is sent has only `message_bytes` to keep to.
    - `level_triangles` counts an OBJ or glTF level's triangles, or a third of its vertices if that is more.
    - `search_nodes` bounds a planner's `max_nodes` and `beam_width`.
    - `search_expansions` bounds its `max_expansions`, and the jumps that `map.link_platforms` would try.
    """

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
