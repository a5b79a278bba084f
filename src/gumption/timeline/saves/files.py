"""Save files: writing one so that it is never half there, and refusing one that cannot be trusted.

Format 2, with little-endian numbers:

    13 bytes  `SIGNATURE`
    2         the format
    8         the size of the body
    8         its size once inflated, at most 2 GiB
    8         XXH3-64 of those two sizes and the body
    the rest  the body: one MessagePack map, compressed with zlib

The body has these keys:

    definitions  as they were, with the text of their files; built only to halt what has gone
    grid         the width and height of the map if it is a grid, or nil
    left_out     as in the report
    state        the snapshot, as `packing.py` describes it
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import msgspec

from gumption.core.errors import DefinitionError, SaveError, UsageError
from gumption.core.layout import ID
from gumption.core.snapshot import StateCopy
from gumption.documents.frames import LARGEST_FRAME, DamageError
from gumption.documents.plain import or_none, shaped
from gumption.engine.definitions.sources import catalog_from, pack_sources
from gumption.engine.simulation import Simulation
from gumption.navigation.grid.cell_map import CellMap
from gumption.timeline.saves.container import Container, File, require_same_settings
from gumption.timeline.saves.packing import pack_snapshot, unpack_snapshot
from gumption.timeline.saves.resuming import SaveReport, carry_on, field_name, report_of

FORMAT = 2
# As in PNG, a transfer that changes line endings or drops the high bit spoils the signature.
SIGNATURE = b"\x89GUMPSAVE\r\n\x1a\n"
_SAVE = Container(SIGNATURE, FORMAT, 2, "a save", "a Gumption save")


class _Save(msgspec.Struct):
    state: Any
    definitions: Any
    grid: list[int] | None
    left_out: list[str]


def save(simulation: Simulation, snapshot: StateCopy, file: File) -> SaveReport:
    packed = pack_snapshot(snapshot)
    left_out = _left_out(simulation, snapshot, packed)
    body = _Save(packed, _definitions(simulation), _grid_size(simulation), left_out)
    _SAVE.write(file, body)
    return report_of(simulation, left_out)


def resume(
    simulation: Simulation,
    file: File,
    limit: int = LARGEST_FRAME,
    check_count: Callable[[int], None] | None = None,
) -> SaveReport:
    """`limit` is the most bytes that the save may inflate to. `check_count` may refuse its count of entities."""
    name = _SAVE.name_of(file, "read")
    try:
        body = shaped(_SAVE.read(file, limit), _Save)
        snapshot = unpack_snapshot(body.state, simulation.state)
        _require_fit(simulation, snapshot, body.grid)
        if check_count is not None:
            check_count(sum(int((table.data[ID] > 0).sum()) for table in snapshot.tables.values()))
        unchanged = _encoded(body.definitions) == _encoded(_definitions(simulation))
        former = None if unchanged else catalog_from(body.definitions, simulation)
        report = carry_on(simulation, snapshot, former, body.left_out)
    except DamageError as error:
        raise SaveError(f"cannot resume {name}: the save is damaged: {error}") from None
    except DefinitionError as error:
        raise SaveError(f"cannot resume {name}: its definitions cannot be built here:\n{error}") from error
    except UsageError as error:
        raise SaveError(f"cannot resume {name}: {error}") from None
    simulation.report_failure(simulation.caller.take_failure())
    return report


def _require_fit(simulation: Simulation, snapshot: StateCopy, grid: list[int] | None) -> None:
    state = simulation.state
    require_same_settings(snapshot.settings, state.settings)
    if (snapshot.edits is None) != (state.map is None):
        then, now = ("without", "one") if snapshot.edits is None else ("with", "none")
        raise UsageError(f"it was saved {then} a map, and this world has {now}")
    if snapshot.edits is not None and (snapshot.edits[:, 0] >= 0).any() and grid != _grid_size(simulation):
        size = " by ".join(map(str, grid or ()))
        raise UsageError(f"it holds edits to a grid of {size}, which this world's map is not")


def _definitions(simulation: Simulation) -> dict[str, Any]:
    """Grants are in the state. Here they would make equal definitions look edited."""
    return pack_sources(simulation.definitions.catalog) | {"granted": {}}


def _grid_size(simulation: Simulation) -> list[int] | None:
    grid = simulation.world_map.map
    return [int(grid.width), int(grid.height)] if isinstance(grid, CellMap) else None


def _left_out(simulation: Simulation, snapshot: StateCopy, packed: dict[str, Any]) -> list[str]:
    """What a resumed world will not have back. An object field that holds nothing loses nothing."""
    found = [f'attached state "{name}"' for name in snapshot.attached if name not in packed["attached"]]
    for kind, table in (("globals", snapshot.globals), *snapshot.tables.items()):
        for name, values in table.objects.items():
            if name in table.layout.fields and any(value is not None for value in values):
                found.append(field_name(kind, name))
    for chooser in (node for built in simulation.definitions.kinds.values() for node in built.choosers):
        if any(or_none(target) is None for target in chooser.boxed_targets()[1]):
            found.append(f"the targets of {chooser.id}")
    return sorted(found)


def _encoded(data: Any) -> bytes:
    return msgspec.msgpack.encode(data)
