# Two armies of 1,000 fight round after round, with no game code. A commander gives the orders, nine captains
# lead their companies, and each soldier keeps a place beside a captain until an enemy is near.
# Tanks shoot across the river and flyers pass over it. What the captains see lifts the fog of war.
# The fallen wait in their camp and are put back in their places for the next round.
# Blue faces east (side 1), and red west (side -1).
scenario: skirmish
seed: 1
tick_rate: 20
globals: {blue_wins: {type: int}, red_wins: {type: int}}

map:
  cell_size: 4
  terrain:
    "~": {name: water, cost: 0, opaque: false}
    ",": {name: ford, cost: 2}
    "=": {name: bridge, cost: 1}
  text: |
    ..............######....~~...####...............
    ........................,,......................
    ........................,,......................
    ........................,,......................
    ...............####.#...~~...####...............
    ...............####.....~~...###................
    .......................~~.......................
    .......................==.......................
    .......................==.......................
    .......................==.......................
    ................##.....~~.....##................
    .......................~~.......................
    .......................==.......................
    .......................==.......................
    .......................==.......................
    .......................~~.......................
    ................##.....~~.....##................
    .......................==.......................
    .......................==.......................
    .......................==.......................
    .......................~~.......................
    ................###...~~.....####...............
    ...............####...~~...#.####...............
    ......................,,........................
    ......................,,........................
    ......................,,........................
    ...............####...~~....######..............

