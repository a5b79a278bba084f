import copy
import re

import pytest
from support import ROOT, shared

import gumption as gp
from gumption.world.checking import check_file, convert_file

LETTERS = {"hunt": "H", "cook": "C", "eat_apple": "A", "eat_cooked_meat": "M", "rest": "R"}
# By depth: the best plan, and then discontentment and duration for Best, Fast, Efficient and Hybrid.
SURVIVOR = {
    1: ("A", (345, 1), (345, 1), (345, 1), (345, 1)),
    2: ("AA", (320, 2), (320, 2), (320, 2), (320, 2)),
    3: ("HCM", (245, 23), (245, 23), (320, 2), (320, 2)),
    4: ("HCAM", (220, 24), (220, 24), (320, 2), (320, 2)),
    5: ("HCCMM", (110, 26), (110, 26), (320, 2), (110, 26)),
    6: ("HCCAMM", (85, 27), (85, 27), (320, 2), (85, 27)),
    7: ("HCCCMMM", (15, 29), (60, 28), (320, 2), (15, 29)),
    8: ("HCCCMMMR", (5, 34), (5, 34), (320, 2), (15, 29)),
    9: ("HCCCAMMMR", (0, 35), (0, 35), (320, 2), (15, 29)),
    10: ("HCCCAMMMR", (0, 35), (0, 35), (320, 2), (15, 29)),
}
SETTINGS = {"max_depth": 4, "algorithm": "Traditional", "solution": "Best"}
DOMAIN = {
    "state": {"warmth": 20},
    "goals": {"warmth": {"target": 60, "kind": "GreaterThanOrEqualTo", "weight": 2}},
    "actions": {
        "chop": {"duration": 5, "deltas": {"wood": 2, "warmth": -5}},
        "burn": {"duration": 1, "deltas": {"wood": -1, "warmth": 25}},
    },
}
CAMPER = SETTINGS | DOMAIN
SOLDIER = {
    "state": dict.fromkeys(["armedwithgun", "armedwithbomb", "alive", "enemyalive"], True),
    "goal": {"enemyalive": False},
    "actions": {
        name: {"preconditions": dict.fromkeys(needs.split(), True), "effects": effects}
        for name, needs, effects in [
            ("scout", "armedwithgun", {"enemyvisible": True}),
            ("approach", "enemyvisible", {"nearenemy": True}),
            ("aim", "enemyvisible weaponloaded", {"enemylinedup": True}),
            ("shoot", "enemylinedup", {"enemyalive": False}),
            ("load", "armedwithgun", {"weaponloaded": True}),
            ("detonatebomb", "armedwithbomb nearenemy", {"alive": False, "enemyalive": False}),
            ("flee", "enemyvisible", {"nearenemy": False}),
        ]
    },
}
GONE = object()


def changed(structure, path, value):
    place = structure = copy.deepcopy(structure)
    *outer, last = path.split(".")
    for key in outer:
        place = place[key]
    if value is GONE:
        del place[last]
    else:
        place[last] = value
    return structure


def survivor(**options):
    return gp.plan(shared("corpus/goap/survivor.yaml"), **options)


def spelt(plan):
    return "".join(LETTERS[step] for step in plan.steps)


@pytest.mark.parametrize("depth", SURVIVOR)
def test_the_survivor_gets_its_reference_results_in_every_mode(depth):
    steps, best, fast, efficient, hybrid = SURVIVOR[depth]
    expected = {"Traditional": (best, fast), "Efficient": (efficient,) * 2, "Hybrid": (hybrid,) * 2}
    for algorithm, results in expected.items():
        for solution, result in zip(["Best", "Fast"], results, strict=True):
            plan = survivor(algorithm=algorithm, solution=solution, max_depth=depth)
            assert (plan.discontentment, plan.cost) == result, (algorithm, solution)
            assert plan.discontentments[0] == 370
            if (algorithm, solution) == ("Traditional", "Best"):
                assert spelt(plan) == steps


def test_the_survivor_plans_by_its_own_settings():
    assert spelt(survivor()) == "HCMCMCMRA"


def test_a_deeper_search_saves_the_survivor_time():
    plan = survivor(solution="Best", max_depth=12)
    assert (plan.discontentment, plan.cost, len(plan.steps)) == (0, 34, 12)


@pytest.mark.parametrize(
    ("bomb", "extra", "steps", "cost"),
    [
        (5, {}, "scout load aim shoot", 4),
        (1, {}, "scout approach detonatebomb", 3),
        (1, {"alive": True}, "scout load aim shoot", 4),
    ],
)
def test_the_soldier_takes_the_cheapest_way(bomb, extra, steps, cost):
    plan = gp.plan(changed(SOLDIER, "actions.detonatebomb.cost", bomb) | {"goal": SOLDIER["goal"] | extra})
    assert (plan.status, plan.steps, plan.cost) == ("found", steps.split(), cost)


