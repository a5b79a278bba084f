"""The methods, and the parts of `frame`, that are derived from the engine's commands."""

from functools import partial
from typing import Annotated, Any

from gumption.engine.commands.base import Command, about
from gumption.engine.playback import COMMANDS
from gumption.server.method import Call, InWorld, Method, Params, copy_fields, summary_of


def _handle(command: type[Command], call: Call, params: Params) -> bool:
    return call.edits().prepare(command, params)() is not False


def _method(name: str, command: type[Command]) -> Method:
    params = copy_fields(f"{command.__name__}InWorld", command, InWorld)
    return Method(name, summary_of(command), params, bool, partial(_handle, command))


def _frame_field(command: type[Command], key: str, description: str) -> tuple[str, Any, Any]:
    item = copy_fields(command.__name__, command, Params, f"The parameters of `{command.method}`.")
    return key, Annotated[list[item], about(description)], []  # type: ignore[valid-type]


_METHODS = [_method(command.method, command) for command in COMMANDS if command.method]
ENTITY_METHODS = [method for method in _METHODS if method.name.startswith("entities.")]
INPUT_METHODS = [method for method in _METHODS if method not in ENTITY_METHODS]
FRAME_COMMANDS = {command.frame_key[0]: command for command in COMMANDS if command.frame_key}
FRAME_FIELDS = [_frame_field(command, *command.frame_key) for command in COMMANDS if command.frame_key]
