"""Gumption beside its peers: the same work, in the same run, with the results compared."""
