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
