# A heist with no game code. The guards run a chart whose states are trees and utility choices, and the
# intruder plans. Both act on what they perceive and remember, not on the truth.
scenario: stealth
seed: 1
tick_rate: 30

map:
  text: |
    ####################################
    #.........#...............#........#
    #.........#...............#........#
    #..##.....#...##.....##...#........#
    #..##.........##.....##............#
    #..................................#
    #.........#...............#........#
    #.........#......###......#........#
    #.....##..#......###......####..####
    #.....##..#...............#........#
    #.........#...............#........#
    #.........#...............#...##...#
    ####..#########..###..#####...##...#
    #..................................#
    #..................................#
    #..##########..########..######..###
    #...#...............#.....#........#
    ##..#...............#.....#........#
    #...#...............#.....#........#
    ####################################

kinds:
  - kind: guard
    faction: guards
    fields:
      hp: 100
      route: {type: list, of: vec2, max: 4}
      clue: [0, 0]
      spot: [0, 0]
    body: {speed: 3.6, radius: 0.35, acceleration: 20, turn_rate: 360, avoid: true}
    senses:
      attitudes: {thieves: hostile}
      sight: {range: 8, cone: 100, build: 400ms, fade: 3s}
      hearing: {range: 1.5, running_speed: 4, muffling: 0.3}
      memory: {forget: 4s, slots: 2}
      share: {range: 10, delay: 500ms}
      every: 100ms
    influence:
      searched: {strength: "1 if in_state(Search) else 0", radius: 3}
    brain:
      chart:
        states:
          Muster:
            enter: {set: {squad: "nearest(bell, 25)"}}
            transitions: [{to: Fit}]
          Fit:
            transitions: [{to: Wounded, when: hp < 50, interrupt: true}]
            states:
              Patrol:
                run: {patrol: route, speed: 1.6, pause: 1s, within: 0.4}
                transitions:
                  - {to: Chase, when: engaged}
                  - {to: Investigate, when: noise_age < 0.5}
                  - {to: Search, when: squad.alarm > 0, run: {set: {clue: squad.clue}}}
              Investigate:
                run:
                  - {move_to: noise_pos, within: 1.5, speed: 2.4}
                  - wait: 2s
                transitions:
                  - {to: Chase, when: engaged}
                  - {to: Patrol, result: any}
              Chase:
                enter: {emit: spotted, target: threat}
                run:
                  utility:
                    every: 200ms
                    offers_within: 9
                    actions:
                      - name: strike
                        when: threat_visible and distance(threat_pos) < 1.4
                        priority: 2
                        run: {attack: threat, range: 1.5, windup: 400ms, cooldown: 1s, tokens: 2}
                      - name: run_down
                        priority: 0.5
                        run: [{move_to: threat_pos, within: 1}, {wait: 200ms}]
                exit: {set: {clue: threat_pos}}
                transitions: [{to: Search, when: threat_age > 3, name: lost}]
              Search:
                run:
                  - find_position: spot
                    around: clue
                    radius: 7
                    min_radius: 2
                    points: 12
                    pattern: random
                    considerations:
                      - {input: "influence(searched, point)", curve: AntiLinear25%SoftLeak}
                      - {input: "distance(pos, point)", max: 20, curve: AntiLinear25%SoftLeak}
                  - {move_to: spot, speed: 2.4, within: 0.8}
                  - wait: 700ms
                transitions:
                  - {to: Chase, when: engaged}
                  - {to: Patrol, after: 9s}
          Wounded:
            states:
              TakeCover:
                run:
                  - find_position: spot
                    radius: 6
                    points: 32
                    when_point: not line_of_sight(threat_pos, point)
                    considerations:
                      - {input: "distance(pos, point)", max: 8, curve: AntiLinear}
                      - {input: "distance(threat_pos, point)", max: 8}
                  - {move_to: spot, within: 0.4}
                  - wait: 1s
                transitions: [{to: Heal, result: any}]
              Heal:
                run: {utility: {offers_within: 25, every: 1s}}
            transitions: [{to: Fit, when: hp >= 50}]

  - kind: bell  # Also the guards' squad, so its fields are theirs to share.
    fields: {alarm: 0, clue: [0, 0]}
    each_tick:
      alarm: max(alarm - dt, 0)
    offers:
      - name: raise_alarm
        for: guard
        when: in_state(Chase) and target.alarm == 0
        claim: 1
        commit: true
        considerations: [{input: distance(target), max: 30, curve: AntiLinear}]
        run:
          - {move_to: target, within: 1}
          - set: {target.alarm: 6, target.clue: threat_pos}
          - emit: alarm

  - kind: medkit
    offers:
      - name: patch_up
        for: guard
        when: in_state(Heal)
        claim: 1
        commit: true
        considerations: [{input: path_length(target), max: 80, curve: AntiLinear}]
        run:
          - {move_to: target, within: 0.8, speed: 2.4}
          - wait: 2s
          - set: {hp: 100}
          - emit: healed

  - kind: intruder
    faction: thieves
    fields:
      hideout: [0, 0]
      key_at: [0, 0]
      vault_at: [0, 0]
      has_key: false
      has_gold: false
      knives: {type: int, default: 1}
      heists: {type: int}
      retired: false
    body: {speed: 5.5, radius: 0.3, acceleration: 30, turn_rate: 720, avoid: true}
    senses:
      attitudes: {guards: hostile}
      sight: {range: 7}
      memory: {forget: 1s}
      every: 100ms
    brain:
      reactive: true
      select:
        - name: escape  # Once he has the key, he makes a dash for it whoever sees him.
          sequence:
            - check: threat_visible and threat.engaged and not (has_key or has_gold)
            - force: success
              run:
                - check: knives > 0
                - {attack: threat, range: 8, windup: 200ms, on_hit: {add: {target.hp: -60, knives: -1}}}
            - {move_to: hideout, within: 0.5}
            - emit: hidden
            - wait: uniform(12, 16)
        - goap:
            goals: [{name: get_rich, want: retired}]
            actions:
              - name: steal_key
                when: not has_key
                effects: {has_key: true}
                run:
                  - {move_to: key_at, within: 0.5, speed: 3}
                  - noise: 12  # The drawer creaks.
                  - wait: 3s
                  - emit: key_stolen
              - name: open_vault
                when: has_key
                effects: {has_gold: true, has_key: false}
                run: [{move_to: vault_at, within: 0.5}, {wait: 1s}, {emit: gold_stolen}]
              - name: get_away
                when: has_gold
                effects: {has_gold: false, knives: 1, heists: heists + 1}
                expects: {retired: true}  # He always thinks that this job is the last.
                run: [{move_to: hideout, within: 0.5}, {emit: got_away}, {wait: 20s}]

spawn:
  - {kind: bell, fields: {pos: [18, 10]}}
  - {kind: medkit, fields: {pos: [23.5, 17.5]}}
  - kind: intruder
    fields: {pos: [1.5, 18.5], hideout: [1.5, 18.5], key_at: [8.5, 10.5], vault_at: [33.5, 2.5]}
  - kind: guard
    fields: {pos: [2.5, 1.5], route: [[8.5, 1.5], [8.5, 5.5], [8.5, 1.5], [2.5, 1.5]]}
  - kind: guard
    fields: {pos: [12.5, 6.5], route: [[12.5, 1.5], [24.5, 1.5], [24.5, 5.5], [12.5, 5.5]]}
  - kind: guard
    fields: {pos: [24.5, 10.5], route: [[21.5, 7.5], [24.5, 10.5]]}
  - kind: guard
    fields: {pos: [28.5, 13.5], route: [[33.5, 13.5], [33.5, 9.5], [28.5, 9.5], [28.5, 13.5]]}
  - kind: guard
    fields: {pos: [14.5, 13.5], route: [[26.5, 13.5], [14.5, 13.5]]}
