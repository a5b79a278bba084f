"""Searches over copies of an agent's fields."""
