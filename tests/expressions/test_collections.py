import copy
import logging
import random

import pytest

import gumption as gp
from gumption import build as b
from gumption.cli import main

BAG = {"type": "map", "keys": "text", "of": "int", "max": 3}
OPINION = {"type": "map", "keys": "entity", "of": "float", "max": 3}
NUMBERS = {"type": "list", "of": "int", "max": 3}
CREW = {"type": "list", "of": "entity", "max": 3}
ENTITY, INT = {"type": "entity"}, {"type": "int"}


def world_with(brain, fields, **options):
    world = gp.World(**options)
    world.load({"kind": "a", "fields": fields, "brain": brain})
    return world


def noting_success(node):
    return {"select": [[node, {"set": {"ok": True}}], {"set": {"ok": False}}]}


def apply(whole, operation, key, value):
    """Change a dict or list as the engine should, and say whether it could."""
    try:
        if operation == "remove":
            whole.pop(key) if isinstance(whole, dict) else whole.remove(value)
        elif len(whole) == 3 and (operation == "append" or (isinstance(whole, dict) and key not in whole)):
            return False
        elif operation == "append":
            whole.append(value)
        elif operation == "set":
            whole[key] = value
        else:
            whole[key] = (whole.get(key, 0) if isinstance(whole, dict) else whole[key]) + value
    except (LookupError, ValueError):
        return False
    return True


@pytest.mark.parametrize("owner", ["", "other.", "globals."])
@pytest.mark.parametrize("declared", [BAG, OPINION, NUMBERS, CREW], ids=["bag", "opinion", "numbers", "crew"])
def test_edits_agree_with_dicts_and_lists(declared, owner):
    is_map, place = declared["type"] == "map", f"{owner}box"
    nodes = {"set": {f"{place}[key]": "value"}, "remove": {place: "key" if is_map else "value"}}
    nodes |= {} if is_map else {"append": {place: "value"}}
    nodes |= {} if declared is CREW else {"add": {f"{place}[key]": "value"}}
    fields = {"box": declared, "other": ENTITY, "ok": False, "verb": {"one_of": list(nodes)}}
    fields |= {"key": {"type": declared.get("keys", "int")}, "value": {"type": declared["of"]}}
    brain = {"select": [{"when": f"verb == {verb}", **noting_success({verb: nodes[verb]})} for verb in nodes]}
    world = world_with(brain, fields, globals={"box": declared})
    world.load({"kind": "thing"})
    agents, things = list(world.spawn_many("a", 40)), list(world.spawn_many("thing", 5))
    rng, models = random.Random(1), {holder: {} if is_map else [] for holder in (*agents, None)}
    refusals = 0
    for _ in range(60):
        seen, expected, refused = copy.deepcopy(models), [], []
        for agent in agents:
            keys = things if declared is OPINION else ["", "a", "b", "c", "d"] if is_map else range(-4, 4)
            verb, key = rng.choice(list(nodes)), rng.choice(keys)
            value = rng.choice(things if declared is CREW else range(-2, 3))
            agent.verb, agent.key, agent.value, agent.other = verb, key, value, rng.choice(agents[:8])
            holder = {"": agent, "other.": agent.other, "globals.": None}[owner]
            expected.append(apply(copy.copy(seen[holder]), verb, key, value))
            if expected[-1] and not apply(models[holder], verb, key, value):
                refused.append((agent, holder, verb))
        events = [event for event in world.step() if event.type == "write_refused"]
        assert [agent.ok for agent in agents] == expected
        assert [(event.entity, event.target, event.data["operation"]) for event in events] == refused
        refusals += len(refused)
        if rng.random() < 0.3:
            (gone := things.pop(rng.randrange(5))).despawn()
            things.append(world.spawn("thing"))
            for model in models.values():
                while gone in model:
                    apply(model, "remove", gone, gone)
        for holder, model in models.items():
            assert (world.globals["box"] if holder is None else holder.box) == model
    assert any(models.values())
    assert bool(refusals) == bool(owner)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("bag[wood]", 4),
        ("bag['iron ore']", 1),
        ("bag[gold]", 0),
        ("bag[material]", 9),
        ("bag[pile.material]", 4),
        ("pile.stock[wood] + pile.stock[stone]", 7 + 5),
        ("globals.prices[stone]", 2),
        ("(wood in bag) + 2 * (gold in bag) + 4 * (stone not in pile.stock)", 5),
        ("len(bag) + 10 * len(pile.stock)", 13),
        ("sum(values(bag))", 14),
        ("bag[max_key(bag)] + 10 * bag[min_key(bag)]", 19),
        ("opinion[pile] + opinion[none]", -3),
        ("max_key(opinion) == pile", 1),
        ("sum(keys(opinion).weight)", 6),
        ("bag != {}", 1),
    ],
)
def test_reading(expression, expected):
    fields = {"bag": BAG, "opinion": OPINION, "material": "stone", "pile": ENTITY, "out": 0}
    prices = BAG | {"default": {"stone": 2}}
    world = world_with({"set": {"out": f"1 * ({expression})"}}, fields, globals={"prices": prices})
    stock = {"type": "map", "keys": ["wood", "stone"], "of": "int", "missing": 5}
    world.load({"kind": "pile", "fields": {"stock": stock, "material": "wood", "weight": 6}})
    pile = world.spawn("pile", stock={"wood": 7})
    agent = world.spawn("a", bag={"wood": 4, "stone": 9, "iron ore": 1}, pile=pile, opinion={pile: -3})
    world.step()
    assert agent.out == expected


