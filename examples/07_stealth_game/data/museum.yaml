# The level, and the things in it. Positions are in tiles, and come from the objects in museum.tmx.
scenario: museum
seed: 1
tick_rate: 60
map: {file: museum.tmx, walls: Walls, cell_size: 1}
globals:
  gems_left: {type: int}
  has_key: false
  caught: false
  escaped: false

kinds:
  - guard.yaml

  - kind: thief
    faction: thieves
    fields: {pebbles: {type: int, default: 5}, aim: [1, 0]}
    body: {moved_by: player, radius: 0.3}

  - kind: gem
    fields: {taken: false}
    brain:
      - check: not taken and nearby(thief, 0.7) > 0
      - set: {taken: true}
      - add: {globals.gems_left: -1}
      - emit: gem_taken

  - kind: key
    fields: {taken: false}
    brain:
      - check: not taken and nearby(thief, 0.7) > 0
      - set: {taken: true, globals.has_key: true}
      - emit: key_taken

  - kind: door
    fields: {open: false}
    brain:
      - check: not open and globals.has_key and nearby(thief, 1.3) > 0
      - do: unlock
      - noise: 7
      - emit: door_opened

  - kind: way_out
    brain:
      - check: globals.gems_left == 0 and nearby(thief, 0.7) > 0
      - set: {globals.escaped: true}

spawn:
  - {kind: thief, at: start}
  - {kind: way_out, at: way_out}
  - {kind: gem, at: gem}
  - {kind: key, at: key}
  - {kind: door, at: door}
  - {kind: guard, at: study, fields: {route: marker(study)}}
  - {kind: guard, at: hall, fields: {route: marker(hall)}}
  - {kind: guard, at: store, fields: {route: marker(store)}}
  - {kind: guard, at: corridor, fields: {route: marker(corridor)}}
