"""Serves the page for a session."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gumption.core.arguments import int_if_whole
from gumption.core.errors import UsageError
from gumption.core.hosting import refuse_in_browser
from gumption.world.world import World

if TYPE_CHECKING:
    from gumption.inspector.session import Session

_PAGE = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Inspector:
    """A page that is being served at `url`, to this machine only, until `close`.

    If the page may save files, `url` ends in the token that lets it.
    """

    def __init__(self, session: Session, port: int, browser: bool) -> None:
        self._session = session
        try:
            from gumption.inspector.methods import methods_for
            from gumption.server.listener import Server
            from gumption.server.service import Service

            self._server = Server(Service(methods=methods_for(session)), port=port, pages=_pages())
            self.port = self._server.start()
        except BaseException:
            session.close()
            raise
        self.url = f"http://{self._server.host}:{self.port}/"
        if session.saving.token:
            self.url += f"#save={session.saving.token}"
        if browser:  # Some browsers do not return until they are closed.
            import webbrowser

            threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()

    @property
    def paused(self) -> bool:
        """Whether the page or a breakpoint holds the world, so that `step` runs no ticks."""
        return not self._session.playing and not self._session.pending_ticks

    def close(self) -> None:
        """Stop serving, and let the world run on."""
        self._session.close()
        self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Inspector at {self.url.partition('#')[0]}>"


def inspect(
    world: World, port: int = 0, browser: bool = True, *, history: int | None = None, save: bool = False
) -> Inspector:
    """Serve the inspector for a running game. Port 0 picks a free one.

    `history` is how many ticks the page can go back. The default is two minutes, or less for a large crowd.
    With `save`, the page may write its edits to the files that the world has loaded.

    Requests are carried out on the game's thread as it enters `step`. After a quarter of a second without a
    step they are carried out on the server's thread, and only `step` waits for the one under way. Ticks that
    are run again after a `rollback` are never held by a pause.

    If a snapshot of every tick would not fit, only keyframes are kept, and a jump plays up to 120 ticks from
    the journal. What a faction has explored is kept from the start of a scenario with up to 65,536 cells, and
    otherwise from when its fog is first shown or the game first calls `visible`. In a recording of a game
    that never did, it begins again whenever you go back.
    """
    refuse_in_browser("gp.inspect", "threads and sockets", "Open the scenario in the playground instead.")
    from gumption.inspector.game import GameSession

    if not isinstance(world, World):
        raise UsageError(f"inspect takes a world, not {world!r}")
    port, history = int_if_whole(port), int_if_whole(history)
    if type(port) is not int or not 0 <= port <= 65535:
        raise UsageError(f"port must be a whole number from 0 to 65535, not {port!r}")
    if history is not None and (type(history) is not int or history < 0):
        raise UsageError(f"history must be a whole number of 0 or more, not {history!r}")
    if not isinstance(save, bool):
        raise UsageError(f"save must be True or False, not {save!r}")
    return Inspector(GameSession(world, history, save), port, browser)


def _pages() -> dict[str, tuple[str, bytes]]:
    pages = {
        f"/{path.relative_to(_PAGE).as_posix()}": (f"{_TYPES[path.suffix]}; charset=utf-8", path.read_bytes())
        for path in _PAGE.rglob("*")
        if path.suffix in _TYPES
    }
    return pages | {"/": pages["/index.html"]}
