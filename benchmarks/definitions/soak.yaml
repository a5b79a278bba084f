scenario: soak
seed: 1
tick_rate: 20
globals: {felled: {type: int}}
attitudes: {watch: {raiders: hostile}}

kinds:
  - {kind: tree, fields: {pos: [0, 0]}}

  - kind: woodcutter
    fields: {has_axe: false, wood: 0, warm: false}
    body: {speed: 4, radius: 0.3, avoid: true}
    brain:
      - goap:
          goals: [{name: get_warm, want: warm}]
          actions:
            - {name: fetch_axe, effects: {has_axe: true}, run: {wait: 200ms}}
            - name: chop
              when: has_axe
              targets: nearby(tree, 15)
              deltas: {wood: 1}
              run: [{move_to: target, within: 1.5}, {add: {globals.felled: 1}}]
            - {name: light_fire, effects: {warm: true}, deltas: {wood: -2}, run: {wait: 200ms}}

  - kind: cook
    fields: {pot: false, meals: {type: int}, dish: soup}
    tasks:
      cook:
        select:
          - {name: stir, when: pot, do: stir, effects: {meals: meals + 1}}
          - [{name: fetch_pot, wait: 200ms, effects: {pot: true}}, {use: cook}]
    brain:
      htn:
        select:
          - {when: meals < 3, use: cook}
          - {name: serve, wait: 500ms, effects: {meals: 0, pot: false}}

  - kind: guard
    faction: watch
    fields: {heard: "", notes: {type: map, keys: text, of: int, max: 4}, grudges: {type: map, keys: entity, of: int, max: 32}}
    body: {speed: 4, radius: 0.3, avoid: true}
    senses: {sight: {range: 8, cone: 140}, hearing: {range: 2}, memory: {forget: 1s}}
    brain:
      chart:
        any: [{push: Listening, signal: word, interrupt: true}]
        states:
          Duty:
            history: shallow
            transitions: [{to: Fight, when: engaged}]
            states:
              Walk: {run: {wander: 5}, transitions: [{to: Rest, after: "uniform(1, 3)"}]}
              Rest: {run: {wait: "0.5 + min(influence(danger, pos), 1)"}, transitions: [{to: Walk, result: success}]}
          Fight:
            run:
              select:
                - {attack: threat, range: 1.5, windup: 100ms, cooldown: 200ms, on_hit: {add: {target.hp: -40, "grudges[target]": 1}}}
                - {move_to: threat_pos, within: 1}
            transitions: [{to: Duty, when: not engaged}]
          Listening:
            enter: {emit: heard, with: {line: heard}}
            transitions: [{pop: true, after: 200ms}]

  - kind: raider
    faction: raiders
    fields: {hp: 100}
    influence: {danger: {radius: 3, trail: 2s}}
    body: {speed: 3, radius: 0.3, avoid: true}
    brain:
      utility:
        actions:
          - {name: die, when: hp <= 0, considerations: [{input: 1}], run: [{spawn: spark}, {despawn: me}]}
          - name: loot
            targets: nearby(tree, 12)
            claim: 1
            considerations: [{input: 0.9 - distance(target) / 20}]
            run: [{move_to: target, within: 1.5}, {wait: 300ms}]
          - {name: roam, considerations: [{input: 0.1}], run: {wander: 4}}

  - {kind: bird, body: {speed: 3}, brain: {flock: bird, radius: 3}}
  - {kind: spark, fields: {pos: [0, 0]}, brain: [{wait: 300ms}, {despawn: me}]}
