"""The Python side of the browser's playground: a scenario's session with no thread or socket.

The page's text editor writes the files, and the studio's unsaved edits are drafts on top of them, as on the desktop.
"""

from __future__ import annotations

import gc
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gumption import demos
from gumption.core.errors import GumptionError, Problem, UsageError
from gumption.documents.merging import merged, text_of
from gumption.documents.read import EXTENSIONS, read_document
from gumption.engine.definitions.drafts import Draft
from gumption.engine.definitions.reading import category
from gumption.inspector.editor import Editor
from gumption.inspector.methods import methods_for
from gumption.inspector.saving import Saving
from gumption.inspector.scenario import ScenarioSession
from gumption.navigation.mesh.baked import BakedMesh
from gumption.server.guards import Guards
from gumption.server.rpc import Caller, Dispatcher
from gumption.server.service import Service
from gumption.world.scenario import load_scenario
from gumption.world.world import World

# How long ticks may follow one another while requests wait.
_BURST_SECONDS = 0.012


def demo_texts() -> dict[str, str]:
    return {name: text_of(path.read_bytes()) for name, path in demos.scenarios().items()}


class Playground:
    """One scenario's files, by their names inside `folder`, which it empties first.

    It runs the first that is a scenario. `drafts` are those of an earlier `state`.
    """

    def __init__(self, folder: str, files: Mapping[str, str], drafts: Mapping[str, Sequence[str]]) -> None:
        self._folder, self._names = Path(folder).resolve(), list(files)
        shutil.rmtree(self._folder, ignore_errors=True)
        for name, text in files.items():
            self._put(name, text)
        # Drafts wait here while there is no world to run them.
        self._waiting = {
            name: Draft(on_disk.encode(), unedited, text.encode())
            for name, (on_disk, unedited, text) in drafts.items()
        }
        self._saving, self._notes = Saving(None), list[str]()
        self._writes, self._reported = 0, object()
        self._scenario = min(files, key=self._unlikeness)
        self._use(self._new_session(self._scenario))

    def answer(self, request: str) -> str | None:
        """One of the studio's JSON-RPC messages."""
        answer = self._caller.answer(self._caller.read(request.encode(), binary=False))
        return None if answer is None else answer.decode()

    def play(self) -> float:
        """Run the ticks that are due. Gives the seconds until it should be called again."""
        end = time.monotonic() + _BURST_SECONDS
        while not (rest := self._session.play_if_due()) and time.monotonic() < end:
            pass
        return rest

    def write(self, name: str, base: str, text: str) -> None:
        """The text editor has changed `base` to `text`. What the studio has saved meanwhile stays."""
        self._writes += 1
        text, lost = merged(base, self._text(name), text)
        self._notes = [_dropped(name, lost)] if lost else []
        self._put(name, text)
        self._session.reload()
        self._restore_drafts()

    def restart(self, shown: str) -> bool:
        """Make a new world, from the file in the editor if that is a scenario. After a mistake the old one stays."""
        scenario = shown if self._unlikeness(shown) == 0 else self._scenario
        if not (session := self._new_session(scenario)).loaded and self._session.loaded:
            self._session.refuse(session.problems)
            return False
        self._scenario, self._waiting, self._notes = scenario, self._drafts(), []
        self._use(session)
        return True

    def download(self, name: str) -> dict[str, str]:
        """A file with the studio's unsaved edits. Those of a format that cannot hold them make it YAML."""
        draft = self._drafts().get(name)
        if draft is None or (draft := draft.following(self._path(name).read_bytes())[0]) is None:
            return {"name": Path(name).name, "text": self._text(name)}
        path = Path(name).with_suffix(".yaml") if draft.is_converted else Path(name)
        return {"name": path.name, "text": text_of(draft.data)}

    def state(self) -> dict[str, Any] | None:
        """What the page shows and stores, or None if that is as it was at the last call."""
        session, drafts = self._session, self._drafts()
        if (mark := (session.identity, session.problems, drafts, self._writes)) == self._reported:
            return None
        self._reported = mark
        return {
            "scenario": self._scenario,
            "running": session.loaded,
            "token": self._saving.token,
            "writes": self._writes,
            "files": {name: self._text(name) for name in self._names},
            "drafts": {
                name: [text_of(one.on_disk), one.unedited, text_of(one.data)] for name, one in drafts.items()
            },
            "problems": [self._described(problem) for problem in session.problems],
            "awaiting_start": self._editor.awaiting_start(),
            "notes": self._notes,
        }

    @property
    def _editor(self) -> Editor:
        assert self._session.editor is not None
        return self._session.editor

    def _new_session(self, scenario: str) -> ScenarioSession:
        path = self._path(scenario)
        return ScenarioSession(path, lambda: _new_world(path))

    def _use(self, session: ScenarioSession) -> None:
        self._session, session.saving = session, self._saving
        self._caller = Caller(Dispatcher(Service(methods=methods_for(session)), Guards()), trusted=True)
        gc.collect()  # An earlier world's history, before this one's grows: WebAssembly never gives memory back.
        self._restore_drafts()
        if session.loaded:
            session.play(None)

    def _drafts(self) -> dict[str, Draft]:
        return self._waiting | {self._name(one.id): draft for one, draft in self._editor.unsaved()}

    def _restore_drafts(self) -> None:
        if not self._session.loaded:
            return
        waiting, self._waiting = self._waiting, {}
        for name, earlier in waiting.items():
            draft, lost = earlier.following(self._path(name).read_bytes())
            if draft is not None:
                documents = {self._name(one.id): one for one in self._editor.documents.all.values()}
                if name not in documents:  # It belongs to another scenario among the files.
                    self._waiting[name] = draft
                    continue
                try:
                    self._editor.rewrite(documents[name], text_of(draft.data), "the earlier edits")
                except GumptionError:
                    lost = earlier.edited_lines()
            if lost:
                self._notes = [*self._notes, _dropped(name, lost)]

    def _described(self, problem: Problem) -> dict[str, Any]:
        return problem.as_data() | {"file": self._name(problem.file), "length": problem.at.length}

    def _unlikeness(self, name: str) -> int:
        """0 for a scenario, 1 for a file that may be one once it is mended, and 2 for any other."""
        if Path(name).suffix.lower() not in EXTENSIONS:
            return 2
        try:
            return 0 if category(read_document(self._path(name))) == "scenario" else 2
        except GumptionError:
            return 1

    def _name(self, path: str) -> str:
        return Path(os.path.relpath(self._folder / path, self._folder)).as_posix()

    def _path(self, name: str) -> Path:
        if not (path := (self._folder / name).resolve()).is_relative_to(self._folder):
            raise UsageError(f'"{name}" is outside the playground\'s folder')
        return path

    def _text(self, name: str) -> str:
        return text_of(self._path(name).read_bytes())

    def _put(self, name: str, text: str) -> None:
        (path := self._path(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def _new_world(path: Path) -> World:
    try:
        world = load_scenario(path)
        world.prepare()
    except GumptionError:
        raise
    except (MemoryError, ValueError) as error:  # NumPy raises the second for an array beyond 32 bits.
        raise GumptionError(f"this world may be too large for a browser's memory: {error}") from None
    if isinstance(world.map, BakedMesh):
        raise GumptionError("a baked mesh is drawn with Pillow, so it needs `gumption inspect`")
    return world


def _dropped(name: str, lines: Sequence[str]) -> str:
    return f"In {name}, the studio's edits gave way to a change in the text: {'; '.join(lines)}"
