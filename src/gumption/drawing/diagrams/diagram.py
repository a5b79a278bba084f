"""The diagram record, under the name that the inspector imports."""

from gumption.brains.diagram import Diagram

__all__ = ["Diagram"]
