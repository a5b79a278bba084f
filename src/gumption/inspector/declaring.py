"""What the inspector's methods share: their declaration, common parameters and the status."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

import xxhash

from gumption.inspector.session import Session
from gumption.server.method import Method, Params, about, method
from gumption.world.view import view_of
from gumption.world.world import World

Data = dict[str, Any]
Tick = Annotated[int | None, about("A tick from `first` to `last`. The default is the present one.")]
KindName = Annotated[str, about("A kind's name.")]


class TickParams(Params, kw_only=True):
    tick: Tick = None


class KindParams(Params, kw_only=True):
    kind: KindName


class Methods(list[Method]):
    """Their handlers take a session in place of a call."""

    def declare(self, name: str, result: Any = Data) -> Callable[[Any], Any]:
        def add(handler: Any) -> Any:
            self.append(method(f"inspect.{name}", result)(handler))
            return handler

        return add


def map_revision(world: World) -> str:
    """A hash of the map's edits, by which the page knows when to fetch the map again."""
    return "" if (edits := view_of(world).map_edits) is None else xxhash.xxh3_64_hexdigest(edits.tobytes())


def status_of(session: Session) -> Data:
    session.refresh()
    return session.status() | {"map_revision": map_revision(session.world_at(None))}
