"""Each safeguard of the statistical methods, how to switch it off, and a trap that then goes wrong.

benchmarks/safeguards.py runs them all, and tests/evidence/test_safeguards.py the quick ones.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from unittest import mock

import numpy as np
import traps


@dataclass(frozen=True)
class Safeguard:
    """With `stand_in` in place of `target`, the trap of this seed gets a wrong answer."""

    target: str
    stand_in: object
    family: Callable
    task: str
    method: str
    seed: int = 0
    options: dict = field(default_factory=dict)

    def verdict(self, on):
        trap = self.family(np.random.default_rng(self.seed))
        options = {"method": self.method, "seed": self.seed, "budget": 0.05} | self.options
        switch = nullcontext() if on else mock.patch(f"kempe.{self.target}", self.stand_in)
        with switch, mock.patch("kempe.planning.advice._remedies", return_value=()):
            return traps.verdict(trap, self.task, **options)
