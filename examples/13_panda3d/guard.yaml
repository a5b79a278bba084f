kind: guard
faction: guards
fields:
  route: {type: list, of: vec3, max: 8}
body: {speed: 3.4, radius: 0.35, acceleration: 20, turn_rate: 300, avoid: true}
senses:
  attitudes: {thieves: hostile}
  sight: {range: 7, cone: 80, build: 600ms, fade: 2s}
  hearing: {range: 0.8, muffling: 0.4}
  memory: {forget: 6s}
brain:
  chart:
    states:
      Unsure:
        transitions: [{to: Chase, when: engaged and threat_age < 0.5, interrupt: true}]
        states:
          Patrol:
            run: {patrol: route, speed: 1.6, pause: 1s, within: 0.5}
            transitions: [{to: Investigate, when: noise_age < 0.5}]
          Investigate:
            enter: {emit: hears a noise}
            run: [{move_to: noise_pos, within: 1.5, speed: 2.4}, {wait: 2s}]
            transitions: [{to: Patrol, result: any}]
      Chase:
        enter: {emit: gives chase}
        run:
          reactive: true
          select:
            - {attack: threat, range: 0.9, windup: 300ms, on_hit: {set: {target.caught: true}}}
            - {move_to: threat_pos, within: 0.5}
        transitions: [{to: Patrol, when: threat_age > 5}]
