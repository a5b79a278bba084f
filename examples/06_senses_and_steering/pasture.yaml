# To film it: gumption run pasture.yaml --ticks 600 --gif pasture.gif
scenario: pasture
seed: 1
tick_rate: 30
map:
  text: |
    ##############################
    #............................#
    #............................#
    #.......#....................#
    #.......#....................#
    #.......#....................#
    #.......#....................#
    #.......#....................#
    #.......#....................#
    #.......#....................#
    #.......#....................#
    #............................#
    #............................#
    #............................#
    ##############################
kinds:
  - kind: sheep
    faction: sheep
    body: {speed: 4, radius: 0.35, acceleration: 15, turn_rate: 360, avoid: true}
    senses:
      attitudes: {wolves: hostile}
      sight: {range: 5, cone: 240, build: 300ms}
      hearing: {range: 2}
      memory: {forget: 2s}
    brain:
      chart:
        states:
          Graze:
            run: {flock: sheep, radius: 4, speed: 0.5}
            transitions: [{to: Bolt, when: engaged}]
          Bolt:
            run: {flee: threat_pos, safe: 9}  # From where it last noticed the wolf, who may have moved on.
            transitions: [{to: Graze, when: not threat}]
  - kind: wolf
    faction: wolves
    body: {speed: 3, radius: 0.4}
    brain:
      - wait: 2s
      - {force: success, run: {timeout: 6s, run: {chase: nearest(sheep), within: 0.5}}}
      - move_to: [6.5, 7.5]
      - wait: 10s
spawn:
  - {kind: sheep, count: 12, fields: {pos: "vec2(11 + index % 4, 6 + index // 4)"}}
  - {kind: wolf, fields: {pos: [6.5, 7.5]}}
