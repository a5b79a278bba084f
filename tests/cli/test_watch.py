from pathlib import Path

SCENARIO = "globals: {n: 0}\nkinds: [{kind: elf, brain: {set: {globals.n: 1}}}]\nspawn: [{kind: elf}]\n"

# The plugin plays the designer: each edit waits until the one before it has been answered.
DESIGNER = """
import signal, sys
from pathlib import Path

def setup(world):
    file, text = Path("camp.yaml"), Path("camp.yaml").read_text()

    @world.action("design")
    def design(me):
        if world.tick == 2:
            file.write_text(text.replace("globals.n: 1", "globals.nn: 2"))
        elif "Not reloaded" in sys.stderr.getvalue() and ".nn" in file.read_text():
            file.write_text(text.replace("globals.n: 1", "globals.n: 3"))
        elif world.globals.n == 3 or world.tick > 600:
            signal.raise_signal(signal.SIGINT)

    world.spawn(world.load({"kind": "designer", "brain": {"do": "design"}}))
"""


def test_a_run_outlives_a_mistake_takes_up_its_mending_and_ends_on_ctrl_c(gumption, write):
    write("designer.py", DESIGNER)
    outcome = gumption("run", write("camp.yaml", SCENARIO), "--watch", "--plugin", "designer.py", "--json")
    assert outcome.code == 0, outcome
    assert [reload["ok"] for reload in outcome.json["reloads"]] == [False, True]
    assert outcome.json["globals"] == {"n": 3}
    assert 'Did you mean "n"' in outcome.err
    assert "Reloaded camp.yaml" in outcome.err


def test_watching_does_not_change_the_result(gumption, write):
    run = "run", write("camp.yaml", SCENARIO), "--ticks", 15, "--json"
    watched = gumption(*run, "--watch").json
    assert (watched["checksum"], watched["reloads"]) == (gumption(*run).json["checksum"], [])


def test_a_film_needs_an_end(gumption, write):
    outcome = gumption("run", write("camp.yaml", SCENARIO), "--watch", "--gif", "a.gif")
    assert (outcome.code, "--ticks" in outcome.err, Path("a.gif").exists()) == (2, True, False)
