"""The declaration of a method, and the parsing of its parameters."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Protocol, get_type_hints

import msgspec
from msgspec import inspect as types

from gumption.core.errors import suggest
from gumption.engine.commands.base import about as about
from gumption.engine.commands.base import untyped
from gumption.server.columns import NON_FINITE, Writer
from gumption.server.edits import Edits
from gumption.server.errors import INVALID_PARAMS, RpcError
from gumption.server.limits import Limits
from gumption.server.worlds import ServedWorld, Worlds
from gumption.world.world import World

DEFAULT_WORLD = "default"


Source = Annotated[
    Any, untyped("A path, `{text, format, name?}` or the structure itself.", "string", "object")
]
MapSource = Annotated[
    Any,
    untyped(
        "A path, rows of cells, or `{file}`, `{cells}` or `{text, format?}` with the options of `load_map`.",
        "string",
        "array",
        "object",
    ),
]
Fields = Annotated[dict[str, Any], about("Values by field name.")]
Columns = Annotated[dict[str, Any], about("By field name: an array, a raw column, or one value for all.")]


class Params(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class InWorld(Params, kw_only=True):
    """A method with such parameters runs in its world's queue."""

    world: Annotated[str, about("The world's name.", min_length=1, max_length=200)] = DEFAULT_WORLD


def copy_fields(name: str, source: type[msgspec.Struct], base: type[Params], doc: str | None = None) -> Any:
    """A subclass of `base` that also has the fields of `source`."""
    fields = [(field.name, field.type, _default_of(field)) for field in msgspec.structs.fields(source)]
    return msgspec.defstruct(name, fields, bases=(base,), kw_only=True, namespace={"__doc__": doc})


def _default_of(field: msgspec.structs.FieldInfo) -> Any:
    factory = field.default_factory
    return field.default if factory is msgspec.NODEFAULT else msgspec.field(default_factory=factory)


class ServiceView(Protocol):
    """What handlers use of the service."""

    folder: Path | None
    limits: Limits
    methods: Mapping[str, Method]
    worlds: Worlds
    stopping: bool

    def set_up(self, world: World) -> None: ...


class Call:
    """What a handler works with. `served` is there if the method needs a world that exists."""

    served: ServedWorld

    def __init__(self, service: ServiceView, binary: bool) -> None:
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
    def _type_info(self) -> types.Type:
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
            return msgspec.convert(_coerced(given, self._type_info), self.params)
        except msgspec.ValidationError as error:
            unknown = re.fullmatch(r"Object contains unknown field `(.*)`", str(error))
            hint = suggest(unknown[1], self.params.__struct_fields__, "It takes") if unknown else ""
            raise RpcError(INVALID_PARAMS, f"{self.name}: {error}. {hint}".rstrip()) from None


def summary_of(declaration: object) -> str:
    return " ".join((inspect.getdoc(declaration) or "").split())


def method(
    name: str, result: Any, in_world: bool = False, **options: Any
) -> Callable[[Callable[[Call, Any], Any]], Method]:
    """The handler's docstring is the summary, and the annotation of its `params` says what it takes.

    `in_world` adds the `world` parameter to a struct that is also a part of `frame`.
    """

    def declare(handler: Callable[[Call, Any], Any]) -> Method:
        params = get_type_hints(handler)["params"]
        if in_world:
            params = copy_fields(f"{params.__name__}InWorld", params, InWorld)
        return Method(name, summary_of(handler), params, result, handler, **options)

    return declare


def _coerced(value: Any, info: types.Type) -> Any:
    """Allow for languages that have one type of number, or one type of table."""
    match info:
        case types.Metadata():
            return _coerced(value, info.type)
        case types.UnionType():
            for option in info.types:
                value = _coerced(value, option)
        case types.IntType() | types.LiteralType() if type(value) is float and value.is_integer():
            return int(value)
        case types.FloatType() if type(value) is str:
            return NON_FINITE.get(value, value)
        case types.ListType() if isinstance(value, list) or value == {}:
            return [_coerced(item, info.item_type) for item in value]
        case types.DictType() | types.StructType() if value == []:
            return {}
        case types.DictType() if isinstance(value, dict):
            return {key: _coerced(item, info.value_type) for key, item in value.items()}
        case types.StructType() if isinstance(value, dict):
            known = {field.name: field.type for field in info.fields}
            return {key: _coerced(item, known[key]) if key in known else item for key, item in value.items()}
    return value
