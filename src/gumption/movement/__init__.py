"""Bodies, and how they move.

Movement is one step of the tick, `move_bodies` in `crowd.py`. Each kind's `Body` is a struct with the rows that
move in this tick, so a change of population only gives it new rows. Kind by kind, a navigator brings the routes up
to date and a motor adds the wanted velocities to one batch. The rest runs once over that batch (`batch.py`), or for
each motor in turn:

- Avoid (`orca.py`, `right_of_way.py`): ORCA, with the dodging shared out by mass and right of way.
- Keep apart (`contacts.py`): Corrects the steps of pairs that would still overlap, in a fixed order.
- Step (`stepping.py`): Applies the limits, and slides along walls.
- Remember (`progress.py`, `crowd_memory.py`): Notes progress, and when to press on, settle or step back.
- Get unstuck (`retreats.py`, `detours.py`): Plans ways out of narrow passages and round standing bodies.

Columns that 0.1.0 lacked are saved and rolled back but not hashed, so that its recordings still verify.
"""
