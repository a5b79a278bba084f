"""Statecharts.

A chart is tables that kernels read (`tables.py`): an entry for each state and transition, and programs that give
the verdicts on a state's transitions. An agent has a bit for each state, so nothing is built or kept for a
combination of states.

A check runs each state's program once for all the agents in it. Those with something to do are grouped by their
states and verdicts, and each group's *move* (exits, history, entries) is worked out from the bits. If a condition
calls the game, each combination of states is checked as a batch of its own, since recordings hold those batches.

States, history, the stack, settings and signal queues are *packed values* (`core/packed.py`): numbers in the table,
and names in checksums, saves and reloads. Nodes send signals to an `Outbox`, which the commit delivers. A signal's
values are in an extra store (`brains/signal_values.py`), under a ticket that is queued with its name. A kind that
reads none is given none.
"""
