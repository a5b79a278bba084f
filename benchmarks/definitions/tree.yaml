kind: sentry
fields: {hp: 100, dist: 100, ammo: 100, noise: 0, act: {type: int, default: 0}}
brain:
  reactive: true
  select:
    - [{check: hp < 15}, {set: {act: 1}}]
    - [{check: dist < 10}, {check: ammo > 5}, {set: {act: 2}}]
    - [{check: dist < 30}, {check: ammo <= 5}, {set: {act: 3}}]
    - [{check: dist < 30}, {set: {act: 4}}]
    - [{check: noise > 80}, {set: {act: 5}}]
    - set: {act: 6}
