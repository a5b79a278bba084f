import random

import pytest

import gumption as gp

DAMAGE = {"add": {"target.hp": -10}}


def attack(**keys):
    times = {"windup": "3 ticks", "active": "2 ticks", "cooldown": "4 ticks"}
    return {"attack": "foe", "range": 2, **times, "on_hit": DAMAGE, **keys}


def arena(brain, count=1, world=None, **keys):
    world = world or gp.World(seed=1, tick_rate=10)
    world.load({"kind": "dummy", "tags": ["prize"], "fields": {"hp": 100}})
    fields = {"foe": {"type": "entity"}, "on": True, "n": 0}
    world.load({"kind": "fighter", "fields": fields, "brain": brain, **keys})
    dummy = world.spawn("dummy", pos=(1.5, 0.5))
    return world, dummy, *(world.spawn("fighter", pos=(0.5, 0.5), foe=dummy) for _ in range(count))


def play(world, ticks):
    return [event for _ in range(ticks) for event in world.step() if event.type.startswith("attack_")]


def story(world, ticks):
    return [(event.tick, event.type.removeprefix("attack_")) for event in play(world, ticks)]


def starters(world, ticks):
    return [event.entity for event in play(world, ticks) if event.type == "attack_windup"]


@pytest.mark.parametrize(("windup", "active", "cooldown"), [(15, 10, 45), (0, 1, 1), (1, 3, 2)])
def test_phases_last_exactly_their_ticks_and_hit_once(windup, active, cooldown):
    times = {"windup": f"{windup} ticks", "active": f"{active} ticks", "cooldown": f"{cooldown} ticks"}
    world, dummy, _ = arena(attack(**times))
    period = windup + active + cooldown
    once = [(0, "windup"), (windup, "active"), (windup, "hit"), (windup + active, "ended")]
    assert story(world, 2 * period) == once + [(tick + period, what) for tick, what in once]
    assert dummy.hp == 80


def test_events_name_the_node_the_attacker_and_the_victim():
    world, dummy, fighter = arena(attack(name="jab"))
    events = play(world, 6)
    assert [(e.name, e.entity, e.target) for e in events] == [("jab", fighter, dummy)] * 4
    assert events[-1].data == {"hit": True}


@pytest.mark.parametrize("near", range(1, 7))
def test_it_hits_only_in_an_active_tick(near):
    world, dummy, _ = arena(attack())
    world.step()
    hits = []
    for tick in range(1, 7):
        dummy.pos = (2.5 if tick == near else 2.51, 0.5)
        hits += [when for when, what in story(world, 1) if what == "hit"]
    assert hits == ([near] if near in (3, 4) else [])


def test_a_wall_stops_both_the_start_and_the_hit():
    world = gp.World(tick_rate=10, map=gp.Grid.from_text("...\n.#.\n..."))
    world, dummy, fighter = arena(attack(range=5), world=world)
    fighter.pos, dummy.pos = (0.5, 1.5), (2.5, 1.5)
    assert story(world, 1) == []
    dummy.pos = (0.5, 0.5)
    assert story(world, 1) == [(1, "windup")]
    dummy.pos = (2.5, 1.5)
    assert story(world, 5) == [(4, "active"), (6, "ended")]


def test_it_fails_out_of_range_succeeds_at_the_end_and_runs_while_cooling_down():
    world, dummy, fighter = arena({"select": [[attack(), {"add": {"n": 1}}], {"add": {"n": 100}}]})
    play(world, 5)
    assert fighter.n == 0
    play(world, 3)
    assert fighter.n == 1
    dummy.pos = (9, 9)
    world.step()
    fighter.foe = None
    world.step()
    assert fighter.n == 201


@pytest.mark.parametrize(("halted", "again"), [(2, 3), (4, 8)])
def test_halting_cancels_and_costs_the_cooldown_only_after_the_windup(halted, again):
    world, _, fighter = arena(attack(when="on"))
    play(world, halted)
    fighter.on = False
    assert story(world, 1) == [(halted, "cancelled")]
    fighter.on = True
    assert story(world, 5)[0] == (again, "windup")


