from support import shared

from gumption.cli import main


def test_a_task_network_is_drawn_with_its_methods_and_its_recursion_once(capsys):
    assert main(["graph", str(shared("examples/troll.yaml")), "--format", "dot"]) == 0
    drawn = capsys.readouterr().out
    assert drawn.count("do DoTrunkSlam") == 1
    assert drawn.count("use attack_enemy") == 2
    assert "when: can_see" in drawn


def test_a_goap_node_is_drawn_with_its_goals_and_actions(capsys):
    assert main(["graph", str(shared("examples/layered.yaml")), "--format", "dot"]) == 0
    drawn = capsys.readouterr().out
    assert "want = foe_down" in drawn
    assert "effects: aimed = true" in drawn


def test_a_list_in_a_goap_action_is_drawn_as_written(tmp_path, capsys):
    path = tmp_path / "walker.yaml"
    path.write_text(
        "kind: walker\n"
        "fields: {there: false}\n"
        "brain:\n"
        "  goap:\n"
        "    goals: [{name: arrive, want: there}]\n"
        "    actions: [{name: go, effects: {there: true, pos: [1, 2]}}]\n"
    )
    assert main(["graph", str(path), "--format", "dot"]) == 0
    assert "pos = [1, 2]" in capsys.readouterr().out
