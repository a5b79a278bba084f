kind: cook
fields: {eggs: {type: int}, coins: {type: int, default: 3}, stove_lit: false}
tasks:
  get_two_eggs:  # A task may use itself: buy one egg at a time until there are enough.
    select:
      - check: eggs >= 2
      - - {name: buy_egg, when: coins > 0, do: work, effects: {eggs: eggs + 1, coins: coins - 1}}
        - use: get_two_eggs
  heat_stove:
    select:
      - check: stove_lit
      - {name: light_stove, do: work, effects: {stove_lit: true}}
brain:
  htn:
    select:  # Recipes, best first. One is begun only if it can be planned to its end.
      - - use: get_two_eggs
        - use: heat_stove
        - {name: fry_omelette, do: work, effects: {eggs: eggs - 2}}
        - {name: serve, emit: omelette}
      - - {name: slice_bread, do: work}
        - {name: serve, emit: bread}
