"""`gumption replay`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from gumption.cli import options
from gumption.cli.arguments import argument, option, wrong
from gumption.cli.output import counted, print_json, print_text
from gumption.cli.pictures import PictureWriter
from gumption.cli.progress import progress
from gumption.cli.run_statistics import describe, listed_kinds
from gumption.core.errors import printable
from gumption.timeline.recordings.recording import Recording
from gumption.world.world import World, open_recording


def replay(
    file: Annotated[Path, argument("FILE", "The recording.")],
    seek: Annotated[
        int | None, option("--seek", "TICK", "Show the world at this tick instead.", min=0)
    ] = None,
    diff: Annotated[
        Path | None,
        option("--diff", "OTHER", "Show where two recordings first differ, and exit with 1 if they do."),
    ] = None,
    png: Annotated[Path | None, options.picture("--png", "Draw the tick of `--seek`, or the last.")] = None,
    floor: options.Floor = None,
    follow: options.Follow = None,
    fog: options.Fog = None,
    as_json: options.AsJson = False,
) -> None:
    """Play a recording without the game, and check every tick.

    ```sh
    gumption demo stealth --ticks 60 --record night.rec
    gumption replay night.rec
    gumption replay night.rec --seek 30 --png moment.png
    ```

    The JSON has `ok`, `first_tick`, `last_tick`, `keyframes`, `complete`, `release` and `checksum`. `--seek` adds
    `tick`, `seed`, `entities`, `kinds`, `states`, `choices` and `globals`. `--diff` gives `other` and `difference` in
    place of `checksum`.
    """
    if diff is not None and (seek is not None or png is not None):
        raise wrong("--diff", "it cannot be used with --seek or --png")
    pictures, recording = PictureWriter(png, None, fog, floor, follow), open_recording(file)
    first, last = recording.ticks[0], recording.ticks[-1]
    if diff is not None:
        result, lines = _compare(recording, open_recording(diff))
    elif seek is not None:
        result, lines = _seek(recording, seek)
    else:
        with progress(file.stem, len(recording.ticks) - 1) as advance:
            result = {"checksum": recording.verify(advance)}
        lines = ["Every tick plays as it was recorded.", f"Checksum {result['checksum']}"]
    if png is not None:
        pictures.start(recording.world_at(last if seek is None else seek), 0)
        pictures.save()
    facts = {"first_tick": first, "last_tick": last, "keyframes": len(recording.keyframes)}
    result = {"ok": True, **facts, "complete": recording.complete, "release": recording.release, **result}
    if as_json:
        print_json(result)
    else:
        print_text(f"{printable(file)}: ticks {first} to {last}, {counted(facts['keyframes'], 'keyframe')}")
        if not recording.complete:
            print_text("It was never closed, so it ends at the last tick that was written whole.")
        print_text("\n".join(map(printable, lines)))
    if not result["ok"]:
        raise typer.Exit(1)


def _seek(recording: Recording[World], tick: int) -> tuple[dict[str, Any], list[str]]:
    world = recording.world_at(tick)
    found, lines = describe(world), []
    if world.tick != tick:
        lines.append(f"Gumption {recording.release} made it, so this is the keyframe before tick {tick}.")
    lines.append(f"Tick {world.tick}: {counted(found['entities'], 'entity', 'entities')}, seed {world.seed}")
    for kind, count in listed_kinds(world).items():
        lines.append(f"  {kind}: {count:,}")
        for group, key in ("states", "state"), ("choices", "action"):
            shares = found[group].get(kind, ())
            lines += [f"    {one['share']:6.1%} {one[key] or f'(no {key})'}" for one in shares]
    lines += [f"  globals.{name} = {value}" for name, value in found["globals"].items()]
    return found, [*lines, f"Checksum {found['checksum']}"]


def _compare(recording: Recording[World], other: Recording[World]) -> tuple[dict[str, Any], list[str]]:
    result: dict[str, Any] = {"other": {"first_tick": other.ticks[0], "last_tick": other.ticks[-1]}}
    lines = [f"{other.path}: ticks {other.ticks[0]} to {other.ticks[-1]}"]
    if (found := recording.first_difference(other)) is None:
        return result | {"difference": None}, [*lines, "They agree on every tick that both have."]
    tick, difference = found
    details = {} if difference is None else difference.as_data()
    lines.append(f"They first differ at tick {tick}" + (f": {difference}." if difference else "."))
    return result | {"ok": False, "difference": {"tick": tick, **details}}, lines
