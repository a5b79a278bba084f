scenario: camp
kinds: [{kind: guard, brain: {wait: 2s}}]
spawn: [{kind: guard}]
