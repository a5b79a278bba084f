"""Typed builders: `from gumption import build as b`.

Each is named as its key in a file, and gives the mapping that the file would hold. An option that is None is
left out. Python's own keywords end in an underscore, as in `b.if_` and `with_=`.

Type checkers read `__init__.pyi` instead of this file. `python docs/reference.py` writes it.
"""

from gumption.build import _derived, _handwritten, types
from gumption.build.types import Kind, Node

_HANDWRITTEN = {
    name: value
    for name, value in vars(_handwritten).items()
    if getattr(value, "__module__", None) == _handwritten.__name__ and not name.startswith("_")
}
globals().update(_HANDWRITTEN)
__all__ = ["Kind", "Node", "types"]
__all__ += sorted({*_HANDWRITTEN, *_derived.DECLARATIONS})


def __getattr__(name: str) -> object:
    """Derive a builder on first use, so that importing compiles none."""
    if name not in _derived.DECLARATIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, _derived.derive(name).function())


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
