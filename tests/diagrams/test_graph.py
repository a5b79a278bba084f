import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from support import ROOT, unavailable

from gumption.cli import main

TREE = {
    "select": [
        {"when": "hp < 10", "name": "flee", "sequence": [{"emit": "help"}, {"wait": "2s"}]},
        {"do": "patrol"},
    ],
    "reactive": True,
}
CHART = {
    "any": [{"push": "Stunned", "signal": "stun", "interrupt": True}],
    "initial": "Duty",
    "states": {
        "Stunned": {"transitions": [{"pop": True, "after": "1s"}]},
        "Duty": {
            "history": "deep",
            "transitions": [
                {"to": ["Aim", "Run"], "when": "hp < 30", "run": [{"emit": "a"}, {"emit": "b"}]},
                {"to": "Rest", "signal": "bell", "local": True},
                {"signal": "poke", "run": {"emit": "ouch"}},
            ],
            "states": {
                "Watch": {"enter": {"emit": "look"}, "transitions": [{"to": "Duty", "after": "8s"}]},
                "Rest": {"run": TREE},
            },
        },
        "Fight": {
            "regions": {"arms": {"states": {"Aim": None}}, "legs": {"states": {"Run": {"final": True}}}},
            "transitions": [{"to": "Duty", "done": True}],
        },
    },
}
AWKWARD = [
    *(
        'say "hi"',
        "a\\",
        "\\N \\l",
        "<b>x</b>",
        "&amp; &#65;",
        "#quot; #35;",
        "end",
        "a --> b",
        "{x|y}",
        "[z]",
    ),
    *(
        "`*a* _b_`",
        "%%{init: {}}%%",
        "direction LR",
        "fa:fa-car",
        "$$x$$",
        "1. one",
        "style a:#b;",
        "é 雪 🙂",
    ),
]


@pytest.fixture
def graph(tmp_path, capsys):
    def graph(definition, *options, code=0):
        path = tmp_path / "sentry.json"
        path.write_text(json.dumps(definition), encoding="utf-8")
        assert main(["graph", str(path), *options]) == code
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in options else err if code else out

    return graph


def kind(brain, name="guard"):
    return {"kind": name, "fields": {"hp": 100}, "brain": brain}


def named_chart(names):
    """Each name is a frame's title, part of a box's label and part of an edge's."""
    states = {name: {"states": {f"{name}!": {"transitions": [{"signal": name}]}}} for name in names}
    return kind({"chart": {"states": states}})


def boxes(holder):
    for box in holder["boxes"]:
        yield box
        yield from boxes(box)


def edges(data):
    titles = {box["id"]: (box["lines"] or [box["role"]])[0] for box in boxes(data)}
    return [(titles[edge["from"]], titles[edge["to"]], *edge["lines"]) for edge in data["edges"]]


def rendered(text):
    """Every piece of text in the picture that Graphviz draws."""
    if not shutil.which("dot"):
        unavailable("Graphviz is not installed")
    done = subprocess.run(["dot", "-Tsvg"], input=text.encode(), capture_output=True, check=True)
    assert not done.stderr
    return [item.text for item in ElementTree.fromstring(done.stdout).findall(".//{*}text")]


def test_a_tree_shows_its_guards_names_options_and_order(graph):
    data = graph(kind(TREE), "--json")
    assert next(box for box in boxes(data) if box["role"] == "node")["lines"] == ["select", "reactive: true"]
    assert sorted(edges(data)) == [
        ("flee (sequence)", "emit help", "1"),
        ("flee (sequence)", "wait 2s", "2"),
        ("select", "do patrol", "2"),
        ("select", "when hp < 10", "1"),
        ("when hp < 10", "flee (sequence)"),
    ]


def test_a_subtree_is_titled_after_its_file(graph):
    assert graph(TREE, "--json")["boxes"][0]["lines"] == ["sentry"]


def test_an_action_set_shows_its_actions_by_name(graph):
    eat = {"name": "eat", "priority": 2, "considerations": [{"input": "hunger"}], "run": {"do": "chew"}}
    data = graph({"action_set": "basics", "actions": [eat, {"name": "idle"}]}, "--json")
    assert edges(data) == [("utility", "eat"), ("eat", "do chew"), ("utility", "idle")]
    assert ["eat", "from basics", "priority: 2", "score: hunger"] in [box["lines"] for box in boxes(data)]


