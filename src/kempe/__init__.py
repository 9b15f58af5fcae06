"""Uniformly random proper colorings of a graph, and their number, with a guarantee."""

import lazy_loader

__version__ = "0.3.0"

# The names in __init__.pyi load on first use, so that `kempe --help` does not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