def test_the_cooldown_is_shared_by_all_nodes_and_runs_in_every_state():
    world, *_ = arena([attack(), {"wait": "2 ticks"}, attack(name="kick")])
    assert [(e.tick, e.name) for e in play(world, 10) if e.type == "attack_windup"] == [
        (0, "attack"),
        (9, "kick"),
    ]


def test_an_agent_makes_one_attack_at_a_time():
    world, *_ = arena({"parallel": [attack(), attack()]})
    assert [tick for tick, what in story(world, 12) if what == "windup"] == [0, 9]


def test_the_victim_is_fixed_at_the_start():
    world, dummy, fighter = arena(attack())
    world.step()
    fighter.foe = other = world.spawn("dummy", pos=(1, 1))
    play(world, 5)
    assert (dummy.hp, other.hp) == (90, 100)


@pytest.mark.parametrize(("gone", "ending"), [(2, (2, "cancelled")), (4, (5, "ended"))])
def test_a_victim_that_goes_cancels_an_attack_that_has_not_hit(gone, ending):
    world, dummy, _ = arena(attack())
    play(world, gone)
    dummy.despawn()
    world.spawn("dummy", pos=(1, 1))
    assert story(world, 12) == [ending]


def test_on_hit_may_run_until_the_attack_ends():
    steps = [
        {"add": {"n": 1}},
        {"wait": "1 tick"},
        {"add": {"n": 10}},
        {"wait": "5 ticks"},
        {"set": {"n": 0}},
    ]
    world, _, fighter = arena(attack(on_hit=steps))
    play(world, 18)
    assert fighter.n == 22


def test_a_slow_thinker_does_not_skip_its_active_phase():
    world, dummy, _ = arena(attack(active="1 tick"), think_every={"normal": "5 ticks"})
    assert [what for _, what in story(world, 15)] == ["windup", "active", "hit", "ended"]
    assert dummy.hp == 90


def test_times_may_be_expressions():
    world, _, fighter = arena(attack(windup="n / 10"))
    fighter.n = 7
    assert story(world, 8)[1] == (7, "active")


def test_attackers_take_turns_at_the_tokens():
    world, _, *fighters = arena(attack(tokens=2, cooldown=0), count=6)
    assert starters(world, 20) == fighters + fighters[:2]


def test_without_a_token_it_fails_and_each_victim_has_its_own():
    world, _, *fighters = arena({"select": [attack(tokens=1), {"add": {"n": 1}}]}, count=3)
    fighters[2].foe = world.spawn("dummy", pos=(1, 1))
    play(world, 3)
    assert [fighter.n for fighter in fighters] == [0, 3, 0]


def test_a_combo_keeps_its_token():
    world, _, fighter = arena([attack(tokens=1, cooldown=0), attack(tokens=1)])
    assert starters(world, 6) == [fighter, fighter]


@pytest.mark.parametrize("how", ["halt", "despawn"])
def test_a_token_is_freed_however_the_attack_stops(how):
    world, dummy, first = arena(attack(tokens=1, when="on"))
    world.load({"kind": "rival", "fields": {"foe": {"type": "entity"}}, "brain": attack(tokens=1)})
    second = world.spawn("rival", pos=(1, 1), foe=dummy)
    assert starters(world, 2) == [first]
    if how == "halt":
        first.on = False
    else:
        first.despawn()
    assert starters(world, 1) == [second]


def test_tokens_and_claims_do_not_count_against_each_other():
    world, dummy, fighter = arena(attack(tokens=1, when="on"))
    hold = {"targets": "nearby(prize, 9)", "claim": 1, "run": [{"add": {"n": 1}}, {"wait": 9}]}
    world.load(
        {"kind": "admirer", "fields": {"n": 0}, "brain": {"utility": {"actions": [{"name": "hold", **hold}]}}}
    )
    assert starters(world, 1) == [fighter]
    admirer = world.spawn("admirer")
    assert starters(world, 10) == [fighter]
    assert (admirer.n, dummy.hp) == (1, 90)