def test_a_chart_shows_its_nesting_transitions_and_hooks(graph):
    data = graph(kind({"chart": CHART}), "--json")
    frames = {box["lines"][0]: box for box in boxes(data) if box["boxes"]}
    assert [box["lines"] for box in frames["Fight (parallel)"]["boxes"][:2]] == [["arms"], ["legs"]]
    assert ["Watch", "enter / emit look"] in [box["lines"] for box in frames["Duty"]["boxes"]]
    assert set(edges(data)) >= {
        ("start", "Duty"),
        ("start", "Watch"),
        ("any state", "Stunned", "signal stun", "push, interrupt"),
        ("Stunned", "pop", "after 1s"),
        ("Duty", "junction", "[hp < 30]"),
        ("junction", "Aim"),
        ("junction", "Run"),
        ("junction", "sequence", "run"),
        ("Duty", "Rest", "signal bell", "local"),
        ("Duty", "Duty", "signal poke", "stay", "/ emit ouch"),
        ("Rest", "select", "run"),
        ("Fight (parallel)", "Duty", "done"),
    }


def test_a_scenario_shows_every_brain_or_the_one_asked_for(graph):
    scenario = {"scenario": "camp", "kinds": [kind(TREE), kind(TREE, "cook"), {"kind": "tent"}]}
    assert sorted(box["lines"] for box in graph(scenario, "--json")["boxes"]) == [["cook"], ["guard"]]
    assert [box["lines"] for box in graph(scenario, "--json", "--kind", "cook")["boxes"]] == [["cook"]]
    assert 'Did you mean "guard"?' in graph(scenario, "--kind", "gaurd", code=1)
    assert '"tent" has no brain' in graph(scenario, "--kind", "tent", code=1)


def test_bad_input_is_an_error_and_no_diagram(graph):
    assert "no brain to draw" in graph({"kind": "tent"}, code=1)
    assert "svg" in graph(kind(TREE), "--format", "svg", code=2)
    broken = kind({"chart": {"states": {"A": {"transitions": [{"to": "B"}]}}}})
    assert [one["code"] for one in graph(broken, "--json", code=1)["problems"]] == [
        "invalid_transition_target"
    ]


@pytest.mark.parametrize("language", ["mermaid", "dot"])
def test_json_holds_the_same_text(graph, language):
    assert graph(kind(TREE), "--format", language, "--json")["text"] == graph(
        kind(TREE), "--format", language
    )


@pytest.mark.parametrize("brain", [{"chart": CHART}, [{"emit": "go"}, {"chart": CHART}]])
def test_graphviz_draws_every_label_without_complaint(graph, brain):
    data = graph(kind(brain), "--format", "dot", "--json")
    labels = [line for item in [*boxes(data), *data["edges"]] for line in item["lines"]]
    assert sorted(rendered(data["text"])) == sorted(labels)


def test_graphviz_draws_the_demo(capsys):
    assert (
        main(["graph", str(next((ROOT / "src/gumption/demos").rglob("village.yaml"))), "--format", "dot"])
        == 0
    )
    assert {"villager", "utility"} <= set(rendered(capsys.readouterr().out))


def test_names_stay_text_in_graphviz(graph):
    texts = rendered(graph(named_chart([*AWKWARD, "two\nlines\x1b"]), "--format", "dot"))
    for name in [*AWKWARD, "two\\nlines\\x1b"]:
        assert {name, f"{name}!", f"signal {name}"} <= set(texts)


def test_graphviz_takes_a_very_long_name(graph):
    name = '雪"' * 5000
    assert name in "".join(rendered(graph(kind({"emit": name}), "--format", "dot")))


def test_names_reach_mermaid_only_as_plain_words_and_character_codes(graph):
    text = graph(named_chart(AWKWARD))
    labels = [line for label in re.findall(r'"([^"]*)"', text) for line in label.split("<br>")]
    assert all(re.fullmatch(r"(#\d+;|[^\W_]|[ ,()=/])*", label) for label in labels)
    assert "direction LR" not in text
    decoded = {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels}
    assert decoded >= {form.format(name) for name in AWKWARD for form in ("{}", "{}!", "signal {}")}
