kind: cat
fields: {hunger: 30, fatigue: 0}
each_tick:
  hunger: min(hunger + 3 * dt, 100)
  fatigue: min(fatigue + 2 * dt, 100)
brain:
  utility:
    momentum: 1.25  # Favours what it is doing, so that it does not dither between close scores.
    actions:
      - name: eat
        considerations: [{input: hunger, max: 100, curve: Square}]
        run: [{emit: eats}, {wait: 2s}, {set: {hunger: 0}}]
      - name: nap
        considerations:
          - {input: fatigue, max: 100, curve: Linear}
          - {input: hunger, max: 100, curve: AntiSquare}  # Nobody sleeps well on an empty stomach.
        run: [{emit: naps}, {wait: 5s}, {set: {fatigue: 0}}]
      - name: play
        priority: 0.4
        considerations: [{input: fatigue, max: 100, curve: AntiLinear}]
        run: [{emit: plays}, {wait: 6s}]
