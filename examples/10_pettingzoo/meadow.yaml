# The hares have no brain: a policy sets `heading`. The foxes are the scripted opponents.
scenario: meadow
tick_rate: 10
kinds:
  - kind: hare
    fields: {heading: [0, 0], caught: false}
    each_tick:
      pos: vec2(clamp(pos.x + heading.x * 4 * dt, -10, 10), clamp(pos.y + heading.y * 4 * dt, -10, 10))
  - kind: fox
    fields: {prey: {type: entity}}
    body: {speed: 3.5}
    brain:
      - set: {prey: nearest(hare)}
      - select:
          - timeout: 3s
            run: [{chase: prey, within: 0.6}, {set: {prey.caught: true}}]
          - name: pant
            wait: uniform(1, 2)
spawn:
  - {kind: hare, count: 2, fields: {pos: "vec2(uniform(-8, 8), uniform(2, 8))"}}
  - {kind: fox, count: 2, fields: {pos: "vec2(uniform(-8, 8), uniform(-8, -2))"}}
