"""What the rest of the package may name from the techniques' folders."""

from gumption.brains.chart.control import ChartControl, override_chart_setting
from gumption.brains.chart.definition import STATE, TRANSITION
from gumption.brains.goap.definition import AnyOffer, GoapSchema
from gumption.brains.htn.node import OPTIONS as HTN_OPTIONS
from gumption.brains.leaves.action_locals import Locals, checked_locals
from gumption.brains.leaves.external import Times, Tracker
from gumption.brains.tree.custom_node import Child, CustomNode, require_node_class
from gumption.brains.utility.curves import NAMED, AnyCurve, Curve, apply_curve, curve_schema
from gumption.brains.utility.definition import (
    ActionSet,
    ActionSetSchema,
    ConsiderationSchema,
    OfferSchema,
    TargetsSchema,
    is_for_planners,
)

__all__ = [
    "HTN_OPTIONS",
    "NAMED",
    "STATE",
    "TRANSITION",
    "ActionSet",
    "ActionSetSchema",
    "AnyCurve",
    "AnyOffer",
    "ChartControl",
    "Child",
    "ConsiderationSchema",
    "Curve",
    "CustomNode",
    "GoapSchema",
    "Locals",
    "OfferSchema",
    "TargetsSchema",
    "Times",
    "Tracker",
    "apply_curve",
    "checked_locals",
    "curve_schema",
    "is_for_planners",
    "override_chart_setting",
    "require_node_class",
]
