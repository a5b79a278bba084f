scenario: arena
tick_rate: 60
seed: 3
kinds:
  - kind: player
    fields: {stick: [0, 0], bitten: {type: int}}
    each_tick: {pos: pos + stick * 5 * dt}
  - kind: wolf
    fields: {prey: {type: entity}}
    body: {speed: 4, radius: 0.4, avoid: true}
    brain:
      - set: {prey: nearest(player)}
      - {chase: prey, within: 1}
      - add: {prey.bitten: 1}
      - {emit: bite, target: prey}
      - wait: uniform(0.5, 1.5)
spawn:
  - {kind: player, count: 2, fields: {pos: "vec2(index * 8 - 4, 0)"}}
  - {kind: wolf, count: 6, fields: {pos: "vec2(index * 3 - 8, 6)"}}
