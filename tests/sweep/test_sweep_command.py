import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from gumption.cli import main


def test_it_writes_a_table_a_plot_and_csv_with_no_formula(capfd, tmp_path):
    labels = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", "a;=b"]
    vary = ["--vary", "globals.wind=-0.1..0.3:0.2", "--vary", f"tent.label={json.dumps(labels)[1:-1]}"]
    measure = ["--measure", "-mean(guard.hp)", "--measure", "luck=mean(guard.luck)"]
    files = ["--csv", "means.csv", "--runs-csv", "runs.csv", "--plot", "plot.png"]
    assert (
        main(["sweep", "camp.yaml", *vary, *measure, *files, "--seeds=2", "--ticks=10", "--workers=1"]) == 0
    )
    table = capfd.readouterr().out.splitlines()
    assert table[2].split() == ["globals.wind", "tent.label", "-mean(guard.hp)", "luck"]
    assert table[3].split()[:3] == ["-0.1", "=1+1", "-101"]

    means, runs = (
        list(csv.reader(Path(name).read_text().splitlines(), quoting=csv.QUOTE_NONNUMERIC))
        for name in ("means.csv", "runs.csv")
    )
    assert len(means) == len(runs) == 1 + 3 * len(labels) * 2
    assert means[1][:5] == [-0.1, "'=1+1", "'-mean(guard.hp)", 2, pytest.approx(-101)]
    assert {line[0] for line in runs[1:]} == {-0.1, 0.1, 0.3}
    texts = {cell for line in means + runs for cell in line if isinstance(cell, str) and cell}
    assert not {text[0] for text in texts} & set("=+-@\t ")
    with Image.open("plot.png") as plot:
        assert (213, 94, 0) in {colour for _, colour in plot.getcolors(1 << 20)}
    assert not list((tmp_path / "cache/sweeps").iterdir())


def test_after_a_failure_the_same_command_does_only_what_is_left(capfd):
    command = ["sweep", "camp.yaml", "--plugin=rules.py", "--seeds=100..102", "--workers=1", "--json"]
    for resumed in 0, 2:
        assert main(command) == 1
        result = json.loads(capfd.readouterr().out)
        assert (result["ok"], result["resumed"], result["rows"][0]["failed"]) == (False, resumed, 1)
        assert result["rows"][0]["measures"]["count(guard)"]["mean"] == 3
        if not resumed:
            assert main([*command, "--seeds=1"]) == 0, "another sweep, which must leave the checkpoint alone"
            capfd.readouterr()


@pytest.mark.parametrize(
    ("option", "code"),
    [
        ("--vary=guard.hp", 2),
        ("--vary=guard.hp=5..1", 2),
        ("--vary=guard.hp=1..5:0", 2),
        ("--vary=guard.hp=[1", 2),
        ("--seeds=many", 2),
        ("--plot=plot.pdf", 2),
        ("--csv=camp.yaml", 2),
        ("--csv=missing/means.csv", 1),
        ("--vary=guard.hpp=1", 1),
    ],
)
def test_a_mistake_is_a_message(option, code, capfd):
    assert main(["sweep", "camp.yaml", option, "--json"]) == code
    assert json.loads(capfd.readouterr().out)["error"]
