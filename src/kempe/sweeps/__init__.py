"""Parameter sweeps: one measurement over a grid of graphs, colors, temperatures and seeds."""

from kempe.sweeps.report import Sweep
from kempe.sweeps.running import sweep

__all__ = ["Sweep", "sweep"]
