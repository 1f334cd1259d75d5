"""Who gets a core next decides which systems are in memory together."""

import threading

from harness.execution.pool import Cores


def test_whoever_waited_for_some_work_goes_before_a_lower_priority():
    cores, order = Cores(1), []
    has_core = threading.Event()

    def ask():
        with cores.held(priority=2):
            has_core.set()
            cores.lock("work", priority=2)
            order.append("asker")

    def stand_by():
        with cores.held(priority=0):
            order.append("bystander")

    asker, bystander = threading.Thread(target=ask), threading.Thread(target=stand_by)
    cores.lock("work", priority=1)
    asker.start()
    has_core.wait()
    with cores.held(priority=1):
        bystander.start()
        # Each needs a moment to reach its wait, and neither can end before the core is free.
        bystander.join(0.2)
        cores.unlock("work")
    asker.join()
    bystander.join()
    assert order == ["asker", "bystander"]


def test_a_core_is_spare_only_while_nobody_has_it():
    cores = Cores(1)
    with cores.held():
        assert not cores.take_spare()
    assert cores.take_spare()
