"""What the files of worlds and of single agents share: a signature, a format's number and one frame."""

from __future__ import annotations

import io
import os
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

from gumption.core.errors import SaveError, UsageError, reason_of
from gumption.core.state import Settings
from gumption.documents.frames import DamageError, frame, read_frame, read_up_to
from gumption.documents.writing import write_atomically

File: TypeAlias = str | os.PathLike[str] | IO[bytes]


@dataclass(frozen=True)
class Container:
    """One type of file. `format` is the latest, and takes `format_size` bytes. The two texts are for errors."""

    signature: bytes
    format: int
    format_size: int
    subject: str
    description: str

    def name_of(self, file: Any, operation: str) -> str:
        """What errors call the file. It refuses one that lacks the method `operation`."""
        if isinstance(file, str | os.PathLike):
            return os.fsdecode(file)
        if isinstance(file, io.TextIOBase) or not hasattr(file, operation):
            wanted = "a path or a file opened in binary mode"
            raise UsageError(f"{self.subject} needs {wanted}, not {type(file).__name__}")
        return name if isinstance(name := getattr(file, "name", None), str) else "the file"

    def write(self, file: File, body: Any) -> None:
        name = self.name_of(file, "write")
        try:
            data = self.signature + self.format.to_bytes(self.format_size, "little") + frame(body)
            if isinstance(file, str | os.PathLike):
                _require_place(file)
                write_atomically(file, data)
            else:
                file.write(data)
        except (OSError, ValueError, TypeError) as error:
            raise SaveError(f"cannot save to {name}: {reason_of(error)}") from error

    def read(self, file: File, limit: int) -> Any:
        """It raises `UsageError` or `DamageError`, to which the caller adds the file's name."""
        try:
            if not isinstance(file, str | os.PathLike):
                return self._parse(file, limit)
            with open(file, "rb") as opened:
                return self._parse(opened, limit)
        except (OSError, ValueError) as error:
            raise UsageError(reason_of(error)) from None

    def _parse(self, file: IO[bytes], limit: int) -> Any:
        size = len(self.signature)
        head = read_up_to(file, size + self.format_size)
        if not head:
            raise UsageError("it is empty")
        if not self.signature.startswith(head[:size]):
            raise UsageError(f"it is not {self.description}")
        if len(head) < size + self.format_size:
            raise DamageError("it is cut short")
        found = int.from_bytes(head[size:], "little")
        if found > self.format:
            raise UsageError(
                f"it is of format {found}, from a newer Gumption; this one reads up to {self.format}"
            )
        if found < 1:
            raise DamageError("it gives no format")
        try:
            data = read_frame(file, limit)
        except EOFError:
            raise DamageError("it is cut short") from None
        if file.read(1):
            raise DamageError("more follows its end")
        return data


def _require_place(path: str | os.PathLike[str]) -> None:
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        fault = "it is a folder" if os.path.isdir(target) else "it is not an ordinary file"
        raise SaveError(f"cannot save to {os.fspath(path)}: {fault}")
    if not os.path.isdir(folder := os.path.dirname(target)):
        raise SaveError(f"cannot save to {os.fspath(path)}: there is no folder {folder}")


def require_same_settings(saved: Settings, present: Settings) -> None:
    for setting in "tick_rate", "dimensions", "up":
        if (then := getattr(saved, setting)) != (now := getattr(present, setting)):
            shown = f"{then:g}" if isinstance(then, float) else then
            raise UsageError(f"it was saved with {setting}={shown}, and this world has {setting}={now}")
