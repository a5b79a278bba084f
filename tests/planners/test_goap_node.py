import json

import pytest
from support import shared

import gumption as gp
from gumption.world.checking import check_file

WORK = {"do": "work"}


def kind(actions, fields, want="done", body=None, **options):
    aims = {} if {"goals", "needs"} & options.keys() else {"goals": [{"name": "win", "want": want}]}
    brain = {"goap": {**aims, "actions": actions, **options}}
    return {"kind": "agent", "fields": {"done": False, **fields}, "brain": brain} | (
        {"body": body} if body else {}
    )


def world_with(actions, fields=(), others=(), **options):
    """The action `work` runs until its agent's `result` is set. Its starts and halts are listed."""
    world, seen = gp.World(seed=1), []
    for other in others:
        world.load(other)
    world.load(kind(actions, {"result": 2, **dict(fields)}, **options))
    work = world.action("work")(lambda me, target: gp.Status(int(me.result)))
    work.on_start(lambda me, target: seen.append(("start", target)))
    work.on_halt(lambda me, target: seen.append(("halt", target)))
    return world, world.spawn("agent"), seen


def act(name, effects=None, **keys):
    return {"name": name, "effects": effects or {"done": True}, **keys}


def goap_of(agent):
    return next(line for line in agent.why().walk() if line.label == "goap")


MEDKIT = {"kind": "medkit", "fields": {"stock": 1}}
HEAL = act("heal", targets="nearby(medkit, 50)", when="target.stock > 0", run=WORK)


def test_an_agent_says_why_it_has_no_plan_and_plans_once_a_medkit_appears():
    world, agent, seen = world_with([HEAL], others=[MEDKIT])
    world.step(50)
    assert (agent.plan().status, agent.plan().unmet) == ("no_plan", ["done", "a target for heal"])
    assert goap_of(agent).verdict == "no plan"
    assert goap_of(agent).facts == {"goal": "win", "unmet": ["done", "a target for heal"]}
    medkit = world.spawn("medkit", pos=(3, 0))
    world.step()
    assert seen == [("start", medkit)]


@pytest.mark.parametrize("replan", ["on_change", "on_failure", "each_step"])
def test_a_plan_that_ends_at_once_and_is_chosen_again_has_its_effect_once_a_tick(replan):
    count = {"name": "count", "expects": {"done": True}, "deltas": {"n": 1}}
    world, agent, _ = world_with([count], {"n": 0}, replan=replan)
    assert [(world.step(), agent.n, agent.done)[1:] for _ in range(3)] == [(1, False), (2, False), (3, False)]


def test_the_node_gives_its_plans_result_and_succeeds_if_nothing_is_wanted():
    world = gp.World()
    planner = kind([act("a", when="able", run={"check": "lucky"})], {"able": True, "lucky": True, "won": 0})
    planner["brain"] = {"select": [[planner["brain"], {"set": {"won": 1}}], {"set": {"won": -1}}]}
    world.load(planner)
    cases = [{}, {"lucky": False}, {"able": False}, {"able": False, "done": True}]
    agents = [world.spawn("agent", **case) for case in cases]
    world.step()
    assert [(a.won, a.done) for a in agents] == [(1, True), (-1, False), (-1, False), (1, True)]


def test_the_forager_follows_its_plan_and_ends_content():
    world = gp.World()
    world.load(shared("examples/forager.yaml"))
    forager = world.spawn("forager")
    plan = forager.plan()
    assert plan.steps[:3] == ["eat", "eat", "gather"]
    assert plan.discontentments[:4] == [370, 345, 320, 325]
    assert (plan.discontentment, plan.cost) == (plan.discontentments[-1], 8)
    world.step(30)
    assert forager.apples == 2
    world.step(40)
    assert {name: forager[name] for name in plan.states[1]} == {"energy": 55, "health": 25, "apples": 1}
    world.step(1500)
    assert (forager.health, forager.plan().status, forager.plan().discontentment) == (
        100,
        "already_satisfied",
        0,
    )


