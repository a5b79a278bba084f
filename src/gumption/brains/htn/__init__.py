"""Hierarchical task networks."""
