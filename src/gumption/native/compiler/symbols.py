"""The names of entry points in IR and in object files."""

import re

PREFIX = "gumption_entry_"


def symbol_of(name: str) -> str:
    return PREFIX + re.sub(r"\W", "__", name.removeprefix("gumption."))


def in_build(symbol: str, build_number: int) -> str:
    """Each processor's build has its own copy, and calls only its own."""
    return f"{symbol}_{build_number}"
