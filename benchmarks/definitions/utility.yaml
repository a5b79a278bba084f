kind: fighter
fields: {hp: 100, dist: 100, ammo: 100, noise: 0, act: {type: int, default: -1}}
brain:
  utility:
    actions:
      - name: attack
        considerations:
          - {input: hp, min: 0, max: 100, curve: Linear}
          - {input: dist, min: 0, max: 100, curve: AntiLinear}
          - {input: ammo, min: 0, max: 100, curve: {type: Logistic, m: 1, k: 1}}
        run: {set: {act: 0}}
      - name: snipe
        considerations:
          - {input: hp, min: 0, max: 100, curve: {type: Logistic, m: 1, k: 1}}
          - {input: dist, min: 0, max: 100, curve: Square}
          - {input: ammo, min: 0, max: 100, curve: Linear}
        run: {set: {act: 1}}
      - name: melee
        considerations:
          - {input: hp, min: 0, max: 100, curve: Square}
          - {input: dist, min: 0, max: 100, curve: AntiLinear}
          - {input: ammo, min: 0, max: 100, curve: AntiLinear}
        run: {set: {act: 2}}
      - name: flee
        considerations:
          - {input: hp, min: 0, max: 100, curve: AntiLinear}
          - {input: dist, min: 0, max: 100, curve: AntiLinear}
          - {input: noise, min: 0, max: 100, curve: {type: Logistic, m: 1, k: 1}}
        run: {set: {act: 3}}
      - name: heal
        considerations:
          - {input: hp, min: 0, max: 100, curve: AntiLinear}
          - {input: dist, min: 0, max: 100, curve: {type: Logistic, m: 1, k: 1}}
          - {input: noise, min: 0, max: 100, curve: AntiLinear}
        run: {set: {act: 4}}
      - name: reload
        considerations:
          - {input: ammo, min: 0, max: 100, curve: AntiLinear}
          - {input: dist, min: 0, max: 100, curve: Linear}
          - {input: noise, min: 0, max: 100, curve: AntiLinear}
        run: {set: {act: 5}}
      - name: investigate
        considerations:
          - {input: noise, min: 0, max: 100, curve: Square}
          - {input: dist, min: 0, max: 100, curve: Linear}
          - {input: hp, min: 0, max: 100, curve: Linear}
        run: {set: {act: 6}}
      - name: ambush
        considerations:
          - {input: noise, min: 0, max: 100, curve: AntiLinear}
          - {input: dist, min: 0, max: 100, curve: AntiLinear}
          - {input: ammo, min: 0, max: 100, curve: Square}
        run: {set: {act: 7}}
