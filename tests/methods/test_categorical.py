import numpy as np
import pytest

from kempe.methods.categorical import Categoricals

# The second distribution has no outcome, and the third ends with one of chance 0.
TABLE = Categoricals(np.array([0, 3, 3, 6]), np.array([0, 0.25, 0.75, 0.6, 0.4, 0]))


def test_outcomes_have_their_chances():
    drawn = TABLE.draw(np.repeat([0, 2], 40_000), np.random.default_rng(1))
    shares = np.bincount(drawn, minlength=6) / 40_000
    assert shares == pytest.approx([0, 0.25, 0.75, 0.6, 0.4, 0], abs=0.01)


def test_rounding_never_gives_an_impossible_outcome():
    class Extreme:
        def __init__(self, end):
            self.uniform = lambda *bounds: bounds[end]

    assert [TABLE.draw(np.array([0, 2]), Extreme(end)).tolist() for end in (0, 1)] == [
        [1, 3],
        [2, 4],
    ]