def test_the_ways_of_having_no_steps_are_distinct():
    assert gp.plan(SOLDIER, state={"enemyalive": False}).status == "already_satisfied"
    assert gp.plan(SOLDIER, state={"armedwithgun": False}).status == "no_plan"
    assert gp.plan(SOLDIER, max_depth=2).status == "no_plan"
    assert gp.plan(SOLDIER, max_expansions=1).status == "out_of_budget"


def test_a_configuration_may_lack_goals_or_actions():
    assert gp.plan(CAMPER | {"goals": {}}).status == "already_satisfied"
    plan = gp.plan(CAMPER | {"actions": None})
    assert (plan.status, plan.discontentment, plan.states) == ("no_plan", 80, [{"warmth": 20}])


def test_a_depth_of_zero_gives_the_empty_plan():
    for plan in gp.plan(CAMPER | {"max_depth": 0}), gp.plan(CAMPER, max_depth=0):
        assert (plan.steps, plan.discontentment) == ([], 80)


@pytest.mark.parametrize("source", [CAMPER, {"plan": SETTINGS} | DOMAIN, {"plan": SETTINGS} | CAMPER])
def test_settings_may_be_nested_and_absent_variables_are_zero(source):
    plan = gp.plan(source)
    assert (plan.steps, plan.cost, plan.discontentments) == (["chop", "burn", "burn"], 7, [80, 90, 40, 0])
    assert plan.states[0] == {"warmth": 20, "wood": 0}


def test_options_leave_the_source_alone():
    before = copy.deepcopy(CAMPER)
    assert gp.plan(CAMPER, max_depth=2, state={"wood": 1}).steps == ["burn"]
    assert before == CAMPER


def test_variables_may_have_any_name():
    names = [
        "has axe",
        "has_axe",
        "has-axe",
        "pos",
        "lod",
        "class",
        "tick",
        "2nd",
        "_x",
        "plan",
        "me",
        "名前",
    ]
    names += ["\ufb01re", "fire", "True", "a.b", "", "target", "min"]
    ones = dict.fromkeys(names, 1)
    goals = {name: {"target": 3, "kind": "EqualTo", "weight": 1} for name in names}
    actions = {"a/b c": {"duration": 1, "deltas": ones}}
    plan = gp.plan(SETTINGS | {"state": {"idle": 7}, "goals": goals, "actions": actions}, state=ones)
    assert plan.steps == ["a/b c"] * 2
    assert plan.states[-1] == dict.fromkeys(names, 3) | {"idle": 7}
    classic = {"goal": dict.fromkeys(names, 2), "actions": {"add": {"deltas": ones}}}
    assert gp.plan(classic).states[-1] == dict.fromkeys(names, 2)


def test_messages_use_the_original_names():
    source = {"goal": {"has axe": True}, "actions": {"rest": {"effects": {"calm": True}}}}
    assert gp.plan(source).unmet == ["has axe"]
    with pytest.raises(gp.FieldTypeError, match="has axe"):
        gp.plan(source, state={"has axe": "yes"})


@pytest.mark.parametrize(
    ("test", "steps"),
    [({"eq": 2}, 2), ({"ne": 0}, 1), ({"gt": 2}, 3), ({"ge": 2}, 2), ({"gt": 1, "lt": 3}, 2), ({"le": 0}, 0)],
)
def test_conditions_compare(test, steps):
    plan = gp.plan({"goal": {"n": test}, "actions": {"count": {"deltas": {"n": 1}}}})
    assert plan.states[-1] == {"n": steps}


def test_text_stays_text_and_deltas_follow_effects():
    text = 'it\'s "#1" \\ and\nmore'
    action = {"preconditions": {"done": {"ne": True}}, "effects": {"say": text, "n": 5}, "deltas": {"n": -2}}
    plan = gp.plan({"goal": {"say": text, "n": 3}, "actions": {"speak": action}})
    assert plan.states == [{"say": "", "n": 0, "done": False}, {"say": text, "n": 3, "done": False}]


