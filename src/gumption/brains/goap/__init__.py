"""Goal-oriented action planning in a brain."""
