"""What the nodes and expressions of one kind share while it is being built."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from gumption.brains.attack_tokens import AttackerColumns
from gumption.core.layout import Column, Layout
from gumption.core.table import Table
from gumption.expressions.functions import FUNCTIONS
from gumption.senses.linker import SpatialLinker

if TYPE_CHECKING:
    from gumption.brains.chart.inside import Charts
    from gumption.brains.host import Host
    from gumption.brains.htn.slots import Slots
    from gumption.brains.signals import Mailbox


class BrainLinker(SpatialLinker):
    """Each shared part adds columns, so it is made when it is first used."""

    inlined_subtrees = 0

    def __init__(
        self, host: Host, definitions: Any, table: Table, layout: Layout, alone: bool = False
    ) -> None:
        super().__init__(
            host.view,
            host.registry,
            host.caller,
            definitions,
            FUNCTIONS,
            table,
            layout,
            alone,
            world_map=host.world_map,
            neighbourhood=host.neighbourhood,
            influences=host.influences,
        )

    @cached_property
    def mailbox(self) -> Mailbox:
        from gumption.brains.signals import Mailbox

        return Mailbox(self)

    @cached_property
    def charts(self) -> Charts:
        from gumption.brains.chart.inside import Charts

        return Charts(self)

    @cached_property
    def slots(self) -> Slots:
        from gumption.brains.htn.slots import Slots

        return Slots(self)

    @cached_property
    def attacker(self) -> AttackerColumns:
        return AttackerColumns(self)

    @cached_property
    def parked(self) -> int:
        """The column that says in which inlined subtree an agent waits, and until which tick."""
        return self.layout.add(Column("@parked", scratch=True))
