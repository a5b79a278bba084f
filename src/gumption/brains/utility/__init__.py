"""Utility AI: score every action on every target, and run the best.

Consecutive actions without targets or game functions are one program. Any other action is a `Scoring` struct, for
which `compare.py` gates the agents, finds their targets, scores them and keeps the best.

An action that calls the game is scored in stages, and candidates that cannot win are dropped between them. Every
agent's first target is scored, then its second and so on, so that earlier ones prune later ones. If the action uses
a batch function, all the targets go in one call instead, except while a recording of release 0.1.0 is played
(`Host.batches_targets`).
"""
