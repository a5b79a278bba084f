import pytest
from support import shared

import gumption as gp


def record(defaults, changes):
    return "(" + ", ".join(f"{key}: {value}" for key, value in (defaults | changes).items()) + ")"


def state(number, **changes):
    lists = dict.fromkeys(("child_regions", "on_enter", "on_update", "on_exit", "tags"), "[]")
    rest = {"min_active_seconds": 0.0, "history_mode": "None", "always_tick": "false"}
    head = {
        "id": f"StateId({number})",
        "name": f'"s{number}"',
        "kind": "Atomic",
        "parent_region": "Some((0))",
    }
    return record(head | lists | rest, changes)


def region(number, **changes):
    head = {"id": f"({number})", "name": f'"r{number}"'}
    return record(head | {"child_states": "[(0), (1)]", "initial_state": "Some((0))"}, changes)


def move(number, **changes):
    head = {"id": f"({number})", "source": "State((0))", "operation": "Replace", "target": "Some((1))"}
    choice = {"trigger": "Automatic", "priority": 0, "declaration_order": 0, "utility_policy": "Disabled"}
    rest = {"actions": "[]", "mode": "Immediate", "cooldown_seconds": 0.0, "debounce_seconds": 0.0}
    return record(head | choice | rest, changes)


def key(number, **changes):
    head = {"id": f"({number})", "name": f'"k{number}"'}
    return record(head | {"value_type": "F32", "required": "false"}, changes)


@pytest.fixture
def machine(tmp_path):
    def machine(**changes):
        lists = {"states": [state(0), state(1)], "regions": [region(0)], "root_regions": ["(0)"]}
        lists |= dict.fromkeys(
            ("transitions", "blackboard_schema", "supported_features", "deferred_features"), ()
        )
        head = {"id": "(1)", "name": '"m"', "debug_trace_config": "(capacity: 1, record_blocked: true)"}
        body = {name: "[\n" + ",\n".join(items) + "]" for name, items in (lists | changes).items()}
        (path := tmp_path / "door.fsm.ron").write_text(f"(definition: {record(head, body)})")
        return path

    return machine


def problems(path):
    with pytest.raises(gp.DefinitionError) as caught:
        gp.World().load(path)
    return caught.value.problems


@pytest.mark.parametrize("convert", [False, True])
def test_the_sample_guard_patrols_chases_and_is_stunned(convert, converted):
    path, world, done = shared("corpus/fsm/guard.fsm.ron"), gp.World(tick_rate=10), []
    assert world.load(converted(path) if convert else path) == "guard"
    for number, name in enumerate(["look", "walk", "draw", "sheathe", "shout"]):
        world.action(f"action_{number}")((lambda word: lambda me: done.append(word))(name))
    world.function("guard_0")(lambda me: not me.target_visible)
    world.function("scorer_0")(lambda me: me.suspicion)
    guard = world.spawn("guard", suspicion=0.74)

    def after(ticks):
        done.clear()
        world.step(ticks)
        return guard.states[-1], done

    assert (guard.post, guard.target) == ((4, -2.5), None)
    assert after(21) == ("Patrol", ["look"] * 20 + ["walk"])
    guard.signal("signal_0")
    assert after(5) == ("Chase", ["shout", "draw"])
    assert after(1) == ("Patrol", ["sheathe", "walk"])
    guard.signal("signal_1")
    assert after(10) == ("Stunned", [])
    assert after(1) == ("Patrol", ["walk"])
    guard.suspicion = 0.75
    assert after(1) == ("Chase", ["draw"])


def test_a_self_transition_is_local_and_declaration_order_breaks_ties(machine):
    moves = [move(0, declaration_order=1), move(1, target="Some((0))", actions="[(1)]")]
    world, done = gp.World(), []
    door = world.spawn(world.load(machine(states=[state(0, on_enter="[(0)]"), state(1)], transitions=moves)))
    world.action("action_0")(lambda me: done.append("enter"))
    world.action("action_1")(lambda me: done.append("again"))
    world.step(2)
    assert (list(door.states), done) == (["s0"], ["enter", "again", "again"])


def test_a_callback_that_the_game_lacks_is_an_error(machine):
    world = gp.World()
    world.load(machine(transitions=[move(0, guard="Some((7))")]))
    with pytest.raises(gp.DefinitionError, match="guard_7"):
        world.step()


def test_blackboard_keys_become_fields(machine, caplog):
    keys = [
        key(0, value_type="I32", default_value="Some(I32(3))"),
        key(1, value_type="String", default_value='Some(String("a"))', name='"last.word"'),
        key(2, value_type="Vec3", default_value="Some(Vec3((1.0, 2.0, 3.0)))"),
        key(3, value_type="Entity", default_value="Some(Entity(4294967297))"),
    ]
    world = gp.World()
    door = world.spawn(world.load(machine(blackboard_schema=keys)))
    assert (door.k0, door.last_word, door.k2, door.k3) == (3, "a", (1, 2, 3), None)
    assert '"last_word"' in caplog.text and "starts as none" in caplog.text


