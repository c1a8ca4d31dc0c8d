import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import reprocs


def test_threads_may_share_a_monitor(plant):
    monitor = reprocs.Monitor()

    def use(_):
        for first in range(0, 800, 40):
            monitor.push(plant.rows[first : first + 39])
            monitor.push(plant.rows[first + 39])
            pickle.dumps(monitor)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, range(4)))
    assert monitor.rows == 4 * 800


def test_another_thread_can_interrupt_a_long_push(plant):
    """That thread runs only if the push has released the GIL."""
    monitor = reprocs.Monitor()
    monitor.push(plant.rows)
    rows = np.tile(plant.rows, (2000, 1))
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        monitor.push(rows)
    assert monitor.rows < len(rows)
    assert np.isfinite(monitor.push(plant.rows).filled).all()
