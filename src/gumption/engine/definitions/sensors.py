"""The sensors that a kind can have, in the order in which they are built and run."""

from gumption.senses.definition import FACTION, SENSES
from gumption.senses.influence import INFLUENCE
from gumption.senses.sensor_type import SensorType

SENSORS: list[SensorType] = [FACTION, SENSES, INFLUENCE]
