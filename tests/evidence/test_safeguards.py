"""A trap goes wrong without its safeguard. benchmarks/safeguards.py runs the long ones too."""

import pytest
from safeguard_table import SAFEGUARDS

QUICK = [
    "hot and cold starts",
    "statistics that no renaming changes",
    "unlike starts on a bipartite core",
    "the cross-check",
    "suspects with many neighbors",
    "suspects with common neighbors",
    "particles for rare clashes",
]
SLOW = ["fresh runs for doubted cells", "tied pairs"]


@pytest.mark.parametrize(
    "name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)]
)
def test_a_trap_notices_that_the_safeguard_is_off(name):
    assert SAFEGUARDS[name].verdict(on=False) == "wrong"
    assert SAFEGUARDS[name].verdict(on=True) != "wrong"
