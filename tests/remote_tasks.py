"""Tasks for the executor tests, in a module that worker processes can import."""

import os
import time
from pathlib import Path

from kempe import BudgetError


class Tally:
    def __init__(self):
        self.work = 0

    def begin(self, stage, work):
        pass

    def advance(self, work):
        self.work += work


def entry(shared, task, runtime):
    # Later tasks tend to finish first.
    time.sleep(0.01 * (task % 3 == 0))
    runtime.advance(2.0)
    return int(shared["array"][task]) + shared["offset"]


def whereabouts(shared, task, runtime):
    """The process, and the array's address and writability in it."""
    time.sleep(0.01)
    return os.getpid(), shared["array"].ctypes.data, shared["array"].flags.writeable


def give_up(shared, task, runtime):
    raise BudgetError("too hard", best=task)


def die_once(shared, task, runtime):
    marker = Path(shared["marker"])
    if task == 10 and not marker.exists():
        marker.touch()
        os._exit(1)
    return entry(shared, task, runtime)
