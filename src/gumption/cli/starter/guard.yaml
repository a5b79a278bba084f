# yaml-language-server: $schema=gumption.schema.json
kind: guard
fields:
  route: [[10, 0], [0, 0]]
  foe: {type: entity}
  arrests: {type: int}
body: {speed: 3}
each_tick:
  foe: nearest(thief, 5)
brain:
  chart:
    states:
      patrol:
        run: {patrol: route}
        transitions:
          - {to: chase, when: foe != none}
      chase:
        run:
          - move_to: foe
            within: 1
          - {do: arrest, target: foe} # The game supplies this, in game.py.
        transitions:
          - {to: patrol, when: foe == none}
