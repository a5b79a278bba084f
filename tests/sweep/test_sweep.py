import shutil
from pathlib import Path

import pytest

import gumption as gp
from gumption.sweeps.intervals import estimate


def test_a_run_is_that_of_the_scenario_edited_by_hand():
    vary = {
        "globals.wind": [1, 2.5],
        "guard.hp": [50],
        "tent.size": [7],
        "counts.tent": [4],
        "guard.brain.use.pause.wait": ["4 ticks"],
        "guard.brain.use.1.add.globals.shots": [3],
    }
    measure = {
        "hp": "mean(guard.hp)",
        "room": "sum(tent.size)",
        "lucky": "count(guard, luck > 0.5) / count(guard)",
        "best": "max(guard, luck * hp)",
        "shots": "globals.shots",
        "fired": "events(fired)",
        "half": "when(min(guard.hp) <= 25)",
        "never": "when(globals.shots < 0)",
        "average": "average(median(guard.hp))",
        "peak": "peak(mean(guard.hp))",
        "worn": "mean(guard.hp) < 10 and not globals.shots == 0",
        "undefined": "1 / (count(tent) - 4)",
    }
    result = gp.sweep("camp.yaml", vary=vary, measure=measure, seeds=[5, 6], ticks=20, workers=2)
    assert [(run.values["globals.wind"], run.seed) for run in result.runs] == [
        (1, 5),
        (1, 6),
        (2.5, 5),
        (2.5, 6),
    ]

    for file, old, new in [
        ("camp.yaml", "wind: 1", "wind: 2.5"),
        ("camp.yaml", "default: 2", "default: 7"),
        ("parts/guard.yaml", "hp: 100", "hp: 50"),
        ("parts/drill.yaml", "2 ticks", "4 ticks"),
        ("parts/drill.yaml", "shots: 1", "shots: 3"),
    ]:
        Path(file).write_text(Path(file).read_text().replace(old, new))
    world = gp.load_scenario("camp.yaml", seed=6, counts={"tent": 4})
    fired = len(world.step(20))
    assert fired > 0
    assert result.runs[3].checksum == world.checksum() != result.runs[2].checksum
    assert result.runs[3].measures == {
        "hp": 0,
        "room": 28,
        "lucky": (world.entities("guard")["luck"] > 0.5).mean(),
        "best": 0,
        "shots": 3 * fired,
        "fired": fired,
        "half": 10,
        "never": None,
        "average": 23.75,
        "peak": 47.5,
        "worn": True,
        "undefined": None,
    }
    assert [row.measures["hp"].mean for row in result.rows] == [30, 0]
    assert result.rows[0].measures["never"].n == 0


def test_a_run_that_raises_crashes_or_hangs_loses_no_other_and_none_needs_the_files(camp):
    def remove_the_files(done, total):
        for path in camp.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    options = {"ticks": 0, "workers": 2, "timeout": 5, "progress": remove_the_files}
    result = gp.sweep("camp.yaml", plugins=["rules.py"], seeds=[104, 101, 102, 103, 105, 106], **options)
    errors = {run.seed: run.error for run in result.failures}
    assert errors.keys() == {102, 103, 104}
    assert "rules.py:16" in errors[102] and "unlucky" in errors[102]
    assert "code 7" in errors[103]
    assert "stopped after 5 s" in errors[104]
    shots = result.rows[0].measures["globals.shots"]
    assert (shots.n, result.rows[0].failed) == (3, 3)
    assert shots.sd == 0, "one run saw what another left in a module"


