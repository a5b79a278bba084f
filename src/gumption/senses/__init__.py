"""What agents can find out about their surroundings.

A `Sensor` is a struct whose `sense` is a kernel. `perceiving.py` finds one kind's contacts, casts them against the
map and updates memories, in slices that threads share.

- `surroundings.py` lists the due noises, hurts and reports once a tick, and the targets once for all kinds with the
  same attitudes and ranges, and the same faction if any attitudes hold between factions. A kind whose agents
  remember a provoker outside that list makes its own, as does one whose senses are expressions (`acuity.py`).
- Contacts are found in the list's order: by slot up to 16 targets, and otherwise by band. That decides the order of
  memory slots, so checksums depend on it. An agent in a throng searches a tree of the list instead
  (`throng_sight.py`).
- Each tag has one `TagIndex`, and each influence layer one index of its sources. Both are rebuilt at the first
  query after their contents change.
- A query with a limit tests ever larger shells round each agent (`shells.py`). If that takes long, the parts of its
  condition on which the agents agree are tested once for the whole tag, and the search goes on among what passes.
- Waiting stimuli and the marks of trails belong to no entity. They live in `state.extra_stores`, and `state.extras`
  is a copy of them by their saved names.
- An attack's hit is posted at the commit: after the writes (`Commit.after_writes`), or among the queued changes if
  there are any.
"""
