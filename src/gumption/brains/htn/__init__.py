"""Hierarchical task networks.

An `htn` node lowers each distinct step of a plan (its conditions, operator and effects) to a routine, and finds an
agent's step in a trie of the plan's items (`runner.py`). The likely steps are lowered with the node, up to 16 plus
four for each operator. Any other is lowered when an agent first reaches it.
"""
