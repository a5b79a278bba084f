"""One agent, saved with its running brain and restored in another world."""

import io

import pytest

import gumption as gp

PROP = {"kind": "prop", "tags": ["prop"], "fields": {"pos": [0.0, 0.0]}}


def world_of(brain, ticks=0, props=0, **kind):
    world = gp.World(tick_rate=10)
    world.load(PROP)
    world.load({"kind": "k", "fields": {"n": 0}, "brain": brain} | kind)
    world.external_action("work")
    world.spawn_many("prop", props)
    for _ in range(ticks):
        world.step()
    return world


def saved(world, agent):
    world.save_agent(agent, file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def steps(world, count):
    return [event for _ in range(count) for event in world.step()]


COUNT = {"set": {"n": "n + 1"}}
TIMED = {
    "wait": {"sequence": [{"wait": "0.9s"}, COUNT]},
    "cooldown": {"cooldown": "0.9s", "run": COUNT},
    "timeout": {"select": [{"timeout": "0.9s", "run": {"do": "work"}}, COUNT]},
    "utility": {"utility": {"actions": [{"name": "a", "cooldown": "0.9s", "run": COUNT}]}},
    "chart": {
        "chart": {
            "states": {
                "A": {"transitions": [{"after": "0.9s", "to": "B"}]},
                "B": {"enter": COUNT, "transitions": [{"after": "0.3s", "to": "A"}]},
            }
        }
    },
    "a state named like a utility node's column": {
        "chart": {
            "states": {
                "barred": {"min_time": "0.9s", "transitions": [{"when": True, "to": "open"}]},
                "open": {"enter": COUNT},
            }
        }
    },
}


@pytest.mark.parametrize(("then", "now"), [(0, 50), (50, 0)])
@pytest.mark.parametrize("name", TIMED)
def test_timers_have_the_time_left_that_they_had(name, then, now):
    first, second = world_of(TIMED[name], then), world_of(TIMED[name], now, props=3)
    agent = first.spawn("k")
    steps(first, 4)
    twin, start = second.restore_agent(saved(first, agent)), agent.n
    for _ in range(25):
        first.step()
        second.step()
        assert (twin.n, twin.states) == (agent.n, agent.states)
    assert agent.n > start


def test_references_follow_links_or_become_none():
    fields = {name: {"type": "entity"} for name in ("friend", "foe", "me")}
    fields |= {"grudges": {"type": "map", "keys": "entity", "of": "float", "max": 4}, "title": "none"}
    first, second = (world_of({"wait": 1}, props=count, fields=fields) for count in (2, 5))
    friend, foe = first.entities("prop")
    agent = first.spawn("k", friend=friend, foe=foe, title="Warden", grudges={foe: 2.0, friend: 1.0})
    agent.me = agent
    other = second.entities("prop")[4]
    twin = second.restore_agent(saved(first, agent), {friend.id: other})
    assert (twin.friend, twin.foe, twin.me, twin.title) == (other, None, twin, "Warden")
    assert dict(twin.grudges) == {other: 1.0}


@pytest.mark.parametrize("linked", [True, False])
def test_a_claimed_target_follows_its_link_or_is_gone(linked):
    action = {"name": "a", "targets": "nearby('prop', 50)", "claim": 1, "commit": True, "run": {"do": "work"}}
    brain, fields = {"utility": {"actions": [action]}}, {"pos": [0.0, 0.0]}
    first, second = world_of(brain, props=1, fields=fields), world_of(brain, props=3, fields=fields)
    agent = first.spawn("k")
    first.step()
    links = {first.entities("prop")[0].id: second.entities("prop")[2]} if linked else {}
    twin = second.restore_agent(saved(first, agent), links)
    assert ("action_cancelled" in [event.type for event in second.step()]) != linked
    if linked:
        assert twin.trackers[0].target == second.entities("prop")[2]


def test_a_route_is_found_again_on_the_new_map():
    def level(*rows):
        world = gp.World(tick_rate=10, map=gp.Grid.from_text("\n".join(rows)))
        world.load({"kind": "k", "body": {"speed": 2}, "brain": {"move_to": [6.5, 0.5]}})
        return world

    first, second = level(".......", ".......", "......."), level("...#...", "...#...", ".......")
    agent = first.spawn("k", pos=(0.5, 0.5))
    steps(first, 3)
    twin, lowest = second.restore_agent(saved(first, agent)), 0
    for _ in range(80):
        second.step()
        lowest = max(lowest, twin.pos[1])
    assert lowest >= 2
    assert tuple(twin.pos) == pytest.approx((6.5, 0.5))


def test_an_arrival_is_recorded_and_rolled_back(tmp_path):
    first, second = world_of(TIMED["chart"]), world_of(TIMED["chart"], 7)
    agent = first.spawn("k")
    steps(first, 4)
    agent.signal("hello", loud=1)
    second.keep_history(20)
    with second.record(tmp_path / "r.gumprec"):
        steps(second, 2)
        twin = second.restore_agent(saved(first, agent))
        steps(second, 8)
    assert gp.open_recording(tmp_path / "r.gumprec").verify()
    assert twin.why(tick=9)
    second.rollback(9)
    assert not twin.alive


def test_a_brain_whose_running_node_is_gone_starts_afresh(caplog):
    first, second = world_of({"do": "work"}), world_of(COUNT)
    agent = first.spawn("k", n=5)
    first.step()
    twin = second.restore_agent(saved(first, agent))
    second.step()
    assert twin.n == 6
    assert "starts afresh" in caplog.text


def test_a_damaged_or_unfit_file_changes_nothing():
    first, second = world_of(TIMED["chart"]), world_of(TIMED["chart"])
    data, before = saved(first, first.spawn("k")).read(), second.checksum()
    flipped = (data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :] for at in range(0, len(data), 7))
    for bad in (*(data[:end] for end in range(0, len(data), 5)), *flipped, data + b"x"):
        with pytest.raises(gp.SaveError):
            second.restore_agent(io.BytesIO(bad))
    assert second.checksum() == before
    with pytest.raises(gp.SaveError, match="tick_rate"):
        gp.World().restore_agent(io.BytesIO(data))
    with pytest.raises(gp.SaveError, match='no kind "k"'):
        gp.World(tick_rate=10).restore_agent(io.BytesIO(data))


