# One think is one turn: a move and then a blow. It knows only of those whom it has seen.
kind: raider
faction: red
fields:
  role: swordsman
  hp: {type: int}
  damage: {type: int}
  moves: 0
  range: 0
  camp: [0, 0]  # Where it looks for enemies.
senses:
  attitudes: {blue: hostile}
  sight: {range: 5}
  memory: {forget: 3 ticks}
brain:
  - {do: advance, with: {towards: threat_pos if threat else camp}}
  - {when: threat, do: strike, target: threat}
