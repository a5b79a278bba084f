"""Nodes without children."""
