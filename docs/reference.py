"""Writes the two references and the builders' stub from the declarations: `python docs/reference.py`."""

import json
import re
import textwrap
from pathlib import Path

from gumption import build
from gumption.brains.chart import definition as charts
from gumption.brains.spec import COMMON_KEYS
from gumption.brains.vocabulary import FUNCTIONS, NODE_TYPES
from gumption.build._derived import derive
from gumption.documents import schemas as shapes
from gumption.engine.definitions.reading import SCENARIO, KindSchema

NOTICE = "<!-- Made by `python docs/reference.py`. Edit the declarations, not this page. -->"
STUB = Path(__file__).parents[1] / "src/gumption/build/__init__.pyi"

# Families by the module that declares a node or function. The longest matching prefix counts.
NODE_FAMILIES = {
    "Leaves": ("nodes.md", ["brains.leaves"]),
    "Trees": ("trees.md", ["brains.tree"]),
    "Recoveries and queues": (
        "trees-recovery.md",
        [f"brains.tree.{name}" for name in ("recovery", "pipeline", "round_robin", "for_each", "written")],
    ),
    "Utility AI": ("utility.md", ["brains.utility"]),
    "Statecharts": ("statecharts.md", ["brains.chart", "brains.signal_node"]),
    "Task networks": ("htn.md", ["brains.htn"]),
    "Goal-oriented planning": ("goap.md", ["brains.goap"]),
    "Movement": ("steering.md", ["brains.steering", "brains.leaves.move_to"]),
    "Combat": ("combat.md", ["brains.leaves.attack"]),
    "Senses": ("senses.md", ["brains.leaves.noise"]),
    "Spawning": ("jobs.md#spawning", ["brains.spawn_nodes"]),
    "Spatial reasoning": ("spatial-reasoning.md", ["brains.positions"]),
}
FUNCTION_FAMILIES = {
    "Numbers, vectors, lists and chance": ("expressions.md#types", ["expressions"]),
    "Neighbours": ("expressions.md#queries", ["senses.nearby"]),
    "Memory": ("senses.md#memory", ["senses.memory_functions"]),
    "The map": ("movement.md#with-a-map", ["senses.map_functions", "brains.reachable"]),
    "Influence": ("spatial-reasoning.md#influence-maps", ["senses.influence"]),
    "States and signals": ("statecharts.md#signals", ["brains"]),
}

# What a shape takes, by its class. The mappings that it holds are added as links.
WORDS = {
    "Aggression": "`passive`, `defensive`, `aggressive` or an expression",
    "StatedAttitudes": "a mapping from factions to their attitudes",
    "Quantity": "number or expression",
    "Reservation": "expression",
    "_Properties": "list or mapping of names",
    "Anything": "anything",
    "Text": "name",
    "Flag": "true or false",
    "Expression": "expression",
    "Time": "duration",
    "TimeOrCondition": "duration, or `{until: CONDITION}`",
    "Assignments": "mapping of places to expressions",
    "Argument": "expression or duration",
    "Fields": "[field declarations](definitions.md#fields)",
    "AnyNode": "node",
    "AnyCurve": "[curve](utility.md#curves)",
    "TaskSchema": "[subtree](trees.md#subtrees)",
    "SubtreeName": "name or path",
    "MapSchema": "[map](movement.md#with-a-map)",
    "Count": "expression or `forever`",
    "Ending": "`success`, `failure` or condition",
    "TargetsSchema": "expression",
    "OfferSchema": "name",
    "AnyOffer": "name",
    "_Avoid": "true, false",
    "_Cases": "mapping of expressions to nodes, or list of `{is, run}`",
    "_Final": "true, `success` or `failure`",
    "_Format": "1",
    "_Periods": "mapping of levels to durations",
    "_RootTask": "node",
    "_ConditionOrNode": "condition or node",
}
_WHOLLY_IN_WORDS = {"TimeOrCondition", "_Cases"}


class Mappings:
    """Describes shapes, and collects the mappings that they hold so that each gets one table."""

    def __init__(self):
        self.found = {}

    def takes(self, schema):
        if isinstance(schema, shapes.Located):
            return self.takes(schema.schema)
        if isinstance(schema, shapes.InlineOrFile):
            return f"path or {self.takes(schema.schema)}"
        if isinstance(schema, shapes.ListOf):
            return f"{'one or a ' * schema.or_one}list of {_plural(self.takes(schema.item))}"
        if isinstance(schema, shapes.MapOf):
            return f"mapping of names to {_plural(self.takes(schema.item))}"
        if isinstance(schema, shapes.Choice):
            return _either([f"`{name}`" for name in schema.names])
        if isinstance(schema, shapes.Number):
            return "whole number" if schema.whole else "number"
        name = type(schema).__name__
        links = [] if name in _WHOLLY_IN_WORDS else [self.link(record) for record in _records(schema)]
        return _either([WORDS[name], *links] if name in WORDS or not links else links)

    def link(self, record):
        title = next((title for title, known in self.found.items() if known.keys == record.keys), None)
        if title is None:
            title = re.sub(r"^an? |`", "", record.what)
            title = (
                f"{title} of {next(iter(record.keys)).replace('_', ' ')}" if title in self.found else title
            )
            self.found[title] = record
        return f"[{title}](#{_anchor(f'keys of {title}')})"

    def table(self, keys):
        yield "| Key | Takes | Default | Meaning |\n| --- | --- | --- | --- |"
        for name, key in keys.items():
            yield f"| `{name}` | {self.takes(key.schema)} | {_default(key.default)} | {key.about} |"
        yield ""

    def tables(self):
        done = 0
        while done < len(self.found):
            title, record = list(self.found.items())[done]
            yield f"### Keys of {title}\n"
            yield from self.table(record.keys)
            done += 1


