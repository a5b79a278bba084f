# A monster thinks only on its own turns, and each branch is one turn's deed.
kind: monster
faction: monsters
fields:
  species: rat
  hp: {type: int, default: 2}
  bite: {type: int, default: 1}
  timid: false
  speed: 1   # turns for each of the hero's
  energy: 0
senses:
  attitudes: {heroes: hostile}
  sight: {range: 7}
  memory: {forget: 12 ticks}
brain:
  select:
    - name: run away
      when: threat and timid and hp == 1
      do: step
      with: {towards: pos + pos - threat_pos}
    - name: bite
      when: threat and distance(pos, threat.pos) <= 1
      sequence:
        - add: {threat.hp: -bite}
        - {emit: bites, with: {damage: bite}}
    - name: hunt
      when: threat
      do: step
      with: {towards: threat_pos}
