"""All file access for definitions and maps: from the disk, or from copies captured earlier."""

from __future__ import annotations

import difflib
import os
import posixpath
import stat
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gumption.core.errors import Location, Source, mistake, reason_of, suggest


@dataclass(frozen=True)
class _Access:
    """Contents are keyed by the path as it was asked for, with forward slashes."""

    base: Path | None = None
    captured: dict[str, bytes] | None = None
    collected: dict[str, bytes] | None = None
    copies: Mapping[str, bytes] | None = None
    roots: tuple[Path | None, ...] = ()
    extras: Mapping[str, bytes] | None = None


_DISK = _Access()
_access = ContextVar("files", default=_DISK)


@contextmanager
def _override(**changes: Any) -> Iterator[None]:
    token = _access.set(replace(_access.get(), **changes))
    try:
        yield
    finally:
        _access.reset(token)


@contextmanager
def capturing() -> Iterator[dict[str, bytes]]:
    """Collect the contents of the files that are read. An inner capture hides its files from an outer one."""
    captured: dict[str, bytes] = {}
    with _override(captured=captured):
        yield captured


def collecting(into: dict[str, bytes]) -> AbstractContextManager[None]:
    """Collect all that is read, even inside a capture."""
    return _override(collected=into)


def reading_from(copies: Mapping[str, bytes]) -> AbstractContextManager[None]:
    """Read captured contents, and never the disk."""
    return _override(copies=copies)


def alongside(extras: Mapping[str, bytes]) -> AbstractContextManager[None]:
    """Read these contents as if they were files beside those on the disk."""
    return _override(extras=extras)


def starting_at(folder: Path) -> AbstractContextManager[None]:
    """Take relative paths from a folder, in place of the working directory."""
    return _override(base=folder)


def confined(folder: str | os.PathLike[str] | None) -> AbstractContextManager[None]:
    """Refuse every file outside a folder, which is also where relative paths start. None refuses them all."""
    access = _access.get()
    root = None if folder is None else Path(os.path.realpath(_from_base(Path(folder))))
    return _override(base=root or access.base, roots=(*access.roots, root))


def start_folder() -> Path | None:
    """Where relative paths start, or None if copies are being read."""
    access = _access.get()
    return None if access.copies is not None else access.base or Path.cwd()


def is_file(path: Path) -> bool:
    if _access.get().copies is not None:
        return _copy_of(path) is not None
    if path.as_posix() in (_access.get().extras or ()):
        return True
    return os.path.isfile(disk_path(path))  # Unlike Path's, it never raises for an impossible name.


def identity(path: Path) -> Path:
    """The canonical path, which is the same for every path to one file."""
    if _access.get().copies is not None:
        return Path(posixpath.normpath(path.as_posix()))
    return _real(_from_base(path))


def names_beside(path: Path) -> list[str] | None:
    """The names in the file's folder, or None if it cannot be listed."""
    access, folder = _access.get(), _from_base(path.parent)
    if access.copies is not None or not _is_allowed(folder):
        return None
    try:
        return sorted(os.listdir(_real(folder)))
    except (OSError, ValueError):
        return None


def why_missing(path: Path) -> str:
    """A hint for a path, written in a file, that does not exist."""
    if not str(path).isprintable():
        return "In double quotes a backslash starts an escape. Write the path with forward slashes."
    if any(part.endswith(":") for part in path.parts):
        return "It names a Windows drive. Write the path relative to the file that names it."
    for step in (path, *path.parents):
        if (beside := names_beside(step)) is not None:
            match = next((name for name in beside if name.casefold() == step.name.casefold()), step.name)
            if step.name not in beside and match != step.name:
                return f'Did you mean "{match}"? Letter case matters on this system.'
            return suggest(step.name, beside, "The folder has")
    return ""


def read_bytes(path: Path, at: Location, limit: int) -> bytes:
    access = _access.get()
    if access.copies is None and access.extras and path.as_posix() in access.extras:
        _require_size(len(data := access.extras[path.as_posix()]), at, limit)
    elif access.copies is None:
        data = _read_disk(path, at, limit)
    elif (copy := _copy_of(path)) is None:
        raise mistake(at, "there is no such file among those that were kept")
    else:
        _require_size(len(data := copy), at, limit)
    for kept in access.captured, access.collected:
        if kept is not None:
            kept[path.as_posix()] = data
    return data


def in_memory(path: Path) -> bytes | None:
    """What would be read in place of the file on the disk, if anything."""
    access = _access.get()
    return (access.extras or {}).get(path.as_posix()) if access.copies is None else _copy_of(path)


def _copy_of(path: Path) -> bytes | None:
    copies, key = _access.get().copies or {}, path.as_posix()
    if key in copies:
        return copies[key]
    plain = posixpath.normpath(key)
    return next((data for name, data in copies.items() if posixpath.normpath(name) == plain), None)


def _from_base(path: Path) -> Path:
    full = path if (base := _access.get().base) is None else base / path
    return full if str(path).isascii() or os.path.lexists(full) else _as_stored(full)


def _as_stored(path: Path) -> Path:
    """Find the Unicode form of each name on the disk: macOS writes NFD, and other systems match exactly."""
    found = Path()
    for part in path.parts:
        spellings = (part, unicodedata.normalize("NFD", part), unicodedata.normalize("NFC", part))
        found /= next((name for name in spellings if os.path.lexists(found / name)), part)
    return found


def _real(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError):
        return Path(os.path.abspath(path))


def _is_allowed(path: Path) -> bool:
    # At a loop of links `realpath` gives up and leaves the rest unresolved, so its answer must be stable.
    return all(
        root is not None and (real := _real(path)).is_relative_to(root) and _real(real) == real
        for root in _access.get().roots
    )


def disk_path(path: Path) -> Path:
    """The path on the disk. A file outside the allowed folders is refused."""
    roots, full = _access.get().roots, _from_base(path)
    if _is_allowed(full):
        return _real(full) if roots else full
    at = Location(Source(str(path), path=path))
    if None in roots:
        raise mistake(at, "files cannot be read here", "Give the content in place of its path.")
    raise mistake(at, "this is outside the folder that files may be read from", "Move it into that folder.")


def _read_disk(path: Path, at: Location, limit: int) -> bytes:
    file = disk_path(path)
    try:
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            raise mistake(at, "this is a folder, not a file", "Name a file inside it.")
        if not stat.S_ISREG(status.st_mode):
            raise mistake(at, "this is a pipe or device, not a file", "Save its contents to a file first.")
        _require_size(status.st_size, at, limit)
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise mistake(at, "there is no such file", _suggest_file(path)) from None
    except (OSError, ValueError) as error:
        reason = reason_of(error)
        raise mistake(at, f"the file cannot be read: {reason}", "Check its path and permissions.") from None


def _require_size(size: int, at: Location, limit: int) -> None:
    if size > limit:
        message = f"the file has {size:,} bytes, and the limit is {limit:,}"
        raise mistake(at, message, "Split it into smaller files.")


def _suggest_file(path: Path) -> str:
    if (beside := names_beside(path)) is None:
        return f'There is no readable folder "{path.parent}".'
    names = {name.casefold(): name for name in beside}
    if nearest := difflib.get_close_matches(path.name.casefold(), names, n=1, cutoff=0.7):
        return f'Did you mean "{path.parent / names[nearest[0]]}"?'
    folder = path.parent if _access.get().roots else _from_base(path.parent).absolute()
    return f'The folder "{folder}" has nothing with a similar name.'
