"""The `gumption` command."""

from gumption.core.hosting import importing

with importing("Typer", "the command line"):
    from gumption.cli.app import main

__all__ = ["main"]
