scenario: camp
kinds:
  - kind: guard
    brain: {chart: {states: {Watch: {transitions: [{to: Search, after: 5s}]}, Search: {}}}}
spawn: [{kind: guard}]
