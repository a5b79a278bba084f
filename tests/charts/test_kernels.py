"""What follows from a chart being tables of bits that kernels read."""

import sys

from charts.rig import leads, make, play

import gumption as gp


def test_a_tick_that_fires_and_signals_runs_none_of_the_charts_python():
    inner = {"A": leads({"to": "B", "signal": "ping"}), "B": leads({"to": "A", "signal": "late"})}
    home = leads(
        {"push": "Away", "after": "uniform(0.2, 0.6)"},
        {"to": "Out", "after": 1},
        states=inner,
        history="deep",
    )
    away = leads({"pop": True, "signal": "back"}, enter=[{"raise": "back"}, {"signal": "late", "after": 0.2}])
    out = leads({"to": "Home", "when": "in_state(Out) and signalled(ping)"}, run={"signal": "ping"})
    home["transitions"][0]["cooldown"], home["enter"] = 2, {"signal": "ping"}
    world, bot = make({"states": {"Home": home, "Away": away, "Out": out}})
    world.trace(bot, capacity=1000)
    world.step(100)
    before, files = len(bot.trace), set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        world.step(100)
    finally:
        sys.setprofile(None)
    assert {entry.name for entry in bot.trace[before:] if entry.type == "entered"} == {
        "Home",
        "A",
        "B",
        "Away",
        "Out",
    }
    assert files
    assert [name for name in files if "brains" in name] == []


def test_history_reaches_across_words_of_states():
    leaves = {f"L{n}": leads({"to": f"L{(n + 1) % 70}", "when": "go"}) for n in range(70)}
    padding = {f"P{n}": {} for n in range(40)}
    home = leads({"to": "Out", "signal": "out", "interrupt": True}, states=leaves, history="deep")
    world, bot = make({"initial": "Home", "states": {**padding, "Home": home, "Out": leads({"to": "Home"})}})
    seen = play(world, bot, 68, {0: {"go": True}, 65: "out"})
    assert seen.split()[63:] == ["L64", "L65", "Out", "L65", "L66"]


def test_a_reload_halts_only_the_charts_whose_stack_no_longer_fits():
    def definition(max_stack):
        states = {"A": {}, "B": {}}
        chart = {"max_stack": max_stack, "any": [{"push": "B", "signal": "push"}], "states": states}
        return {"kind": "bot", "brain": {"chart": chart}}

    world = gp.World()
    shallow, deep = world.spawn_many(world.load(definition(3)), 2)
    for agents in [shallow, deep], [deep]:
        for agent in agents:
            agent.signal("push")
        world.step()
    world.reload(definition(1))
    world.step()
    assert (shallow.states, shallow.chart.stack) == (["B"], [["A"]])
    assert (deep.states, deep.chart.stack) == (["A"], [])
