"""Methods that keep a world's state and go back to it. The host's ids go with it."""

import io
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict

from gumption.core.errors import DefinitionError, SaveError, UsageError, reason_of
from gumption.core.snapshot import Snapshot
from gumption.documents import files
from gumption.engine.commands.base import about
from gumption.server.errors import NOT_FOUND, REFUSED, RpcError
from gumption.server.method import Call, InWorld, method
from gumption.timeline.saves import files as saves
from gumption.world.view import control_of

File = Annotated[str | None, about("A path inside the server's folder.")]


class SnapshotParams(InWorld, kw_only=True):
    snapshot: Annotated[int, about("What `world.snapshot` gave.")]


class Rollback(InWorld, kw_only=True):
    ticks: Annotated[int, about("How many ticks to undo.", ge=0)]


class SaveParams(InWorld, kw_only=True):
    file: File = None


class ResumeParams(InWorld, kw_only=True):
    file: File = None
    data: Annotated[bytes | None, about("Or what `world.save` gave.")] = None


class Kept(TypedDict):
    snapshot: int
    tick: int


class Reached(TypedDict):
    tick: int


class Saved(TypedDict):
    """`data` is base64 in JSON, and bin in MessagePack."""

    tick: int
    entities: int
    left_out: list[str]
    data: NotRequired[bytes]


class Resumed(TypedDict):
    tick: int
    entities: int
    left_out: list[str]
    halted: dict[str, int]
    removed: dict[str, int]
    defaulted: list[str]
    dropped: list[str]


@method("world.snapshot", Kept)
def snapshot(call: Call, params: InWorld) -> Kept:
    """Keep the world's state in the server's memory, until `world.forget`."""
    served = call.served
    call.limits.require("snapshots", len(served.snapshots) + 1)
    number = next(served.snapshot_numbers)
    served.snapshots[number] = call.world.snapshot()
    return {"snapshot": number, "tick": call.world.tick}


@method("world.restore", Reached)
def restore(call: Call, params: SnapshotParams) -> Reached:
    """Go back to a snapshot, which can be used again."""
    call.world.restore(_snapshot(call, params.snapshot))
    return {"tick": call.world.tick}


@method("world.forget", bool)
def forget(call: Call, params: SnapshotParams) -> bool:
    """Free a snapshot."""
    _snapshot(call, params.snapshot)
    del call.served.snapshots[params.snapshot]
    return True


@method("world.rollback", Reached)
def rollback(call: Call, params: Rollback) -> Reached:
    """Undo some ticks and the inputs given before each. The world needs a `history`."""
    call.world.rollback(params.ticks)
    return {"tick": call.world.tick}


@method("world.save", Saved)
def save(call: Call, params: SaveParams) -> Saved:
    """Write a save to a file, or with no `file` give it as `data`. It replaces no file but another save."""
    buffer = io.BytesIO()
    report = call.world.save(buffer if params.file is None else _save_path(call, params.file, writing=True))
    answer: Saved = {"tick": report.tick, "entities": report.entities, "left_out": report.left_out}
    if params.file is None:
        answer["data"] = buffer.getvalue()
    return answer


@method("world.resume", Resumed)
def resume(call: Call, params: ResumeParams) -> Any:
    """Carry on from a save, under this world's definitions. Load them first."""
    if (params.file is None) == (params.data is None):
        raise UsageError("give either `file` or `data`")
    source = io.BytesIO(params.data or b"") if params.file is None else _save_path(call, params.file)
    world, limits = call.world, call.limits
    call.served.simulation.require_idle("resume")
    with call.served.ids.replaced():
        report = saves.resume(
            call.served.simulation,
            source,
            limits.inflated_save_bytes,
            lambda count: limits.require("entities", count),
        )
    control_of(world).history.restart()
    return call.writer.value(report)


def _snapshot(call: Call, number: int) -> Snapshot:
    if (found := call.served.snapshots.get(number)) is None:
        raise RpcError(NOT_FOUND, f"there is no snapshot {number}", {"snapshot": number})
    return found


def _save_path(call: Call, name: str, writing: bool = False) -> Path:
    if call.service.folder is None:
        raise RpcError(REFUSED, "this server was started with no folder, so saves travel as `data`")
    try:
        path = files.disk_path(Path(name))
    except DefinitionError:
        raise RpcError(REFUSED, f'"{name}" is outside the server\'s folder') from None
    try:
        if not path.is_file():
            if not writing or path.exists() or not path.parent.is_dir():
                raise SaveError(
                    f'"{name}" is not {"a place for a file" if writing else "a file"} in the folder'
                )
        elif writing:
            with path.open("rb") as file:
                if not saves.SIGNATURE.startswith(file.read(len(saves.SIGNATURE))):
                    raise SaveError(f'"{name}" is not a save, so it is not replaced')
    except (OSError, ValueError) as error:
        raise SaveError(f'"{name}" cannot be used: {reason_of(error)}') from None
    return path
