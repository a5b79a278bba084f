"""Searches over copies of an agent's fields.

A search is a kernel that plans for one agent. `search.py` runs it for one agent after another until the budget is
spent. If a call's arguments depend on the planned state, it makes the calls that a search lacked and searches
again.
"""