@pytest.mark.parametrize("owner", ["", "other."])
def test_a_node_whose_last_write_does_not_fit_writes_nothing_and_says_why(owner):
    writes = {"n": 1, f"{owner}bag[c]": 1, f"{owner}bag[d]": 1}
    world = world_with({"add": writes}, {"bag": BAG, "n": 0, "other": ENTITY})
    world.keep_history(4)
    agent = world.spawn("a", bag={"a": 1, "b": 1})
    agent.other = agent
    assert not list(world.step())
    assert (agent.n, agent.bag) == (0, {"a": 1, "b": 1})
    assert f"{owner}bag is full" in str(agent.why(tick=0))


def test_a_refusal_at_the_commit_says_what_was_not_written():
    world = world_with({"add": {"globals.bag[name]": 2}}, {"name": ""}, globals={"bag": BAG})
    crowd = world.spawn_many("a", 5, name=list("abacd"))
    (event,) = world.step()
    assert world.globals["bag"] == {"a": 4, "b": 2, "c": 2}
    assert (event.type, event.name, event.entity) == ("write_refused", "bag", crowd[4])
    assert event.data == {"reason": "full", "operation": "add", "key": "d", "value": 2}


def test_equal_contents_have_equal_checksums():
    def checksum(names, gone):
        world = world_with({"set": {"bag[name]": 1}}, {"bag": BAG, "opinion": OPINION, "name": ""})
        agent, other = world.spawn_many("a", 2)
        agent.opinion = {other: 1, agent: -0.0} if gone else {agent: 0.0}
        other.despawn()
        for agent.name in names:
            world.step()
        return world.checksum()

    assert checksum("abca", True) == checksum("cbaa", False) != checksum("bbaa", False)


def test_python_changes_reach_the_field_and_are_checked():
    world = world_with([], {"bag": BAG})
    crowd = world.spawn_many("a", 2, bag=[{"a": 1}, {}])
    agent, earlier = crowd[0], crowd[0].bag
    agent.bag["a"] += 2
    earlier["b"] = 1
    assert list(crowd["bag"]) == [{"a": 3, "b": 1}, {}]
    for bad in ({"c": 1, "d": 1}, {"c": 0.5}, {3: 1}):
        with pytest.raises(gp.FieldTypeError):
            agent.bag.update(bad)
    del agent.bag["a"]
    copy.copy(agent.bag).clear()
    assert agent.bag == {"b": 1}
    crowd["bag"] = {"z": 1}
    assert list(crowd["bag"]) == [{"z": 1}] * 2


def test_whole_maps_and_vector_values():
    places = {"type": "map", "keys": "text", "of": "vec2"}
    brain = [
        {"set": {"bag": {"wood": "1 + 1", "ore": 1}, "spare": "bag", "places[home]": [1, 2]}},
        b.add({"places[home]": [1, 1], "globals.places[home]": [3, 4]}),
        b.remove(bag="ore"),
    ]
    world = world_with(
        brain, {"bag": BAG, "spare": BAG | {"max": 5}, "places": places}, globals={"places": places}
    )
    agent = world.spawn("a")
    world.step(2)
    assert (agent.bag, agent.spare, agent.places) == ({"wood": 2}, {"wood": 2, "ore": 1}, {"home": (2, 3)})
    assert world.globals["places"] == {"home": (6, 8)}


