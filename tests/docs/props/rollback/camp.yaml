scenario: camp
kinds: [guard.yaml]
spawn: [{kind: guard}]
