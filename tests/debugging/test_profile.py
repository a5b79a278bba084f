import json

import pytest

import gumption as gp
from gumption.cli import main
from gumption.demos import scenarios
from gumption.world.debugging import profiler

WORKER = {"kind": "worker", "brain": [{"do": "dig", "name": "dig"}, {"do": "rest", "name": "rest"}]}


@pytest.fixture
def mine(monkeypatch):
    """Only the actions move its clock: a second to dig, and a quarter to rest."""

    def make(**options):
        world, clock = gp.World(**options), [0.0]
        monkeypatch.setattr(profiler, "perf_counter", lambda: clock[0])
        world.load(WORKER)
        world.action("dig")(lambda me, target: clock.__setitem__(0, clock[0] + 1))
        world.action("rest", batch=True)(lambda me, target: clock.__setitem__(0, clock[0] + 0.25))
        world.spawn_many("worker", 3)
        return world

    return make


@pytest.mark.parametrize("options", [{}, {"sync_test": 2}, {"history": 4}])
def test_time_goes_to_the_phase_kind_and_node_that_spent_it(mine, options):
    world = mine(**options)
    world.step()
    with world.profile() as profile:
        world.step(4)
    world.step()
    data = profile.as_data()
    assert (data["ticks"], data["total_ms"]) == (4, 13_000)
    assert {row["phase"]: row["total_ms"] for row in data["phases"] if row["total_ms"]} == {"think": 13_000}
    assert [(row["kind"], row["think_ms"]) for row in data["kinds"]] == [("worker", 13_000)]
    keys = "node", "self_ms", "game_ms", "total_ms", "calls", "agents"
    assert [tuple(row[key] for key in keys) for row in data["nodes"]] == [
        ("worker/sequence#0/dig", 12_000, 12_000, 12_000, 4, 12),
        ("worker/sequence#0/rest", 1000, 1000, 1000, 4, 12),
        ("worker/sequence#0", 0, 0, 13_000, 4, 12),
    ]
    assert "3,250,000.0 microseconds a tick" in str(profile)


def test_it_follows_a_reload(mine):
    world = mine()
    with world.profile() as profile:
        world.step()
        world.reload(WORKER | {"brain": [*WORKER["brain"], {"do": "dig", "name": "more"}]})
        world.step()
    calls = {row["node"].rpartition("/")[2]: row["calls"] for row in profile.as_data()["nodes"]}
    assert calls == {"sequence#0": 2, "dig": 2, "rest": 2, "more": 1}


def test_one_profile_at_a_time_and_another_after_an_error(mine):
    world = mine()
    with pytest.raises(gp.UsageError, match="already"), world.profile() as first, world.profile():
        pass
    with world.profile() as second:
        world.step(2)
    assert (str(first), second.ticks) == ("Profile of no ticks", 2)


def test_the_command_reports_a_profile_and_the_same_checksum(capsys):
    def run(*options):
        main(["run", str(scenarios()["stealth"]), "--ticks", "60", *options])
        return capsys.readouterr().out

    plain, profiled = json.loads(run("--json")), json.loads(run("--json", "--profile"))
    assert "profile" not in plain
    assert profiled["checksum"] == plain["checksum"]
    assert profiled["profile"]["ticks"] == 60
    assert all(row["total_ms"] > 0 for row in profiled["profile"]["phases"])
    assert "guard/chart#0" in run("--profile")
