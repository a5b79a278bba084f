# yaml-language-server: $schema=gumption.schema.json
kind: thief
fields: {loot: [5, 2]}
body: {speed: 2}
brain:
  - move_to: loot
  - wait: 2s
  - emit: stole
