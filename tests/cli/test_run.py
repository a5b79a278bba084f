import pytest

import gumption as gp
from gumption.demos import scenarios

SMALL = ["village", "--count", "villager=200", "--ticks", 45]
PLUGIN = """\
def setup(world):
    print("setting up")

    @world.action("shoot")
    def shoot(me):
        me.ammo -= 1
        return me.ammo >= 0
"""


def test_the_demo_matches_the_same_run_from_python(gumption):
    world = gp.load_scenario(scenarios()["village"], counts={"villager": 200}, seed=0)
    world.step(45)
    result = gumption("demo", *SMALL, "--seed", 0, "--threads", 2, "--json").json
    assert (result["ticks"], result["entities"], result["agents"]) == (45, 3000, 200)
    assert result["kinds"] == {"villager": 200, "table": 800, "bed": 2000}
    assert result["checksum"] == world.checksum()
    assert {one["action"] for one in result["choices"]["villager"]} >= {"eat", "sleep", "idle"}
    assert sum(one["share"] for one in result["choices"]["villager"]) == pytest.approx(1)
    timing = result["timing"]
    assert 0 < timing["median_ms"] <= timing["p99_ms"] <= timing["max_ms"]
    assert timing["per_agent_us"] == pytest.approx(timing["total_s"] * 1e6 / 45 / 200)


def test_the_summary_says_what_agents_did_and_what_it_cost(gumption):
    code, out, _ = gumption("demo", *SMALL)
    assert code == 0
    for part in "3,000 entities", "eat", "sleep", "meals", "median", "99th percentile", "per agent":
        assert part in out
    assert gumption("demo", *SMALL, "--json").json["checksum"] in out


def test_a_run_of_nothing_has_no_tick_cost(gumption, write):
    empty = write("empty.yaml", "scenario: empty\nglobals: {far: .inf, home: [1, 2], boss: {type: entity}}")
    result = gumption("run", empty, "--ticks", 0, "--json").json
    assert result["timing"]["median_ms"] is result["timing"]["per_agent_us"] is None
    assert result["globals"] == {"far": "inf", "home": [1, 2], "boss": None}
    assert gumption("run", empty, "--ticks", 0).code == gumption("run", empty, "--ticks", 1).code == 0


def test_a_plugin_supplies_actions_and_its_prints_stay_out_of_the_json(gumption, camp, write):
    outcome = gumption("run", camp, "--plugin", write("game.py", PLUGIN), "--ticks", 7, "--json")
    assert outcome.json["globals"] == {"shots": 15}
    assert {"type": "action_failed", "name": "shoot", "count": 6} in outcome.json["events"]
    assert "setting up" in outcome.err


def test_a_plugin_may_import_its_neighbours_and_define_dataclasses(gumption, camp, write):
    write("camp_rules.py", PLUGIN)
    text = "import dataclasses\nfrom camp_rules import setup\n@dataclasses.dataclass\nclass Gun:\n    ammo: 'int'"
    assert gumption("run", camp, "--plugin", write("game.py", text), "--ticks", 1).code == 0


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (None, "game.py:", "cannot be read"),
        ("x = 1", "game.py:", "no function called setup"),
        ("x = 1\ndef setup(world:\n", "game.py:2:", "SyntaxError"),
        ("\n\nimport no_such_module", "game.py:3:", "ModuleNotFoundError"),
        ("raise SystemExit(0)", "game.py:1:", "SystemExit"),
        ("\ndef setup():\n    pass", "game.py:2:", "TypeError"),
        ("def setup(world):\n    world.spawn('gaurd')", "game.py:2:5", 'Did you mean "guard"'),
        ("def setup(world):\n    world.load('gone.yaml')", "game.py:2:5", "gone.yaml"),
        (PLUGIN.replace("-= 1", "/= 0"), "game.py:6:9", "ZeroDivisionError"),
    ],
)
def test_a_broken_plugin_is_reported_at_its_line(gumption, camp, write, text, place, cause):
    if text is not None:
        write("game.py", text)
    code, _, err = gumption("run", camp, "--plugin", "game.py")
    assert code == 1
    assert place in err
    assert cause in err
    assert place in gumption("run", camp, "--plugin", "game.py", "--json").json["error"]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("run camp.yaml", 1, '"shoot" is not registered'),
        ("run gone.yaml", 1, "gone.yaml"),
        ("run camp.yaml --count gaurd=1", 1, 'Did you mean "guard"'),
        ("demo vilage", 1, 'Did you mean "village"'),
        ("convert gone.yaml", 1, "gone.yaml"),
        ("run camp.yaml --count guard", 2, "KIND=N"),
        ("run camp.yaml --count guard=-1", 2, "KIND=N"),
        ("run camp.yaml --count guard=99999999999999", 2, "KIND=N"),
        ("run camp.yaml --ticks -1", 2, "--ticks"),
        ("run camp.yaml --threads 0", 2, "--threads"),
        ("run camp.yaml --fast", 2, "--fast"),
        ("check camp.yaml --dimensions 4", 2, "--dimensions"),
        ("check", 2, "Missing argument"),
        ("walk", 2, "walk"),
    ],
)
def test_a_mistake_gets_a_message_and_an_exit_code(gumption, camp, arguments, code, cause):
    plain, machine = gumption(*arguments.split()), gumption(*arguments.split(), "--json")
    assert (plain.code, plain.out, machine.code, machine.json["ok"]) == (code, "", code, False)
    assert cause in plain.err
    assert cause in machine.json["error"]


def test_version_and_help(gumption):
    assert gumption("--version")[:2] == (0, f"gumption {gp.__version__}\n")
    code, out, _ = gumption("--help")
    assert code == 0
    assert all(command in out for command in ("demo", "run", "check", "convert"))
    assert gumption().code == 2


def test_a_parent_kind_without_entities_is_not_listed(gumption, write):
    kinds = "[{kind: animal}, {kind: wolf, extends: animal}, {kind: deer}]"
    pack = write("pack.yaml", f"scenario: pack\nkinds: {kinds}\nspawn: [{{kind: wolf}}]")
    for command in ("run", pack, "--ticks", 1, "--record", "a.rec"), ("replay", "a.rec", "--seek", 1):
        out = gumption(*command).out
        assert "wolf" in out and "deer" in out and "animal" not in out
        assert gumption(*command, "--json").json["kinds"] == {"animal": 0, "wolf": 1, "deer": 0}


@pytest.mark.parametrize("command", ["run", "graph", "sweep", "inspect"])
def test_a_bare_name_is_looked_up_among_the_demos(gumption, command):
    code, _, err = gumption(command, "vilage")
    assert code == 1 and 'Did you mean "village"' in err
