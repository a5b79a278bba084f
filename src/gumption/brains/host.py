"""What a world offers to its nodes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from gumption.brains.activity import Charts
from gumption.brains.attack_tokens import AttackTokens
from gumption.brains.chart_log import ChartLog
from gumption.brains.claims import Claims
from gumption.brains.life_cycle import LifeCycle
from gumption.brains.signal_outbox import Outbox
from gumption.core.caller import Caller
from gumption.core.commit import Commit
from gumption.core.registry import Registry
from gumption.core.state import State
from gumption.expressions.view import View
from gumption.senses.influence_layers import Influences
from gumption.senses.neighbourhood import Neighbourhood
from gumption.senses.stimuli import Stimuli
from gumption.senses.surroundings import Surroundings
from gumption.senses.world_map import WorldMap


class Host:
    def __init__(self, state: State, registry: Registry, threads: int) -> None:
        self.state = state
        self.registry = registry
        self.view = View(state, threads)
        self.caller = Caller(state)
        self.commit = Commit(state)
        self.world_map = WorldMap(self.view)
        self.neighbourhood = Neighbourhood(self.view)
        self.stimuli = Stimuli(state, self.commit)
        self.surroundings = Surroundings(self.view, self.stimuli)
        self.influences = Influences(self.view, self.world_map)
        self.chart_log = ChartLog(self.view)
        self.busy = False  # Whether nodes may be running, and so the game's functions may be on the stack.
        # Whether a batch consideration is given all of an agent's targets in one call.
        self.batches_targets = True
        self.outbox = Outbox(state, self.commit)
        self.life_cycle = LifeCycle(state, self.commit)
        self.charts: dict[str, Charts] = {}  # Of the kinds that have any.

    # These two add rows to the view, so a world whose brains do not use them never makes them.
    @cached_property
    def claims(self) -> Claims:
        return Claims(self.view)

    @property
    def claims_are_read(self) -> bool:
        """By an expression, which may be one of `each_tick` or the senses."""
        return "claims" in vars(self) and self.claims.are_read

    @cached_property
    def attack_tokens(self) -> AttackTokens:
        return AttackTokens(self.view)

    @contextmanager
    def running(self) -> Iterator[None]:
        """For running nodes between ticks. What they queue is committed at the end."""
        self.busy = True
        try:
            yield
            self.commit.apply()
        except BaseException:
            self.abandon()
            raise
        finally:
            self.busy = False

    def abandon(self) -> None:
        """After an interrupt, leave nothing outside the state, where it would outlast a restore."""
        self.commit.apply()
        for mailbox in self.outbox.mailboxes:
            mailbox.abandon()
        self.caller.take_failure()
        self.caller.node_key = self.caller.action = 0
