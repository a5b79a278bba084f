"""The chart's controls, under the names that the world and playback import."""

from gumption.brains.public import ChartControl
from gumption.brains.public import override_chart_setting as override

__all__ = ["ChartControl", "override"]