def test_a_reload_keeps_the_entries_that_fit(caplog):
    def kind(keys, most):
        return {"kind": "a", "fields": {"bag": BAG | {"keys": list(keys), "max": most, "default": {"a": 9}}}}

    world = gp.World()
    world.load(kind("abc", 3))
    agent = world.spawn("a", bag={"a": 1, "b": 2, "c": 3})
    world.reload(kind("abcd", 4))
    agent.bag["d"] = 4
    assert agent.bag == {"a": 1, "b": 2, "c": 3, "d": 4}
    with caplog.at_level(logging.WARNING):
        world.reload(kind("ad", 2))
    assert agent.bag == {"a": 1, "d": 4}
    assert "dropped: 2 in all" in caplog.text


def test_goap_plans_with_entries_and_keeps_them_from_going_below_zero():
    actions = [
        {"name": "chop", "deltas": {"bag[wood]": 1}, "run": []},
        {"name": "saw", "deltas": {"bag[wood]": -2, "bag[plank]": 1}, "run": []},
    ]
    brain = {"goap": {"goals": [{"name": "plank", "want": "bag[plank] >= 1"}], "actions": actions}}
    world = world_with(brain, {"bag": BAG})
    agent = world.spawn("a")
    world.step(6)
    assert agent.bag == {"wood": 0, "plank": 1}


def test_htn_plans_with_entries():
    root = [{"do": "rest", "effects": {"bag[wood]": 2}}, {"when": "bag[wood] == 2", "set": {"done": True}}]
    world = world_with({"htn": root}, {"bag": BAG, "done": False})
    world.action("rest")(lambda me, target: None)
    agent = world.spawn("a")
    world.step(3)
    assert (agent.bag, agent.done) == ({"wood": 2}, True)


@pytest.mark.parametrize(
    ("declared", "node", "words"),
    [
        ({"type": "map", "of": "int"}, [], "a map needs `keys`"),
        (BAG | {"keys": "int"}, [], "text, entity or a list of names"),
        (BAG | {"missing": 0.5}, [], "a finite int"),
        (BAG | {"default": {"a": "x"}}, [], "takes int"),
        (BAG | {"keys": ["wood"]}, {"check": "bag[wod] > 0"}, 'Did you mean "wood"'),
        (BAG, {"check": "bag[me] > 0"}, "keys are text"),
        (BAG, {"check": "sum(bag) > 0"}, "sum(values(bag))"),
        (BAG, {"set": {"bag[a]": 0.5}}, "takes int"),
        (BAG, {"append": {"bag": 1}}, "only a list"),
        (INT, {"remove": {"bag": 1}}, "expected a list or a map"),
    ],
)
def test_mistakes(declared, node, words):
    with pytest.raises(gp.DefinitionError) as raised:
        world_with(node, {"bag": declared})
    assert words in str(raised.value)


def test_saves_snapshots_and_recordings_hold_maps(tmp_path):
    def made():
        brain = {"add": {"other.opinion[me]": "random()", "globals.bag[name]": 1}}
        return world_with(brain, {"opinion": OPINION, "other": ENTITY, "name": "x"}, globals={"bag": BAG})

    world = made()
    with world.record(tmp_path / "run.rec"):
        crowd = world.spawn_many("a", 6, name=list("abcdab"))
        crowd["other"] = crowd[0]
        world.step(2)
        crowd[1].despawn()
        crowd[2].opinion[crowd[3]] = 4
        world.step(2)
    world.save(tmp_path / "slot.gump")
    snapshot, resumed = world.snapshot(), made()
    assert resumed.resume(tmp_path / "slot.gump").exact
    world.step(2)
    resumed.step(2)
    assert resumed.checksum() == world.checksum()
    world.restore(snapshot)
    assert world.globals["bag"] == {"a": 7, "b": 4, "c": 4}
    assert main(["replay", str(tmp_path / "run.rec")]) == 0


def test_an_entity_that_despawns_itself_leaves_every_map():
    brain = [{"add": {"globals.opinion[me]": 1}}, {"when": "leaves", "despawn": "me"}]
    world = world_with(brain, {"leaves": False}, globals={"opinion": OPINION})
    _, stayer, _ = world.spawn_many("a", 3, leaves=[True, False, True])
    world.step()
    newcomer = world.spawn("a")
    world.step()
    assert world.globals["opinion"] == {stayer: 2, newcomer: 1}
