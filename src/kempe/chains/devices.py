"""Choosing the CPU's or the GPU's engine for single-site dynamics. Both give the same paths."""

import numpy as np

from kempe.chains.layout import Layout
from kempe.chains.site_engine import SiteEngine
from kempe.chains.sites import Glauber
from kempe.runtime import Runtime
from kempe.typing import Array


def glauber_on(
    runtime: Runtime,
    layout: Layout,
    colorings: Array,
    chains: int,
    key: np.uint64,
    metropolis: bool = False,
) -> SiteEngine:
    """Chains with a systematic scan, on the runtime's device."""
    if runtime.device == "cuda":
        from kempe.chains.gpu import GpuGlauber

        return GpuGlauber(layout, colorings, chains, key, metropolis)
    return Glauber(layout, colorings, chains, key, metropolis=metropolis)
