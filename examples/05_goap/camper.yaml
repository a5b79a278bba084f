kind: camper
fields: {has_axe: false, has_matches: true, wood: {type: int}, warm: false}
brain:
  goap:
    max_depth: 8
    goals: [{name: get_warm, want: warm}]
    actions:  # In no particular order: the planner finds the cheapest way to the goal.
      - name: light_fire
        when: has_matches
        deltas: {wood: -3}
        effects: {warm: true}
        run: [{wait: 1s}, {emit: lit a fire}]
      - {name: gather_sticks, cost: 3, deltas: {wood: 1}, run: [{wait: 3s}, {emit: gathered sticks}]}
      - {name: chop, when: has_axe, deltas: {wood: 2}, run: [{wait: 1s}, {emit: chopped wood}]}
      - name: fetch_axe
        when: not globals.shed_locked
        cost: 2
        effects: {has_axe: true}
        run: [{wait: 2s}, {emit: fetched the axe}]
globals: {shed_locked: false}
