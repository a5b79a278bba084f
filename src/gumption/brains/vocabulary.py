"""Every node and every function that a definition can use."""

from gumption.brains import claim_functions, reachable  # noqa: F401
from gumption.brains.chart.inside import RAISE
from gumption.brains.chart.node import CHART
from gumption.brains.goap.node import GOAP
from gumption.brains.htn.node import HTN
from gumption.brains.htn.slots import FILL_SLOT, PAUSE, SLOT
from gumption.brains.leaves.attack import ATTACK
from gumption.brains.leaves.check import CHECK
from gumption.brains.leaves.do import DO
from gumption.brains.leaves.emit import EMIT
from gumption.brains.leaves.move_to import MOVE_TO
from gumption.brains.leaves.noise import NOISE
from gumption.brains.leaves.set_attitude import SET_ATTITUDE
from gumption.brains.leaves.set_terrain import SET_TERRAIN
from gumption.brains.leaves.use import USE
from gumption.brains.leaves.wait import WAIT
from gumption.brains.leaves.write import ADD, APPEND, REMOVE, SET
from gumption.brains.positions.node import FIND_POSITION
from gumption.brains.signal_node import SIGNAL
from gumption.brains.spawn_nodes import DESPAWN, SPAWN
from gumption.brains.steering.approach import ARRIVE, CHASE, FACE, ORBIT, PURSUE, SEEK
from gumption.brains.steering.escape import EVADE, FLEE
from gumption.brains.steering.groups import FLOCK, FORMATION
from gumption.brains.steering.roaming import PATROL, WANDER
from gumption.brains.tree.branch import IF, SWITCH
from gumption.brains.tree.chain import SELECT, SEQUENCE
from gumption.brains.tree.custom import NODE
from gumption.brains.tree.for_each import FOR_EACH
from gumption.brains.tree.guarded import GUARD
from gumption.brains.tree.loops import REPEAT, RETRY, UNTIL
from gumption.brains.tree.parallel import PARALLEL
from gumption.brains.tree.pipeline import PIPELINE, THROTTLE
from gumption.brains.tree.recovery import RECOVER, TRY
from gumption.brains.tree.reserve import RESERVE
from gumption.brains.tree.results import FORCE, INVERT, ONCE
from gumption.brains.tree.round_robin import ROUND_ROBIN
from gumption.brains.tree.timers import COOLDOWN, DELAY, RATE_LIMIT, TIMEOUT
from gumption.brains.tree.written import WRITTEN
from gumption.brains.utility.node import UTILITY
from gumption.expressions import bits, entry_functions, text_functions  # noqa: F401  (they declare functions, as do the next)
from gumption.expressions.functions import FUNCTIONS
from gumption.senses import influence, map_functions, memory_functions, nearby  # noqa: F401

__all__ = ["FUNCTIONS", "NODE_TYPES"]

_GROUPS = (
    (CHECK, SET, ADD, APPEND, REMOVE, WAIT, DO, EMIT, NOISE, SPAWN, DESPAWN, USE, NODE),
    (MOVE_TO, SEEK, ARRIVE, CHASE, PURSUE, FLEE, EVADE, PATROL, WANDER, ORBIT, FLOCK, FORMATION, FACE),
    (ATTACK, SET_ATTITUDE, SET_TERRAIN, FIND_POSITION),
    (SEQUENCE, SELECT, PARALLEL, IF, SWITCH),
    (INVERT, FORCE, ONCE, REPEAT, RETRY, UNTIL, TIMEOUT, DELAY, COOLDOWN, RATE_LIMIT, GUARD, RESERVE),
    (RECOVER, TRY, PIPELINE, THROTTLE, ROUND_ROBIN, FOR_EACH, WRITTEN),
    (UTILITY, CHART, GOAP, SIGNAL, RAISE, HTN, PAUSE, SLOT, FILL_SLOT),
)
NODE_TYPES = {node_type.key: node_type for group in _GROUPS for node_type in group}