def test_the_layered_soldier_survives_a_stun_in_mid_plan_and_rolls_back():
    world = gp.World(seed=3)
    world.load(shared("examples/layered.yaml"))
    soldier = world.spawn("soldier", threat=90)
    while not soldier.loaded:
        world.step()
    world.step(3)
    snapshot = world.snapshot()

    def fight():
        soldier.signal("stun")
        sums = [(world.step(), world.checksum())[1] for _ in range(30)]
        assert (soldier.states, soldier.aimed, soldier.plan().steps) == (["Stunned"], False, ["aim", "fire"])
        return sums + [(world.step(), world.checksum())[1] for _ in range(70)]

    first = fight()
    assert (soldier.shots, soldier.states) == (1, ["Calm"])
    world.restore(snapshot)
    assert goap_of(soldier).facts["plan"] == ["aim", "fire"]
    assert fight() == first


def two_goals(**options):
    goals = [
        {"name": "work", "want": "done", "priority": 1},
        {"name": "hide", "want": "safe", "priority": "fear"},
    ]
    actions = [act("toil", run=WORK), act("duck", {"safe": True}, when="cover")]
    return world_with(actions, {"safe": False, "fear": 0, "cover": False}, goals=goals, **options)


@pytest.mark.parametrize("options", [{}, {"replan": "on_failure"}, {"budget": 50}])
def test_a_better_goal_takes_over_only_once_it_has_a_plan(options):
    world, agent, seen = two_goals(**options)
    world.step(2)
    agent.fear = 5
    world.step(2)
    assert (seen, agent.plan().goal) == ([("start", None)], "work")
    agent.cover = True
    world.step()
    assert (seen, agent.safe) == ([("start", None), ("halt", None)], True)


def test_each_agent_of_a_crowd_pursues_its_own_best_goal():
    world, _, _ = two_goals()
    for fear, cover, done in [(5, True, False), (5, False, False), (5, False, True), (1, True, False)]:
        world.spawn("agent", fear=fear, cover=cover, done=done)
    assert [(plan.goal, plan.steps, plan.unmet) for plan in world.entities().plan()] == [
        ("work", ["toil"], []),
        ("hide", ["duck"], []),
        ("work", ["toil"], []),
        ("hide", [], ["safe", "cover"]),
        ("work", ["toil"], []),
    ]


@pytest.mark.parametrize(("replan", "switches"), [("on_change", True), ("on_failure", False)])
def test_a_change_restarts_nothing_unless_another_step_becomes_better(replan, switches):
    actions = [act("slow", cost=5, run=WORK), act("quick", cost="price")]
    world, agent, seen = world_with(actions, {"price": 9}, replan=replan)
    for agent.price in (9, 8, 7):
        world.step()
    assert seen == [("start", None)]
    agent.price = 1
    world.step(3)
    assert (agent.done, seen.count(("halt", None))) == (switches, switches)


def test_an_operators_own_writes_do_not_end_it():
    run = [{"set": {"loaded": False}}, {"wait": "3 ticks"}]
    world, agent, _ = world_with([act("fire", when="loaded", run=run)], {"loaded": True})
    world.step(5)
    assert agent.done


def test_a_precondition_is_checked_again_before_its_step():
    actions = [act("load", {"ready": True}), act("fire", when="ready and dry"), act("stab", cost=9, run=WORK)]
    world, agent, seen = world_with(actions, {"ready": False, "dry": True}, replan="on_failure")
    world.step()
    agent.dry = False
    world.step()
    assert (agent.done, seen) == (False, [("start", None)])


def test_a_failed_step_has_no_effects_and_is_planned_again():
    world, agent, seen = world_with([act("try", run=WORK)])
    agent.result = 0
    world.step(2)
    assert (agent.done, seen, goap_of(agent).verdict) == (False, [("start", None)] * 2, "a step failed")


def test_a_delta_cannot_take_a_field_below_zero():
    buy = act("buy", deltas={"gold": -3})
    world, agent, _ = world_with([buy, {"name": "drink", "deltas": {"gold": -1}}], {"gold": 2})
    assert agent.plan().unmet == ["done", "gold >= 3"]
    agent.gold = 3
    world.step()
    assert (agent.done, agent.gold) == (True, 0)


