"""The spawns and despawns that nodes ask for, which the commit makes once the writes are done.

Spawns come first, in the order of their spawners. Despawns follow by the name of the kind, and in entity order.

The commit's kernel adds and removes the rows. Python is called only to grow a table, to set object fields, to halt
a brain or stop a body, and to give new rows to a kind that has work in a tick.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Final

import numpy as np

from gumption.core.commit import Commit
from gumption.core.directory import FieldColumns, columns_in, locate
from gumption.core.event_log import PlainEvent, record_events
from gumption.core.layout import ID
from gumption.core.state import State, add_entities, remove_entities
from gumption.core.table import SLOTS, Table
from gumption.core.types import ENTITY
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableInt

_RECIPE, _SPAWNER = range(2)
_HEADER: Final = 2


class FloatQueue(Struct):
    words: Vector
    used: WritableInt
    grow: Annotated[Callable[[int], None], "void(i8)"]

    def __init__(self) -> None:
        self.words, self.grow = np.empty(64), self._grow

    def _grow(self, needed: int) -> None:
        self.words = np.concatenate([self.words[: self.used], np.empty(2 * needed - self.used)])


@kernel(inline=True)
def _add_words(queue: FloatQueue, count: int) -> Floats:
    start = queue.used
    if start + count > len(queue.words):
        queue.grow(start + count)
    queue.used = start + count
    return queue.words[start : start + count]


class Population(Struct):
    """One kind's. `spawned` and `despawned` are the numbers of its events."""

    table: Table
    number: int  # Of the table, in the directory.
    is_plain: bool  # Whether a kernel can remove its entities.
    coming: WritableInt
    spawned: int
    despawned: int


class Recipe(Struct):
    """Which fields of which kind a spawn gives, and the spawner's field that takes the new entity."""

    population: Population
    number: int
    into: FieldColumns | None
    layout_version: int  # That `columns` and `counters` are for.
    columns: IntVector
    counters: IntVector
    look_up: Annotated[Callable[[], None], "void()"]

    def __init__(
        self, population: Population, number: int, fields: Sequence[str], into: FieldColumns | None
    ) -> None:
        self.population, self.number, self.into, self._fields = population, number, into, fields
        self.layout_version, self.look_up = -1, self._look_up

    def _look_up(self) -> None:
        table = self.population.table
        layout, every = table.layout, range(len(table.layout.columns))
        columns = [column for name in self._fields for column in every[layout.fields[name].columns]]
        counters = [layout.counters[name] for name in self._fields if name in layout.counters]
        self.columns, self.counters = np.array(columns, np.int64), np.array(counters, np.int64)
        self.layout_version = table.layout_version


class LifeCycle(Struct):
    state: State
    commit: Commit
    populations: Sequence[Population]  # By name.
    recipes: Sequence[Recipe]
    spawns: FloatQueue  # Each is a header and the cells of its recipe's fields.
    coming: WritableInt
    most: int  # How many entities of all kinds the nodes may bring a world to, or 0 for any number.
    despawns: FloatQueue  # Each is the entity, and the agent that asked.
    halt_and_remove: Annotated[Callable[[int, Rows], None], "void(i8, u4[::1])"]  # The simulation sets it.

    def __init__(self, state: State, commit: Commit) -> None:
        self.state, self.commit, self.spawns, self.despawns = state, commit, FloatQueue(), FloatQueue()
        self.populations, self.recipes, self.most = [], [], 0
        self._populations: dict[str, Population] = {}
        self._recipes: dict[tuple[str, tuple[str, ...], str | None], Recipe] = {}
        commit.spawn_and_despawn = partial(_spawn_and_despawn, self)

    def connect(self, kinds: Mapping[Table, bool]) -> None:
        """Each kind's table, in the order of their names, and whether a kernel can remove its entities."""
        log = self.state.event_log
        for table, is_plain in kinds.items():
            if table.name not in self._populations:
                self._populations[table.name] = Population(
                    table=table,
                    number=self.state.directory.tables.index(table),
                    spawned=log.number_of(table, PlainEvent("spawned", table.name, ENTITY)),
                    despawned=log.number_of(table, PlainEvent("despawned", table.name, ENTITY)),
                )
            self._populations[table.name].is_plain = is_plain
        self.populations = [self._populations[table.name] for table in kinds]

    def recipe(self, kind: str, fields: tuple[str, ...], into: str | None) -> Recipe:
        if (key := (kind, fields, into)) not in self._recipes:
            directory = self.state.directory
            field = None if into is None else FieldColumns(lambda: directory.tables, into)
            recipe = Recipe(self._populations[kind], len(self.recipes), fields, field)
            self.recipes = [*self.recipes, recipe]
            self._recipes[key] = recipe
        return self._recipes[key]


