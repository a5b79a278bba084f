"""Gumption: a fast, deterministic, data-driven game-AI engine."""

from importlib import import_module
from typing import TYPE_CHECKING

from gumption.brains.chart_log import TraceEntry
from gumption.brains.decision import Decision
from gumption.brains.lod import Lod
from gumption.brains.public import ChartControl, CustomNode, Tracker
from gumption.core.drawing import Shape
from gumption.core.errors import (
    CallbackError,
    DefinitionError,
    DesyncError,
    FieldTypeError,
    GumptionError,
    Problem,
    ReplayError,
    SaveError,
    StaleEntityError,
    UnknownFieldError,
    UsageError,
)
from gumption.core.events import Event, Events
from gumption.core.explanation import Explanation
from gumption.core.registry import Action, Lenient
from gumption.core.snapshot import Snapshot
from gumption.core.status import Status
from gumption.core.vectors import Vec2, Vec3
from gumption.engine.definitions.reload_report import ReloadReport
from gumption.navigation.base import Map, Marker, Path
from gumption.navigation.files.gummap import save_map
from gumption.navigation.files.loading import load_map
from gumption.navigation.grid.field import FlowField
from gumption.navigation.grid.grid import Grid
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.mesh.baked import BakedMesh
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.waypoints import WaypointGraph
from gumption.planning.plan import Plan
from gumption.timeline.recordings.recording import Recording
from gumption.timeline.recordings.writer import Recorder
from gumption.timeline.saves.resuming import SaveReport
from gumption.world.debugging.profile import Profile
from gumption.world.entity import Entity, Group
from gumption.world.scenario import load_scenario
from gumption.world.standalone import plan
from gumption.world.world import World, open_recording

# Few games use these, so each is imported at its first use.
_LAZY = {
    "Inspector": "gumption.inspector.inspector",
    "SweepResult": "gumption.sweeps.result",
    "build": "gumption.build",
    "inspect": "gumption.inspector.inspector",
    "sweep": "gumption.sweeps.sweep",
    "types": "gumption.types",
}

if TYPE_CHECKING:  # PyInstaller follows these imports too.
    from gumption import build, types
    from gumption.inspector.inspector import Inspector, inspect
    from gumption.sweeps.result import SweepResult
    from gumption.sweeps.sweep import sweep
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(_LAZY[name])
        return module if module.__name__ == f"{__name__}.{name}" else getattr(module, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__version__ = "0.2.0"

SUCCESS, FAILURE, RUNNING, SKIPPED = Status.SUCCESS, Status.FAILURE, Status.RUNNING, Status.SKIPPED

__all__ = [
    "FAILURE",
    "RUNNING",
    "SKIPPED",
    "SUCCESS",
    "Action",
    "BakedMesh",
    "CallbackError",
    "ChartControl",
    "CustomNode",
    "Decision",
    "DefinitionError",
    "DesyncError",
    "Entity",
    "Event",
    "Events",
    "Explanation",
    "FieldTypeError",
    "FlowField",
    "Grid",
    "Group",
    "GumptionError",
    "HexGrid",
    "Inspector",
    "Lenient",
    "Lod",
    "Map",
    "Marker",
    "NavMesh",
    "Path",
    "Plan",
    "Problem",
    "Profile",
    "Recorder",
    "Recording",
    "ReloadReport",
    "ReplayError",
    "SaveError",
    "SaveReport",
    "Shape",
    "Snapshot",
    "StaleEntityError",
    "Status",
    "SweepResult",
    "TraceEntry",
    "Tracker",
    "UnknownFieldError",
    "UsageError",
    "Vec2",
    "Vec3",
    "WaypointGraph",
    "World",
    "build",
    "inspect",
    "load_map",
    "load_scenario",
    "open_recording",
    "plan",
    "save_map",
    "sweep",
    "types",
]
