"""Charts do what they did in release 0.1.0, and go on from its saves and recordings."""

import io
import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from charts.against_release import EXPECTED, SEEDS, digest

import gumption as gp

FIXTURES = Path(__file__).parents[1] / "fixtures/release-0.1.0/charts"
game = SimpleNamespace(**runpy.run_path(str(FIXTURES / "game.py")))
TICKS = json.loads((FIXTURES / "expected.json").read_text())


def rest_of(world):
    return [game.step(world) for _ in range(world.tick, game.LAST_TICK)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_chart_gives_the_same_calls_events_traces_and_checksums(seed):
    assert digest(seed) == json.loads(EXPECTED.read_text())[seed]


def test_a_new_world_runs_as_it_did():
    assert rest_of(game.new_world()) == TICKS


def test_the_save_goes_on_as_it_did():
    world = game.new_world()
    assert world.resume(FIXTURES / "charts.gump").exact
    assert any(agent.chart.stack for agent in world.entities("historian"))
    assert not world.entities("juggler")[1].chart.active
    assert rest_of(world) == TICKS[game.SAVE_TICK :]


def test_the_save_goes_on_as_it_did_after_being_saved_again():
    world, other, file = game.new_world(), game.new_world(), io.BytesIO()
    world.resume(FIXTURES / "charts.gump")
    world.save(file)
    assert other.resume(io.BytesIO(file.getvalue())).exact
    assert rest_of(other) == TICKS[game.SAVE_TICK :]


def test_the_recording_verifies():
    assert gp.open_recording(FIXTURES / "charts.rec").verify() == TICKS[-1][0]


def test_a_save_does_not_grow_with_the_combinations_of_states_that_have_been_active():
    world, sizes = game.new_world(), []
    for ticks in 50, 1000:
        world.step(ticks)
        world.save(file := io.BytesIO())
        sizes.append(len(file.getvalue()))
    assert sizes[1] < 1.1 * sizes[0]
