"""One measurement over a grid of generated graphs, numbers of colors and seeds."""

from kempe.sweeps.report import Sweep
from kempe.sweeps.running import sweep

__all__ = ["Sweep", "sweep"]
