"""Recordings: writing a journal to a file, and playing it without the game."""
