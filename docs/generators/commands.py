"""command-line.md, from the commands' help."""

import inspect

import typer

from generators import NOTICE, table
from gumption.cli.app import build_app

# The page of the manual that explains each command's subject.
TOPICS = {
    "demo": "[the recipes](recipes.md)",
    "run": "[definitions](definitions.md) and [debugging](debugging.md)",
    "replay": "[saves and replays](saves.md)",
    "check": "[definitions](definitions.md)",
    "convert": "[importing](importing.md)",
    "plan": "[planners](planners.md)",
    "path": "[maps](maps.md)",
    "bake": "[navigation meshes](navmeshes.md)",
    "serve": "[the AI server](server.md)",
    "inspect": "[the inspector](inspector.md)",
    "sweep": "[sweeps](sweeps.md)",
    "new": "[the tutorial](tutorial.md)",
    "schema": "[definitions](definitions.md)",
}
# Options that a command shares with another are described under the other.
DESCRIBED_UNDER = {"demo": "run", "check": "path", "bake": "path"}


def page():
    app = typer.main.get_command(build_app([]))
    yield f"# Command line\n\n{NOTICE}\n"
    yield "Installing Gumption adds the command `gumption`. `gumption --version` prints the version.\n"
    rows = [(f"[`{_usage(one)}`](#{name})", _help(one)[0]) for name, one in app.commands.items()]
    yield from table(["Command", "Job"], rows)
    yield f"{_help(app)[1]}\n"
    for name, command in app.commands.items():
        summary, rest = _help(command)
        yield f"## {name}\n\n{summary}" + (f" See {TOPICS[name]}.\n" if name in TOPICS else "\n")
        other = DESCRIBED_UNDER.get(name)
        theirs = (
            [_row(one) for one in app.commands[other].params if _row(one)[0] != "`--json`"] if other else []
        )
        shared = [one for one in command.params if _row(one) in theirs]
        own = [one for one in command.params if one not in shared]
        yield from table(["Argument", "Default", "Meaning"], map(_row, own))
        if shared:
            flags = ", ".join(f"`{one.opts[0]}`" for one in shared)
            yield f"It also takes these options of [`{other}`](#{other}): {flags}.\n"
        yield f"{rest}\n"


def _help(command):
    return inspect.cleandoc(command.help).partition("\n\n")[::2]


def _usage(command):
    arguments = [one.metavar for one in command.params if one.param_type_name == "argument"]
    return " ".join(["gumption", command.name, *arguments])


def _row(parameter):
    if parameter.param_type_name == "argument":
        names = [parameter.metavar]
    else:
        value = f" {parameter.metavar}" if parameter.metavar else ""
        names = [name + value for name in (*parameter.opts, *parameter.secondary_opts)]
    if isinstance(parameter.show_default, str):
        default = parameter.show_default
    elif parameter.envvar:
        default = f"`${parameter.envvar}`"
    else:
        is_shown = parameter.show_default and parameter.default is not None and parameter.default is not False
        default = str(parameter.default) if is_shown else ""
    return ", ".join(f"`{name}`" for name in names), default, parameter.help