def test_tokens_are_never_exceeded_in_a_brawl_which_replays_exactly():
    world, dummy, *fighters = arena(attack(tokens=2, when="chance(0.9)"), count=8)
    world.load({"kind": "rival", "fields": {"foe": {"type": "entity"}}, "brain": attack(tokens=2)})
    dummies = [dummy, world.spawn("dummy", pos=(1, 1))]
    fighters += [world.spawn("rival", pos=(1, 0)) for _ in range(3)]

    def brawl(seed):
        rng, told = random.Random(seed), []
        for _ in range(80):
            rng.choice(fighters).foe = rng.choice(dummies)
            told += [(e.tick, e.type, e.entity, e.target) for e in play(world, 1)]
        return told, world.checksum()

    before, _ = brawl(1)
    snapshot = world.snapshot()
    after = brawl(2)
    world.restore(snapshot)
    assert brawl(2) == after
    attacking, counts = {}, set()
    for _, what, attacker, victim in before + after[0]:
        if what == "attack_windup":
            attacking[attacker] = victim
            counts.add(list(attacking.values()).count(victim))
        elif what in ("attack_ended", "attack_cancelled"):
            del attacking[attacker]
    assert counts == {1, 2}


def test_it_explains_itself():
    world, _, first, second = arena(attack(tokens=1), count=2)
    world.step()
    checksum = world.checksum()
    assert "windup" in str(first.why())
    assert "free_tokens" in str(second.why())
    assert world.checksum() == checksum
    play(world, 5)
    assert "cooldown_ticks_left" in str(first.why())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"attack": "n"}, "entity"),
        ({"active": 0}, "never active"),
        ({"tokens": 0}, "1"),
        ({"range": "foe"}, "range"),
    ],
)
def test_mistakes_are_reported_once(keys, message):
    with pytest.raises(gp.DefinitionError, match=message) as caught:
        arena(attack(**keys))
    assert len(caught.value.problems) == 1


def test_leaving_a_state_cancels_its_attack():
    states = {
        "fight": {"run": attack(), "transitions": [{"when": "not on", "to": "rest"}]},
        "rest": {},
    }
    world, dummy, fighter = arena({"chart": {"initial": "fight", "states": states}})
    assert story(world, 2) == [(0, "windup")]
    fighter.on = False
    assert story(world, 9) == [(2, "cancelled")]
    assert dummy.hp == 100


def test_a_hit_provokes_a_passive_victim_into_striking_back():
    world, _, fighter = arena(attack(), faction="thieves")
    senses = {"attitudes": {"thieves": "hostile"}, "sight": {"range": 9}, "aggression": "passive"}
    brain = {"attack": "threat", "range": 2, "when": "engaged"}
    world.load({"kind": "ox", "fields": {"hp": 100}, "senses": senses, "brain": brain})
    fighter.foe = ox = world.spawn("ox", pos=(1, 1))
    hits = [(e.tick, e.entity, e.target) for e in play(world, 5) if e.type == "attack_hit"]
    assert hits == [(3, fighter, ox), (4, ox, fighter)]


@pytest.mark.parametrize("swats_first", [False, True])
def test_a_victim_learns_of_a_hit_in_a_tick_that_also_removes_somebody(swats_first):
    world = gp.World(seed=1, tick_rate=10)

    @world.action("swat")
    def swat(agent):
        fly.despawn()

    branches = [attack(windup="0 ticks"), {"do": "swat"}]
    _, fly, fighter = arena({"parallel": branches[::-1] if swats_first else branches}, world=world)
    world.load({"kind": "ox", "fields": {"hp": 100}, "senses": {}})
    fighter.foe = ox = world.spawn("ox", pos=(1, 1))
    world.step()
    assert not fly.alive
    fly = world.spawn("dummy")
    world.step()
    assert (ox.threat, ox.threat_pos) == (fighter, (0.5, 0.5))
