"""Python objects whose annotated attributes kernels can use too.

    class Motor(Struct):
        table: Table                 # Another struct. With `| None`, a kernel tests `is not None`.
        gears: Sequence[Gear]        # Structs, which a kernel takes `len` of and indexes.
        columns: IntVector           # An array type from `native/arrays.py`. It is empty until it is set.
        radius: float                # An int, a float or a bool, which only Python writes.
        steps: WritableInt           # One that kernels write too. Python reads it more slowly.
        on_hit: Annotated[Callable[[Rows], None], "void(u4[::1])"]

A function field holds a kernel, a `partial(kernel, struct)` or a Python function, and a kernel calls all three
alike. Python is given copies of arrays, and an exception that it raises passes up through the kernels.

Attributes that the class does not annotate are ordinary ones. A list or an array that a field holds must be
assigned again to change its length. What an assignment replaces lasts until the running kernels have returned.

Ctrl-C can stop Python at any call or loop, so a setter makes none once it has begun to change its field. Where
several fields must agree, assign last the one that a kernel tests.
"""

from __future__ import annotations

import sys
from array import array
from collections.abc import Callable, Sequence
from functools import cache, partial
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Self,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from gumption.native import arena, extension
from gumption.native.kernel import ENTRY_POINTS
from gumption.native.signatures import Parameter, Signature, parse, parse_list

WritableInt = Annotated[int, "writable"]
WritableFloat = Annotated[float, "writable"]
WritableBool = Annotated[bool, "writable"]

_SCALARS = {int: np.dtype("i8"), float: np.dtype("f8"), bool: np.dtype("b1")}


class Field(NamedTuple):
    """`offset` is in 64-bit words. A function takes two: its entry point, and its first argument or 0."""

    name: str
    offset: int
    form: Literal["scalar", "array", "struct", "structs", "function"]
    type: Any  # A `Parameter`, or for a function a `Signature`.
    optional: bool = False
    writable: bool = False

    @property
    def words(self) -> int:
        return 2 if self.form in ("structs", "function") else self.type.slots


class Struct:
    """The constructor sets fields by name. A subclass may have its own, and need not call this one."""

    _size: ClassVar[int]
    address: int

    def __new__(cls, *_: Any, **__: Any) -> Self:
        if "_size" not in vars(cls):
            _add_descriptors(cls)
        struct = super().__new__(cls)
        memory = arena.zeros(max(cls._size, 1))
        words = memory.data.cast("B")
        address = extension.module().address_of(memory)
        vars(struct).update(address=address, _ints=words.cast("q"), _floats=words.cast("d"))
        return struct

    def __init__(self, **fields: Any) -> None:
        for name, value in fields.items():
            if name not in fields_of(type(self)):  # type: ignore[arg-type]
                raise TypeError(f"{type(self).__name__} has no field {name}")
            setattr(self, name, value)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} holds addresses, and cannot be copied or pickled")


@cache
def fields_of(struct_class: type) -> dict[str, Field]:
    """Those of its bases come first, so a kernel that takes a base takes a subclass too."""
    fields: dict[str, Field] = {}
    offset, names = 0, vars(sys.modules[struct_class.__module__])
    for name, hint in get_type_hints(struct_class, include_extras=True).items():
        if name != "address" and get_origin(hint) is not ClassVar:
            field = fields[name] = _field(name, offset, hint, names)
            offset += field.words
    return fields


def _field(name: str, offset: int, hint: Any, names: dict[str, Any]) -> Field:
    optional = get_origin(hint) in (Union, UnionType)
    if optional:
        (hint,) = (one for one in get_args(hint) if one is not NoneType)
    hint, note = get_args(hint) if get_origin(hint) is Annotated else (hint, "")
    if note.endswith(")"):
        return Field(name, offset, "function", parse(note, names), optional)
    if isinstance(hint, type) and issubclass(hint, Struct):
        return Field(name, offset, "struct", Parameter(hint), optional)
    if not optional:
        if note.endswith("::1]"):
            return Field(name, offset, "array", parse_list(note, names)[0])
        if get_origin(hint) is Sequence:
            return Field(name, offset, "structs", Parameter(get_args(hint)[0]))
        if hint in _SCALARS:
            return Field(name, offset, "scalar", Parameter(_SCALARS[hint]), writable=note == "writable")
    raise TypeError(
        f"a kernel cannot use {name}: {hint}. Annotate it where it is assigned, not in the class."
    )