def _records(schema):
    if isinstance(schema, shapes.RecordOf):
        return [schema]
    if isinstance(schema, charts._AnyState):
        return [charts.STATE]
    held = (getattr(schema, name) for name in dir(schema))
    return [record for record in held if isinstance(record, shapes.RecordOf)]


def _either(words):
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} or {words[-1]}"


def _plural(words):
    words = re.sub(r"\[(.*?)( (?:of|to) [^\]]*)?\]", r"[\1s\2]", words)
    return re.sub(r"(?<![-#])\b(name|node|path|expression|duration)\b", r"\1s", words)


def _anchor(title):
    return re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")


def _default(value):
    if value is shapes.REQUIRED:
        return "required"
    if isinstance(value, bool):
        return f"`{json.dumps(value)}`"
    if isinstance(value, int | float):
        return f"{value:,.10g}"
    return f"`{value}`" if isinstance(value, str) else ""


def _by_family(declarations, families):
    prefixes = {f"gumption.{prefix}": title for title, (_, own) in families.items() for prefix in own}
    members = {title: [] for title in families}
    for declaration in declarations:
        module = getattr(declaration.build, "func", declaration.build).__module__
        members[prefixes[max(filter(module.startswith, prefixes), key=len)]].append(declaration)
    return members


def _nodes():
    mappings, members = Mappings(), _by_family(NODE_TYPES.values(), NODE_FAMILIES)
    yield f"# Node reference\n\n{NOTICE}\n"
    yield "Every key of every [node](nodes.md), and of kinds and scenarios. Each family's page has its rules.\n"
    yield "| Family | Nodes |\n| --- | --- |"
    for title, nodes in members.items():
        links = ", ".join(f"[`{node.key}`](#{node.key})" for node in nodes)
        yield f"| [{title}]({NODE_FAMILIES[title][0]}) | {links} |"
    yield f"| [Definitions](definitions.md) | {mappings.takes(KindSchema())}, {mappings.takes(SCENARIO)} |"
    yield "\n## Any node\n"
    yield from mappings.table(COMMON_KEYS)
    for title, nodes in members.items():
        yield f"## {title}\n"
        for node in nodes:
            yield f"### `{node.key}`\n\n{node.about}\n\nTakes: {mappings.takes(node.value)}.\n"
            if node.options:
                yield from mappings.table(node.options)
    yield "## Mappings\n"
    yield from mappings.tables()


def _functions():
    yield f"# Function reference\n\n{NOTICE}\n"
    yield "The built-in functions of [expressions](expressions.md). `[x]` is optional, and `...` repeats.\n"
    for title, functions in _by_family(FUNCTIONS.values(), FUNCTION_FAMILIES).items():
        yield f"## {title}\n\nSee [the rules]({FUNCTION_FAMILIES[title][0]}).\n"
        yield "| Function | Result |\n| --- | --- |"
        for function in sorted(functions, key=lambda function: function.name):
            yield f"| `{function.name}({function.parameters})` | {function.about} |"
        yield ""


def pages():
    return {"node-reference.md": "\n".join(_nodes()), "function-reference.md": "\n".join(_functions())}


def _wrapped(opening, items, closing):
    """Fills lines with whole items, which is far shorter than the formatter's one item to a line."""
    joined = ", ".join(item.replace(" ", "\0") for item in items)
    text = opening.replace(" ", "\0") + joined + closing.replace(" ", "\0")
    return textwrap.fill(text, 120, subsequent_indent="    ", break_long_words=False).replace("\0", " ")


def _stub_entry(builder):
    header = _wrapped(f"def {builder.name}(", builder.parameters, f") -> {builder.result.__name__}:")
    about = textwrap.fill(f'"""{builder.about}"""', 120, initial_indent="    ", subsequent_indent="    ")
    return f"{header}\n{about}"


def stub():
    """The text of the builders' stub."""
    functions = [name for name in build.__all__ if name.islower() and name != "types"]
    handwritten = [name for name in functions if getattr(build, name).__module__ != build.__name__]
    builders = [derive(name) for name in functions if name not in handwritten]
    signatures = " ".join(word for one in builders for word in (*one.parameters, one.result.__name__))
    used = set(re.findall(r"\w+", signatures)) & vars(build.types).keys()
    types = sorted(used - {"Any", "Mapping", "Node", "Sequence"})
    lines = [
        "# Made by `python docs/reference.py`. Edit the declarations, not this file.",
        "# ruff: noqa: E501, I001",
        "# fmt: off",
        "from collections.abc import Mapping, Sequence",
        "from typing import Any, Literal, Unpack",
        "from gumption.brains.tree.custom_node import CustomNode",
        "from gumption.build import types as types",
        _wrapped("from gumption.build._handwritten import (", [f"{n} as {n}" for n in handwritten], ")"),
        _wrapped("from gumption.build.types import (", ["Kind as Kind", "Node as Node", *types], ")"),
        "from gumption.core.registry import Action\n",
        *map(_stub_entry, builders),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    STUB.write_text(stub(), "utf-8", newline="\n")
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8", newline="\n")