kinds:
  - &commander
    kind: blue_commander
    faction: blue
    tags: [commander]
    fields:
      order: &order {one_of: [form_up, advance, reinforce, hold, fall_back]}
      rival: {type: entity}
      soldiers: {type: int}
      losses: {type: int}
      busy: {type: int}  # The captains who are still on their way to the line.
      busy_now: {type: int}
      fighting: {type: int}
      fighting_now: {type: int}
    each_tick: &count_anew  # A count takes two ticks, in which every soldier thinks once.
      busy: busy_now if tick % 2 == 0 else busy
      busy_now: 0 if tick % 2 == 0 else busy_now
      fighting: fighting_now if tick % 2 == 0 else fighting
      fighting_now: 0 if tick % 2 == 0 else fighting_now
    tasks: {concede: {add: {globals.red_wins: 1}}}
    brain:
      chart:
        states:
          FormUp:
            enter: {set: {order: form_up, losses: 0, rival: nearest(commander)}}
            transitions:
              - {to: Battle, after: 3s, when: busy + rival.busy == 0}
              - {to: Battle, after: 12s, name: ready_or_not}
          Battle:
            transitions:
              - {to: Hold, when: rival.order == fall_back}
              - {to: FallBack, when: losses > 0.7 * soldiers and losses >= rival.losses}
              - {to: FallBack, after: 60s, when: losses >= rival.losses, name: stalemate}
            states:
              Advance:
                enter: {set: {order: advance}}
                transitions: [{to: Engage, when: fighting > 0}]
              Engage:
                transitions:
                  - {to: Reinforce, when: losses > 0.12 * soldiers}
                  - {to: Reinforce, after: 15s, name: press_on}
              Reinforce:
                enter: {set: {order: reinforce}}
          Hold:
            enter: [{set: {order: hold}}, {emit: victory}]
            transitions: [{to: Regroup, after: 3s}]
          FallBack:
            enter: [{set: {order: fall_back}}, {use: concede}]
            transitions: [{to: Regroup, after: 3s}]
          Regroup:
            enter: {set: {order: fall_back}}
            transitions:
              - {to: FormUp, after: 1s, when: busy + rival.busy == 0}
              - {to: FormUp, after: 30s, name: leave_stragglers}

  - &captain
    kind: blue_captain
    faction: blue
    tags: [captain]
    fields:
      side: 1
      pace: 4
      commander: {type: entity}
      in_reserve: false
      post: [0, 0]
      waypoint: [0, 0]
      objective: [0, 0]
      fighting: {type: int}
      fighting_now: {type: int}
      busy: {type: int}  # The soldiers who are far from their places.
      busy_now: {type: int}
    each_tick: *count_anew
    senses: {sight: {range: 30}, every: 1s}
    body: {speed: pace, acceleration: 4}
    brain:
      - set: {commander: nearest(commander)}
      - reactive: true
        select:
          - name: to_the_line
            when: commander.order in [form_up, fall_back]
            parallel:
              - repeat: forever
                run: {add: {commander.busy_now: "int(distance(post) > 1 or busy > 10)"}}
              - [{move_to: post}, {wait: inf}]
          - name: attack
            when: commander.order == reinforce or (commander.order == advance and not in_reserve)
            parallel:
              - repeat: forever
                run: {add: {commander.fighting_now: fighting}}
              - - move_to: waypoint
                  speed: &press pace / (1 + fighting + busy / 20)  # It waits for those who fight or lag.
                - {move_to: objective, speed: *press}
                - wait: inf
          - wait: inf

  - &infantry
    kind: blue_infantry
    faction: blue
    tags: [blue]
    fields: &soldier
      captain: {type: entity}
      foe: {type: entity}
      camp: [0, 0]
      place: [0, 0]  # From the captain, along the map's axes.
      commander: {type: entity}
      wounds: 0
      armour: 10
      damage: 2
      range: 3
      charge: 5  # It leaves its place for an enemy who is this near.
      reload: 1
      turn: {type: int}  # Each looks for a foe on one tick in four.
    each_tick: {foe: "nearest(red, max(range, charge)) if tick % 4 == turn else foe"}
    body: {speed: 5.5, radius: 0.4, mass: 1, acceleration: 16, avoid: {horizon: 250ms, neighbours: 5}}
    think_every: {normal: 2 ticks}
    brain: &soldier_brain
      chart:
        states:
          Enlist:
            enter:
              - set: {captain: nearest(captain), camp: pos, place: pos - captain.pos}
              - set: {commander: nearest(commander), turn: "randint(0, 3)"}
              - add: {commander.soldiers: 1}
            transitions: [{to: Fit}]
          Fit:
            transitions: [{to: Fallen, when: wounds >= armour}]
            regions:
              feet:
                states:
                  March:
                    run:
                      parallel:
                        - formation: captain
                          # Undoing the captain's turn keeps the block square to the front, even in retreat.
                          offset: vec2(dot(place, captain.facing), place.y * captain.facing.x - place.x * captain.facing.y)
                        - repeat: forever
                          run: {add: {captain.busy_now: int(distance(captain.pos + place) > 3)}}
                    transitions: [{to: Close, when: distance(foe) < charge and commander.order != fall_back}]
                  Close:
                    run: {move_to: foe.pos, within: 0.8 * range, speed: captain.pace}
                    transitions:
                      - {to: March, when: not foe or commander.order == fall_back}
                      - {to: Fight, when: distance(foe) < 0.9 * range}
                  Fight:
                    run: [{add: {captain.fighting_now: 1}}]
                    transitions: [{to: Close, when: not foe or distance(foe) > range or commander.order == fall_back}]
              weapon:
                states:
                  Armed:
                    run:
                      attack: foe
                      range: range
                      cooldown: reload * uniform(0.7, 1.3)
                      on_hit: {add: {target.wounds: "damage * uniform(0.5, 1.5)"}}
          Fallen:
            enter: [{set: {pos: camp, velocity: [0, 0]}}, {add: {commander.losses: 1}}]
            exit: {set: {wounds: 0, pos: captain.pos + place}}
            transitions: [{to: Fit, when: commander.order == form_up}]

  - &cavalry
    <<: *infantry
    kind: blue_cavalry
    fields: {<<: *soldier, armour: 16, damage: 3, range: 2, charge: 6}
    body:
      speed: 4 if terrain(pos) == 'ford' else 8
      radius: 0.6
      mass: 4
      acceleration: 16
      avoid: {horizon: 250ms, neighbours: 5}

  - &tank
    <<: *infantry
    kind: blue_tank
    fields: {<<: *soldier, armour: 120, damage: 9, range: 13, charge: 0, reload: 2}
    each_tick: &find_any_red  # Only tanks and flyers can hit a flyer.
      foe: nearest(red_air, range) if nearest(red_air, range) else nearest(red, max(range, charge))
    body: {speed: 5.5, radius: 1.1, mass: 30, acceleration: 8, avoid: {horizon: 400ms}}

  - &flyer
    <<: *infantry
    kind: blue_flyer
    tags: [blue_air]
    fields: {<<: *soldier, armour: 25, damage: 2, range: 6, charge: 6}
    each_tick: *find_any_red
    body:
      <<: &flying {layer: air, costs: {water: 1, ford: 1, wall: 1}}
      speed: 10
      radius: 0.8
      acceleration: 16
      avoid: {horizon: 400ms}

  - &air_captain {<<: *captain, kind: blue_air_captain, body: {speed: pace, acceleration: 4, <<: *flying}}

  - {<<: *commander, kind: red_commander, faction: red, tasks: {concede: {add: {globals.blue_wins: 1}}}}
  - {<<: *captain, kind: red_captain, faction: red}
  - {<<: *air_captain, kind: red_air_captain, faction: red}
  - <<: *infantry
    kind: red_infantry
    faction: red
    tags: [red]
    each_tick: &find_blue {foe: "nearest(blue, max(range, charge)) if tick % 4 == turn else foe"}
  - {<<: *cavalry, kind: red_cavalry, faction: red, tags: [red], each_tick: *find_blue}
  - <<: *tank
    kind: red_tank
    faction: red
    tags: [red]
    each_tick: &find_any_blue
      foe: nearest(blue_air, range) if nearest(blue_air, range) else nearest(blue, max(range, charge))
  - {<<: *flyer, kind: red_flyer, faction: red, tags: [red_air], each_tick: *find_any_blue}

