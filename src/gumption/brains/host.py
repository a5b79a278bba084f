"""What a world offers to its nodes."""

from __future__ import annotations

from gumption.brains.signals import Mailbox
from gumption.core.caller import Caller
from gumption.core.commit import Commit
from gumption.core.registry import Registry
from gumption.core.state import State
from gumption.expressions.view import View
from gumption.native.pool import Pool


class Host:
    def __init__(self, state: State, registry: Registry, threads: int) -> None:
        self.state = state
        self.registry = registry
        self.view = View(state, Pool(threads))
        self.caller = Caller(state)
        self.commit = Commit(state)
        self.mailboxes: dict[str, Mailbox] = {}  # Of the kinds that listen for any signal.