AIMED = {"do": "work", "target": "thing"}
PLAN = {"name": "a", "targets": "things", "effects": {"n": 1}, "run": {"do": "work"}}
HOLDERS = {
    "reserve": {"reserve": {"entity": "things[0]", "as": "thing"}, "run": AIMED},
    "goap": {"goap": {"goals": [{"name": "g", "want": "n == 1"}], "actions": [PLAN]}},
}


@pytest.mark.parametrize("name", HOLDERS)
def test_an_entity_that_a_node_holds_follows_its_link(name):
    fields = {"n": 0, "pos": [0.0, 0.0], "things": {"type": "list", "of": "entity", "max": 2}}
    first, second = (world_of(HOLDERS[name], props=3, fields=fields) for _ in range(2))
    old, new = first.entities("prop")[0], second.entities("prop")[2]
    agent = first.spawn("k", things=[old])
    first.step()
    twin = second.restore_agent(saved(first, agent), {old.id: new})
    assert "action_cancelled" not in [event.type for event in second.step()]
    assert twin.trackers[0].target == new


def test_the_items_that_for_each_has_left_follow_their_links():
    brain = {"for_each": "things", "into": "thing", "run": {"wait": "0.2s"}}
    fields = {"thing": {"type": "entity"}, "things": {"type": "list", "of": "entity", "max": 2}}
    first, second = (world_of(brain, props=4, fields=fields) for _ in range(2))
    old, new = first.entities("prop")[:2], second.entities("prop")[2:]
    agent = first.spawn("k", things=list(old))
    first.step()
    twin = second.restore_agent(saved(first, agent), dict(zip(old.ids.tolist(), new, strict=True)))
    seen = set()
    for _ in range(4):
        second.step()
        seen.add(twin.thing)
    assert seen == set(new)
