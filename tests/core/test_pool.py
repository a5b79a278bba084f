import gc
import threading
import weakref

import pytest

import gumption as gp
from gumption.native import pool
from gumption.native.pool import Pool
from tests.golden.checksums import scenarios


def meeting(parties):
    """Work that ends only if every slice has a thread of its own."""
    barrier = threading.Barrier(parties, timeout=30)
    return lambda *_: (barrier.wait(), threading.current_thread())[1]


def test_every_slice_runs_once_and_results_keep_their_order():
    threads, calls = Pool(3), []
    for _ in range(500):
        calls.clear()
        results = threads.run(lambda *span: calls.append(span) or span, 10, 3)
        assert results == sorted(calls) == [(0, 0, 3), (1, 3, 6), (2, 6, 10)]


def test_another_threads_error_reaches_the_caller_and_the_pool_goes_on():
    threads, meet = Pool(2), meeting(2)
    with pytest.raises(ZeroDivisionError):
        threads.run(lambda number, *_: (meet(), 1 / (number - 1)), 2, 2)
    assert len(set(threads.run(meet, 2, 2))) == 2


def test_threads_hold_no_finished_work_and_end_with_their_pool():
    threads, work = Pool(3), meeting(3)
    mine, *others = threads.run(work, 3, 3)
    assert mine is threading.current_thread()
    work = weakref.ref(work)
    del threads
    gc.collect()
    for other in others:
        other.join(30)
        assert not other.is_alive()
    assert work() is None


@pytest.mark.parametrize(
    ("demo", "counts", "ticks"), [("stealth", None, 300), ("village", {"villager": 3000}, 60)]
)
def test_sharing_even_the_smallest_batches_changes_nothing(monkeypatch, demo, counts, ticks):
    def story(threads):
        world = gp.load_scenario(scenarios()[demo], counts=counts, threads=threads)
        return [([(e.type, e.name) for e in world.step()], world.checksum()) for _ in range(ticks)]

    alone = story(1)
    monkeypatch.setattr(pool, "_LEAST_NANOSECONDS", 1)
    assert story(3) == alone