def _add_descriptors(struct_class: type[Struct]) -> None:
    fields = fields_of(struct_class)  # type: ignore[arg-type]
    for name, field in fields.items():
        descriptor = _WritableScalar if field.writable else _DESCRIPTORS[field.form]
        setattr(struct_class, name, descriptor(field, f"{struct_class.__name__}.{name}"))
    struct_class._size = sum(field.words for field in fields.values())  # noqa: SLF001


class _Mirrored:
    """It has no `__get__`, so Python reads the instance's own attribute at full speed."""

    def __init__(self, field: Field, label: str) -> None:
        self.field, self.name, self.offset, self.label = field, field.name, field.offset, label
        self.end, self.retire = field.offset + field.words, extension.module().retire


class _Scalar(_Mirrored):
    def __init__(self, field: Field, label: str) -> None:
        super().__init__(field, label)
        self.words = "_floats" if field.type.element.kind == "f" else "_ints"

    def __set__(self, struct: Struct, value: Any) -> None:
        own = struct.__dict__
        own[self.words][self.offset] = own[self.name] = value


class _WritableScalar(_Scalar):
    def __get__(self, struct: Struct, _: object) -> Any:
        return struct.__dict__[self.words][self.offset]


class _Array(_Mirrored):
    def __init__(self, field: Field, label: str) -> None:
        super().__init__(field, label)
        self.store = extension.module().array_setter(label, (field.type.for_runtime("it"),))
        self.blank = array("q", [0] * field.words)

    def __set__(self, struct: Struct, value: Any) -> None:
        own, words = struct.__dict__, self.blank[:]
        value = self.store(words.buffer_info()[0], value)
        self.retire(own.get(self.name))
        own["_ints"][self.offset : self.end], own[self.name] = words, value


class _Reference(_Mirrored):
    def __set__(self, struct: Struct, value: Any) -> None:
        own = struct.__dict__
        words, held = ((0,), None) if value is None and self.field.optional else self.words_for(value)
        self.retire((own.get(self.name), own.get(self.label)))
        own["_ints"][self.offset], own["_ints"][self.end - 1] = words[0], words[-1]
        own[self.name], own[self.label] = value, held

    def words_for(self, value: Any) -> tuple[Sequence[int], object]:
        """With whatever else those words point to."""
        return (self.address_of(value),), None

    def address_of(self, value: Any) -> int:
        if not isinstance(value, self.field.type.element):
            raise TypeError(f"{self.label} takes a {self.field.type.element.__name__}, not {value!r}")
        return value.address  # type: ignore[no-any-return]


class _Structs(_Reference):
    def words_for(self, value: Any) -> tuple[Sequence[int], object]:
        addresses = arena.zeros(len(value))
        addresses[:] = [self.address_of(one) for one in value]
        return (extension.module().address_of(addresses), len(addresses)), (addresses, tuple(value))


class _Function(_Reference):
    def __init__(self, field: Field, label: str) -> None:
        super().__init__(field, label)
        self._wrap: Callable[[Any], Any] | None = None

    def words_for(self, value: Any) -> tuple[Sequence[int], object]:
        module, wanted = extension.module(), self.field.type
        is_bound = isinstance(value, partial) and len(value.args) == 1 and isinstance(value.args[0], Struct)
        function, bound = (value.func, value.args) if is_bound else (value, ())
        if (source := ENTRY_POINTS.get(function) if type(function) is type(len) else None) is None:
            if not callable(value):
                raise TypeError(f"{self.label} takes a function, not {value!r}")
            self._wrap = self._wrap or module.python_caller(self.label, *extension.described(wanted, ()))
            held, entry, subject = self._wrap(value)
            return (entry, subject), held
        parameters, results = source.signature
        fits = not bound or (parameters[0].is_struct and isinstance(bound[0], parameters[0].element))
        if not fits or Signature(parameters[len(bound) :], results) != wanted:
            raise TypeError(f"{self.label} cannot hold {source.name}, whose signature is {source.declared}")
        return (extension.addresses(module)[source.name], bound[0].address if bound else 0), None


_DESCRIPTORS: dict[str, type[_Mirrored]] = {
    "scalar": _Scalar,
    "array": _Array,
    "struct": _Reference,
    "structs": _Structs,
    "function": _Function,
}
