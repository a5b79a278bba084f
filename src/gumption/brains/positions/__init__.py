"""Position queries: which point near a place is the best to go to."""