def test_walking_from_the_planned_position_is_part_of_the_cost():
    actions = [
        act("chop", {"wood": True}, targets="nearby(tree, 99)", run={"move_to": "target"}),
        act("build", when="wood", targets="[vec2(20, 0)]", run={"move_to": "target"}),
    ]
    world, agent, _ = world_with(actions, {"wood": False}, [{"kind": "tree", "tags": []}], body={"speed": 10})
    world.spawn("tree", pos=(-2, 0))
    on_the_way = world.spawn("tree", pos=(10, 0))
    plan = agent.plan()
    assert (plan.steps, plan.targets, plan.cost) == (["chop", "build"], [on_the_way, (20, 0)], 4)
    assert [state["pos"] for state in plan.states] == [(0, 0), (10, 0), (20, 0)]
    world.step(130)
    assert (agent.done, agent.pos) == (True, (20, 0))


@pytest.mark.parametrize(("limit", "best"), [(1, 2), (2, 3), (9, 4)])
def test_only_the_nearest_usable_targets_are_tried(limit, best):
    heal = {**HEAL, "cost": "10 - target.stock", "walk": False}
    world, agent, _ = world_with([heal], others=[MEDKIT], max_targets=limit)
    kits = {x: world.spawn("medkit", pos=(x, 0), stock=x - 1) for x in (4, 1, 3, 2)}
    assert (agent.plan().targets, agent.plan().cost) == ([kits[best]], 11 - best)


@pytest.mark.parametrize("lose", [lambda kit: kit.despawn(), lambda kit: setattr(kit, "stock", 0)])
def test_losing_the_target_halts_the_operator_once_and_takes_the_next(lose):
    world, _, seen = world_with([HEAL], others=[MEDKIT])
    near, far = world.spawn("medkit", pos=(1, 0)), world.spawn("medkit", pos=(5, 0))
    world.step(2)
    lose(near)
    world.step(3)
    assert ([what for what, _ in seen], seen[-1][1]) == (["start", "halt", "start"], far)


def test_a_fetcher_may_give_a_planner_entities_but_not_the_games_own_objects():
    world, agent, _ = world_with([act("go", targets={"fetcher": "f"})])
    found = [agent]
    world.fetcher("f")(lambda me: found)
    assert agent.plan().targets == [agent]
    found.append("door")
    with pytest.raises(gp.CallbackError, match="a planner's target is an entity"):
        world.step()


STOVE = {
    "kind": "stove",
    "offers": [
        {"name": "admire", "priority": 0.5},
        act("cook", run=WORK),
        act("forge", cost=0, **{"for": "smith"}),
    ],
}


def test_planners_and_utility_nodes_each_take_their_own_offers():
    watcher = {"kind": "watcher", "tags": ["smith"], "brain": {"utility": {"offers_within": 99}}}
    world, agent, seen = world_with([], others=[STOVE, watcher], offers_within=5)
    stove, watcher = world.spawn("stove", pos=(6, 0)), world.spawn("watcher")
    assert agent.plan().unmet == ["done", "a target for cook"]
    stove.pos = (4, 0)
    world.step()
    assert (agent.plan().steps, agent.plan().cost, seen) == (["cook"], 5, [("start", stove)])
    assert watcher.choice == "admire"


def checked(tmp_path, definition):
    (path := tmp_path / "kind.json").write_text(json.dumps(definition))
    return check_file(path)


def test_check_reads_offers_to_planners(tmp_path):
    assert checked(tmp_path, STOVE).problems == []
    (problem,) = checked(tmp_path, {"kind": "stove", "offers": [act("cook", cost=-1)]}).problems
    assert "0 or more" in problem.message


@pytest.mark.parametrize("goals", [1, 2])
def test_a_budget_serves_everyone_in_turn_although_the_first_always_ask_again(goals):
    count = {"name": "count", "expects": {"done": True}, "deltas": {"n": 1}}
    wants = [{"name": f"goal{number}", "want": "done"} for number in range(goals)]
    world, first, _ = world_with([count], {"n": 0}, goals=wants, budget=10)
    world.spawn_many("agent", 99)
    each = first.plan().expansions
    world.step()
    assert world.entities("agent")["n"].sum() == 10 / each
    world.step(30 * each - 1)
    assert set(world.entities("agent")["n"].tolist()) == {3}


