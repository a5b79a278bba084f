"""A kind's `influence` key, and the `influence` function."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from gumption.core.explanation import Explanation
from gumption.core.layout import Column
from gumption.core.registry import Requirement
from gumption.core.types import FLOAT
from gumption.documents.schemas import REQUIRED, Choice, Key, MapOf, Number, Record, RecordOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, quantity
from gumption.expressions.functions import function
from gumption.expressions.program import Program, execute
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expression, Time
from gumption.expressions.values import Value, scalar, stored
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.senses.influence_kernels import FALLOFFS, LayerState, influence_at, leave_marks
from gumption.senses.influence_layers import layer_of, maps_in
from gumption.senses.linker import SpatialLinker
from gumption.senses.sensor import Sensor
from gumption.senses.sensor_type import SensorType
from gumption.senses.world_map import WorldMap

_SOURCE = RecordOf(
    "a source of influence",
    {
        "strength": Key(
            Expression(),
            "The influence at the entity itself. The default is 1. It may be negative, and counts as 0 if it "
            "has no finite value.",
        ),
        "radius": Key(Number(1e-9), "How far the influence reaches, along the ground.", REQUIRED),
        "falloff": Key(Choice(*FALLOFFS), "How it weakens. All but `none` reach 0 at the radius.", "linear"),
        "trail": Key(Time(fixed=True), "How long it takes to fade from where the entity has been."),
    },
)


def _axes(world_map: WorldMap) -> tuple[int, ...]:
    return world_map.axes if world_map.headroom else world_map.settings.ground


class InfluenceSource(Sensor):
    """Records each entity's position and strength, so that a map stays the same throughout a tick."""

    record: Program
    layers: Sequence[LayerState]

    def __init__(self, scope: Scope[SpatialLinker], maps: Mapping[str, Record]) -> None:
        linker = scope.linker
        table, settings = linker.table, linker.view.state.settings
        self._layers = [layer_of(name, table.name, maps[name], settings.tick_rate) for name in maps]
        self._strengths = []
        x, y, *height = (stored(linker.layout.fields["pos"]).cells[axis] for axis in _axes(linker.world_map))
        stores: dict[int, t.Term] = {}
        for layer, record in zip(self._layers, maps.values(), strict=True):
            written = record["strength"]
            strength = quantity(scope, written, "strength") if written else scalar(FLOAT, t.TRUE)
            valid = strength.ok & t.all_of(map(t.finite, (x, y, *height, strength.term)))
            columns = [linker.layout.add(Column(name)) for name in layer.columns]
            stores.update(zip(columns, (x, y, t.select(valid, strength.term, 0.0)), strict=True))
            self._strengths.append(columns[-1])
            stores.update({linker.layout.add(Column(f"{layer.key}.height")): cell for cell in height})
        linker.engine_written.update(stores)
        self.record = Program(linker.view, table, stores=stores)
        self.layers = list(map(linker.influences.state_of, self._layers))
        self.sense = partial(_record_sources, self)

    def prepare(self) -> None:
        self.record.assemble()
        for layer in self.layers:
            layer.find_columns()

    def explain(self, rows: Rows) -> Explanation:
        strengths = self.record.table.data[self._strengths, rows[0]].tolist()
        maps = [
            Explanation(layer.name, "", {"strength": strength, "radius": layer.radius})
            for layer, strength in zip(self._layers, strengths, strict=True)
        ]
        return Explanation("influence", children=maps, role="senses")


@kernel("void(InfluenceSource, u4[::1])")
def _record_sources(source: InfluenceSource, rows: Rows) -> None:
    execute(source.record, rows)
    for number in range(len(source.layers)):
        layer = source.layers[number]
        layer.tick = -1
        if layer.trail:
            leave_marks(layer)


INFLUENCE = SensorType(
    "influence",
    MapOf(_SOURCE),
    "The influence maps that the entities spread over, by name.",
    build=InfluenceSource,
)


@function("influence", "name, [point]", "The value of an influence map at a point, or at the agent.")
def _influence(compiler: Compiler[SpatialLinker], word: ast.expr, node: ast.expr | None = None) -> Value:
    linker, settings, name = compiler.linker, compiler.settings, compiler.word(word, "an influence map")
    place = compiler.point(node, "influence") if node else stored(linker.layout.fields["pos"])

    def layers_in(definitions: Any) -> Any:
        return maps_in(definitions, settings.tick_rate).get(name, ())

    if not (layers := linker.ask(("influence", name), layers_in)):
        linker.requirements.append(Requirement("influence map", name, compiler.expr.place(word)))
    run = partial(influence_at, linker.influences.field(layers))
    cells = [place.cells[axis] for axis in _axes(linker.world_map)]
    return scalar(FLOAT, t.call(t.Callee(run, 1), compiler.reached & place.ok, cells)[0], place)
