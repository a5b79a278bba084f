"""What a method is, and the reading of its parameters."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

import msgspec
from msgspec import Meta
from msgspec import inspect as types

from gumption.core.errors import suggest
from gumption.server.columns import NON_FINITE, Writer
from gumption.server.edits import Edits
from gumption.server.errors import INVALID_PARAMS, RpcError
from gumption.server.worlds import Served
from gumption.world.world import World

if TYPE_CHECKING:
    from gumption.server.service import Service

DEFAULT_WORLD = "default"


def about(description: str, **constraints: Any) -> Meta:
    return Meta(description=description, **constraints)


def loose(description: str, *json_types: str) -> Meta:
    """For a value that its handler checks."""
    return Meta(description=description, extra_json_schema={"type": list(json_types)})


Id = Annotated[Any, loose("An entity's id.", "integer", "string")]
Ids = Annotated[
    Any, loose("Entities' ids: an array, a raw column or one id.", "array", "object", "integer", "string")
]
Source = Annotated[Any, loose("A path, `{text, format, name?}` or the structure itself.", "string", "object")]
MapSource = Annotated[
    Any,
    loose(
        "A path, rows of cells, or `{file}`, `{cells}` or `{text, format?}` with the options of `load_map`.",
        "string",
        "array",
        "object",
    ),
]
Fields = Annotated[dict[str, Any], about("Values by field name.")]
Columns = Annotated[dict[str, Any], about("By field name: an array, a raw column, or one value for all.")]
Point = Annotated[list[float], about("Two or three numbers.", min_length=2, max_length=3)]
Name = Annotated[str, Meta(min_length=1)]


class Params(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class InWorld(Params, kw_only=True):
    """A method with such parameters runs in its world's queue."""

    world: Annotated[str, about("The world's name.", min_length=1, max_length=200)] = DEFAULT_WORLD


class Call:
    """What a handler works with. `served` is there if the method needs a world that exists."""

    served: Served

    def __init__(self, service: Service, binary: bool) -> None:
        self.service, self.limits, self.binary = service, service.limits, binary

    @property
    def world(self) -> World:
        return self.served.world

    @property
    def writer(self) -> Writer:
        return Writer(self.served.ids, self.binary)

    def edits(self) -> Edits:
        return Edits(self.served, self.limits)


@dataclass(frozen=True)
class Method:
    """`result` is a type that describes the answer. `lane` is the queue of slow work that has no world."""

    name: str
    summary: str
    params: type[Params]
    result: Any
    handler: Callable[[Call, Any], Any]
    lane: str | None = None
    makes_world: bool = False

    @cached_property
    def has_world(self) -> bool:
        return issubclass(self.params, InWorld)

    @cached_property
    def _shape(self) -> types.Type:
        return types.type_info(self.params)

    def read(self, given: Any) -> Params:
        given = {} if given is None or given == [] else given
        if not isinstance(given, dict):
            raise RpcError(INVALID_PARAMS, f"{self.name} takes its parameters by name, in an object")
        try:
            return msgspec.convert(given, self.params)
        except msgspec.ValidationError:
            pass
        try:
            return msgspec.convert(_eased(given, self._shape), self.params)
        except msgspec.ValidationError as error:
            unknown = re.fullmatch(r"Object contains unknown field `(.*)`", str(error))
            hint = suggest(unknown[1], self.params.__struct_fields__, "It takes") if unknown else ""
            raise RpcError(INVALID_PARAMS, f"{self.name}: {error}. {hint}".rstrip()) from None


def method(name: str, result: Any, **options: Any) -> Callable[[Callable[[Call, Any], Any]], Method]:
    """The handler's docstring is the summary, and the annotation of its `params` says what it takes."""

    def declare(handler: Callable[[Call, Any], Any]) -> Method:
        summary = " ".join((inspect.getdoc(handler) or "").split())
        return Method(name, summary, get_type_hints(handler)["params"], result, handler, **options)

    return declare


def _eased(value: Any, shape: types.Type) -> Any:
    """Allow for languages that have one type of number, or one type of table."""
    match shape:
        case types.Metadata():
            return _eased(value, shape.type)
        case types.UnionType():
            for option in shape.types:
                value = _eased(value, option)
        case types.IntType() | types.LiteralType() if type(value) is float and value.is_integer():
            return int(value)
        case types.FloatType() if type(value) is str:
            return NON_FINITE.get(value, value)
        case types.ListType() if isinstance(value, list) or value == {}:
            return [_eased(item, shape.item_type) for item in value]
        case types.DictType() | types.StructType() if value == []:
            return {}
        case types.DictType() if isinstance(value, dict):
            return {key: _eased(item, shape.value_type) for key, item in value.items()}
        case types.StructType() if isinstance(value, dict):
            known = {field.name: field.type for field in shape.fields}
            return {key: _eased(item, known[key]) if key in known else item for key, item in value.items()}
    return value
