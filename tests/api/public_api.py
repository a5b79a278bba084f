"""Lists the public names and signatures. Run it to write public.txt again, after adding one on purpose."""

import enum
import inspect
from functools import cached_property
from pathlib import Path

import gumption as gp
from gumption.documents.built import Built

PINNED = Path(__file__).with_name("public.txt")
# The engine makes the others, so what their constructors take is its own affair.
MADE_BY_GAMES = (gp.World, gp.Grid, gp.NavMesh, gp.WaypointGraph, gp.Marker, gp.Lenient, gp.Vec2, gp.Vec3)


def exported():
    for prefix, module in ("", gp), ("types.", gp.types), ("build.", gp.build):
        yield from ((prefix + name, getattr(module, name)) for name in sorted(module.__all__))


def own_bases(cls):
    """What a builder gives is a dict, and no more than that is promised."""
    return [base for base in cls.__mro__ if base.__module__.startswith("gumption") and base is not Built]


def members(cls):
    """Each public member's name, with its function if it is a method or a property."""
    names = {name for base in own_bases(cls) for name in [*vars(base), *inspect.get_annotations(base)]}
    if issubclass(cls, enum.Enum):
        names |= cls.__members__.keys()
    for name in sorted(name for name in names if name[0] != "_"):
        member = inspect.getattr_static(cls, name, None)
        if isinstance(member, property | cached_property):
            yield name, getattr(member, "fget", None) or member.func, False
        else:
            function = getattr(member, "__func__", member)
            yield (name, function, True) if inspect.isfunction(function) else (name, None, False)


def parameters(function):
    given = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in given if one.name not in ("self", "cls")]
    return str(inspect.Signature(bare))


def lines():
    for name, thing in exported():
        is_called = inspect.isfunction(thing) or any(thing is cls for cls in MADE_BY_GAMES)
        yield name + (parameters(thing) if is_called else "")
        for member, function, is_method in members(thing) if inspect.isclass(thing) else ():
            yield f"{name}.{member}" + (parameters(function) if is_method else "")


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in lines()), "utf-8")
