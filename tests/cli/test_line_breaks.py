import json

from gumption.cli.app import main

NAME = "A\nFORGED"


def test_a_line_break_in_a_text_starts_no_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    kind = {"kind": "k", "brain": {"chart": {"states": {NAME: {}}}}}
    scenario = {
        "scenario": "s",
        "globals": {"motto": NAME, "n": 1},
        "kinds": [kind],
        "spawn": [{"kind": "k"}],
    }
    (tmp_path / "s.json").write_text(json.dumps(scenario))
    sweep = ["--seeds", "1", "--ticks", "1", "--workers", "1", "--no-checkpoint"]
    for command in (
        ["run", "s.json", "--ticks", "3", "--record", "r.rec", "--why", "k"],
        ["replay", "r.rec", "--seek", "2"],
        ["replay", NAME],
        ["sweep", "s.json", "--vary", f"globals.motto={json.dumps(NAME)}", *sweep],
    ):
        main(command)
        printed = "".join(capsys.readouterr())
        assert "A\\nFORGED" in printed, command
        assert NAME not in printed, command
