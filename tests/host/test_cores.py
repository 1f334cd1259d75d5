"""Who gets a core next decides which systems are in memory together."""

import threading
from concurrent.futures import Future

from harness.workers.pool import Cores


def test_whoever_waited_for_some_work_goes_before_the_less_urgent():
    cores, work, order = Cores(1), Future(), []
    has_core = threading.Event()

    def ask():
        with cores.held(urgency=2):
            has_core.set()
            cores.wait_for(work)
            order.append("asker")

    def stand_by():
        with cores.held(urgency=0):
            order.append("bystander")

    asker, bystander = threading.Thread(target=ask), threading.Thread(target=stand_by)
    asker.start()
    has_core.wait()
    with cores.held(urgency=1):
        bystander.start()
        # Each needs a moment to reach its wait, and neither can end before the core is free.
        bystander.join(0.2)
        work.set_result(None)
    asker.join()
    bystander.join()
    assert order == ["asker", "bystander"]


def test_a_thread_that_has_the_only_core_can_do_work_that_needs_one():
    cores = Cores(1)
    with cores.held(), cores.held():
        assert not cores.idle
    assert cores.idle
