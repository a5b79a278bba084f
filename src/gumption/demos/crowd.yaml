# Four streams of people cross a station hall, through its doorways and through one another, with no game code.
scenario: crowd
seed: 1
tick_rate: 20
globals: {crossings: {type: int, default: 0}}
map:
  text: |
    ############################################
    ############....................############
    ############....................############
    ############....................############
    ############....................############
    ############....................############
    ############....................############
    ####################....####################
    #..........#....................#..........#
    #..........#....................#..........#
    #..........#....................#..........#
    #..........................................#
    #..........................................#
    #..........#....................#..........#
    #..........#....##........##....#..........#
    #..........#....##........##....#..........#
    #..........#....................#..........#
    #..........................................#
    #..........................................#
    #..........#....................#..........#
    #..........#....................#..........#
    #..........#....................#..........#
    ####################....####################
    ############....................############
    ############....................############
    ############....................############
    ############....................############
    ############....................############
    ############....................############
    ############################################
kinds:                                   # alike, but a kind for each room gives each stream a colour
  - kind: from_west
    fields: &fields {home: [0, 0], away: [0, 0], pace: 2.5, crossings: {type: int}}
    body: &body {speed: pace, radius: 0.35, acceleration: 12, turn_rate: 540, avoid: true}
    brain: &brain
      - {move_to: "away if crossings % 2 == 0 else home", within: 0.5}
      - add: {crossings: 1, globals.crossings: 1}
      - emit: crossed
      - wait: uniform(0.5, 3)
  - {kind: from_east, fields: *fields, body: *body, brain: *brain}
  - {kind: from_north, fields: *fields, body: *body, brain: *brain}
  - {kind: from_south, fields: *fields, body: *body, brain: *brain}
spawn:
  - kind: from_west
    count: 30
    fields:
      pos: vec2(uniform(2, 9), 9 + index * 7.4 % 12)
      home: pos
      away: pos + vec2(33, 0)
      pace: uniform(2, 3)
  - kind: from_east
    count: 30
    fields:
      pos: vec2(uniform(35, 42), 9 + index * 7.4 % 12)
      facing: [-1, 0]
      home: pos
      away: pos - vec2(33, 0)
      pace: uniform(2, 3)
  - kind: from_north
    count: 20
    fields:
      pos: vec2(13 + index * 11.1 % 18, uniform(2, 5))
      facing: [0, 1]
      home: pos
      away: pos + vec2(0, 23)
      pace: uniform(2, 3)
  - kind: from_south
    count: 20
    fields:
      pos: vec2(13 + index * 11.1 % 18, uniform(25, 28))
      facing: [0, -1]
      home: pos
      away: pos - vec2(0, 23)
      pace: uniform(2, 3)
