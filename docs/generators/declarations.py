"""node-reference.md and function-reference.md, from the declarations of nodes and functions."""

import json
import re

from generators import NOTICE
from gumption.brains.chart import definition as charts
from gumption.brains.spec import COMMON_KEYS
from gumption.brains.tree import reserve
from gumption.brains.vocabulary import FUNCTIONS, NODE_TYPES
from gumption.documents import schemas as shapes
from gumption.engine.definitions.reading import SCENARIO, KindSchema

# Families by the module that declares a node or function. The longest matching prefix counts.
NODE_FAMILIES = {
    "Leaves": ("trees.md", ["brains.leaves"]),
    "Trees": ("trees.md", ["brains.tree"]),
    "Recoveries and queues": (
        "trees.md",
        [f"brains.tree.{name}" for name in ("recovery", "pipeline", "round_robin", "for_each", "written")],
    ),
    "Utility AI": ("utility.md", ["brains.utility"]),
    "Statecharts": ("statecharts.md", ["brains.chart", "brains.signal_node"]),
    "Task networks": ("planners.md", ["brains.htn"]),
    "Goal-oriented planning": ("planners.md", ["brains.goap"]),
    "Movement": ("movement.md", ["brains.steering", "brains.leaves.move_to"]),
    "Combat": ("combat.md", ["brains.leaves.attack"]),
    "Senses": ("senses.md", ["brains.leaves.noise"]),
    "Spawning": ("jobs.md", ["brains.spawn_nodes"]),
    "Spatial reasoning": ("senses.md", ["brains.positions"]),
}
FUNCTION_FAMILIES = {
    "Numbers, vectors, lists and chance": ("expressions.md", ["expressions"]),
    "Neighbours": ("expressions.md", ["senses.nearby"]),
    "Memory": ("senses.md", ["senses.memory_functions"]),
    "The map": ("movement.md", ["senses.map_functions", "brains.reachable"]),
    "Influence": ("senses.md", ["senses.influence"]),
    "States and signals": ("statecharts.md", ["brains"]),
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
    "Fields": "[field declarations](definitions.md)",
    "AnyNode": "node",
    "AnyCurve": "[curve](utility.md)",
    "TaskSchema": "[subtree](trees.md)",
    "SubtreeName": "name or path",
    "MapSchema": "[map](movement.md)",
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
    if isinstance(schema, reserve.Reservation):
        return [reserve._ITEM]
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


def nodes_page():
    mappings, members = Mappings(), _by_family(NODE_TYPES.values(), NODE_FAMILIES)
    yield f"# Node reference\n\n{NOTICE}\n"
    yield "Every key of every [node](trees.md), and of kinds and scenarios. Each family's page has its rules.\n"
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


def functions_page():
    yield f"# Function reference\n\n{NOTICE}\n"
    yield "The built-in functions of [expressions](expressions.md). `[x]` is optional, and `...` repeats.\n"
    for title, functions in _by_family(FUNCTIONS.values(), FUNCTION_FAMILIES).items():
        yield f"## {title}\n\nSee [the rules]({FUNCTION_FAMILIES[title][0]}).\n"
        yield "| Function | Result |\n| --- | --- |"
        for function in sorted(functions, key=lambda function: function.name):
            yield f"| `{function.name}({function.parameters})` | {function.about} |"
        yield ""
