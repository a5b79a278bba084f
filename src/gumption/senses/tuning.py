"""A kind's senses as kernels read them."""

from __future__ import annotations

from gumption.core.table import SLOTS
from gumption.native.arrays import Floats, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableFloat
from gumption.senses.attitudes import faction_attitude
from gumption.senses.buffer import Buffer
from gumption.senses.spatial_kernels import Point

READ = ("pos", "facing", "faction", "squad")
WRITTEN = (
    "threat",
    "threat_pos",
    "threat_visible",
    "threat_age",
    "awareness",
    "engaged",
    "noise_pos",
    "noise_age",
)
FIELDS = (*READ, *WRITTEN)


class Tuning(Struct):
    """A sense that the kind lacks has a negative range."""

    # Columns. `memory` is that of the first slot, and `faction` may be -1.
    pos: int
    facing: int
    faction: int
    squad: int
    threat: int
    threat_pos: int
    threat_visible: int
    threat_age: int
    awareness: int
    engaged: int
    noise_pos: int
    noise_age: int
    noise_tick: int
    memory: int
    own: int  # Unless it is -1, each agent has its own sight, cone and `engage_within`, and multiplies `hearing`.
    # Rows of the view. `seen_velocity` may be -1.
    seen_id: int
    seen_pos: int
    seen_faction: int
    seen_velocity: int

    dimensions: int
    across: int
    down: int
    slots: int
    every: int
    notices: int  # A bit for each attitude.
    attitudes: Matrix  # A faction and an attitude, for each that the kind lists.
    pairs: Buffer  # The attitudes between factions.
    reach: WritableFloat  # No entity is perceived beyond it.
    sight: float
    cone: float
    eye_rise: float  # How far its eyes are above those that the map allows for.
    rise: float
    fall: float
    hearing: float
    running_speed: float
    running_factor: float
    through_walls: float
    forget: float
    share_range: float
    share_delay: float
    engage_within: float
    threat_margin: float
    tick_rate: float
    hears: bool


@kernel(inline=True)
def scans_on(my: Tuning, tick: int, agent: float) -> bool:
    return my.every == 1 or (tick + int(agent)) % my.every == 0


@kernel("f8(f8)")
def padded_reach(reach: float) -> float:
    """A finite reach above 0 that covers whatever rounding lets through the exact tests."""
    return min(max(reach, 1e-6), 1e300) * (1.0 + 1e-6)


@kernel(inline=True)
def view_slot(view: Floats, who: float) -> int:
    return min(int(who) & (SLOTS - 1), int(view.shape[1]) - 1)


@kernel(inline=True)
def point_in(data: Floats, first: int, row: int, dimensions: int) -> Point:
    return data[first, row], data[first + 1, row], data[first + 2, row] if dimensions == 3 else 0.0


@kernel(inline=True)
def point_of(records: Floats, index: int, first: int) -> Point:
    return records[index, first], records[index, first + 1], records[index, first + 2]


@kernel(inline=True)
def squared_gap(a: Point, b: Point) -> float:
    x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    return x * x + y * y + z * z


@kernel(inline=True)
def attitude_to(attitudes: Floats, pairs: Floats, faction: float, own: float) -> int:
    for i in range(len(attitudes)):
        if attitudes[i, 0] == faction:
            return int(attitudes[i, 1])
    return faction_attitude(pairs, faction, own)
