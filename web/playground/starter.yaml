# Sheep graze until the wolf comes near.
# Change a number and see what they do.
scenario: starter
seed: 1
tick_rate: 30

map:  # After a change, press Restart.
  text: |
    ####################
    #..................#
    #..................#
    #....###......#....#
    #.............#....#
    #.............#....#
    #..................#
    #..................#
    #....#......###....#
    #....#.............#
    #..................#
    #..................#
    ####################

kinds:
  - kind: sheep
    body: {speed: 3, radius: 0.3, avoid: true}
    fields: {danger: {type: entity}}
    each_tick: {danger: "nearest(wolf, 4)"}
    brain:
      chart:
        states:
          Graze:
            run: {wander: 3, speed: 0.8}
            transitions:
              - {to: Flee, when: danger}
          Flee:
            run: {flee: danger, safe: 6}
            transitions:
              - {to: Graze, after: 2s}

  - kind: wolf
    body: {speed: 2, radius: 0.4}
    brain:
      - name: hunt
        move_to: nearest(sheep, 30)
        within: 1
      - {name: rest, wait: 2s}

spawn:
  - kind: sheep
    count: 12
    fields:
      pos: vec2(uniform(2, 13), uniform(5, 7))
  - {kind: wolf, fields: {pos: [17, 2]}}
