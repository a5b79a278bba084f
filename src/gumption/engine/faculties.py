"""The faculties that a kind can have, in the order in which they are built and run."""

from gumption.senses.definition import FACTION, SENSES
from gumption.senses.faculty import FacultyType
from gumption.senses.influence import INFLUENCE

FACULTIES: list[FacultyType] = [FACTION, SENSES, INFLUENCE]
