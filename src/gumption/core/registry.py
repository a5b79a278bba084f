"""The game's functions, by role and key."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar
from weakref import WeakSet

from gumption.core.errors import Location, UsageError, log
from gumption.native.structs import Struct

Role: TypeAlias = Literal["action", "function", "fetcher", "curve", "node"]
Hook = TypeVar("Hook", bound=Callable[..., Any])


class Requirement(NamedTuple):
    """Something that a definition names and does not hold: a key of the game's, or part of another file."""

    role: str
    key: str
    at: Location


class Revision(Struct):
    """Rises whenever what a registry holds has changed, hooks and defaults included."""

    number: int


class Callback:
    """A function of one agent, or of a group if `batch`."""

    def __init__(self, function: Callable[..., Any], batch: bool = False) -> None:
        if not callable(function):
            raise UsageError(f"expected a function, not {function!r}")
        self.function = function
        self.batch = batch
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            parameters = [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)]
        positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        # A function that has no use for the target may leave that parameter out.
        self.takes_target = len(positional) > 1 or any(p.kind == p.VAR_POSITIONAL for p in parameters)
        self.second = positional[1].name if len(positional) > 1 else None
        self.needs_target = len(positional) > 1 and positional[1].default is inspect.Parameter.empty


@dataclass(frozen=True, slots=True)
class Tracking:
    """How the runs of an external action are followed. None takes the world's default."""

    ticking: bool | None = None
    timers: bool | None = None


class Action:
    """A registered action. It can still be called as the plain function."""

    def __init__(
        self, callback: Callback | None, tracking: Tracking | None = None, batch: bool = False
    ) -> None:
        self._batch = batch or (callback is not None and callback.batch)
        self.callback = callback
        self.tracking = tracking
        self.locals: dict[str, Any] = {}  # Declared as a kind's fields are.
        self.start: Callback | None = None
        self.halt: Callback | None = None
        self.hooks_changed: Callable[[], None] = lambda: None  # A hook changes which calls a tick makes.
        self.revisions: WeakSet[Revision] = WeakSet()  # Of the registries whose nodes have read its hooks.
        if callback is not None:
            # With the function's signature, it can be registered again under a second key.
            functools.update_wrapper(self, callback.function, updated=())

    def on_start(self, hook: Hook) -> Hook:
        """Call `hook` before the first tick of each run. It takes what the action takes."""
        self.start = self._like_the_action(hook)
        self._note_hook()
        return hook

    def on_halt(self, hook: Hook) -> Hook:
        """Call `hook` when a run is stopped before it has finished.

        If the action's arguments read through a missing entity, it gets empty values such as None and 0. After
        Ctrl-C in a hook, each run of that batch has still ended, but the remaining hooks are not called.
        """
        self.halt = self._like_the_action(hook)
        self._note_hook()
        return hook

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self.callback is None:
            raise UsageError("this external action has no handler")
        return self.callback.function(*arguments, **keywords)

    def _note_hook(self) -> None:
        for revision in self.revisions:
            revision.number += 1
        self.hooks_changed()

    def _like_the_action(self, hook: Callable[..., Any]) -> Callback:
        return Callback(hook, self._batch)


CurvePolicy: TypeAlias = Literal["skip_action", "skip_consideration", "error"]


@dataclass(frozen=True, slots=True)
class Lenient:
    """Rules for a game that loads mods: what names an unknown key is skipped, and logged, instead of refused.

    `curve` may also be a function that is given the unknown key and returns a curve: a function of one
    number, or the name of a built-in one. `warn=False` silences the warning that it was asked.
    """

    curve: CurvePolicy | Callable[[str], Any] = "skip_action"
    warn: bool = True

    def __post_init__(self) -> None:
        if not callable(self.curve) and self.curve not in ("skip_action", "skip_consideration", "error"):
            choices = '"skip_action", "skip_consideration", "error" or a function'
            raise UsageError(f"the policy for unknown curves is {choices}, not {self.curve!r}")


class Registry:
    def __init__(self, lenient: Lenient | None) -> None:
        self.revision = Revision(number=0)
        self.lenient = lenient
        self.tracking = Tracking(ticking=False, timers=False)
        self.actions: dict[str, Action] = {}
        self.functions: dict[str, Callback] = {}
        self.fetchers: dict[str, Callback] = {}
        self.curves: dict[str, Callback] = {}
        self.nodes: dict[str, type[Any]] = {}
        self.line_of_sight: Callback | None = None  # It is set before any kind is built.
        self.roles: dict[str, dict[str, Any]] = {
            "action": self.actions,
            "function": self.functions,
            "fetcher": self.fetchers,
            "curve": self.curves,
            "node": self.nodes,
        }
        # For the functions that came in built definitions: the kinds and action sets that use each.
        self.owners: dict[tuple[str, str], frozenset[str]] = {}
        self.version = 0

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("version", "tracking"):
            self.revision.number += 1

    def copy(self) -> Registry:
        other = Registry(self.lenient)
        other.tracking, other.owners = self.tracking, dict(self.owners)
        other.line_of_sight = self.line_of_sight
        for role, entries in self.roles.items():
            other.roles[role].update(entries)
        return other

    def replace_with(self, other: Registry) -> None:
        """Take another's entries in place, since built nodes hold on to this one."""
        self.lenient, self.tracking = other.lenient, other.tracking
        self.owners, self.line_of_sight = dict(other.owners), other.line_of_sight
        for role, entries in self.roles.items():
            entries.clear()
            entries.update(other.roles[role])
        self.version += 1

    def add(self, role: Role, key: str, entry: Action | Callback | type[Any]) -> None:
        if key in self.roles[role]:
            log.warning('The %s "%s" was registered again, and replaces the earlier one.', role, key)
        self.roles[role][key] = entry
        self.owners.pop((role, key), None)
        self.version += 1
