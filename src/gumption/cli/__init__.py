"""The `gumption` command."""

from gumption.cli.app import main

__all__ = ["main"]
