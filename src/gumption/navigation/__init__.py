"""Grids, waypoint graphs and navigation meshes. None of it needs a world.

Each type of map fills a `MapQueries` struct (`map_kernels.py`) with kernels for rays, nearest points, one route and
the walls near a point. There is one for each set of prices, so a kind with `costs` simply sees another map. The
loops over a batch (`queries.py`, `routes.py`) and the search over links (`link_search.py`) are written once,
against that.

- A map's edits are rows of numbers (`edits.py`), whether to cells, edges, links or areas. That one array is all
  that snapshots, saves and the journal know of it.
- `set_terrain` edits the map from Python at the commit. The journal leaves that out, since playing the tick makes
  it again.
- An edit changes a grid's arrays in place. Its regions are labelled by chunk, so that a door floods neither side.
- Squares and hexes share their code, apart from the geometry in `grid/cells.py` and `grid/rays.py`.
- A mesh's areas and obstacles are cut into its polygons (`mesh/cutting.py`), which gives a surface for each radius
  and set of prices.
- `baking/` turns triangles into polygons by way of voxels. `bake.py` lists its stages.
- A baked mesh is searched as seen from above, and a point's height only chooses its floor (`mesh/floors.py`).
  Inside the engine that height comes last, whichever axis is up. Motors stay 2D, and `movement/floors.py` then sets
  the height.
- A mesh's search keeps no table of distances to guide it, since every edit would have to rebuild one.
- A route marks which legs are links. `movement/crossings.py` enters and leaves them, and hands a body to `on_link`.
"""