@pytest.mark.parametrize(
    ("source", "path", "value", "message"),
    [
        *((CAMPER, key, GONE, f'needs "{key}"') for key in CAMPER),
        (CAMPER, "plan", {"max_depth": 5}, "another value outside `plan`"),
        (CAMPER, "max_depth", -1, "0 or more"),
        (CAMPER, "max_depth", 1.5, "whole number"),
        (CAMPER, "algorithm", "Hybird", 'Did you mean "Hybrid"'),
        (CAMPER, "state.warmth", float("nan"), "finite"),
        (CAMPER, "state.warmth", True, "expected a number"),
        (CAMPER, "goals.warmth.weight", -1, "0 or more"),
        (CAMPER, "goals.warmth.kind", "Above", "not a choice"),
        (CAMPER, "goals.warmth.target", GONE, 'needs "target"'),
        (CAMPER, "actions.chop.duration", -1, "0 or more"),
        (CAMPER, "actions.chop.deltas.wood", "two", "expected a number"),
        (CAMPER, "actions", [], "expected a mapping"),
        (SOLDIER, "actions", GONE, 'needs "actions"'),
        (SOLDIER, "goal", ["alive"], "mapping of conditions"),
        (SOLDIER, "goal.ammo", {"gte": 1}, 'no comparison "gte"'),
        (SOLDIER, "goal.ammo", {}, "compares nothing"),
        (SOLDIER, "goal.alive", {"lt": True}, "compares numbers"),
        (SOLDIER, "goal.alive", 1, "holds true or false, not 1"),
        (SOLDIER, "actions.aim.cost", -1, "0 or more"),
        (SOLDIER, "actions.aim.effect", {}, 'Did you mean "effects"'),
        (SOLDIER, "actions.aim.effects.x", [1], "a number or text"),
    ],
)
def test_a_mistake_is_reported_once(source, path, value, message):
    with pytest.raises(gp.DefinitionError, match=re.escape(message)) as caught:
        gp.plan(changed(source, path, value))
    assert len(caught.value.problems) == 1


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (CAMPER, {"max_dept": 3}, 'Did you mean "max_depth"'),
        (CAMPER, {"solution": "Bets"}, 'Did you mean "Best"'),
        (CAMPER, {"max_depth": -1}, "max_depth: expected a whole number"),
        (CAMPER, {"max_depth": [1]}, "cannot be a list"),
        (CAMPER, {"state": {"wod": 1}}, 'Did you mean "wood"'),
        (CAMPER, {"state": [1]}, "state must map"),
        (CAMPER, {"setup": 1}, "setup must be a function"),
        (SOLDIER, {"algorithm": "Hybrid"}, "no meaning for classic GOAP"),
        ({"kind": "a", "brain": {"htn": {"do": "x"}}}, {"solution": "Best"}, "no meaning for an HTN"),
        ({"kind": "rock"}, {}, "rock cannot plan"),
        ({"scenario": "camp"}, {}, "nothing to plan for in this scenario"),
    ],
)
def test_senseless_arguments_are_refused(source, options, message):
    with pytest.raises(gp.UsageError, match=message):
        gp.plan(source, **options)


def test_an_htn_plans_without_its_actions():
    plan = gp.plan(shared("examples/troll.yaml"), state={"can_see": True, "trunk_health": 0})
    assert plan.steps == ["FindTrunk", "NavigateToTrunk", "UprootTrunk", "NavigateToEnemy", "DoTrunkSlam"]


def test_an_htn_takes_its_own_options():
    source = {"kind": "a", "brain": {"htn": [{"do": "x"}, {"do": "y"}]}}
    assert gp.plan(source, backtrack="full", max_steps=2).steps == ["x", "y"]
    assert gp.plan(source, max_steps=1).steps == []


def test_options_and_functions_reach_a_planner_in_another_file(tmp_path):
    (tmp_path / "count.yaml").write_text(
        "goap: {goals: [{name: g, want: n >= 3}], actions: [{name: up, cost: price(), deltas: {n: 1}}]}"
    )
    (path := tmp_path / "clerk.yaml").write_text("fields: {n: 0}\nbrain: [{wait: 1s}, {use: count.yaml}]")

    def setup(world):
        world.function("price")(lambda me: 2)

    assert gp.plan(path, setup=setup).cost == 6
    assert gp.plan(path, setup=setup, max_depth=2).status == "no_plan"


@pytest.mark.parametrize(("name", "index"), [("camper", 0), ("door", 1)])
def test_the_manuals_files_load_convert_and_run(tmp_path, name, index):
    section = (ROOT / "docs/planners.md").read_text("utf-8").split("## Planning without a world")[1]
    text = re.findall(r"```yaml\n(.*?)```", section, re.S)[index]
    (path := tmp_path / f"{name}.yaml").write_text(text)
    report, plan = check_file(path), gp.plan(path)
    assert (report.category, report.problems, report.warnings, report.needs) == ("kind", [], [], [])
    assert gp.plan(convert_file(path)) == plan
    world = gp.World()
    assert world.load(path) == name
    agent = world.spawn(name)
    world.step(10)
    assert {field: agent[field] for field in plan.states[-1]} == plan.states[-1]


def test_an_unknown_key_of_goap_ai_is_only_a_warning(caplog):
    assert gp.plan(CAMPER | {"name": "camper"}, max_depth=3).cost == 7
    assert caplog.text.count('has no key "name"; it is ignored') == 1
