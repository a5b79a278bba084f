kind: shopkeeper
fields: {customers: {type: int}}
brain:
  chart:
    any:
      - {push: Hiding, signal: robbery, interrupt: true}  # From anywhere, and `pop` goes back there.
    states:
      Open:
        transitions: [{to: Closed, signal: dusk}]  # One transition serves both of the states within.
        states:
          Sweeping:
            transitions: [{to: Serving, when: customers > 0}]
          Serving:
            run: [{wait: 3s}, {add: {customers: -1}}, {emit: sale}]
            transitions: [{to: Sweeping, when: customers == 0}]
      Closed:
        transitions: [{to: Open, signal: dawn}]
      Hiding:
        transitions: [{pop: true, after: 2s}]
