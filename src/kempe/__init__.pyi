from . import generators, theory
from .api import chromatic_polynomial, colorings, count, explain, marginals, sample, stream
from .chains.chain import Chain
from .errors import (
    BudgetError,
    ChecksFailedError,
    InputError,
    KempeError,
    NoColoringError,
    NotApplicableError,
    OutOfMemoryError,
    TooExpensiveError,
)
from .generators.derived import distance_graph, line_graph
from .io import from_groups, from_polygons, from_roster, read_graph
from .model.coloring import Coloring
from .model.graph import Graph
from .model.keywords import Model, Rule
from .model.polynomial import Polynomial
from .model.results import Count, Guarantee, Marginals, Samples, SampleStream
from .planning.explaining import Explanation
from .randomization import RandomizationTest, randomization_test
from .searching import color
from .sweeps import sweep

__version__: str
__all__ = [
    "BudgetError",
    "Chain",
    "ChecksFailedError",
    "Coloring",
    "Count",
    "Explanation",
    "Graph",
    "Guarantee",
    "InputError",
    "KempeError",
    "Marginals",
    "Model",
    "NoColoringError",
    "NotApplicableError",
    "OutOfMemoryError",
    "Polynomial",
    "RandomizationTest",
    "Rule",
    "SampleStream",
    "Samples",
    "TooExpensiveError",
    "chromatic_polynomial",
    "color",
    "colorings",
    "count",
    "distance_graph",
    "explain",
    "from_groups",
    "from_polygons",
    "from_roster",
    "generators",
    "line_graph",
    "marginals",
    "randomization_test",
    "read_graph",
    "sample",
    "stream",
    "sweep",
    "theory",
]
