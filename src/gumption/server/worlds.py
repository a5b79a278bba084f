"""The worlds that a server holds."""

from __future__ import annotations

import threading
from itertools import count

from gumption.core.errors import suggest
from gumption.core.snapshot import Snapshot
from gumption.server.errors import NOT_FOUND, REFUSED, RpcError
from gumption.server.ids import HostIds
from gumption.server.limits import Limits
from gumption.world.view import control_of
from gumption.world.world import World


class ServedWorld:
    """A world, and what the server keeps beside it. Each call holds `lock`."""

    def __init__(self, world: World) -> None:
        self.world, self.simulation = world, control_of(world).simulation
        self.ids = HostIds(world)
        self.snapshots: dict[int, Snapshot] = {}
        self.snapshot_numbers = count(1)
        self.lock = threading.RLock()

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(table.live) for name, table in self.simulation.state.tables.items()}


class Worlds:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._served: dict[str, ServedWorld] = {}
        self._lock = threading.RLock()

    def names(self) -> list[str]:
        with self._lock:
            return sorted(self._served)

    def get(self, name: str) -> ServedWorld:
        if (served := self._served.get(name)) is None:
            hint = suggest(name, self.names(), "The worlds are") or "Call world.create first."
            raise RpcError(NOT_FOUND, f'there is no world "{name}". {hint}', {"world": name})
        return served

    def require_room(self, name: str, replace: bool) -> None:
        with self._lock:
            if name not in self._served:
                self._limits.require("worlds", len(self._served) + 1)
            elif not replace:
                raise RpcError(REFUSED, f'there is already a world "{name}". Delete it, or set `replace`.')

    def add(self, name: str, world: World, replace: bool = False) -> ServedWorld:
        with self._lock:
            self.require_room(name, replace)
            control_of(world).simulation.life_cycle.most = min(self._limits.entities, 2**53)
            served = self._served[name] = ServedWorld(world)
        return served

    def remove(self, name: str) -> None:
        with self._lock:
            self._served.pop(name, None)
