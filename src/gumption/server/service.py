"""The worlds of a server, and the calls to them. It knows nothing of transports."""

from __future__ import annotations

import contextvars
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gumption.core import errors as engine
from gumption.core.limits import ceiling
from gumption.documents import files
from gumption.server import errors
from gumption.server.errors import RpcError
from gumption.server.limits import Limits
from gumption.server.method import DEFAULT_WORLD, Call, InWorld, Method
from gumption.server.methods import METHODS
from gumption.server.worlds import ServedWorld, Worlds
from gumption.world.world import World

_DEFAULT_LIMITS = Limits()
_CODES = (
    (engine.StaleEntityError, errors.NOT_FOUND),
    (engine.CallbackError, errors.CALLBACK_FAILED),
    (engine.SaveError, errors.BAD_SAVE),
    (engine.UsageError, errors.INVALID_PARAMS),
    (engine.GumptionError, errors.REFUSED),
)


class Service:
    """Calls may come from any thread. With no `folder`, none of them reads or writes a file."""

    def __init__(
        self,
        folder: Path | None = None,
        setup: Callable[[World], object] | None = None,
        limits: Limits = _DEFAULT_LIMITS,
        methods: Mapping[str, Method] = METHODS,
    ) -> None:
        self.folder, self.limits, self.methods = folder, limits, methods
        self.worlds = Worlds(limits)
        self.stopping = False
        self._setup = setup
        self._free = contextvars.copy_context()
        with files.confined(folder):
            self._confined = contextvars.copy_context()
        self._confined.run(ceiling.set, limits.require)

    def stop(self) -> None:
        """Refuse waiting calls, and end the server once the running ones have finished."""
        self.stopping = True

    def adopt(self, name: str, world: World) -> ServedWorld:
        """Expose a game's own world. The game must hold the result's `lock` while it uses that world."""
        return self.worlds.add(name, world)

    def set_up(self, world: World) -> None:
        """Plugins are the operator's own code, and may read any file."""
        if self._setup is None:
            return
        try:
            self._free.copy().run(self._setup, world)
        except engine.GumptionError:
            raise
        except Exception as error:
            message = f"a plugin's setup raised {type(error).__name__}: {error}"
            raise RpcError(errors.CALLBACK_FAILED, message) from error

    def lane(self, method: str, params: Any) -> str | None:
        """The queue in which a call must run, or None if it can be answered at once."""
        if (found := self.methods.get(method)) is None or not found.has_world:
            return None if found is None else found.lane
        name = params.get("world", DEFAULT_WORLD) if isinstance(params, dict) else DEFAULT_WORLD
        return f"world {name}" if isinstance(name, str) else None

    def call(self, method: str, params: Any = None, binary: bool = False) -> Any:
        """Raises `RpcError`, and nothing else."""
        try:
            return self._confined.copy().run(self._dispatch, method, params, binary)
        except RpcError:
            raise
        except engine.DefinitionError as error:
            problems = [problem.as_data() for problem in error.problems]
            raise RpcError(errors.BAD_DEFINITION, str(error), {"problems": problems}) from error
        except engine.GumptionError as error:
            raise RpcError(
                next(code for kind, code in _CODES if isinstance(error, kind)), str(error)
            ) from error
        except (Exception, SystemExit) as error:
            engine.log.exception("The method %s failed.", method)
            raise RpcError(errors.INTERNAL_ERROR, f"{method} failed with {type(error).__name__}") from error

    def _dispatch(self, name: str, given: Any, binary: bool) -> Any:
        if (method := self.methods.get(name)) is None:
            hint = engine.suggest(name[:100], self.methods, "The methods are")
            raise RpcError(errors.METHOD_NOT_FOUND, f'there is no method "{name[:100]}". {hint}')
        params, call = method.read(given), Call(self, binary)
        if not isinstance(params, InWorld) or method.makes_world:
            return method.handler(call, params)
        call.served = self.worlds.get(params.world)
        with call.served.lock:
            return method.handler(call, params)