@kernel("f8[::1](LifeCycle, Recipe, f8)")
def queue_spawn(life: LifeCycle, recipe: Recipe, spawner: float) -> Floats:
    """Gives the cells of the recipe's fields, for the caller to fill."""
    if recipe.layout_version != recipe.population.table.layout_version:
        recipe.look_up()
    words = _add_words(life.spawns, _HEADER + len(recipe.columns))
    words[_RECIPE], words[_SPAWNER] = recipe.number, spawner
    recipe.population.coming += 1
    life.coming, life.commit.has_spawns = life.coming + 1, True
    return words[_HEADER:]


@kernel("void(LifeCycle, f8, f8)")
def queue_despawn(life: LifeCycle, entity: float, asker: float) -> None:
    words = _add_words(life.despawns, 2)
    words[0], words[1], life.commit.has_spawns = entity, asker, True


@kernel("void(LifeCycle)")
def _spawn_and_despawn(life: LifeCycle) -> None:
    if life.coming:
        _spawn_all(life)
    life.commit.has_spawns = False
    if life.despawns.used:
        _despawn_all(life)


@kernel("void(LifeCycle)")
def _spawn_all(life: LifeCycle) -> None:
    words, count, place = life.spawns.words, life.coming, 0
    life.spawns.used = life.coming = 0
    for number in range(len(life.populations)):
        life.populations[number].coming = 0
    starts, slots = memory.empty(count, np.int64), memory.empty(count, np.float64)
    for i in range(count):
        starts[i], slots[i] = place, int(words[place + _SPAWNER]) & (SLOTS - 1)
        place += _HEADER + len(life.recipes[int(words[place + _RECIPE])].columns)
    order, ordered, first = sorted_order(slots), memory.empty(count, np.int64), 0
    for i in range(count):
        ordered[i] = starts[order[i]]
    for end in range(1, count + 1):
        number = int(words[ordered[first] + _RECIPE])
        if end == count or words[ordered[end] + _RECIPE] != number:
            _spawn_alike(life.state, life.recipes[number], words, ordered[first:end])
            first = end


@kernel("void(State, Recipe, f8[::1], i8[::1])")
def _spawn_alike(state: State, recipe: Recipe, words: Floats, starts: Ints) -> None:
    population = recipe.population
    rows = add_entities(state, population.number, len(starts))
    data, spawners = population.table.data, memory.empty((1, len(starts)), np.float64)
    for i in range(len(starts)):
        spawners[0, i] = words[starts[i] + _SPAWNER]
        for part in range(len(recipe.columns)):
            data[recipe.columns[part], rows[i]] = words[starts[i] + _HEADER + part]
        for counter in recipe.counters:
            data[counter, rows[i]] += 1
        if recipe.into is not None:
            _tell_spawner(state, recipe.into, spawners[0, i], data[ID, rows[i]])
    record_events(state.event_log, population.spawned, population.table, rows, spawners)


@kernel("void(State, FieldColumns, f8, f8)")
def _tell_spawner(state: State, field: FieldColumns, spawner: float, entity: float) -> None:
    number, row = locate(state.directory, spawner)
    if number < 0:  # It asked while it was being halted.
        return
    table = state.directory.tables[number]
    column, counter, _ = columns_in(field, number, table)
    if column >= 0:
        table.data[column, row] = entity
    if counter >= 0:
        table.data[counter, row] += 1
    if table.wake_column >= 0:
        table.data[table.wake_column, row] = 0.0


@kernel("void(LifeCycle)")
def _despawn_all(life: LifeCycle) -> None:
    state, words, count = life.state, life.despawns.words, life.despawns.used // 2
    life.despawns.used = 0
    # All is read from the queue first, since halting may add to it.
    keys, found = memory.empty(count, np.float64), memory.empty((count, 3), np.int64)
    for i in range(count):
        entity, asker = words[2 * i], int(words[2 * i + 1])
        number, row = locate(state.directory, entity)
        found[i, 0], found[i, 1], found[i, 2] = number, row, asker
        keys[i] = row * SLOTS + (asker & (SLOTS - 1))
    order = sorted_order(keys)
    rows, askers = memory.empty(count, np.uint32), memory.empty((1, count), np.float64)
    for place in range(len(life.populations)):
        population, taken = life.populations[place], 0
        for i in order:
            if found[i, 0] == population.number and (taken == 0 or rows[taken - 1] != found[i, 1]):
                rows[taken], askers[0, taken] = found[i, 1], found[i, 2]
                taken += 1
        if taken == 0:
            continue
        table = population.table
        if population.is_plain:
            remove_entities(state, table, rows[:taken])
        else:
            life.halt_and_remove(population.number, rows[:taken])
        # After the events of the halt, so that this one is an entity's last.
        record_events(state.event_log, population.despawned, table, rows[:taken], askers)