def first_state(**changes):
    return {"states": [state(0, **changes), state(1)]}


MISTAKES = {
    "missing_root_region": {"root_regions": []},
    "invalid_root_region": {"root_regions": ["(0)", "(9)"]},
    "duplicate_root_region": {"root_regions": ["(0)", "(0)"]},
    "non_root_region_in_root_list": {"regions": [region(0, parent_state="Some((0))")]},
    "duplicate_state_name": first_state(name='"s1"'),
    "duplicate_region_name": {"regions": [region(0), region(1, name='"r0"')]},
    "duplicate_blackboard_key_name": {"blackboard_schema": [key(0), key(1, name='"k0"')]},
    "blackboard_default_type_mismatch": {"blackboard_schema": [key(0, default_value="Some(I32(1))")]},
    "invalid_state_id": first_state(id="(5)"),
    "invalid_region_id": {"regions": [region(3)]},
    "invalid_transition_id": {"transitions": [move(1)]},
    "invalid_blackboard_key_id": {"blackboard_schema": [key(1)]},
    "invalid_parent_state": first_state(parent_state="Some((9))"),
    "invalid_parent_region": first_state(parent_region="Some((9))"),
    "invalid_child_region": first_state(kind="Compound", child_regions="[(9)]"),
    "invalid_region_parent": {"regions": [region(0, parent_state="Some((9))")]},
    "invalid_region_child": {"regions": [region(0, child_states="[(0), (1), (9)]")]},
    "invalid_transition_source": {"transitions": [move(0, source="State((9))")]},
    "invalid_transition_target": {"transitions": [move(0, target="Some((9))")]},
    "inconsistent_parent_region": first_state(parent_region="None"),
    "inconsistent_parent_state": first_state(parent_state="Some((1))"),
    "inconsistent_region_parent": first_state(kind="Compound", child_regions="[(0)]"),
    "parent_cycle": first_state(parent_state="Some((0))"),
    "missing_child_region": first_state(kind="Parallel"),
    "unexpected_child_region": first_state(child_regions="[(0)]"),
    "invalid_history_mode": first_state(history_mode="Deep"),
    "missing_initial_state": {"regions": [region(0, initial_state="None")]},
    "invalid_initial_state": {"regions": [region(0, initial_state="Some((9))")]},
    "unreachable_state": {"states": [state(0), state(1), state(2)]},
    "missing_target": {"transitions": [move(0, target="None")]},
    "done_requires_compound_or_parallel_source": {"transitions": [move(0, trigger="Done")]},
    "transient_cycle": {
        "states": [state(0, kind="Transient"), state(1, kind="Transient")],
        "transitions": [move(0), move(1, source="State((1))", target="Some((0))")],
    },
    "unsupported_cross_region_transition": {
        "states": [state(0), state(1, parent_region="Some((1))")],
        "regions": [region(0, child_states="[(0)]"), region(1, child_states="[(1)]", initial_state="(1)")],
        "root_regions": ["(0)", "(1)"],
        "transitions": [move(0)],
    },
}


@pytest.mark.parametrize("code", MISTAKES)
def test_a_mistake_is_reported_once_with_its_code_and_line(machine, code):
    (problem,) = [problem for problem in problems(machine(**MISTAKES[code])) if problem.code == code]
    assert problem.line > 1


def test_mistakes_in_the_links_and_in_the_chart_are_reported_together(machine):
    moves = [move(0, operation="Pop"), move(5, source="AnyState", trigger="AfterSeconds(100)")]
    codes = [problem.code for problem in problems(machine(transitions=moves))]
    assert sorted(codes) == ["after_on_any_state", "invalid_transition_id", "pop_has_target"]


def test_an_empty_region_is_only_a_warning(machine, caplog):
    regions = [region(0), region(1, child_states="[]", initial_state="None")]
    assert gp.World().load(machine(regions=regions, root_regions=["(0)", "(1)"])) == "door"
    assert "empty_region" in caplog.text


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (move(0).replace("priority: 0,", ""), 'needs "priority"'),
        (move(0, trigger="After(1)"), '"After" is not a choice'),
        (move(0, trigger="Signal"), "takes one value"),
        (move(0, guard="Some((65536))"), "65,535"),
        (move(0, cooldown_seconds="NaN"), "finite"),
    ],
)
def test_a_missing_or_mistyped_field_is_reported(machine, written, message):
    (problem,) = problems(machine(transitions=[written]))
    assert message in problem.message and problem.at.text.startswith(written)


@pytest.mark.parametrize("name", ["tick", "dt", "pos", "lod", "pawn", "globals"])
def test_a_key_with_one_of_the_engines_names_is_respelt(machine, name):
    world = gp.World()
    path = machine(blackboard_schema=[key(0, name=f'"{name}"', default_value="Some(F32(2.5))")])
    assert world.spawn(world.load(path))[f"key_{name}"] == 2.5
