import re

import pytest
from support import ROOT, shared

MANUAL = (ROOT / "docs/planners.md").read_text("utf-8").split("## Planning without a world")[1]
CAMPER, DOOR = re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)


@pytest.fixture
def camper(write):
    return write("camper.yaml", CAMPER)


@pytest.fixture
def door(write):
    return write("door.yaml", DOOR)


def test_the_manual_shows_what_is_printed(gumption, camper, door):
    sessions = re.findall(r"\$ gumption plan (\S+)\n(.*?)```", MANUAL, re.S)
    assert [file for file, _ in sessions] == [camper, door]
    for file, shown in sessions:
        code, out, err = gumption("plan", file)
        assert (code, re.sub(r" +\n", "\n", out), err) == (0, shown, "")


def test_the_table_has_goap_ais_layout(gumption, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    lines = gumption("plan", shared("corpus/goap/survivor.yaml")).out.splitlines()
    names = ["energy", "health", "num_apples", "num_cooked_meat", "num_uncooked_meat"]
    assert lines[:17] == ["".join(f"     {name.rjust(17)[i]}     " for name in names) for i in range(17)]
    assert lines[17:21] == [
        "   50         20          2          0          0      (370.00) [init]",
        "   40 -10     20          2          0          3 +3   (380.00) hunt",
        "   35 -5      20          2          1 +1       2 -1   (385.00) cook",
        "   55 +20     50 +30      2          0 -1       2      (245.00) eat_cooked_meat",
    ]
    assert len(lines) == 27


def test_a_terminal_gets_colours(gumption, camper, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    out = gumption("plan", camper).out
    assert all(text in out for text in ["\x1b[34m+2\x1b[0m", "\x1b[31m-5\x1b[0m", "\x1b[32m(90.00)\x1b[0m"])


def test_wide_numbers_and_odd_names_keep_the_table_whole(gumption, write):
    text = CAMPER.replace("wood: 0", 'wood: 1234567.5, "\\e": 1').replace("burn", '"[red]\\e"')
    rows = gumption("plan", write("odd.yaml", text)).out.splitlines()[6:]
    assert len({row.index("(") for row in rows}) == 1
    assert rows[1] == "    1         45 +25  1234566.5 -1   (30.00) [red]\\x1b"


def test_options_replace_the_files_settings(gumption):
    options = ["--algorithm", "hybrid", "--solution", "Best", "--max-depth", 5, "--json"]
    result = gumption("plan", shared("corpus/goap/survivor.yaml"), *options).json
    assert result["steps"] == ["hunt", "cook", "cook", "eat_cooked_meat", "eat_cooked_meat"]
    assert [result[key] for key in ("ok", "status", "discontentment", "cost")] == [True, "found", 110, 26]


def test_set_reads_a_value_by_its_variables_type(gumption, door):
    def start(*values):
        return gumption("plan", door, "--json", *(f"--set={value}" for value in values)).json["states"][0]

    expected = {"place": "12", "coins": 0.5, "has_key": True, "door_open": False}
    assert start("place=12", "coins=.5", "has_key=True") == expected


def test_an_unreachable_goal_fails_and_says_why(gumption, write):
    file = write("locked.yaml", DOOR.replace("{door_open: true}\nactions", "{rich: true}\nactions"))
    code, out, _ = gumption("plan", file)
    assert (code, out) == (1, "There is no plan.\nThese conditions could not be met:\n  rich\n")
    result = gumption("plan", file, "--json")
    assert (result.code, result.json["ok"], result.json["status"]) == (1, False, "no_plan")


def test_having_nothing_to_do_is_a_success(gumption, camper, door):
    assert gumption("plan", door, "--set", "door_open=true")[:2] == (
        0,
        "Already satisfied: there is nothing to do.\n",
    )
    code, out, err = gumption("plan", camper, "--max-depth", 1)
    assert code == 0
    assert err == "No plan lowers the discontentment.\nThese conditions could not be met:\n  warmth >= 60\n"
    assert out.endswith("(80.00) [init]\n")


def test_an_htn_is_listed_with_a_plugins_functions(gumption, write):
    kind = write("ogre.yaml", "fields: {hits: 0}\nbrain: {htn: {do: hit, when: angry(), effects: {hits: 1}}}")
    plugin = write("game.py", "def setup(world):\n    world.function('angry')(lambda me: True)\n")
    assert gumption("plan", kind, "--plugin", plugin)[:2] == (0, "Plan: 1 step, cost 1\n  1. hit  hits = 1\n")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--set", "coins"], 2, "expected NAME=VALUE"),
        (["--algorithm", "Quick"], 2, "Quick"),
        (["--max-depth", "-1"], 2, "--max-depth"),
        (["--set", "coin=1"], 1, 'Did you mean "coins"'),
        (["--set", "coins=many"], 1, "coins"),
        (["--solution", "Best"], 1, "no meaning for classic GOAP"),
    ],
)
def test_bad_options_are_explained(gumption, door, arguments, code, message):
    result = gumption("plan", door, *arguments)
    assert (result.code, result.out) == (code, "")
    assert message in result.err


def test_a_mistake_in_the_file_has_its_line(gumption, write):
    result = gumption("plan", write("bad.yaml", CAMPER.replace("weight: 2", "weight: -2")), "--json")
    line = CAMPER[: CAMPER.index("weight: 2")].count("\n") + 1
    assert (result.code, [problem["line"] for problem in result.json["problems"]]) == (1, [line])


def test_the_other_commands_take_planning_files(gumption, camper, door, write):
    for file in camper, door:
        assert gumption("check", file).out == f"{file}: ok (kind)\n"
        assert "goap" in gumption("graph", file).out
        converted = write("converted.yaml", gumption("convert", file).out)
        assert gumption("plan", converted) == gumption("plan", file)
