"""A world through time: its history, saves and recordings."""
