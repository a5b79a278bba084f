import multiprocessing
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import gumption as gp
from gumption.core.hosting import IN_BROWSER
from gumption.native import extension
from tests.golden.checksums import scenarios

pytestmark = pytest.mark.skipif(IN_BROWSER, reason="a browser has no threads")


def story(demo, counts, ticks, threads):
    world = gp.load_scenario(scenarios()[demo], counts=counts, threads=threads)
    return [([(e.type, e.name) for e in world.step()], world.checksum()) for _ in range(ticks)]


def crowd(threads):
    return story("crowd", {"from_west": 300, "from_east": 300}, 20, threads)


@pytest.mark.parametrize(
    ("demo", "counts", "ticks"),
    [("stealth", None, 300), ("stealth", {"guard": 300}, 40), ("village", {"villager": 3000}, 60)],
)
def test_sharing_even_the_smallest_batches_changes_nothing(demo, counts, ticks):
    runtime = extension.module()
    runtime.set_least_shared(1)
    before = runtime.shared_slices()
    alone = story(demo, counts, ticks, 1)
    assert runtime.shared_slices() == before
    assert story(demo, counts, ticks, 3) == alone
    assert runtime.shared_slices() > before + ticks


def test_worlds_on_several_of_the_games_threads_take_turns_with_the_workers():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(crowd, (2, 3, 4))) == [crowd(1)] * 3


def test_a_forked_process_starts_workers_of_its_own():
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("this platform does not fork")
    expected = crowd(2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of any fork with threads.
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply(crowd, (2,)) == expected
