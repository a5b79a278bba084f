"""Every steering node."""

from gumption.brains.steering.approach import ARRIVE, CHASE, FACE, ORBIT, PURSUE, SEEK
from gumption.brains.steering.escape import EVADE, FLEE
from gumption.brains.steering.groups import FLOCK, FORMATION
from gumption.brains.steering.roaming import PATROL, WANDER

STEERING = (SEEK, ARRIVE, CHASE, PURSUE, FLEE, EVADE, PATROL, WANDER, ORBIT, FLOCK, FORMATION, FACE)