def test_an_interrupted_sweep_resumes_from_a_torn_checkpoint():
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    def sweep(ticks=5, **options):
        return gp.sweep(
            "camp.yaml", vary={"guard.hp": [3, 9]}, measure=measure, seeds=3, ticks=ticks, **options
        )

    measure = ["mean(guard.luck)", "count(guard)", "min(guard.hp) > 0"]
    with pytest.raises(KeyboardInterrupt):
        sweep(checkpoint="kept", progress=interrupt, workers=1)
    Path("kept").write_bytes(Path("kept").read_bytes()[:-9])
    seen = []
    resumed = sweep(checkpoint="kept", progress=lambda done, total: seen.append(done), workers=1)
    assert (resumed.resumed, seen) == (2, [2, 3, 4, 5, 6])
    again, whole = sweep(checkpoint="kept"), sweep(workers=1)
    assert again.resumed == 6
    assert repr(resumed.runs) == repr(again.runs) == repr(whole.runs)

    with pytest.raises(gp.UsageError, match="other files, measures or ticks"):
        sweep(ticks=6, checkpoint="kept")
    Path("camp.txt").write_text("....\n....\n...#\n")
    with pytest.raises(gp.UsageError, match="other files"):
        sweep(checkpoint="kept")
    with pytest.raises(gp.UsageError, match="not a sweep's checkpoint"):
        sweep(checkpoint="tables.py")
    assert Path("tables.py").read_text() == "calls = []\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"guard.hpp": [1]}}, 'Did you mean "hp"'),
        ({"vary": {"globals.wnd": [1]}}, 'Did you mean "wind"'),
        ({"vary": {"counts.gaurd": [1]}}, 'Did you mean "guard"'),
        ({"vary": {"counts.guard": [1, -1]}}, "with counts.guard=-1"),
        ({"vary": {"tent.size": [1, 1.5]}}, "with tent.size=1.5"),
        ({"vary": {"guard.hp": [1], "guard.fields.hp": [2]}}, "overwrite"),
        ({"vary": {"guard.hp": []}}, "at least one value"),
        ({"vary": {"guard.hp": 5}}, "must be a list"),
        ({"vary": {"seed": [1]}}, "its seeds"),
        ({"measure": "mean(guard.hpp)"}, 'Did you mean "hp"'),
        ({"measure": "mean(tent.label)"}, "needs a number"),
        ({"measure": "guard.hp"}, "cannot be measured"),
        ({"measure": "open('x')"}, 'no function "open"'),
        ({"measure": "count("}, "not an expression"),
        ({"measure": "events(state_enterd, A)"}, "state_entered"),
        ({"seeds": [1, 1]}, "different whole numbers"),
        ({"confidence": 95}, "between 0 and 1"),
    ],
)
def test_a_mistake_is_reported_before_any_run(options, message):
    with pytest.raises(gp.GumptionError, match=message):
        gp.sweep("camp.yaml", **options, progress=lambda *_: pytest.fail("it started"))


def test_what_would_quietly_measure_nothing_is_warned_of(caplog):
    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gp.sweep("camp.yaml", vary={"guard.luck": [1]}, measure="events(fierd)", progress=stop)
    assert "A spawn writes guard.luck" in caplog.text
    assert 'Did you mean "fired"' in caplog.text


def test_a_scenario_may_be_a_structure():
    scenario = {
        "kinds": ["parts/guard.yaml"],
        "globals": {"wind": 1, "shots": 0},
        "spawn": [{"kind": "guard", "count": 1}],
    }
    vary = {"globals.wind": [2, 3], "spawn.0.count": [2]}
    result = gp.sweep(scenario, vary=vary, measure="sum(guard.hp)", seeds=1, ticks=10, workers=1)
    assert [run.measures["sum(guard.hp)"] for run in result.runs] == [160, 140]
    assert scenario["globals"]["wind"] == 1


@pytest.mark.parametrize(
    ("n", "confidence", "t"), [(2, 0.95, 12.706), (3, 0.95, 4.303), (10, 0.99, 3.250), (31, 0.9, 1.697)]
)
def test_intervals_agree_with_students_table(n, confidence, t):
    found = estimate(range(n), confidence)
    assert (found.high - found.mean) / found.sd * n**0.5 == pytest.approx(t, abs=0.001)
    assert found.low + found.high == pytest.approx(n - 1)


def test_a_share_has_wilsons_interval():
    some, none = estimate([True] * 81 + [False] * 182, 0.95), estimate([False] * 20, 0.95)
    assert (some.low, some.high, none.low, none.high) == pytest.approx((0.2553, 0.3662, 0, 0.1611), abs=1e-4)


def test_a_frozen_game_is_refused_before_it_could_start_itself_again(monkeypatch):
    monkeypatch.setattr("sys.frozen", True, raising=False)
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: pytest.fail("a process was started"))
    with pytest.raises(gp.UsageError, match="a frozen game has no Python"):
        gp.sweep("camp.yaml", seeds=1, ticks=1)
