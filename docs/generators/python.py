"""python.md, from the signatures and docstrings of the public names."""

import enum
import inspect
from functools import cached_property

import gumption as gp
from generators import NOTICE, table

OPENING = """\
Every public name, by topic. `help()` gives the whole of any docstring that is cut short here.

```python
import gumption as gp

world = gp.World(seed=1, globals={"alarm": False})
world.load({"kind": "guard", "fields": {"hp": 100}, "brain": [{"check": "hp < 50"}, {"emit": "hurt"}]})
guards = world.spawn_many("guard", 3, hp=[100, 40, 70])
for event in world.step():
    print(event.entity.hp, event.name)

hurt = guards[guards["hp"] < 50]
hurt["hp"] = 50
guards.add("hp", -10)
print(guards["hp"])
```

```text
40.0 hurt
[90. 40. 60.]
```
"""

# A title, the pages that explain it, and its names. The errors and `gumption.types` follow these.
TOPICS = [
    ("The world", "[definitions](definitions.md) and [your game](your-game.md)", "World load_scenario"),
    ("Entities", "[your game](your-game.md)", "Entity Vec2 Vec3"),
    ("Groups", "[your game](your-game.md)", "Group"),
    ("Events", "[your game](your-game.md)", "Event Events"),
    (
        "Actions and nodes",
        "[your game](your-game.md), [trees](trees.md) and [builders](builders.md)",
        "Status Action Tracker CustomNode build",
    ),
    (
        "Decisions and plans",
        "[utility AI](utility.md), [statecharts](statecharts.md) and [planners](planners.md)",
        "Decision Lod Lenient ChartControl TraceEntry plan Plan",
    ),
    (
        "Maps",
        "[maps](maps.md) and [navigation meshes](navmeshes.md)",
        "load_map save_map Map Grid HexGrid NavMesh BakedMesh WaypointGraph Path FlowField Marker",
    ),
    (
        "Snapshots, saves and recordings",
        "[rollback](rollback.md) and [saves](saves.md)",
        "Snapshot SaveReport open_recording Recording Recorder",
    ),
    (
        "Tools",
        "[the inspector](inspector.md), [debugging](debugging.md) and [sweeps](sweeps.md)",
        "inspect Inspector ReloadReport Explanation Shape Profile sweep SweepResult",
    ),
]
# The engine makes the other classes, so their constructors are not shown.
MADE_BY_GAMES = {"World", "Grid", "HexGrid", "NavMesh", "WaypointGraph", "Marker", "Lenient", "Vec2", "Vec3"}
# These get a table of their members. Other classes get a list.
MAIN = {
    "World",
    "Entity",
    "Group",
    "Events",
    "CustomNode",
    "Map",
    "Grid",
    "NavMesh",
    "BakedMesh",
    "Recording",
}


def page():
    yield f"# Python\n\n{NOTICE}\n\n{OPENING}"
    titles = [*(title for title, _, _ in TOPICS), "Errors", "Further types"]
    yield (
        " · ".join(f"[{title}](#{title.lower().replace(',', '').replace(' ', '-')})" for title in titles)
        + "\n"
    )
    for title, pages, names in TOPICS:
        yield f"## {title}\n\nSee {pages}.\n"
        for name in names.split():
            yield from _entry(name, getattr(gp, name))
    errors = [one for one in vars(gp).values() if inspect.isclass(one) and issubclass(one, gp.GumptionError)]
    yield "## Errors\n"
    rows = [
        _row("gp", one) for one in sorted(errors, key=lambda one: (one is not gp.GumptionError, one.__name__))
    ]
    yield from table(["Error", "Meaning", "Members"], rows)
    yield from _entry("Problem", gp.Problem)
    yield f"## Further types\n\n`gumption.types`: {docstring(gp.types)}\n"
    yield from table(
        ["Type", "Meaning", "Members"], [_row("types", getattr(gp.types, n)) for n in gp.types.__all__]
    )


def docstring(thing):
    """Only what was written. Python makes one up for a dataclass or a named tuple, differently in each version."""
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text


def _summary(thing):
    return docstring(thing).partition("\n\n")[0]


def _entry(name, thing):
    yield f"### `gp.{name}`\n"
    if inspect.isfunction(thing) or name in MADE_BY_GAMES:
        yield f"`{name}{_signature(thing)}`\n"
    yield f"{_summary(thing) if inspect.ismodule(thing) else docstring(thing)}\n"
    if not inspect.isclass(thing):
        return
    if base := _public_base(thing):
        yield f"It has all that a [`{base.__name__}`](#gp{base.__name__.lower()}) has.\n"
    members = _members(thing)
    described = {key: about for key, about in members.items() if about and name in MAIN}
    if described:
        yield from table(["Member", "Meaning"], described.items())
    if rest := [key for key in members if key not in described]:
        yield f"{'Other members' if described else 'Members'}: {', '.join(rest)}.\n"
    if thing is gp.Status:
        yield "Each is also a name of the package, as in `gp.SUCCESS`.\n"


def _row(prefix, cls):
    base = _public_base(cls)
    also = f" It is a `{base.__name__}`." if base not in (None, gp.GumptionError) else ""
    return f"`{prefix}.{cls.__name__}`", docstring(cls) + also, ", ".join(_members(cls, signatures=False))


def _public_base(cls):
    return next((base for base in cls.__mro__[1:] if vars(gp).get(base.__name__) is base), None)


def _members(cls, signatures=True):
    """Each member that no public base has, as it is written in a call, with the start of its docstring."""
    if issubclass(cls, enum.Enum):
        return {f"`{name}`": "" for name in cls.__members__}
    bases = [base for base in cls.__mro__ if base.__module__.startswith("gumption")]
    names = {
        name for base in bases for name in (*vars(base), *inspect.get_annotations(base)) if name[0] != "_"
    }
    if inherited := _public_base(cls):
        names -= {*dir(inherited), *inspect.get_annotations(inherited)}
    found = {}
    for name in sorted(names):
        member = inspect.getattr_static(cls, name, None)
        function = getattr(member, "__func__", member)
        is_method = inspect.isfunction(function)
        about = _summary(function) if is_method or isinstance(member, property | cached_property) else ""
        found[f"`{name}{_signature(function) if is_method and signatures else ''}`"] = about
    return found


class _Written(str):
    """A default that a signature shows as it is."""

    __repr__ = str.__str__


def _signature(thing):
    parameters = []
    for one in inspect.signature(thing).parameters.values():
        default = one.default
        if isinstance(default, enum.Enum):
            default = _Written(default.name)
        elif isinstance(default, str):
            default = _Written(f'"{default}"')
        if one.name not in ("self", "cls"):
            parameters.append(one.replace(annotation=one.empty, default=default))
    return str(inspect.Signature(parameters))
