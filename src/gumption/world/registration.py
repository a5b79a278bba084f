"""A world's calls that register the game's functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, overload

from gumption.brains.public import NAMED, AnyCurve, CustomNode, checked_locals, require_node_class
from gumption.core.arguments import require
from gumption.core.errors import DefinitionError, log
from gumption.core.registry import Action, Callback, Role, Tracking
from gumption.documents.doc import from_python
from gumption.engine.definitions.reading import new_reading
from gumption.world.base import WorldBase

Function = TypeVar("Function", bound=Callable[..., Any])
NodeClass = TypeVar("NodeClass", bound=type[CustomNode])


class RegistrationCalls(WorldBase):
    def action(
        self, key: str, *, batch: bool = False, locals: Mapping[str, Any] | None = None
    ) -> Callable[[Callable[..., Any]], Action]:
        """Register `function(me, target, **with)` for `do`. With `batch`, it takes groups and arrays.

        `locals` declares, as fields are declared, what each run remembers in `me.locals`.
        """
        _require_key(key)
        declared = checked_locals(self._state, key, locals)

        def register(function: Callable[..., Any]) -> Action:
            action = Action(Callback(function, batch))
            action.locals = declared
            self._add_action(key, action)
            return action

        return register

    def external_action(
        self,
        key: str,
        handler: Callable[..., Any] | None = None,
        *,
        batch: bool = False,
        ticking: bool | None = None,
        timers: bool | None = None,
        locals: Mapping[str, Any] | None = None,
    ) -> Action:
        """Declare an action that the game performs by itself and ends with `finish`.

        `handler(me, target, **with)` is called when a run starts, and with `ticking` on every tick that
        finds the run ready or running. With `timers`, the run's tracker records when things happened.
        The handler's result is ignored. Both options are off unless `tracker_defaults` says otherwise, and one
        run's can be changed through `tracker.ticking` and `tracker.timers`.
        """
        _require_key(key)
        action = Action(
            None if handler is None else Callback(handler, batch), Tracking(ticking, timers), batch
        )
        action.locals = checked_locals(self._state, key, locals)
        self._add_action(key, action)
        return action

    def node(self, key: str) -> Callable[[NodeClass], NodeClass]:
        """Register a subclass of `CustomNode` for `{node: KEY}`."""
        _require_key(key)

        def register(node_class: NodeClass) -> NodeClass:
            require_node_class(self._state, node_class)
            self._registry.add("node", key, node_class)
            return node_class

        return register

    def tracker_defaults(self, *, ticking: bool = False, timers: bool = False) -> None:
        """Set the options of the external actions that do not give their own."""
        self._registry.tracking = Tracking(ticking, timers)
        self._state.journal.rebase()

    def function(self, key: str, *, batch: bool = False) -> Callable[[Function], Function]:
        """Register `function(me, *arguments)` for expressions, or `function(me, target)` as a consideration."""
        return self._registrar("function", key, batch)

    def fetcher(self, key: str, *, batch: bool = False) -> Callable[[Function], Function]:
        """Register `function(me)`, which lists the targets of a utility action."""
        return self._registrar("fetcher", key, batch)

    @overload
    def curve(self, key: str, *, batch: bool = False) -> Callable[[Function], Function]: ...

    @overload
    def curve(self, key: str, definition: str | Mapping[str, Any]) -> None: ...

    def curve(self, key: str, definition: Any = None, *, batch: bool = False) -> Any:
        """Register `function(t)` as a response curve, or name one that is written as in a file."""
        _require_key(key)
        require(key not in NAMED, "a built-in curve cannot be replaced, so the key must be a new one", key)
        simulation, catalog = self._simulation, self._simulation.definitions.catalog
        simulation.require_idle("curve")
        curves = {name: curve for name, curve in catalog.curves.items() if name != key}
        written = {name: plain for name, plain in catalog.written_curves.items() if name != key}
        if definition is not None:
            reading, doc = new_reading(), from_python(definition, f"<curve {key}>")
            curves[key], written[key] = AnyCurve().read(doc, reading), doc.plain()
            if reading.problems:
                raise DefinitionError(reading.problems)
        simulation.definitions.adopt(replace(catalog, curves=curves, written_curves=written))
        function = None if definition is None else self._registry.curves.pop(key, None)
        if key in catalog.curves or function is not None:
            log.warning('The curve "%s" was registered again, and replaces the earlier one.', key)
        return self._registrar("curve", key, batch) if definition is None else None

    def _add_action(self, key: str, action: Action) -> None:
        action.hooks_changed = lambda: self._state.journal.rebase()
        self._registry.add("action", key, action)

    def _registrar(self, role: Role, key: str, batch: bool) -> Callable[[Function], Function]:
        _require_key(key)

        def register(function: Function) -> Function:
            self._registry.add(role, key, Callback(function, batch))
            return function

        return register


def _require_key(key: object) -> None:
    require(isinstance(key, str) and bool(key), 'the key must be text, as in @world.action("shoot")', key)
