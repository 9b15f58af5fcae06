"""Threads, executors, progress reports and the machine's limits.

None of it changes a result.
"""

from kempe.runtime.running import Runtime
from kempe.runtime.settings import make_runtime
from kempe.runtime.work import SECOND, SLICE, Progress

__all__ = ["SECOND", "SLICE", "Progress", "Runtime", "make_runtime"]
