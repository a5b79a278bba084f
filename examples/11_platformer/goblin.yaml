# The map's links say where it can jump, drop and climb. It climbs by itself, and the game moves it through the air.
kind: goblin
fields: {airtime: 0}
body: {speed: 4.5}
brain:
  - move_to: nearest(hero).footing  # No path leads to a point in the air.
    on_link:
      jump: [{set: {airtime: 0}}, {do: jump, with: {start: link_start, end: link_end}}]
      drop: [{set: {airtime: 0}}, {do: drop, with: {start: link_start, end: link_end}}]
    within: 0.5
  - {attack: nearest(hero), range: 1, windup: 100ms, on_hit: {add: {target.lives: -1}}}
  - wait: 1s
