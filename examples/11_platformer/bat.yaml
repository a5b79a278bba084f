# It has a price for air, so it flies round the platforms, and it has no use for links.
kind: bat
body: {speed: 3, radius: 0.3, costs: {air: 1, jump: 0, drop: 0, ladder: 0}}
brain:
  - {move_to: nearest(hero), within: 0.6}
  - {attack: nearest(hero), range: 1, windup: 100ms, on_hit: {add: {target.lives: -1}}}
  - {flee: nearest(hero), safe: 6}
