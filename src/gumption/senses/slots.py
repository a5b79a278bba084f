"""The layouts of memory slots and contacts, shared by the perception kernels and their callers."""

# The columns of a memory slot. An agent's slots are filled from the first, with no gaps.
WHO, AWARENESS, WHEN, UNTIL, HOW, SENSED, ATTITUDE, PROVOKED, AT = range(9)
# The faction that it was perceived to have, and the attitude to that faction. Checksums leave these two out.
SIDE, STANDING = AT + 3, AT + 4
SLOT_PARTS = (
    *("who", "awareness", "when", "until", "how", "sensed", "attitude", "provoked", "x", "y", "z"),
    *("side", "standing"),
)
SLOT_WIDTH = len(SLOT_PARTS)

# The values of HOW. SENSED is one of the first two if the latest look found the entity, and otherwise 0.
SIGHT, HEARING, DAMAGE, SQUAD = 1, 2, 3, 4
SENSE_NAMES = ("memory", "sight", "hearing", "damage", "squad")

FRIENDLY, NEUTRAL, HOSTILE = range(3)
ATTITUDES = ("friendly", "neutral", "hostile")

# A contact is an entity or noise that an agent perceives unless a wall is in the way.
LISTENER, TARGET, IS_NOISE, IN_SIGHT, DISTANCE, CARRIES, TARGET_AT, CONTACT_WIDTH = 0, 1, 2, 3, 4, 5, 6, 9

# From the column `Tuning.own` on, where the senses differ from agent to agent.
OWN_SIGHT, OWN_CONE, OWN_HEARING, OWN_ENGAGE = range(4)
