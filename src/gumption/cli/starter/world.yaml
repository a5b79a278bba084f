# yaml-language-server: $schema=gumption.schema.json
scenario: courtyard
seed: 1
tick_rate: 30
kinds: [guard.yaml, thief.yaml]
spawn:
  - {kind: guard, fields: {pos: [0, 0]}}
  - {kind: thief, fields: {pos: [20, 10]}}
