"""Utility AI: score every action on every target, and run the best."""