def test_a_games_function_is_called_once_a_search_and_never_by_why():
    goals = [{"name": "dream", "want": "n < 0", "priority": 1}, {"name": "win", "want": "n >= 9"}]
    step = {"name": "step", "when": "clear()", "cost": "price()", "deltas": {"n": 1}, "run": WORK}
    world, agent, _ = world_with([step], {"n": 0, "open": True}, goals=goals)
    calls = []
    world.function("price")(lambda me: calls.append("price") or 2)
    world.function("clear")(lambda me: calls.append("clear") or me.open)
    world.step(3)
    assert sorted(calls) == ["clear"] * 3 + ["price"] * 3  # The higher goal is tried on each tick.
    agent.n, agent.open = 1, False
    world.step()
    calls.clear()
    assert (goap_of(agent).verdict, calls) == ("no plan", [])
    assert agent.plan().unmet == ["n < 0", "n >= 9", "clear()"]


@pytest.mark.parametrize("goals", [["n >= 3"], ["n < 0", "n >= 3"]])
def test_a_function_of_planned_state_takes_the_slow_path_and_check_says_so(tmp_path, goals):
    actions = [
        {"name": "step", "cost": "toll(n)", "deltas": {"n": 1}},
        {"name": "leap", "cost": 5, "deltas": {"n": 2}},
    ]
    options = {"goals": [{"name": want, "want": want} for want in goals], "max_depth": 4}
    world, agent, _ = world_with(actions, {"n": 0}, **options)
    world.function("toll")(lambda me, n: 1 if n == 2 else 9)
    plan = agent.plan()
    assert (plan.steps, plan.cost, [state["n"] for state in plan.states]) == (["leap", "step"], 6, [0, 2, 3])
    world.step(2)
    assert agent.n == 3
    (warning,) = checked(tmp_path, kind(actions, {"n": 0}, **options)).warnings
    assert '"toll"' in warning.message


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ({"max_expansions": 2}, "out_of_budget"),
        ({"max_nodes": 2}, "out_of_memory"),
        ({"max_depth": 2}, "no_plan"),
    ],
)
def test_a_search_says_which_limit_stopped_it(limit, status):
    world, agent, _ = world_with([{"name": "step", "deltas": {"n": 1}}], {"n": 0}, want="n >= 9", **limit)
    world.step()
    assert (agent.plan().status, agent.n) == (status, 0)


def test_an_edit_keeps_an_operator_that_is_still_first_and_halts_one_that_is_gone():
    def edit(*actions, **options):
        planner = kind(list(actions), {}, **options)["brain"]
        world.load({"action_set": "jobs", "actions": [{"name": "job", "run": planner}]})

    toil = act("toil", run=WORK)
    world, _, seen = world_with([])
    edit(toil)
    fields = {"done": False, "result": 2}
    world.load({"kind": "worker", "fields": fields, "brain": {"utility": {"sets": ["jobs"]}}})
    agent = world.spawn("worker")
    world.step(2)
    edit(act("other", cost=5), toil, max_depth=3)
    world.step(2)
    assert (seen, agent.done) == ([("start", None)], False)
    edit(act("other", cost=5))
    world.step()
    assert (seen, agent.done) == ([("start", None), ("halt", None)], True)


def test_asking_for_a_plan_or_a_reason_changes_nothing():
    world, agent, _ = world_with([act("a", when="random() > 2"), HEAL], others=[MEDKIT], budget=5)
    world.step()
    before = world.checksum()
    assert agent.plan().status == goap_of(agent).verdict.replace(" ", "_") == "no_plan"
    assert world.checksum() == before


NEED = {"kind": "EqualTo", "target": 1}


@pytest.mark.parametrize(
    ("actions", "options", "message"),
    [
        ([], {"goals": []}, "at least one"),
        ([], {"goals": [{"name": "a", "want": "done"}], "needs": {"n": NEED}}, "not both"),
        ([], {"solution": "Best"}, "only with `needs`"),
        ([], {"needs": {"m": NEED}}, 'unknown name "m"'),
        ([act("a", {"n": 1})], {"needs": {"n": {**NEED, "target": "n + 1"}}}, "that the plan changes"),
        ([act("a"), act("a")], {}, "two actions"),
        ([act("a", {"target.n": 1}, targets="me")], {}, "own fields"),
        ([act("a", when="done and nn")], {}, 'unknown name "nn"'),
    ],
)
def test_mistakes_are_reported_at_load(actions, options, message):
    with pytest.raises(gp.DefinitionError, match=message):
        gp.World().load(kind(actions, {"n": 0}, **options))