# Each army starts in its camp, in order of battle. Members are dealt out among the companies, so any count works.
spawn:
  - {kind: blue_commander, fields: {pos: [2, 43]}}
  - {kind: red_commander, fields: {pos: [190, 65]}}
  - kind: blue_captain  # Three companies of infantry and tanks, and a reserve behind each.
    count: 6
    fields: &centre
      in_reserve: index >= 3
      pos: vec2(96 - side * (88 if in_reserve else 74), 32 + 22 * (index % 3))
      post: pos + vec2(29 * side, 0)
      waypoint: vec2(96 + 12 * side, pos.y)
      objective: vec2(96 + side * (26 if in_reserve else 40), pos.y)
  - kind: blue_captain  # Cavalry rides round each flank, and then turns inwards.
    count: 2
    fields: &wings
      pace: 5.5
      pos: vec2(96 - side * 82, 10 + 88 * index)
      post: pos + vec2(30 * side, 0)
      waypoint: vec2(96 + 6 * side, pos.y)
      objective: vec2(96 + 10 * side, 40 + 28 * index)
  - {kind: red_captain, count: 6, fields: {side: -1, <<: *centre}}
  - {kind: red_captain, count: 2, fields: {side: -1, <<: *wings}}
  - kind: blue_air_captain  # Flyers cross the rocks and the river, and turn along the far bank.
    fields: &squadron
      pace: 7
      pos: vec2(96 - 58 * side, 54 - 34 * side)
      post: pos + vec2(4 * side, 0)
      waypoint: vec2(96 + 22 * side, pos.y)
      objective: vec2(96 + 18 * side, 54 + 22 * side)
  - {kind: red_air_captain, fields: {side: -1, <<: *squadron}}
  - kind: blue_infantry
    count: 768
    fields: &ranks
      pos: vec2(24.6 - 14 * (index // 3 % 2) - 1.1 * (index // 96), 32 + 22 * (index % 3) + 1.1 * (index // 6 % 16 - 7.5))
  - kind: blue_cavalry  # Each army's right wing is the stronger.
    count: 112
    fields: &right_wing
      pos: vec2(27 - 1.6 * (index // 8), 98 + 1.6 * (index % 8 - 3.5))
  - kind: blue_cavalry
    count: 64
    fields: &left_wing
      pos: vec2(20 - 1.6 * (index // 8), 10 + 1.6 * (index % 8 - 3.5))
  - kind: blue_tank
    count: 36
    fields: &spearheads
      pos: vec2(27 - 14 * (index // 3 % 2), 32 + 22 * (index % 3) + 3 * (index // 6 - 2.5))
  - kind: blue_flyer
    count: 20
    fields: &wedge
      pos: vec2(43 - 2.4 * (index // 5) - 1.2 * abs(index % 5 - 2), 20 + 2.2 * (index % 5 - 2))
  - {kind: red_infantry, count: 768, fields: {<<: *ranks, pos.x: 192 - pos.x, pos.y: 108 - pos.y, facing: [-1, 0]}}
  - {kind: red_cavalry, count: 112, fields: {<<: *right_wing, pos.x: 192 - pos.x, pos.y: 108 - pos.y, facing: [-1, 0]}}
  - {kind: red_cavalry, count: 64, fields: {<<: *left_wing, pos.x: 192 - pos.x, pos.y: 108 - pos.y, facing: [-1, 0]}}
  - {kind: red_tank, count: 36, fields: {<<: *spearheads, pos.x: 192 - pos.x, pos.y: 108 - pos.y, facing: [-1, 0]}}
  - {kind: red_flyer, count: 20, fields: {<<: *wedge, pos.x: 192 - pos.x, pos.y: 108 - pos.y, facing: [-1, 0]}}
