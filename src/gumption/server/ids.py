"""The host's own ids for the entities of one world."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from gumption.core.types import LARGEST_INT
from gumption.server.errors import INVALID_PARAMS, NOT_FOUND, RpcError
from gumption.world.entity import Group
from gumption.world.view import control_of
from gumption.world.world import World

HostId: TypeAlias = int | str

_ATTACHED_AS = "host ids"
_NONE = msgspec.msgpack.encode({})
_CACHE_SIZE = 16


class NamedGroup(NamedTuple):
    """Living entities, as the host and as the engine know them."""

    ids: list[HostId]
    group: Group


def checked_id(value: Any) -> HostId:
    if type(value) is str:
        return value
    if type(value) in (int, float) and abs(value) < LARGEST_INT and value == int(value):
        return int(value)
    message = f"an id is a string or a whole number below 2^53, not {reprlib.repr(value)}"
    raise RpcError(INVALID_PARAMS, message)


def no_entity(id_: HostId, why: str = "") -> RpcError:
    return RpcError(NOT_FOUND, f"there is no entity {reprlib.repr(id_)}{why}", {"id": id_})


class HostIds:
    """Snapshots and saves hold them as one bytes object, which ticks share until an id is added.

    Removed entities keep their ids for a while, since events may still name them.
    """

    def __init__(self, world: World) -> None:
        self._world, self._state = world, control_of(world).state
        self._hosts: dict[int, HostId] = {}
        self._engines: dict[HostId, int] = {}
        self._undone: dict[int, HostId] = {}
        self._packed: bytes | None = _NONE
        self._cache: dict[Hashable, NamedGroup] = {}
        self._population = -1
        world.attach_state(_ATTACHED_AS, self._pack, self._unpack)

    def bind(self, ids: Sequence[HostId], group: Group) -> None:
        engines = group.ids.tolist()
        self._hosts.update(zip(engines, ids, strict=True))
        self._engines.update(zip(ids, engines, strict=True))
        self._packed = None
        self._cache.clear()

    def of(self, engines: Sequence[int], withdrawn: bool = False) -> list[Any]:
        """0 gives None. An event that is `withdrawn` names entities as they were before the rollback."""
        hosts = self._undone if withdrawn and self._undone else self._hosts
        return [hosts.get(engine, -engine or None) for engine in engines]

    def lookup(self, ids: Sequence[HostId]) -> Group:
        """A member for each id, whether or not it is alive."""
        engines = list(map(self._engines.get, ids))
        if None in engines:
            engines = [engine or self._unnamed(id_) for engine, id_ in zip(engines, ids, strict=True)]
        return self._state.group(np.array(engines, np.float64))  # type: ignore[no-any-return]

    def resolve(self, ids: list[HostId]) -> NamedGroup:
        group = self.lookup(ids)
        if not (alive := group.alive).all():
            raise no_entity(ids[int(np.argmin(alive))])
        return NamedGroup(ids, group)

    def of_kind(self, kind: str | None) -> NamedGroup:
        def find() -> NamedGroup:
            group = self._world.entities(kind)
            return NamedGroup(self.of(group.ids.tolist()), group)

        return self.cached(kind, find)

    def cached(self, key: Hashable, find: Callable[[], NamedGroup]) -> NamedGroup:
        """Cached until an entity is spawned or removed, since a game names the same ones on every frame."""
        if self._population != self._state.population or len(self._cache) > _CACHE_SIZE:
            self._cache.clear()
            self._population = self._state.population
        if (found := self._cache.get(key)) is None:
            found = self._cache[key] = find()
        return found

    def forget_dead(self, living: int) -> None:
        """Call it once the events are delivered. It does nothing until most of the ids are of removed entities."""
        if len(self._hosts) > 2 * living + 256:
            alive = self._state.directory.alive(np.fromiter(self._hosts, np.float64)).tolist()
            self._adopt(dict(pair for pair, kept in zip(self._hosts.items(), alive, strict=True) if kept))

    @contextmanager
    def replaced(self) -> Iterator[None]:
        """For a resume, since a save that a game made by itself has no ids to put in place of these."""
        before = self._pack()
        self._unpack(_NONE)
        try:
            yield
        except BaseException:
            self._unpack(before)
            raise

    def _unnamed(self, id_: HostId) -> int:
        return -id_ if isinstance(id_, int) and id_ < 0 and -id_ not in self._hosts else 0

    def _pack(self) -> bytes:
        if self._packed is None:
            self._packed = msgspec.msgpack.encode(self._hosts)
        return self._packed

    def _unpack(self, packed: bytes) -> None:
        self._undone = self._hosts
        if packed != self._packed:
            self._adopt(msgspec.msgpack.decode(packed, type=dict[int, HostId]))
            self._packed = packed

    def _adopt(self, hosts: dict[int, HostId]) -> None:
        # Of two entities that have had one id, the later is the one that may be alive.
        self._hosts, self._engines = hosts, {host: engine for engine, host in hosts.items()}
        self._packed = None
        self._cache.clear()
