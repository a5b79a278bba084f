"""Behaviour trees.

`Node.is_instant` is part of the stored format. A sequence or select counts a run of instant children as one place
in its `cursor`, and has no cursor if all are instant. A reactive select jumps over children whose entry conditions
are false, and that jump fixes the order of halts (`chain.py`).
"""
