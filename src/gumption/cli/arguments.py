"""Declares options, and refuses wrong ones, in the same way for every command."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import typer

from gumption.core.errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])


def argument(metavar: str, help: str, **more: Any) -> Any:
    """Typer does not check a path, so that a file that cannot be read gets the engine's own message."""
    return typer.Argument(metavar=metavar, help=help, readable=False, **more)


def option(names: str, metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(*names.split(), metavar=metavar, help=help, readable=False, **more)


def flag(names: str, help: str, **more: Any) -> Any:
    return typer.Option(names, help=help, **more)


def with_options_of(other: Callable[..., object]) -> Callable[[Function], Function]:
    """Typer reads options from a signature. This puts the other's options in the place of a function's `**`."""

    def decorate(function: Function) -> Function:
        own, given = (inspect.signature(one, eval_str=True).parameters.values() for one in (function, other))
        parameters = [one for one in own if one.kind is not one.VAR_KEYWORD]
        parameters += [one for one in given if one.default is not one.empty]
        function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        function.__annotations__ = {one.name: one.annotation for one in parameters}
        return function

    return decorate


def wrong(name: str, rule: str) -> typer.BadParameter:
    """Wrong usage of an option or argument."""
    return typer.BadParameter(rule, param_hint=f"'{name}'")


def require_output(name: str, path: Path | None, ending: str | None = None) -> None:
    """Refuse now, and not after a long run, a file that could not be written."""
    if path is None:
        return
    if ending is not None and path.suffix.lower() != ending:
        raise wrong(name, f'"{path}" does not end in {ending}')
    if not os.path.isdir(path.parent):
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    if os.path.exists(path) and not os.path.isfile(path):
        fault = "it is a folder" if os.path.isdir(path) else "it is not an ordinary file"
        raise UsageError(f"cannot write {path}: {fault}")
