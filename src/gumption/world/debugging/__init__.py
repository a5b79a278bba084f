"""Debug shapes and the profile: ways of watching a world that change nothing in it."""
