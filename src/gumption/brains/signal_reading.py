"""`signal.amount` and `signal(hit).amount` in expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from gumption.brains import signal_values as v
from gumption.brains.signal_queues import NAME_MASK, TICKET_SHIFT, signals_in
from gumption.brains.signals import Mailbox, triggers
from gumption.core.errors import Location, Problem, log
from gumption.core.layout import ID
from gumption.core.symbols import symbol
from gumption.core.types import BOOL, ENTITY, FLOAT, INT, TEXT, UNKNOWN, Type
from gumption.expressions import access, values
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.values import ExpressionError, Value, article
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


class Trigger(NamedTuple):
    """A transition's signals, and the columns of its chart's queues. A column that is not there is -1."""

    signals: Sequence[str]
    prefix: bool
    raised: int
    arrived: int


class SignalReader(Struct):
    """It reads the waiting signal that triggers `listener`, or without one a signal that has been handled."""

    mailbox: Mailbox
    store: v.SignalValues
    key: float  # 0 for the signal's name.
    name: float  # Of the handled signal, or 0 for the latest.
    listener: int
    raised: int
    arrived: int
    accepted: int  # A bit for each tag.
    on_mismatch: Annotated[Callable[[int], None], "void(i8)"] | None


@kernel("i8(SignalReader, i8)")
def _triggering(reader: SignalReader, row: int) -> int:
    """Or -1. Raised signals are handled one at a time, and before the others."""
    mailbox = reader.mailbox
    data = mailbox.table.data
    if reader.raised >= 0 and data[reader.raised, row]:
        oldest = signals_in(mailbox.queues, int(data[reader.raised, row]))[0]
        if triggers(mailbox, oldest, reader.listener):
            return oldest  # type: ignore[no-any-return]
    for signal in signals_in(mailbox.queues, int(data[reader.arrived, row])):
        if triggers(mailbox, signal, reader.listener):
            return signal  # type: ignore[no-any-return]
    return -1


@kernel("f8[:, ::1](SignalReader, u4[::1], f8[:, ::1])")
def _read(reader: SignalReader, rows: Rows, _: Floats) -> Floats:
    """A tag, which is 0 where there is no value, and three cells."""
    mailbox, store = reader.mailbox, reader.store
    found: Floats = memory.zeros((v.WIDTH - 1, len(rows)), np.float64)
    for i in range(len(rows)):
        entity, name, holder = mailbox.table.data[ID, rows[i]], reader.name, -reader.name
        if reader.listener >= 0:
            signal = _triggering(reader, int(rows[i]))
            if signal >= 0:
                name, holder = mailbox.symbols[signal & NAME_MASK], float(signal >> TICKET_SHIFT)
        elif name == 0:
            name = store.entries[v.find(store, entity, v.LATEST, 0.0), v.X]
            holder = -name
        if reader.key == 0:
            found[0, i], found[1, i] = v.TEXT_TAG, name
            continue
        place = v.find(store, entity, holder, reader.key)
        tag = int(store.entries[place, v.TAG])
        if reader.accepted >> tag & 1:
            for part in range(len(found)):
                found[part, i] = store.entries[place, v.TAG + part]
        elif place and reader.on_mismatch is not None:
            reader.on_mismatch(tag)
    return found


def signal_value(compiler: Compiler[Any], node: ast.Attribute, expect: Type | None) -> Value:
    """Only its place in the expression can say which type a value has, since the game may send anything."""
    linker, key, at = compiler.linker, node.attr, compiler.expr.place(node)
    point = compiler.settings.point
    type_ = {"name": TEXT, "sender": ENTITY}.get(key) or expect or FLOAT
    type_ = type_ if v.tag_of(type_) or type_ == UNKNOWN else FLOAT
    reader = _reader(compiler, node)
    if type_ == UNKNOWN:
        return values.POISON
    tags = {v.tag_of(type_), *([v.BOOL_TAG] * type_.is_number), *([v.ENTITY_TAG] * (type_ == point))}
    reader.accepted = sum(1 << tag for tag in (range(1, len(v.TYPES) + 1) if type_ == BOOL else tags))
    reader.on_mismatch = partial(_warn, at, key, type_, set[int]())
    tag, *cells = t.call(t.Callee(partial(_read, reader), v.WIDTH - 1), compiler.reached, ())
    first, is_entity = cells[0], t.equal(tag, v.ENTITY_TAG)
    if type_ == BOOL:
        is_set = t.any_of(~t.equal(cell, 0.0) for cell in cells)
        return Value(BOOL, (t.select(is_entity, access.exists(linker, first), is_set),))
    ok = t.TRUE if key in ("name", "sender") else t.less(0.0, tag)
    if type_ == INT:
        ok &= t.equal(t.floor(first), first)
    elif type_.names:
        ok &= t.any_of(t.equal(first, symbol(name)) for name in type_.names)
    found = Value(type_, tuple(cells[: type_.width]), ok)
    if type_ != point:
        return found
    return values.choose(is_entity, access.field_through(linker, Value(ENTITY, (first,)), "pos", at), found)


def _reader(compiler: Compiler[Any], node: ast.Attribute) -> SignalReader:
    linker, key = compiler.linker, 0.0 if node.attr == "name" else symbol(node.attr)
    mailbox: Mailbox = linker.use_mailbox()
    mailbox.values = store = linker.host.outbox.values
    reader = SignalReader(mailbox=mailbox, store=store, key=key, listener=-1)
    if isinstance(call := node.value, ast.Call):
        if len(call.args) != 1 or call.keywords:
            raise ExpressionError("signal takes one name", "Write it like signal(hit).amount.")
        name = compiler.word(call.args[0], "a signal")
        mailbox.listen([name], on_arrival=True)
        reader.name = linker.view.state.symbols.add(name)
    elif (trigger := linker.triggers.get(compiler.scope.node)) is not None:
        reader.listener = mailbox.listen(trigger.signals, trigger.prefix)
        reader.raised, reader.arrived = trigger.raised, trigger.arrived
    return reader


def _warn(at: Location, key: str, wanted: Type, warned: set[int], tag: int) -> None:
    if tag not in warned:
        warned.add(tag)
        message = f"signal.{key} is {article(v.TYPES[tag - 1])}, and is read here as {article(wanted)}"
        log.warning(
            "%s", Problem(at, message, "It has no value here. `set` a field of its type, and use that.")
        )
