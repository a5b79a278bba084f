# Edit this while the game runs. Try a wider cone, or a faster chase.
kind: guard
faction: guards
fields:
  route: {type: list, of: vec2, max: 8}
  clue: [0, 0]
  spot: [0, 0]
body: {speed: 4, radius: 0.35, acceleration: 20, turn_rate: 300, avoid: true}
senses:
  attitudes: {thieves: hostile}
  sight: {range: 6, cone: 80, build: 600ms, fade: 2s}
  hearing: {range: 0.8, running_speed: 4, running_factor: 5, muffling: 0.4}
  memory: {forget: 4s}
brain:
  chart:
    states:
      Unsure:
        transitions: [{to: Chase, when: engaged and threat_age < 0.5, interrupt: true}]
        states:
          Patrol:
            run: {patrol: route, speed: 1.6, pause: 1s, within: 0.4}
            transitions: [{to: Investigate, when: noise_age < 0.5}]
          Investigate:
            run: [{move_to: noise_pos, within: 1, speed: 2.4}, {wait: 2s}]
            transitions: [{to: Patrol, result: any}]
          Search:
            run:
              - {find_position: spot, around: clue, radius: 4, min_radius: 1, points: 8, pattern: random}
              - {move_to: spot, speed: 2.4, within: 0.6}
              - wait: 600ms
            transitions:
              - {to: Investigate, when: noise_age < 0.5}
              - {to: Patrol, after: 6s}
      Chase:
        enter: {emit: spotted}
        run:
          reactive: true
          select:
            - {attack: threat, range: 0.9, windup: 100ms, on_hit: {set: {globals.caught: true}}}
            - {move_to: threat_pos, within: 0.5}
        exit: {set: {clue: threat_pos}}
        transitions: [{to: Search, when: threat_age > 2}]
