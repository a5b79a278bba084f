"""The list of commands, and how errors become messages and exit codes."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile
from typing import Annotated, Any

import typer

from gumption import __version__
from gumption.cli import output
from gumption.core.errors import (
    CallbackError,
    DefinitionError,
    DesyncError,
    GumptionError,
    Problem,
    printable,
)

# Each is a module of this package with a function of the same name. Only the one that is asked for is imported.
COMMANDS = [
    "demo",
    "run",
    "replay",
    "check",
    "convert",
    "graph",
    "plan",
    "path",
    "bake",
    "serve",
    "inspect",
    "sweep",
    "new",
    "schema",
]

BAD_INPUT, WRONG_USAGE, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit code."""
    given = list(sys.argv[1:] if arguments is None else arguments)
    with output.streams():
        try:
            code = _dispatch(given)
            sys.stdout.flush()
        except BrokenPipeError:
            output.discard_stdout()
            return BAD_INPUT
        except KeyboardInterrupt:
            return INTERRUPTED
    return code


def _dispatch(arguments: list[str]) -> int:
    # Read here, because a usage error means that no command gets to see its options.
    as_json = "--json" in takewhile(lambda word: word != "--", arguments)
    try:
        code = build_app(arguments)(arguments or ["--help"], prog_name="gumption", standalone_mode=False)
    except DefinitionError as error:
        _fail(as_json, "\n".join(map(str, error.problems)), error.problems)
        return BAD_INPUT
    except CallbackError as error:
        _fail(as_json, "\n  ".join([printable(error), *getattr(error, "__notes__", ())]))
        return BAD_INPUT
    except DesyncError as error:
        place = {key: getattr(error, key) for key in ("tick", "kind", "column", "entity")}
        _fail(as_json, str(error), desync=place)
        return BAD_INPUT
    except GumptionError as error:
        # Only the mistakes that caused it have lines of their own.
        cause = str(error.__cause__) if isinstance(error.__cause__, DefinitionError) else ""
        head, lines, _ = str(error).partition(f"\n{cause}") if cause else (str(error), "", "")
        _fail(as_json, str(error) if as_json else printable(head) + lines)
        return BAD_INPUT
    except MemoryError:
        _fail(as_json, "there is not enough memory for this")
        return BAD_INPUT
    except Exception as error:
        # Typer's usage errors come from Click or from its own copy of Click, depending on its version.
        if getattr(error, "exit_code", None) != WRONG_USAGE:
            raise
        _fail(as_json, _usage_message(error))
        return WRONG_USAGE
    return int(code or 0) if arguments else WRONG_USAGE


def build_app(arguments: list[str]) -> typer.Typer:
    """It has only the command that the arguments name, or all of them if they name none."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode="markdown",
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_gumption)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(getattr(import_module(f"{__package__}.{name}"), name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gumption {__version__}")
        raise typer.Exit


def _gumption(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """A fast, deterministic, data-driven game-AI engine. Start with `gumption demo`.

    Every command has `--help`. `python -m gumption` is the same as `gumption`. The exit codes are:

    - 0 for success.
    - 1 for bad input or a failed check: a missing file, a mistake in one, or a plugin that raised.
    - 2 for wrong usage: an unknown command or option, or a malformed value.
    - 130 after Ctrl+C.

    Errors, notices and the progress bar go to standard error. With `--json`, standard output holds one JSON value and
    nothing else, even if a plugin prints. An error then has `ok`, which is false, `error` and `problems`. A problem
    has `file`, `line`, `column`, `message`, `hint` and `code`. Line 0 means the file as a whole.
    """


def _usage_message(error: Any) -> str:
    context = getattr(error, "ctx", None)
    return f"{printable(error.format_message())}\n  Try '{context.command_path if context else 'gumption'} --help'."


def _fail(as_json: bool, message: str, problems: Sequence[Problem] = (), **more: Any) -> None:
    if as_json:
        listed = [one.as_data() for one in problems]
        output.print_json({"ok": False, "error": message, "problems": listed, **more})
    else:
        output.print_text(message if problems else f"error: {message}", sys.stderr)
